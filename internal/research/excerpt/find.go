package excerpt

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
	"webagentd/internal/research/rank"
)

// contextChars is the number of characters that are shown on each side of a match.
const contextChars = 160

// findText returns each match of searchText in the span within, from offset on, with its context, in at most limit
// characters. findPaths returns the label for each match's byte offset.
func (l *pageLayout) findText(
	within span, searchText string, offset, limit int, findPaths func(offsets []int) []string,
) (viewResult, error) {
	if total := l.countSpanChars(within); offset > total {
		return viewResult{}, newOffsetError(offset, total)
	}
	matches, caveats := findMatches(l.Text, within, l.advanceOffset(within.start, offset), searchText)
	if len(matches) == 0 {
		searchedRange := l.describeRange(within, offset)
		message := fmt.Sprintf("No matches for %q in %s.", textutil.Truncate(searchText, 100), searchedRange)
		return viewResult{
			content: textutil.Truncate("["+message+"]", limit),
			caveats: []string{message + " A query also finds related words."},
		}, nil
	}
	starts := make([]int, len(matches))
	for i := range starts {
		starts[i] = matches[i].start
	}
	result := l.formatMatches(within, matches, findPaths(starts), limit)
	result.caveats = caveats
	return result, nil
}

// describeRange returns a noun phrase for the text of the span within from offset on.
func (l *pageLayout) describeRange(within span, offset int) string {
	description := "the page's text"
	if within != (span{0, len(l.Text)}) {
		description = "the section's text"
	}
	if offset > 0 {
		description += fmt.Sprintf(" after offset %d", offset)
	}
	return description
}

func (l *pageLayout) formatMatches(within span, matches []span, paths []string, limit int) viewResult {
	toCharOffset := func(at int) int { return l.countSpanChars(span{within.start, at}) }
	formatRemainingCount := func(rest []span) string {
		if len(rest) == 0 {
			return ""
		}
		count := fmt.Sprint(len(rest))
		if len(matches) == maxMatches {
			count += " or"
		}
		return fmt.Sprintf("\n\n[%s more: repeat the find with offset=%d.]", count, toCharOffset(rest[0].start))
	}
	var formattedMatches []string
	rest := matches
	remainingChars := limit
	minStart := within.start
	for len(rest) > 0 {
		window, matchCount := l.findContextWindow(span{minStart, within.end}, rest, min(contextChars, limit/6))
		text := formatMatchLabel(paths[len(matches)-len(rest)], toCharOffset(window.start)) + l.formatWindow(window)
		if countChars(text)+countChars(formatRemainingCount(rest[matchCount:])) > remainingChars {
			break
		}
		formattedMatches = append(formattedMatches, text)
		rest = rest[matchCount:]
		remainingChars = remainingChars - countChars(text) - 2
		minStart = window.end
	}
	result := viewResult{content: strings.Join(formattedMatches, "\n\n") + formatRemainingCount(rest)}
	if len(formattedMatches) == 0 { // limit is too small for one labeled match
		result.content = textutil.Truncate(l.Text[rest[0].start:within.end], limit)
		rest = rest[1:]
	}
	if len(rest) > 0 {
		result.nextOffset = toCharOffset(rest[0].start)
	}
	return result
}

// findContextWindow returns the span of about radius characters around matches[0] within bounds, and the number of
// matches in it.
func (l *pageLayout) findContextWindow(bounds span, matches []span, radius int) (window span, matchCount int) {
	first := matches[0]
	window.start = max(bounds.start, l.advanceOffset(0, max(l.toCharOffset(first.start)-radius, 0)))
	window.end = min(bounds.end, l.advanceOffset(first.end, radius))
	if s := l.Sections[l.SectionAt(first.start)]; first.start < s.BodyStart { // extend the window for a match in a heading, to include the section's body
		window.end = max(window.end, min(bounds.end, s.End, l.advanceOffset(first.end, 3*radius)))
	}
	if before := l.Text[window.start:first.start]; window.start > bounds.start {
		window.start += findFirstBoundary(before)
	}
	if after := l.Text[first.end:window.end]; window.end < bounds.end {
		window.end = first.end + findLastBoundary(after)
	}
	if code, fence := l.CodeAt(window.end); fence != "" && code >= first.end {
		window.end = code // omit the start of a code block that does not fit
	}
	for ; matchCount < len(matches) && matches[matchCount].start < window.end; matchCount++ {
		if matches[matchCount].end > window.end {
			window.end = matches[matchCount].start
			break
		}
	}
	return window, matchCount
}

// findFirstBoundary returns the offset at which the first whole line, sentence or word of text starts.
func findFirstBoundary(text string) int {
	for _, separator := range [...]string{"\n", ". ", " "} {
		if i := strings.Index(text, separator); i >= 0 {
			return i + len(separator)
		}
	}
	return 0
}

// findLastBoundary returns the offset at which the last whole line, sentence or word of text ends.
func findLastBoundary(text string) int {
	for _, separator := range [...]string{"\n", ". ", " "} {
		if i := strings.LastIndex(text, separator); i >= 0 {
			return i + len(separator) - 1
		}
	}
	return len(text)
}

// findHeadingPaths returns the two innermost headings above each of offsets.
func (l *pageLayout) findHeadingPaths(offsets []int) []string {
	paths := make([]string, len(offsets))
	cache := map[int]string{}
	for i, offset := range offsets {
		section := l.SectionAt(offset)
		if _, ok := cache[section]; !ok {
			path := l.Path(section)
			cache[section] = strings.Join(path[max(0, len(path)-2):], pathSeparator)
		}
		paths[i] = cache[section]
	}
	return paths
}

func formatMatchLabel(path string, offset int) string {
	if path != "" {
		return fmt.Sprintf("[%s, at offset %d]\n", path, offset)
	}
	return fmt.Sprintf("[At offset %d]\n", offset)
}

// formatWindow returns the text of s, with a fence or rank.GapMarker at an end that is inside a code block or a line.
func (l *pageLayout) formatWindow(s span) string {
	text := strings.Trim(l.Text[s.start:s.end], "\n")
	if before, _ := utf8.DecodeLastRuneInString(l.Text[:s.start]); s.start > 0 && before != '\n' && l.Text[s.start] != '\n' {
		text = rank.GapMarker + " " + text
	}
	if s.end < len(l.Text) && l.Text[s.end] != '\n' && l.Text[s.end-1] != '\n' {
		text += " " + rank.GapMarker
	}
	if _, fence := l.CodeAt(s.start); fence != "" {
		if rest, startsWithFence := strings.CutPrefix(strings.TrimSpace(text), fence+"\n"); startsWithFence {
			text = strings.TrimLeft(rest, "\n")
		} else {
			text = fence + "\n" + text
		}
	}
	if _, fence := l.CodeAt(s.end); fence != "" {
		text += "\n" + fence
	}
	return text
}
