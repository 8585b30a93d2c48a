package act

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"webagentd/internal/base/textutil"
)

const (
	maxRemovedLines = 8
	// maxRemovedLinesAfterNavigation replaces maxRemovedLines after a navigation, which usually removes most lines.
	maxRemovedLinesAfterNavigation = 2
	maxRemovedLineChars            = 80
	maxContextChars                = 40
	// minUnambiguousChars is the length below which a replaced line, such as a number, is preceded by a context line.
	minUnambiguousChars = 12
)

// formatDiff returns the lines added in after, prefixed with "+", and a prefix of each line removed from before,
// prefixed with "-". A context line precedes an addition whose position is otherwise unknown. diff is "" if before and
// after are equal. isTruncated is true if the removed lines exceed their limit, which depends on hasNavigated.
func formatDiff(before, after []markdownLine, hasNavigated bool) (diff string, isTruncated bool) {
	before, beforeKeys := dropBlankLines(before)
	after, afterKeys := dropBlankLines(after)
	maxRemoved := maxRemovedLines
	if hasNavigated {
		maxRemoved = maxRemovedLinesAfterNavigation
	}
	var output []string
	removedCount := 0
	for _, hunk := range lcs.DiffLines(beforeKeys, afterKeys) {
		added := after[hunk.ReplStart:hunk.ReplEnd]
		isInsertion := hunk.Start == hunk.End && hunk.ReplEnd < len(after)
		isShort := len(added) == 1 && len(added[0].textWithMarkers) < minUnambiguousChars
		if (isInsertion || isShort) && hunk.ReplStart > 0 {
			output = append(output, "  "+summarizeLine(after[hunk.ReplStart-1], maxContextChars))
		}
		for _, removed := range excludeUpdatedLines(before[hunk.Start:hunk.End], added) {
			removedCount++
			if removedCount <= maxRemoved {
				output = append(output, "- "+summarizeLine(removed, maxRemovedLineChars))
			}
		}
		for _, line := range added {
			output = append(output, "+ "+line.textWithMarkers)
		}
	}
	if removedCount > maxRemoved {
		output = append(output, fmt.Sprintf("(%d more lines were removed)", removedCount-maxRemoved))
	}
	return strings.Join(output, "\n"), removedCount > maxRemoved
}

// excludeUpdatedLines returns removed without the lines that differ from a line of added only in the state, the label or
// the reference of a control.
func excludeUpdatedLines(removed, added []markdownLine) []markdownLine {
	referenceTextCounts, plainTextCounts := map[string]int{}, map[string]int{}
	for _, line := range added {
		referenceTextCounts[line.referenceText]++
		plainTextCounts[line.plainText]++
	}
	return slices.DeleteFunc(slices.Clone(removed), func(line markdownLine) bool {
		if referenceTextCounts[line.referenceText] <= 0 && plainTextCounts[line.plainText] <= 0 {
			return false
		}
		referenceTextCounts[line.referenceText]--
		plainTextCounts[line.plainText]--
		return true
	})
}

// summarizeLine returns up to maxChars characters of line, with labels in place of control markers.
func summarizeLine(line markdownLine, maxChars int) string {
	return textutil.Truncate(cmp.Or(textutil.SanitizeLine(line.plainText), line.textWithMarkers), maxChars)
}

// dropBlankLines returns the entries of lines that are not blank, and the diffKey of each.
func dropBlankLines(lines []markdownLine) (retained []markdownLine, keys []string) {
	isBlank := func(line markdownLine) bool { return strings.TrimSpace(line.textWithMarkers) == "" }
	retained = slices.DeleteFunc(slices.Clone(lines), isBlank)
	for _, line := range retained {
		keys = append(keys, line.diffKey)
	}
	return retained, keys
}
