package excerpt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/document"
)

const maxHeadingLevel = document.TermLevel - 1

// formatOutline lists the headings of within with their sizes and anchors. A long outline is paged by offset.
func (l *pageLayout) formatOutline(within span, offset, limit int) (viewResult, error) {
	sections := l.findHeadings(within, maxHeadingLevel)
	if len(sections) <= 1 ||
		within != (span{0, len(l.Text)}) { // list definitions for a reference page or a single section
		sections = l.findHeadings(within, document.TermLevel)
	}
	if len(sections) == 0 {
		start, err := l.readSpan(within, offset, limit)
		start.caveats = append(start.caveats, "The page has no headings, so this is its text; query or find will narrow it.")
		return start, err
	}
	// An outline of more than maxSectionsWithAnchors sections shows anchors only for duplicate titles.
	const maxSectionsWithAnchors = 80
	lines := make([]string, len(sections))
	hasTitle := map[string]bool{}
	for i, section := range sections {
		lines[i] = l.formatOutlineEntry(section, within.start)
		title := l.Title(section)
		if id := l.findAnchor(section); id != "" && (len(sections) <= maxSectionsWithAnchors || hasTitle[title]) {
			lines[i] += " #" + id
		}
		hasTitle[title] = true
	}
	list := newLayout(&page.Page{Content: strings.Join(lines, "\n"), Genre: page.Verbatim})
	if offset == 0 && list.charCount > limit {
		if compactOutline := l.formatCompactOutline(sections, limit); compactOutline != "" {
			return viewResult{content: compactOutline}, nil
		}
	}
	return list.readSpan(span{0, len(list.Text)}, offset, limit)
}

// formatCompactOutline lists the definitions under each heading on one line, without sizes, and if necessary without
// arguments. It returns "" if sections has no definitions, or they exceed limit.
func (l *pageLayout) formatCompactOutline(sections []int, limit int) string {
	isTerm := func(section int) bool { return l.Sections[section].Level == document.TermLevel }
	if !slices.ContainsFunc(sections, isTerm) || len(sections) > limit {
		return ""
	}
	for _, name := range []func(string) string{strings.TrimSpace, stripArguments} {
		var text strings.Builder
		separator := ""
		for _, section := range sections {
			if isTerm(section) {
				text.WriteString(separator + name(l.Title(section)))
				separator = "; "
			} else {
				text.WriteString("\n- " + l.Title(section))
				separator = ": "
			}
		}
		if outline := strings.TrimSpace(text.String()); countChars(outline) <= limit {
			return outline
		}
	}
	return ""
}

var optionNamePattern = textutil.LazyRegexp(`(?:^|, )--?(?:\[no-?\])?[^\s=\[,]+`)

// stripArguments returns the names in title: "-o, --out" for "-o FILE, --out=FILE", and "split" for "split(sep)".
func stripArguments(title string) string {
	if names := optionNamePattern().FindAllString(title, -1); names != nil && title[0] == '-' {
		return strings.Join(names, "")
	}
	name, _, _ := strings.Cut(title, "(")
	return cmp.Or(strings.TrimSpace(name), title)
}

// formatOutlineEntry returns the line for section, indented by its ancestors that start at from or later.
func (l *pageLayout) formatOutlineEntry(section, from int) string {
	depth := 0
	for up := l.Sections[section].Parent; up != 0 && l.Sections[up].Start >= from; up = l.Sections[up].Parent {
		depth++
	}
	size := l.countSpanChars(l.sectionSpan(section))
	return strings.Repeat("  ", depth) + "- " + l.Title(section) + " (" + strconv.Itoa(size) + " chars)"
}

// listHeadings lists the headings of the span within in at most remainingChars: as many levels as fit, and a count of
// the rest.
func (l *pageLayout) listHeadings(within span, remainingChars int) string {
	const typicalEntryChars = 32
	level := maxHeadingLevel
	for level > 1 && len(l.findHeadings(within, level))*typicalEntryChars > remainingChars && len(l.findHeadings(within, level-1)) > 2 {
		level--
	}
	headingCount := len(l.findHeadings(within, maxHeadingLevel))
	var lines []string
	for _, section := range l.findHeadings(within, level) {
		line := l.formatOutlineEntry(section, within.start)
		if countChars(line)+len(formatOmittedCount(headingCount-len(lines)-1)) > remainingChars {
			break
		}
		lines = append(lines, line)
		remainingChars = remainingChars - countChars(line) - 1
	}
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + formatOmittedCount(headingCount-len(lines))
}

func formatOmittedCount(count int) string {
	if count == 0 {
		return ""
	}
	return "\n(" + strconv.Itoa(count) + " more with outline=true)"
}
