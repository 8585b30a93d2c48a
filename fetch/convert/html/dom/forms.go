package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

func IsEditableField(n *Node) bool {
	if n.Tag != atom.Input && n.Tag != atom.Textarea && n.Tag != atom.Select {
		return false
	}
	return !strings.EqualFold(n.Attribute("type"), "hidden") && !IsButtonInput(n) && !n.Is(HidingHints)
}

// IsCopyField reports whether n is a read-only field that displays text to copy, such as a command.
func IsCopyField(n *Node) bool {
	isText := n.Tag == atom.Textarea || n.Tag == atom.Input && slices.Contains([]string{"", "text", "url"}, n.Attribute("type"))
	return isText && n.HasAttribute("readonly") && !IsSecretField(n) &&
		n.Closest(SectionDepth, func(a *Node) bool { return a.Tag == atom.Form }) == nil
}

func IsButtonInput(n *Node) bool {
	return n.Tag == atom.Input &&
		slices.Contains([]string{"submit", "button", "reset", "image"}, strings.ToLower(n.Attribute("type")))
}

// IsSecretField reports whether the attributes of the text input field indicate a password, token or other secret.
func IsSecretField(field *Node) bool {
	names := strings.ToLower(field.JoinAttributes("name", "id", "autocomplete", "aria-label", "placeholder"))
	return ContainsAny(names, "pass", "pwd", "secret", "token", "key", "cc-", "card", "cvv", "cvc", "otp", "one-time")
}

// IsTaskLabel reports whether label starts with or follows a checkbox that shows the state of a task, and is not a form
// field.
func IsTaskLabel(label *Node) bool {
	isCheckbox := func(n *Node) bool {
		return n != nil && (n.Tag == atom.Input && n.Attribute("type") == "checkbox" || n.Attribute("role") == "checkbox")
	}
	checkbox := label.FirstChildNode
	if checkbox != nil && checkbox.IsText() && checkbox.CharCount == 0 {
		checkbox = checkbox.Next
	}
	if previous := label.PreviousNonBlank(); !isCheckbox(checkbox) && isCheckbox(previous) && !previous.HasAttribute("name") {
		checkbox = previous
	}
	if !isCheckbox(checkbox) {
		return false
	}
	return checkbox.HasAttribute("disabled") || label.Parent.Tag == atom.Li && IsTaskListItem(label.Parent) ||
		!checkbox.HasAttribute("name") && isChecklistRow(label.Parent)
}

// IsTaskListItem reports whether the class of item, or the class or type of its list, names a task list.
func IsTaskListItem(item *Node) bool {
	names := strings.ToLower(item.Parent.Class + item.Parent.Attribute("data-type") + item.Class)
	return ContainsAny(names, "task", "todo", "to-do", "checklist", "check-list")
}

// isChecklistRow reports whether row is a paragraph, a list item, or one of several blocks of the same class that are next to a
// paragraph. The checkboxes of a filter or a menu are not.
func isChecklistRow(row *Node) bool {
	const maxRows = 32
	if row.Tag == atom.P || row.Tag == atom.Li || row.Parent.Tag == atom.Li && IsTaskListItem(row.Parent) {
		return true
	}
	rowCount := 1
	isNextToParagraph := false
	for _, step := range [...]func(*Node) *Node{(*Node).PreviousNonBlank, (*Node).NextNonBlank} {
		sibling := step(row)
		for ; sibling != nil && row.Class != "" && sibling.Class == row.Class && rowCount < maxRows; sibling = step(sibling) {
			rowCount++
		}
		isNextToParagraph = isNextToParagraph || sibling != nil && sibling.Tag == atom.P
	}
	return rowCount > 1 && isNextToParagraph
}

// IsFieldLabel reports whether label belongs to a form field. Some API references use the element for a parameter's name.
func IsFieldLabel(label *Node) bool {
	return !IsTaskLabel(label) && !ContainsAny(label.Class, "Param-name", "param-name")
}
