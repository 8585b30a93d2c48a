package packages

import (
	"slices"
	"testing"
	"webagentd/fetch/page"
	"webagentd/internal/research/packages/pkgurl"
)

func TestPromoteMessageMatchesTemplates(t *testing.T) {
	const question = `Why "Default level:info must be included in custom levels"?`
	for code, expected := range map[string]bool{
		"throw Error(`default level:${name} must be included in custom levels`)": true,
		`return fmt.Errorf("default level:%-5s must be included in %q", a, b)`:   true,
		"raise ValueError(\n    f'level:{name!r} must be included in custom')":   true,
		`panic!("custom levels {} must be included")`:                            false,
		`throw Error("must be %s in %s")`:                                        false,
		`const label = "must be included in custom levels"`:                      false,
	} {
		const padding = "const unrelated = 1\n"
		sections := []page.Span{{End: len(padding)}, {Start: len(padding), End: len(padding + code)}}
		hit := Hit{Page: &page.Page{Content: padding + code}, Sections: sections, PriorOdds: 1, URL: pkgurl.URL{Path: "a.js"}}
		hit.boostErrorMessage(question)
		if isPromoted := hit.PriorOdds > 1 && slices.Equal(hit.Sections, sections[1:]); isPromoted != expected {
			t.Errorf("%s: promoted = %v, expected %v", code, isPromoted, expected)
		}
	}
}
