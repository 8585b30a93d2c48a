package html

import (
	"net/url"
	"slices"
	"strings"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
)

// maxExcerptChars is the length to which Removal.Text and Removal.Selector are truncated.
const maxExcerptChars = 80

// Removal is a part of a page that Extract omits.
type Removal struct {
	Rule      string `json:"rule"`
	Selector  string `json:"element"` // a CSS selector such as div#id.class
	CharCount int    `json:"chars"`   // the length of the text in bytes, without white space
	Text      string `json:"text"`    // the first maxExcerptChars characters of the text
}

// ListRemovals returns the outermost parts with text that Extract omits from source, in document order.
func ListRemovals(source []byte, base *url.URL) ([]Removal, error) {
	d, err := dom.Parse(source, base, dom.MaxNodes)
	if err != nil {
		return nil, err
	}
	_, roots := extractDocument(d)
	slices.SortFunc(roots, func(a, b *dom.Node) int { return int(a.Index - b.Index) })
	removals := []Removal{}
	d.Body.Walk(func(n *dom.Node) bool {
		for len(roots) > 0 && roots[0].End <= n.Index {
			roots = roots[1:]
		}
		rule := n.RemovedBy
		if rule == dom.RuleNone && (len(roots) == 0 || roots[0].Index >= n.End) {
			rule = dom.RuleOutsideContent
		}
		if rule != dom.RuleNone && rule != dom.RuleRewritten {
			removals = appendRemoval(removals, n, rule)
		}
		return rule == dom.RuleNone
	})
	return removals, nil
}

func appendRemoval(removals []Removal, n *dom.Node, rule dom.Rule) []Removal {
	text := n.VisibleText()
	if text == "" {
		return removals
	}
	return append(removals, Removal{
		Rule: rule.String(), Selector: formatSelector(n), CharCount: len(text) - strings.Count(text, " "),
		Text: textutil.Truncate(text, maxExcerptChars),
	})
}

func formatSelector(n *dom.Node) string {
	if n.IsText() {
		return "text"
	}
	selector := n.Data
	if n.ID != "" {
		selector += "#" + n.ID
	}
	for class := range strings.FieldsSeq(n.Class) {
		selector += "." + class
	}
	return textutil.Truncate(textutil.SanitizeLine(selector), maxExcerptChars)
}
