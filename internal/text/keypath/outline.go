package keypath

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
)

const (
	// outlineTargetChars is the size up to which an outline lists more than one level.
	outlineTargetChars = 6000
	maxOutlineDepth    = 6
	maxPathChars       = 300
	// maxValueChars is the maximum length of a value that an outline prints instead of its size.
	maxValueChars = 60
)

// topLevelLimits applies to the first level of an outline, and nestedLimits to deeper levels.
var topLevelLimits, nestedLimits = outlineLimits{maxKeys: 10_000, maxItems: 100}, outlineLimits{maxKeys: 25, maxItems: 3}

type outlineLimits struct{ maxKeys, maxItems int }

// outlineEntry is one line of an outline.
type outlineEntry struct {
	LocatedNode
	line           string
	childCount     int
	listedChildren []*outlineEntry // the first children, up to outlineLimits
	isExpanded     bool
}

// FormatOutline lists the paths below root with their sizes, to the depth at which the result is within
// outlineTargetChars. Only the first item of a list is expanded.
func FormatOutline(root LocatedNode) string {
	rootEntry := &outlineEntry{LocatedNode: root, isExpanded: true}
	rootEntry.loadChildren(topLevelLimits)
	level := rootEntry.listedChildren
	remainingChars := outlineTargetChars
	for depth := 1; len(level) > 0; depth++ {
		var next []*outlineEntry
		for _, e := range level {
			e.loadChildren(nestedLimits)
			remainingChars -= len(e.line) + 2*depth
			if e.Index <= 0 {
				next = append(next, e.listedChildren...)
			}
		}
		neededChars := 0
		for _, e := range next {
			neededChars += min(len(e.Path), maxPathChars) + 2*depth + maxValueChars/2
		}
		if neededChars > remainingChars || depth == maxOutlineDepth {
			break
		}
		for _, e := range level {
			e.isExpanded = e.Index <= 0
		}
		level = next
	}
	var list strings.Builder
	rootEntry.writeChildren(&list, "")
	return strings.TrimSuffix(list.String(), "\n")
}

// loadChildren counts the children of e, stores those within limits, and formats e.line.
func (e *outlineEntry) loadChildren(limits outlineLimits) {
	limit := limits.maxKeys
	noun := "key"
	if e.isList {
		limit = limits.maxItems
		noun = "item"
	}
	size := 0
	for child := range e.Children() {
		e.childCount++
		if e.childCount <= limit {
			e.listedChildren = append(e.listedChildren, &outlineEntry{LocatedNode: LocatedNode{child, joinPath(child, e.Path)}})
		}
	}
	if e.parts == nil {
		size = utf8.RuneCountInString(e.Text())
	} else {
		for part := range e.parts {
			size += utf8.RuneCountInString(e.source[part.start:part.end])
		}
	}
	e.line = "- " + textutil.Truncate(e.Path, maxPathChars)
	switch {
	case e.childCount == 0 && e.scalar != "" && len(e.scalar) <= maxValueChars:
		e.line += ": " + textutil.SanitizeLine(e.scalar)
	case e.childCount == 0:
		e.line += fmt.Sprintf(" (%d chars)%s", size, e.formatLabel())
	default:
		e.line += fmt.Sprintf(" (%s, %d chars)%s", textutil.FormatCount(e.childCount, noun), size, e.formatLabel())
	}
}

// formatLabel returns the member of the list item e that most likely identifies it, such as its name.
func (e *outlineEntry) formatLabel() string {
	if e.Index < 0 {
		return ""
	}
	label := e.scalar
	for _, member := range e.listedChildren {
		if member.Index >= 0 || member.scalar == "" {
			continue
		}
		isIdentifier := slices.Contains([]string{"name", "title", "id", "kind", "artifactId"}, member.Key)
		if isIdentifier || label == "" {
			label = member.Key + ": " + textutil.Truncate(member.scalar, maxValueChars)
		}
		if isIdentifier {
			break
		}
	}
	if label == "" {
		return ""
	}
	return " " + textutil.SanitizeLine(textutil.Truncate(label, maxValueChars))
}

func (e *outlineEntry) writeChildren(list *strings.Builder, indent string) {
	for _, child := range e.listedChildren {
		list.WriteString(indent + child.line + "\n")
		if child.isExpanded {
			child.writeChildren(list, indent+"  ")
		}
	}
	if rest := e.childCount - len(e.listedChildren); rest > 0 {
		fmt.Fprintf(list, "%s- (%d more)\n", indent, rest)
	}
}
