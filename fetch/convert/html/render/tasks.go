package render

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// findTaskState reports whether the list item item is a task, and whether it is done. Editors and wikis record that
// in an attribute, a class, or a checkbox before the text.
func findTaskState(item *dom.Node) (isDone, isTask bool) {
	if isDone, isTask = readTaskAttribute(item); isTask {
		return isDone, true
	}
	if item.Parent.Tag == atom.Ul && item.Parent.HasAttribute("data-checked") { // Quill marks a run of items
		return readTaskAttribute(item.Parent)
	}
	if checkbox := findLeadingCheckbox(item); checkbox != nil {
		return isChecked(checkbox), true
	}
	if isDone, isTask = readScreenReaderState(item); isTask {
		return isDone, true
	}
	if isDone, isTask = readToggleState(item); isTask {
		return isDone, true
	}
	isOrgTask := item.Parent.HasClass("org-ul") && (item.Class == "on" || item.Class == "off")
	if isOrgTask && item.FirstChildNode != nil && item.FirstChildNode.IsText() { // otherwise the item has its own marker
		return item.Class == "on", true
	}
	return readTaskClass(item)
}

// readToggleState returns the state of a toggle button at the start of item whose label refers to completion. isTask is
// false if there is none.
func readToggleState(item *dom.Node) (isDone, isTask bool) {
	button := item.FirstChildNode
	if button != nil && button.IsText() && button.CharCount == 0 {
		button = button.Next
	}
	if button == nil || !button.HasAttribute("aria-pressed") {
		return false, false
	}
	isTask = dom.ContainsAny(strings.ToLower(button.Attribute("aria-label")), "done", "complete")
	return isTask && button.Attribute("aria-pressed") == "true", isTask
}

// isTaskBlock reports whether n is a block that an editor uses as an item of a task list, without a checkbox element.
func isTaskBlock(n *dom.Node) bool {
	if n.Tag != atom.Div && n.Tag != atom.P || len(n.Attr) == 0 || n.CharCount == 0 || !n.IsSmall() || n.Parent.Tag == atom.Li {
		return false
	}
	_, isTask := readTaskAttribute(n)
	if !isTask && n.Class != "" && n.Parent.Tag == atom.Div && dom.ContainsAny(n.Class, "item", "task", "todo") {
		_, isTask = readTaskClass(n)
	}
	hasOwnState := n.HasAttribute("data-task-state")
	return isTask && !isCheckbox(n) && (hasOwnState || n.Find(isCheckbox) == nil)
}

// readTaskAttribute returns the task state in an attribute of item. isTask is false if there is none.
func readTaskAttribute(item *dom.Node) (isDone, isTask bool) {
	value := item.FirstAttribute("data-checked", "data-task-state", "data-list", "data-done", "data-completed", "data-task")
	for _, key := range [...]string{"data-done", "data-checked", "data-completed", "checked"} {
		if state, hasState := item.LookupAttribute(key); hasState && (state == "" || state == "1" || state == "0") {
			return state != "0", true
		}
	}
	if tag := item.Attribute("data-tag"); strings.HasPrefix(tag, "to-do") { // OneNote
		value = tag
	}
	if item.Tag == atom.Li {
		value = cmp.Or(value, item.FirstAttribute("aria-checked", "data-state", "data-status"))
		if _, state, found := strings.Cut(item.Attribute("style"), "--en-checked:"); found { // Evernote
			value, _, _ = strings.Cut(strings.TrimSpace(state), ";")
		}
	}
	switch strings.ToLower(value) {
	case "true", "done", "checked", "x", "completed", "to-do:completed":
		return true, true
	case "false", "todo", "unchecked", "to-do":
		return false, true
	}
	return false, false
}

// readTaskClass returns the task state that the classes of item and its siblings give. isTask is false if they give none.
func readTaskClass(item *dom.Node) (isDone, isTask bool) {
	if item.Tag != atom.Li && !dom.IsTaskListItem(item) {
		return false, false
	}
	icon := item.FirstChildNode
	if hasCheckedClass(item) || icon != nil && icon.CharCount == 0 && hasCheckedClass(icon) {
		return true, true
	}
	// A list without any marked item may only be styled with check marks.
	sibling := item.Parent.FirstChildNode
	for count := 0; sibling != nil && count < maxCheckedSiblings; count++ {
		if hasCheckedClass(sibling) || sibling.HasAttribute("data-done") || sibling.HasAttribute("checked") {
			return false, true
		}
		sibling = sibling.Next
	}
	return false, false
}

// maxCheckedSiblings is the number of leading nodes of a list that are searched for a completed task.
const maxCheckedSiblings = 80

// readScreenReaderState returns the task state in a label for screen readers at the start of item, such as "Completed:".
// isTask is false if there is none.
func readScreenReaderState(item *dom.Node) (isDone, isTask bool) {
	label := item.FirstChildNode
	for label != nil && label.CharCount == 0 {
		label = label.Next
	}
	if label == nil || !label.Is(dom.HiddenByClass|dom.OffScreen) || label.CharCount > dom.PhraseChars || !label.IsSmall() {
		return false, false
	}
	switch dom.NormalizeWords(label.RawText()) {
	case "completed", "complete", "done", "checked":
		return true, true
	case "not completed", "incomplete", "not started", "not done", "to do", "unchecked", "pending":
		return false, true
	}
	return false, false
}

// findLeadingCheckbox returns the checkbox that precedes all text of item, or nil. An enabled one with a name is a
// field of a form, unless it is a direct child.
func findLeadingCheckbox(item *dom.Node) *dom.Node {
	const maxLeadingNodes = 12
	firstMatch := item.Find(func(n *dom.Node) bool {
		return n.IsText() && n.CharCount > 0 || n.Index > item.Index+maxLeadingNodes || n.Tag == atom.Li || isCheckbox(n)
	})
	switch {
	case firstMatch == nil || !isCheckbox(firstMatch) || firstMatch.Is(dom.FormPart):
		return nil
	case firstMatch.Tag == atom.Input && firstMatch.Parent != item && firstMatch.HasAttribute("name") && !firstMatch.HasAttribute("disabled") &&
		!dom.IsTaskListItem(item):
		return nil
	case dom.ContainsAny(firstMatch.Class, "toggle", "accordion", "collaps") && !strings.Contains(item.Parent.Class, "todo"):
		return nil
	}
	return firstMatch
}

// isCheckbox reports whether n is a checkbox input, or a custom element or an icon that is drawn as one.
func isCheckbox(n *dom.Node) bool {
	switch {
	case n.IsText():
		return false
	case n.Tag == atom.Input:
		return n.Attribute("type") == "checkbox"
	case n.Tag == 0 && (strings.HasSuffix(n.Data, "-checkbox") || n.Data == "en-todo") && n.FindTag(atom.Input) == nil:
		return true
	case n.Tag == atom.Img:
		return dom.ContainsAny(n.Attribute("src"), "checkbox", "unchecked.", "/checked.") || n.Attribute("alt") == "[x]" ||
			n.Attribute("alt") == "[ ]"
	case n.CharCount > 0:
		return n.Attribute("role") == "checkbox" || strings.HasPrefix(readIconLigature(n), "check_box")
	}
	return n.Attribute("role") == "checkbox" ||
		dom.ContainsAny(n.Class, "checkbox-on", "checkbox-off", "checkbox-checked", "checkbox-unchecked", "chcklst-box")
}

// readIconLigature returns the name of the Material icon that n displays, or "".
func readIconLigature(n *dom.Node) string {
	if n.CharCount > dom.LabelChars || !strings.Contains(n.Class, "material-") {
		return ""
	}
	return strings.TrimSpace(n.RawText())
}

func isChecked(checkbox *dom.Node) bool {
	if source := checkbox.Attribute("src"); checkbox.Tag == atom.Img {
		return !dom.ContainsAny(source, "unchecked", "off", "empty", "blank") && checkbox.Attribute("alt") != "[ ]"
	}
	value, hasChecked := checkbox.LookupAttribute("checked")
	return hasChecked && (value != "false" || checkbox.Tag == atom.Input) || checkbox.Attribute("aria-checked") == "true" ||
		checkbox.HasClass("checked") || dom.ContainsAny(checkbox.Class, "checkbox-on", "checkbox-checked") ||
		readIconLigature(checkbox) == "check_box"
}

func hasCheckedClass(n *dom.Node) bool {
	if !dom.ContainsAny(n.Class, "hecked", "done", "Done", "omplete") {
		return false
	}
	words := " " + dom.NormalizeWords(n.Class) + " "
	return !strings.Contains(words, " not ") && dom.ContainsAny(words,
		" checked ", " done ", " done4 ", " completed ", " complete ", " ischecked ", " isdone ", " iscomplete")
}

// writeRowCheckMark writes the check mark or cross at the start of row, if it is one of several short blocks of one class
// that start with an icon, as in a list of features.
func (r *Renderer) writeRowCheckMark(row *dom.Node) {
	if row.Class == "" || row.CharCount == 0 || row.CharCount > dom.SentenceChars || !row.IsSmall() || row.Has(dom.AnyHeading) {
		return
	}
	icon := row.FirstChildNode
	if icon.IsText() {
		icon = icon.NextNonBlank()
	}
	isSimilar := func(n *dom.Node) bool { return n != nil && dom.FirstClass(n) == dom.FirstClass(row) }
	if icon == nil || icon.IsBlock || icon.CharCount > 0 || !isSimilar(row.PreviousNonBlank()) && !isSimilar(row.NextNonBlank()) {
		return
	}
	if checkMark := dom.FindLeadingCheckMark(row); checkMark != "" {
		r.writeText(checkMark + " ")
		r.ContinueLine()
	}
}

// writeCheckbox writes n if it is a checkbox that shows a state: one that is read-only, or that no form or label can refer
// to. It skips a checkbox that is the marker of a list item or the only content of a table cell.
func (r *Renderer) writeCheckbox(n *dom.Node) {
	isAnonymous := n.ID == "" && n.Class == "" && !n.HasAttribute("name") && n.Parent.CharCount > 0
	next := n.NextNonBlank()
	hasTaskLabel := next != nil && next.Tag == atom.Label && !next.Removed && dom.IsTaskLabel(next)
	showsState := n.Tag != atom.Input || n.HasAttribute("disabled") || n.HasAttribute("readonly") || isAnonymous || hasTaskLabel
	if n != r.itemCheckbox && showsState && isCheckbox(n) && (!r.InTableCell() || n.Parent.CharCount > 0) {
		r.WriteCheckbox(isChecked(n))
		if previous := n.PreviousNonBlank(); previous == nil || !previous.IsText() {
			r.ContinueLine()
		}
	}
}
