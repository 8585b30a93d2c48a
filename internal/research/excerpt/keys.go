package excerpt

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/rank"
	"webagentd/internal/text/keypath"
	"webagentd/ipc/api"
)

// A keyTree is the root of a JSON, YAML, TOML or XML page, whose keys are its outline and sections.
type keyTree struct {
	root    keypath.Node
	hasKeys bool
}

func getKeyTree(p *page.Page) keyTree {
	return page.Derive(p, func(p *page.Page) (k keyTree) {
		k.root, k.hasKeys = keypath.ParseRoot(p.Content, p.Syntax)
		return k
	})
}

// selectsByKeyPath reports whether view selects by key path, and p has keys.
func selectsByKeyPath(p *page.Page, view api.View) bool {
	return p.Syntax != "" && (view.Section != "" || view.Outline || view.Find != "") && getKeyTree(p).hasKeys
}

func (l *pageLayout) applyByKeys(ctx context.Context, ranker rank.Ranker, p *page.Page, view api.View) (viewResult, error) {
	root := getKeyTree(p).root
	match, err := keypath.Find(root, view.Section)
	if err != nil {
		return viewResult{}, errcode.Errorf(errcode.InvalidRequest, "the file has no one part at %q", textutil.Truncate(view.Section, 100)).
			WithHint("%v; outline lists the paths", err)
	}
	result, err := l.applyToNode(ctx, ranker, p, view, match.LocatedNode)
	path := textutil.SanitizeLine(textutil.Truncate(match.Path, 300))
	if match.IsAbbreviated {
		result.caveats = append(result.caveats,
			fmt.Sprintf("the top level has no %q; this is %s", textutil.Truncate(view.Section, 100), path))
	}
	if match.HasDuplicateKey {
		result.caveats = append(result.caveats, "a key in "+path+" occurs more than once; this is its last occurrence")
	}
	return result, err
}

// applyToNode applies view to node, which view.Section names.
func (l *pageLayout) applyToNode(
	ctx context.Context, ranker rank.Ranker, p *page.Page, view api.View, node keypath.LocatedNode,
) (viewResult, error) {
	root := getKeyTree(p).root
	limit := ResolveLimit(view.MaxChars)
	start := 0
	end := len(l.Text)
	isContiguous := true
	if view.Section != "" {
		start, end, isContiguous = node.Bounds()
	}
	if view.Outline {
		if list := keypath.FormatOutline(node); list != "" {
			return readText(list, view.Offset, limit)
		}
		view.Outline = false // a scalar has no outline, so its value is returned
	}
	switch within := (span{start, end}); {
	case !isContiguous:
		joined := &page.Page{URL: p.URL, Title: p.Title, Genre: p.Genre, Content: node.Text()}
		view.Section = ""
		return newLayout(joined).applyView(ctx, ranker, joined, view, "")
	case strings.TrimSpace(view.Query) != "":
		return l.selectPassages(ctx, ranker, p, within, NewQuery(view.Query, view.Terms), limit), nil
	case view.Find != "":
		return l.findText(within, view.Find, view.Offset, limit,
			func(offsets []int) []string { return keypath.FindPathsAt(root, offsets) })
	default:
		return l.readSpan(within, view.Offset, limit)
	}
}

// formatWithKeyPaths returns ranking's best passages, each under its key path. start is the offset of the ranked text
// in the page.
func formatWithKeyPaths(root keypath.Node, ranking *rank.Ranking, start, limit int) string {
	excerpts := ranking.Select(max(limit*4/5, 1))
	offsets := make([]int, len(excerpts))
	for i, e := range excerpts {
		offsets[i] = start + e.Start + len(e.Text) - len(strings.TrimLeft(e.Text, " \t\n,"))
	}
	passages := make([]string, len(excerpts))
	for i, path := range keypath.FindPathsAt(root, offsets) {
		passages[i] = "[From " + cmp.Or(path, "the top level") + "]\n" + excerpts[i].Text
	}
	if text := strings.Join(passages, "\n\n"); countChars(text) <= limit {
		return text
	}
	return formatWithHeadings(ranking.Select(limit))
}

func readText(text string, offset, limit int) (viewResult, error) {
	l := newLayout(&page.Page{Content: text, Genre: page.Verbatim})
	return l.readSpan(span{0, len(text)}, offset, limit)
}
