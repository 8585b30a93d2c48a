package convert

import (
	"webagentd/fetch/convert/html"
	"webagentd/internal/base/errcode"
)

// ExplainHTML returns the elements of the HTML page in source that the conversion removes, each with its removal rule.
func ExplainHTML(source Source) ([]html.Removal, error) {
	if limit := SizeLimit(source.Body); len(source.Body) > limit {
		return nil, source.NewTooLargeError(limit)
	}
	if isGzip(source.Body) {
		var err error
		if source, err = source.decompressBody(); err != nil {
			return nil, err
		}
	}
	in := source.detectType()
	if !in.isText || in.decodeText() != nil || !isHTML(in) {
		return nil, errcode.Errorf(errcode.UnsupportedContent, "%s is %s; only HTML can be explained",
			source.displayName(), in.mediaType)
	}
	return html.ListRemovals(in.text, in.URL)
}
