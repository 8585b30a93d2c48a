package doctor

import (
	"context"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

func (s Dependencies) checkIndexes(context.Context) (results []checkResult) {
	const name = "indexes"
	indexes := s.Indexes
	pageCount := 0
	for _, problem := range indexes.Problems {
		results = append(results, newResult(name, api.CheckWarning, "warning: %s", problem.Message).withFix("%s", problem.Hint))
	}
	for _, site := range indexes.Sites {
		pageCount += site.Pages
		if site.State == api.IndexFailed {
			results = append(results, newResult(name, api.CheckWarning, "warning: %s: %s", site.URL,
				site.Caveats[0]).withFix("webagentd index %s", site.URL))
		}
	}
	switch usedSize := textutil.FormatByteSize(indexes.Bytes); {
	case indexes.Bytes >= indexes.MaxBytes:
		return append(results, newResult(name, api.CheckWarning, "warning: they have reached their limit, at %s",
			usedSize).withFix("webagentd index --remove URL"))
	case results != nil:
		return results
	case len(indexes.Sites) == 0:
		return newResultList(newResult(name, api.CheckInfo, "none; `webagentd index URL` indexes a documentation site"))
	default:
		return newResultList(newResult(name, api.CheckOK, "ok (sites %d, pages %d, %s)", len(indexes.Sites), pageCount, usedSize))
	}
}
