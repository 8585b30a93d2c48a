package dom

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/internal/text/markdown"
)

// maxIconLabelBytes is the maximum length of an icon label that is treated as a cell value.
const maxIconLabelBytes = 24

// DescribeIcon returns the meaning of the icon in cell, which has no text, from the icon's label or else its class or
// file name.
func DescribeIcon(cell *Node) (text string) {
	names := cell.Class
	cell.Walk(func(n *Node) bool {
		label := n.FirstAttribute("aria-label", "title", "alt")
		switch {
		case n.IsText():
			label = n.Data // text for screen readers
		case n.Tag == atom.Input && n.Attribute("type") == "checkbox" && (n.HasAttribute("disabled") || n.HasAttribute("readonly")):
			label = "[ ]"
			if n.HasAttribute("checked") {
				label = "[x]"
			}
		case n.Tag == atom.Button,
			n.Tag == atom.Input,
			n.Tag == atom.Select,
			n.Tag == atom.Template,
			n.Tag == atom.A && n.HasAttribute("href"),
			n.HasAttribute("onclick"),
			n.Attribute("role") == "button",
			n.Is(DisplayNone):
			return false
		case n.Tag == atom.Svg:
			label = cmp.Or(label, strings.Join(collectSVGLabels(n.Node), " "))
			for c := range n.ChildNodes() {
				names += " " + (&Node{Node: c}).Attribute("href")
			}
		}
		label = markdown.CleanLine(label)
		if text == "" && len(label) <= maxIconLabelBytes {
			text = label
		}
		source := n.Attribute("src")
		fileName := source[strings.LastIndexByte(source, '/')+1:]
		names += " " + n.JoinAttributes("class", "data-icon", "data-testid", "icon") + fileName
		return text == ""
	})
	if slices.Contains([]string{"check", "check_circle", "done", "close", "cancel"}, text) { // a ligature name of an icon font
		return lookupCheckMark(text)
	}
	return cmp.Or(text, lookupCheckMark(names))
}

// FindLeadingCheckMark returns the check mark or cross for an icon before the text of cell, or "".
func FindLeadingCheckMark(cell *Node) string {
	icon := cell.Find(func(n *Node) bool { return n.IsText() && n.CharCount > 0 || !n.IsText() && n.CharCount == 0 })
	if icon == nil || icon.Tag != atom.Svg && icon.Tag != atom.I && icon.Tag != atom.Span ||
		icon.IsWithin(GrandparentDepth, DisplayNone|HiddenByClass) {
		return ""
	}
	return lookupCheckMark(icon.Class + " " + icon.Attribute("data-icon") + " " + icon.Attribute("aria-label"))
}

// IsYesNoDescription reports whether the image description alt only means yes or no.
func IsYesNoDescription(alt string) bool {
	return len(alt) <= maxIconLabelBytes && (lookupCheckMark(alt) != "" || strings.ContainsAny(alt, "✓✔✅✗✘❌"))
}

// lookupCheckMark returns "✓" or "✗" if names contains an icon set's name for one, and else "".
func lookupCheckMark(names string) string {
	words := " " + NormalizeWords(strings.ReplaceAll(strings.ToLower(names), "icon", " ")) + " "
	switch {
	case ContainsAny(words, " unsupported ", " not ", " xmark ", " times ", " cross ", " close ", " cancel ", " false ",
		" lucide x ", " oct x ", " bi x ", " feather x ", " x circle ", " x mark ", " circle x ", " no png ", " no svg ", " no gif "),
		strings.HasSuffix(words, " no "), strings.HasSuffix(words, " x "):
		return "✗"
	case ContainsAny(words, " check ", " checkmark ", " checkcircle ", " tick ", " yes ", " supported ", " true ", " done "):
		return "✓"
	}
	return ""
}
