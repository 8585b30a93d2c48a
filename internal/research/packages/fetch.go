package packages

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/packages/docpage"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/tree"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
)

// Fetch returns the file, directory listing or passages that request selects from the package at request.URL. ranker
// ranks passages for request.Query.
func (v *View) Fetch(ctx context.Context, ranker rank.Ranker, request *api.FetchRequest) (*api.FetchReply, error) {
	if request.Screenshot || request.Console || request.Render == api.RenderAlways {
		return nil, errcode.Errorf(errcode.InvalidRequest, "screenshot, console and render do not apply to a package URL")
	}
	u, err := pkgurl.Parse(request.URL)
	if err != nil {
		return nil, err
	}
	p, err := v.openPackage(ctx, v.getProject().Locate(u))
	if err != nil {
		return nil, err
	}
	p.resolveModulePath()
	var reply *api.FetchReply
	if f, isFile := p.files.Find(p.URL.Path); isFile {
		reply, err = p.fetchFile(ctx, ranker, f, request.View, request.Raw)
	} else {
		reply, err = v.fetchDirectory(ctx, ranker, p, request.View)
	}
	if err != nil {
		return nil, err
	}
	reply.Caveats = slices.Concat(p.Caveats, reply.Caveats)
	return reply, nil
}

// resolveModulePath prefixes p.URL.Path with the top-level module's directory if it exists only there, so that
// pypi:httpx/_client.py refers to httpx/_client.py.
func (p *openPackage) resolveModulePath() {
	inModule := path.Join(strings.ReplaceAll(p.URL.Name, "-", "_"), p.URL.Path)
	if p.URL.Scheme == pkgurl.PyPI && !p.files.Contains(p.URL.Path) && p.files.Contains(inModule) {
		p.URL.Path = inModule
	}
}

func (p *openPackage) fetchFile(
	ctx context.Context, ranker rank.Ranker, f tree.File, view api.View, isRaw bool,
) (*api.FetchReply, error) {
	text, err := p.files.ReadText(f)
	if err != nil {
		return nil, err
	}
	u := p.URL.WithPath(f.Path)
	result := docpage.NewPage(u, text)
	fragment := p.URL.Fragment
	first, last, isLineRange := parseLineRange(fragment)
	if isLineRange {
		fragment = ""
	}
	switch {
	case isLineRange && view.Section == "" && view.Find == "" && view.Query == "" && !view.Outline:
		lines := strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
		if first > len(lines) || last < first {
			return nil, errcode.Errorf(errcode.InvalidRequest, "#%s is not a range of lines in %s, which has %d",
				p.URL.Fragment, f.Path, len(lines))
		}
		result.Content = strings.Join(lines[first-1:min(last, len(lines))], "")
		result.URL += "#" + p.URL.Fragment
	case view.Find != "" && view.Section == "":
		return p.findText(ctx, []tree.File{f}, view)
	case tree.IsProse(f.Path) && !isRaw:
		result = docpage.BuildProsePage(u, text)
		result.Anchors = nil
	case fragment != "" && view.Section == "":
		view.Section = fragment
	case !isRaw:
		result.Syntax = map[string]string{".json": "json", ".toml": "toml", ".yaml": "yaml", ".yml": "yaml"}[path.Ext(f.Path)]
	}
	return excerpt.BuildRankedReply(ctx, ranker, result.Freeze(), view, fragment)
}

// parseLineRange parses fragment, which has the form L10 or L10-L20.
func parseLineRange(fragment string) (first, last int, ok bool) {
	start, end, isRange := strings.Cut(fragment, "-")
	if !isRange {
		end = start
	}
	first, firstErr := strconv.Atoi(strings.TrimPrefix(start, "L"))
	last, lastErr := strconv.Atoi(strings.TrimPrefix(end, "L"))
	return first, last, strings.HasPrefix(start, "L") && firstErr == nil && lastErr == nil && first > 0
}

func (v *View) fetchDirectory(ctx context.Context, ranker rank.Ranker, p *openPackage, view api.View) (*api.FetchReply, error) {
	files := p.files.ListUnder(p.URL.Path)
	if len(files) == 0 {
		return nil, p.newMissingPathError()
	}
	if view.Section == "" {
		view.Section = p.URL.Fragment
	}
	switch {
	case view.Section != "":
		return p.fetchSymbol(ctx, ranker, files, view)
	case view.Find != "":
		return p.findText(ctx, files, view)
	case strings.TrimSpace(view.Query) != "":
		return v.answerQuery(ctx, ranker, p, view)
	case view.Outline:
		return p.paginate(strings.Join(formatTree(files, p.URL.Path, tree.MaxFiles), "\n"), view)
	}
	return excerpt.BuildReply(p.buildOverview(files), view, "")
}

// paginate returns a reply with caveats and the part of text that view.Offset and view.MaxChars select.
func (p *openPackage) paginate(text string, view api.View, caveats ...string) (*api.FetchReply, error) {
	result := docpage.NewPage(p.URL, text)
	result.Caveats = page.NewCaveats(page.CaveatPartial, caveats...)
	return excerpt.BuildReply(result, api.View{Offset: view.Offset, MaxChars: view.MaxChars}, "")
}

func (p *openPackage) newMissingPathError() error {
	hint := fmt.Sprintf("fetch %s with outline to list its files", p.URL.Root())
	hasSameName := func(f tree.File) bool { return strings.EqualFold(path.Base(f.Path), path.Base(p.URL.Path)) }
	if i := slices.IndexFunc(p.files.Files, hasSameName); i >= 0 {
		hint = fmt.Sprintf("it has %s; %s", p.files.Files[i].Path, hint)
	}
	return errcode.Errorf(errcode.InvalidRequest, "%s has no file or directory %q", p.URL.Root(), p.URL.Path).WithHint("%s", hint)
}

// findReadme returns the element of files that is the README in the directory p.URL.Path, or else a Python METADATA
// file.
func (p *openPackage) findReadme(files []tree.File) (tree.File, bool) {
	i := slices.IndexFunc(files, func(f tree.File) bool {
		return path.Dir(f.Path) == path.Clean(p.URL.Path) && strings.HasPrefix(strings.ToLower(path.Base(f.Path)), "readme") &&
			f.Role != tree.RoleDuplicate && tree.IsProse(f.Path)
	})
	if i < 0 {
		i = slices.IndexFunc(files, func(f tree.File) bool { return strings.HasSuffix(f.Path, ".dist-info/METADATA") })
	}
	if i < 0 {
		return tree.File{}, false
	}
	return files[i], true
}

// buildOverview returns a page with an abbreviated listing of files, followed by their README.
func (p *openPackage) buildOverview(files []tree.File) *page.Page {
	const maxTreeLines = 50
	lines := formatTree(files, p.URL.Path, maxTreeLines)
	if len(lines) > maxTreeLines {
		lines = append(lines[:maxTreeLines], fmt.Sprintf("(%d more with outline)", len(lines)-maxTreeLines))
	}
	listing := strings.Join(lines, "\n")
	fence := textutil.BuildCodeFence(listing)
	content := "# Files\n\n" + fence + "\n" + listing + "\n" + fence
	if readme, found := p.findReadme(files); found {
		if text, err := p.files.ReadText(readme); err == nil {
			content += "\n\n# README\n\n" + docpage.BuildProsePage(p.URL.WithPath(readme.Path), text).Content
		}
	}
	overview := docpage.NewPage(p.URL, content)
	overview.Genre = page.Documentation
	return overview
}

// formatTree returns one line for each element of files, relative to dir. It collapses directories at the greatest
// depth that yields at most maxLines lines, or else at depth 1.
func formatTree(files []tree.File, dir string, maxLines int) (bestLines []string) {
	for depth := 1; ; depth++ {
		var names []string
		counts := map[string]int{}
		for _, f := range files {
			elements := strings.SplitAfterN(strings.TrimPrefix(f.Path, dir+"/"), "/", depth+1)
			name := strings.Join(elements[:min(depth, len(elements))], "")
			counts[name]++
			if counts[name] == 1 {
				names = append(names, name)
			}
		}
		isComplete := true
		for i, name := range names {
			if strings.HasSuffix(name, "/") {
				names[i] += " (" + textutil.FormatCount(counts[name], "file") + ")"
				isComplete = false
			}
		}
		if bestLines == nil || len(names) <= maxLines {
			bestLines = names
		}
		if isComplete || len(names) > maxLines {
			return bestLines
		}
	}
}

// minConfidence is the ranking confidence below which answerQuery adds the caveat api.ThinEvidence.
const minConfidence = 0.5

// answerQuery returns the passages of p that ranker selects for view.Query, each preceded by the URL of its lines.
func (v *View) answerQuery(ctx context.Context, ranker rank.Ranker, p *openPackage, view api.View) (*api.FetchReply, error) {
	query := excerpt.NewQuery(view.Query, view.Terms)
	hits, caveats, err := v.store.search(ctx, p, query)
	if err != nil {
		return nil, err
	}
	limit := excerpt.ResolveLimit(view.MaxChars)
	var matches []*rank.MatchedDocument
	for _, hit := range hits {
		match := excerpt.Match(hit.Page, query, limit, hit.Sections...)
		match.SearchRank = hit.SearchRank
		match.PriorOdds = hit.PriorOdds
		matches = append(matches, match)
	}
	ranking := ranker.Rank(ctx, matches...)
	var passages []string
	for _, e := range rank.SortByRelevance(ranking.Select(max(limit*4/5, 1))) { // reserves 20% of limit for the URLs
		url, section := hits[slices.Index(matches, e.Source)].BuildCitation(e)
		passages = append(passages, "["+strings.TrimSpace(url+" "+section)+"]\n"+e.Text)
	}
	if len(passages) == 0 {
		passages = []string{"[No passage in this package matches the query.]"}
	} else if ranking.Confidence < minConfidence {
		caveats = append(caveats, api.ThinEvidence)
	}
	return p.paginate(textutil.Truncate(strings.Join(passages, "\n\n"), limit), view, caveats...)
}
