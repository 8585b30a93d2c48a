package excerpt

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"sort"
	"strings"
	"unicode"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/rank"
	"webagentd/internal/text/document"
	"webagentd/internal/text/markdown"
	"webagentd/ipc/api"
)

// pathSeparator separates the headings of a heading path, in replies and in requests.
const pathSeparator = " > "

// findSection returns the section that name identifies: an anchor, a heading, a defined name, a heading path, or part
// of a heading.
func (l *pageLayout) findSection(name string) (span, error) {
	trimmedName := strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(name), "#"))
	lookups := []func(string) (span, bool){
		l.findByTitle,
		l.findByDefinedName,
		l.findByAnchorName,
		l.findByMemberName,
		l.findByPartialTitle,
	}
	if strings.HasPrefix(name, "#"+trimmedName) {
		lookups = slices.Insert(lookups, 0, l.findByAnchor)
	}
	for _, lookup := range lookups {
		if section, ok := lookup(trimmedName); ok && trimmedName != "" {
			return section, nil
		}
	}
	return span{}, errcode.Errorf(errcode.InvalidRequest, "the page has no section %q", textutil.Truncate(name, 100)).
		WithHint("%s", l.suggestHeadings(trimmedName))
}

// readFragment reads the section that fragment identifies, or the whole page if there is none.
func (l *pageLayout) readFragment(fragment string, offset, limit int) (viewResult, error) {
	if within, found := l.findByAnchor(fragment); found {
		return l.readSpan(within, offset, limit)
	}
	pageResult, err := l.readSpan(span{0, len(l.Text)}, offset, limit)
	// Routes, text directives and parameters are not section names.
	if fragment != "top" && !strings.ContainsAny(fragment, "/!~=") {
		pageResult.caveats = append(
			pageResult.caveats,
			fmt.Sprintf(
				"The page has no section #%s, so this is the whole page.",
				textutil.SanitizeLine(textutil.Truncate(fragment, 100)),
			),
		)
	}
	return pageResult, err
}

// findByAnchor looks id up among the page's anchors, and then among the slugs of its headings.
func (l *pageLayout) findByAnchor(id string) (span, bool) {
	decoded, err := url.PathUnescape(id)
	if err != nil {
		decoded = id
	}
	i := slices.IndexFunc(l.anchors, func(a page.Anchor) bool { return a.ID == id || a.ID == decoded })
	if i < 0 {
		i = slices.IndexFunc(l.anchors, func(a page.Anchor) bool {
			return strings.EqualFold(strings.TrimPrefix(a.ID, "user-content-"), decoded)
		})
	}
	if i >= 0 {
		return l.findSpanAt(l.anchors[i].Offset), true
	}
	slugCounts := map[string]int{}
	expectedSlug := strings.ToLower(decoded)
	for _, section := range l.sectionsByLevel[maxHeadingLevel] {
		s := l.Sections[section]
		slug := slugify(l.Title(section))
		slugCounts[slug]++
		if slugCounts[slug] > 1 {
			slug = fmt.Sprintf("%s-%d", slug, slugCounts[slug]-1)
		}
		if heading := l.Text[s.Start:s.BodyStart]; slug == expectedSlug || strings.Contains(heading, `="`+id+`"`) ||
			strings.Contains(heading, "#"+id+"}") {
			return l.sectionSpan(section), true
		}
	}
	return span{}, false
}

// findSpanAt returns the section whose heading is at offset, or else the span from offset to the end of its section. A
// heading without a body, such as an overload's, extends to the body that it shares with the next.
func (l *pageLayout) findSpanAt(offset int) span {
	section := l.SectionAt(offset)
	s := l.Sections[section]
	if s.Level == 0 || s.Level == document.TermLevel || offset >= s.BodyStart { // consecutive definition terms may be unrelated
		return span{offset, s.End}
	}
	last := s
	for _, next := range l.Sections[section+1:] {
		if next.Start != last.End || next.Level != s.Level || strings.TrimSpace(l.Text[last.BodyStart:last.End]) != "" {
			break
		}
		last = next
	}
	return span{s.Start, last.End}
}

func slugify(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// isSlugOf reports whether id and title have the same letters and digits. Generators differ in their slugs'
// punctuation.
func isSlugOf(id, title string) bool {
	normalize := func(text string) string { return separatorRemover.Replace(slugify(text)) }
	return normalize(id) == normalize(title)
}

var separatorRemover = strings.NewReplacer("-", "", "_", "")

// findAnchor returns the id of section's heading, or "". Of several ids it prefers the title's slug.
func (l *pageLayout) findAnchor(section int) string {
	s := l.Sections[section]
	title := l.Title(section)
	id := ""
	first := sort.Search(len(l.anchors), func(i int) bool { return l.anchors[i].Offset >= s.Start })
	for i := first; i < len(l.anchors) && l.anchors[i].Offset < s.BodyStart; i++ {
		if id == "" || l.anchors[i].ID == slugify(title) || !isSlugOf(id, title) && isSlugOf(l.anchors[i].ID, title) {
			id = l.anchors[i].ID
		}
	}
	return id
}

func (l *pageLayout) findByTitle(name string) (span, bool) {
	if section, ok := l.findShortestTitle(name, func(title, name string) bool { return title == name }); ok {
		return section, true
	}
	if strings.HasPrefix(name, "-") { // -s and -S are different options
		return span{}, false
	}
	return l.findShortestTitle(name, strings.EqualFold)
}

// findByDefinedName returns the definition that lists name as a whole name, so that "--since" does not match
// "--since-as-filter".
func (l *pageLayout) findByDefinedName(name string) (span, bool) {
	return l.findShortestTitle(name, func(title, name string) bool {
		return slices.Contains(strings.Split(stripArguments(title), ", "), name)
	})
}

// typeSuffixes are the punctuation characters that can end a name, as in char*, C++, C# and T&.
const typeSuffixes = "*+#&"

// findByAnchorName returns the section whose anchor is name, but rejects an anchor such as "char" whose heading is
// "char*".
func (l *pageLayout) findByAnchorName(name string) (span, bool) {
	section, ok := l.findByAnchor(name)
	if !ok {
		return span{}, false
	}
	title := l.Title(l.SectionAt(section.start))
	return section, !strings.EqualFold(strings.TrimRight(title, typeSuffixes), name) || strings.EqualFold(title, name)
}

// findByMemberName returns the section whose anchor ends with the qualified name, such as "requests.Session.mount" for
// "Session.mount".
func (l *pageLayout) findByMemberName(name string) (span, bool) {
	i := slices.IndexFunc(l.anchors, func(a page.Anchor) bool { return strings.HasSuffix(a.ID, "."+name) })
	if i < 0 || !strings.Contains(name, ".") {
		return span{}, false
	}
	return l.findSpanAt(l.anchors[i].Offset), true
}

// findByPartialTitle returns the section whose heading contains the words of name, such as "4.2. Timeouts" for
// "Timeouts".
func (l *pageLayout) findByPartialTitle(name string) (span, bool) {
	return l.findShortestTitle(name,
		func(title, name string) bool { return strings.Contains(normalizeWords(title), normalizeWords(name)) })
}

// normalizeWords returns the words of text in lower case, with their typeSuffixes, and a space around each.
func normalizeWords(text string) string {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	isMark := func(r rune) bool { return strings.ContainsRune(typeSuffixes, r) }
	var words []string
	for field := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !inWord(r) && !isMark(r) }) {
		if parts := strings.FieldsFunc(field, isMark); len(parts) > 0 {
			parts[len(parts)-1] += field[len(strings.TrimRight(field, typeSuffixes)):]
			words = append(words, parts...)
		}
	}
	return " " + strings.Join(words, " ") + " "
}

// findShortestTitle returns the section with the shortest title that matches name, or whose heading path matches it.
func (l *pageLayout) findShortestTitle(name string, matches func(title, name string) bool) (span, bool) {
	name = markdown.ToPlainText(name)
	steps := strings.Split(name, pathSeparator)
	bestSection, minLength := 0, 0
	for _, section := range l.sectionsByLevel[document.TermLevel] {
		title := l.Title(section)
		if (bestSection == 0 || len(title) < minLength) &&
			(matches(title, name) || len(steps) > 1 && matchesPath(l.Path(section), steps, matches)) {
			bestSection = section
			minLength = len(title)
		}
	}
	return l.sectionSpan(bestSection), bestSection > 0
}

// matchesPath reports whether path ends with the last of steps, and contains the others in order.
func matchesPath(path, steps []string, matches func(title, name string) bool) bool {
	if !matches(path[len(path)-1], steps[len(steps)-1]) {
		return false
	}
	steps = steps[:len(steps)-1]
	for _, title := range path[:len(path)-1] {
		if len(steps) > 0 && matches(title, steps[0]) {
			steps = steps[1:]
		}
	}
	return len(steps) == 0
}

// suggestHeadings returns a hint with the headings most similar to name, or else the first ones.
func (l *pageLayout) suggestHeadings(name string) string {
	const maxSuggestions = 8
	var titles []string
	for _, section := range l.sectionsByLevel[maxHeadingLevel] {
		titles = append(titles, l.Title(section))
	}
	if len(titles) == 0 {
		return "the page has no headings; use query or find instead"
	}
	scores := rank.ScoreBM25(name, titles)
	order := make([]int, len(titles))
	for i, title := range titles {
		order[i] = i
		if textutil.FindClosest(name, []string{strings.TrimLeft(title, "0123456789. ")}) != "" {
			scores[i] = math.Inf(1)
		}
	}
	sort.SliceStable(order, func(a, b int) bool { return scores[order[a]] > scores[order[b]] })
	var quoted []string
	for _, i := range order[:min(maxSuggestions, len(order))] {
		quoted = append(quoted, fmt.Sprintf("%q", titles[i]))
	}
	return "its headings include " + strings.Join(quoted, ", ") + "; outline lists them all"
}

// buildSectionURL returns the URL of p with the anchor of section or of its nearest ancestor that has one.
func (l *pageLayout) buildSectionURL(p *page.Page, section int) string {
	pageURL := weburl.StripSection(p.URL)
	usesSlugs := len(l.anchors) == 0 && (p.Method == api.MethodGitHub || strings.HasSuffix(pageURL, ".md"))
	for ; section != 0; section = l.Sections[section].Parent {
		id := l.findAnchor(section)
		if usesSlugs && l.Sections[section].Level <= maxHeadingLevel {
			id = slugify(l.Title(section))
		}
		if id != "" {
			return withAnchor(pageURL, id)
		}
	}
	return pageURL
}

func withAnchor(pageURL, id string) string {
	if strings.Contains(pageURL, "#") { // the fragment is a client-side route
		return pageURL
	}
	return pageURL + "#" + (&url.URL{Fragment: id}).EscapedFragment()
}
