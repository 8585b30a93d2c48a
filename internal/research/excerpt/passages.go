package excerpt

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/rank"
	"webagentd/internal/text/document"
)

// selectPassages returns the passages of within that answer query. If there are none, it returns a message and the
// outline.
func (l *pageLayout) selectPassages(
	ctx context.Context, ranker rank.Ranker, p *page.Page, within span, query rank.Query, limit int,
) viewResult {
	searchedPage := p
	d := l.Document
	if within != (span{0, len(l.Text)}) {
		searchedPage = &page.Page{URL: p.URL, Title: p.Title, Genre: p.Genre, Content: l.Text[within.start:within.end]}
		d = document.Parse(searchedPage)
	}
	match := rank.Match(query, d, limit)
	ranking := ranker.Rank(ctx, match)
	result := viewResult{caveats: ranking.Caveats()}
	switch {
	case match.IsUnrelated() && !ranking.HasSemanticMatch() && !ranking.MatchesHints():
	case l.countSpanChars(within) <= min(limit, wholePageChars):
		result.content = d.Text
	case p.Syntax != "" && getKeyTree(p).hasKeys:
		result.content = formatWithKeyPaths(getKeyTree(p).root, ranking, within.start, limit)
	default:
		excerpts := ranking.Select(limit)
		result.content = formatWithHeadings(excerpts)
		if remainder := ranking.FindOmittedParts(excerpts); remainder != nil {
			result.caveats = append(result.caveats, DescribeRemainder(searchedPage, remainder))
		}
	}
	missingTerms := DescribeMissingTerms(ranking, "The page does not contain")
	if result.content == "" {
		noMatch := l.buildNoMatchResult(within, limit)
		noMatch.caveats = slices.Concat(noMatch.caveats, ranking.Caveats(), missingTerms)
		return noMatch
	}
	missingLiterals := DescribeMissingLiterals(query.Text, p.Title+"\n"+p.URL+"\n"+result.content)
	result.caveats = slices.Concat(result.caveats, DescribeWeakMatch(match, ranking), missingLiterals, missingTerms)
	return result
}

// wholePageChars is the size up to which a query returns the whole page.
const wholePageChars = 1500

func (l *pageLayout) buildNoMatchResult(within span, limit int) viewResult {
	const message = "No passage on this page matches the query."
	prefix := "[" + message + " Its outline follows; get a part with section=\"…\".]\n"
	body := l.listHeadings(within, limit-countChars(prefix))
	if body == "" {
		prefix = "[" + message + " Its start follows.]\n\n"
		start, _ := l.readSpan(within, 0, max(min(limit-countChars(prefix), wholePageChars), 1))
		body = start.content
	}
	return viewResult{content: textutil.Truncate(prefix+body, limit), caveats: []string{message}}
}

// FormatPassages returns ranking's best passages of p as Markdown, or the start of p if only its title matches.
func FormatPassages(p *page.Page, ranking *rank.Ranking, limit int) string {
	if text := formatWithHeadings(ranking.Select(limit)); text != "" {
		return text
	}
	text, _, _ := ReadStart(p, "", limit)
	return text
}

// ReadStart returns the start of p, or of the section that fragment names, with its URL. If text is cut at limit, next
// is the offset of the rest.
func ReadStart(p *page.Page, fragment string, limit int) (text, url string, next int) {
	l := getLayout(p)
	url = weburl.StripSection(p.URL)
	within := span{0, len(l.Text)}
	if section, found := l.findByAnchor(fragment); found && fragment != "" {
		within = section
		url = withAnchor(url, fragment)
	}
	if l.countSpanChars(within) <= limit {
		return strings.TrimRight(l.Text[within.start:within.end], "\n"), url, 0
	}
	end, fence := l.findTruncationOffset(within.start, limit)
	return strings.TrimRight(l.Text[within.start:end], "\n") + fence, url, l.countSpanChars(span{within.start, end})
}

// FindAnchoredSection returns the span of the section that fragment names, or nil.
func FindAnchoredSection(p *page.Page, fragment string) []page.Span {
	if section, found := getLayout(p).findByAnchor(fragment); found && fragment != "" {
		return []page.Span{{Start: section.start, End: section.end}}
	}
	return nil
}

// Match is rank.Match with the cached structure of p, restricted to within if that is not empty.
func Match(p *page.Page, query rank.Query, limit int, within ...page.Span) *rank.MatchedDocument {
	return rank.Match(query, getLayout(p).RestrictToSpans(within), limit)
}

// formatWithHeadings formats excerpts, which are from one document, under their headings, and marks omitted text with
// rank.GapMarker.
func formatWithHeadings(excerpts []rank.Excerpt) string {
	if len(excerpts) == 0 {
		return ""
	}
	d := excerpts[0].Source.Document
	if excerpts[0].IsTruncated {
		return excerpts[0].Text
	}
	var out []byte
	var last rank.Excerpt
	for _, e := range excerpts {
		skippedText := d.Text[last.End:e.Start]
		headings := listUnwrittenHeadings(d, e.Section, last.End)
		body := d.Sections[e.Section].BodyStart
		if len(headings) == 0 && e.Section != last.Section && d.FollowsSubsection(e.Section, e.Start) {
			out = append(appendTrailingGap(out, skippedText), "\n\n"+d.Heading(e.Section)...)
			skippedText = d.Text[body:e.Start]
		} else if len(headings) > 0 {
			if len(out) > 0 {
				out = append(appendTrailingGap(out, d.Text[last.End:d.Sections[headings[0]].Start]), '\n')
			}
			for _, section := range headings {
				out = append(out, "\n"+d.Heading(section)...)
			}
			skippedText = d.Text[body:e.Start]
		}
		if len(out) > 0 && len(headings) == 0 && !strings.Contains(skippedText, "\n") {
			out = append(out, " "+rank.GapMarker+" "...)
		} else {
			out = append(out, "\n\n"+formatLeadingGap(e.Text, skippedText)...)
		}
		out = append(out, e.Text...)
		last = e
	}
	return strings.TrimLeft(string(appendTrailingGap(out, d.Text[last.End:])), "\n")
}

// listUnwrittenHeadings returns section and its ancestors in d that start at minOffset or later, the outermost first.
func listUnwrittenHeadings(d *document.Document, section, minOffset int) []int {
	var sections []int
	for ; section != 0 && d.Sections[section].Start >= minOffset; section = d.Sections[section].Parent {
		sections = append(sections, section)
	}
	slices.Reverse(sections)
	return sections
}

// formatLeadingGap returns the gap marker that precedes text, unless skippedText is blank: inline before prose, or as a
// paragraph before other blocks.
func formatLeadingGap(text, skippedText string) string {
	switch first, _ := utf8.DecodeRuneInString(text); {
	case strings.TrimSpace(skippedText) == "":
		return ""
	case unicode.IsLetter(first), first == '`' && !strings.HasPrefix(text, "```"):
		return rank.GapMarker + " "
	}
	return rank.GapMarker + "\n\n"
}

// appendTrailingGap appends a gap marker to out, unless skippedText is blank: inline after a sentence, or else as a
// paragraph.
func appendTrailingGap(out []byte, skippedText string) []byte {
	switch {
	case strings.TrimSpace(skippedText) == "":
		return out
	case bytes.HasSuffix(out, []byte(".")):
		return append(out, " "+rank.GapMarker...)
	}
	return append(out, "\n\n"+rank.GapMarker...)
}

// LinkSection is like BuildCitation, but the URL has an anchor only if that identifies section itself and not an ancestor.
func LinkSection(p *page.Page, section int) (url, path string) {
	url, path = BuildCitation(p, section)
	l := getLayout(p)
	if url == l.buildSectionURL(p, l.Sections[section].Parent) {
		url = l.buildSectionURL(p, 0)
	}
	return url, path
}

// BuildCitation returns the URL of p with the nearest anchor at or above section, and the section's heading path.
func BuildCitation(p *page.Page, section int) (url, path string) {
	l := getLayout(p)
	titles := l.Path(section)
	if len(titles) > 0 && strings.Contains(p.Title, titles[0]) && l.Sections[1].End == len(l.Text) {
		titles = titles[1:]
	}
	return l.buildSectionURL(p, section), strings.Join(titles, pathSeparator)
}
