package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/convert/xmltree"
)

const (
	maxOpenFields       = 20
	maxInstructionBytes = 4000
)

// wordField is text that Word computes from an instruction. Only its result is displayed.
type wordField struct {
	instruction string
	isInResult  bool // set after the field's separator has been read
	hasResult   bool
	isReplaced  bool // set for a form field, whose value is written instead of its result
	link        string
	defaultText string // the text that a text form field displays if it has no result
}

// updateFields applies n, a fldChar or instrText element in a run with style and format, to p.openFields.
func (p *paragraphReader) updateFields(n *xmltree.Node, style wordStyle, format runFormat) {
	kind, last := n.Attr("fldCharType"), len(p.openFields)-1
	if kind == "begin" {
		isDisplayed := !style.isHidden && !slices.ContainsFunc(p.openFields, func(f wordField) bool { return !f.isInResult })
		if len(p.openFields) < maxOpenFields {
			p.openFields = append(p.openFields, wordField{
				isReplaced:  isDisplayed && p.addFormField(n.Child("ffData"), format),
				defaultText: n.Child("ffData", "textInput", "default").Attr("val"),
			})
		}
		return
	}
	if last < 0 {
		return
	}
	switch f := &p.openFields[last]; {
	case n.Name == "instrText" && len(f.instruction) < maxInstructionBytes:
		f.instruction += n.Text()
	case kind == "separate":
		f.isInResult = true
		f.link = parseHyperlinkField(f.instruction)
	case kind == "end":
		isInInstruction := slices.ContainsFunc(p.openFields[:last], func(outer wordField) bool { return !outer.isInResult })
		if !style.isHidden && !isInInstruction {
			text := cmp.Or(p.evaluateInstruction(f.instruction, style.asciiFont), f.defaultText)
			if !f.hasResult {
				p.addRun(text, format)
			}
		}
		p.openFields = p.openFields[:last]
	}
}

// recordFieldResult records that the innermost open field has a stored result, if its separator has been read.
func (p *paragraphReader) recordFieldResult() {
	if last := len(p.openFields) - 1; last >= 0 && p.openFields[last].isInResult {
		p.openFields[last].hasResult = true
	}
}

// addFormField adds the value of the check box or drop-down list in data with format, and reports whether data contains
// one.
func (p *paragraphReader) addFormField(data *xmltree.Node, format runFormat) bool {
	if box := data.Child("checkBox"); box != nil {
		p.addRun(" ", runFormat{})
		p.addRun(
			strconv.FormatBool(isToggleEnabled(cmp.Or(box.Child("checked"), box.Child("default")))),
			runFormat{kind: checkboxRun},
		)
		return true
	}
	list := data.Child("ddList")
	entries := slices.Collect(list.All("listEntry"))
	selected := cmp.Or(list.Child("result"), list.Child("default")).Int("val", 0)
	if selected < 0 || selected >= len(entries) {
		return false
	}
	p.addRun(entries[selected].Attr("val"), format)
	return true
}

// parseFieldArgument returns the first word or quoted string of text.
func parseFieldArgument(text string) string {
	text = strings.TrimSpace(text)
	terminator := " "
	if strings.HasPrefix(text, `"`) {
		text, terminator = text[1:], `"`
	}
	argument, _, _ := strings.Cut(text, terminator)
	return argument
}

// parseHyperlinkField returns the target of instruction if it has the form HYPERLINK "url" \l "bookmark", or else "".
func parseHyperlinkField(instruction string) string {
	arguments, ok := strings.CutPrefix(strings.TrimSpace(instruction), "HYPERLINK")
	if !ok {
		return ""
	}
	url, bookmark, _ := strings.Cut(arguments, ` \l `)
	return appendFragment(parseFieldArgument(url), parseFieldArgument(bookmark))
}

// formatSymbolField returns the character of a SYMBOL field with arguments such as 109 \f "Symbol". runFont applies
// if they name no font.
func formatSymbolField(arguments, runFont string) string {
	code, _ := strconv.ParseUint(parseFieldArgument(arguments), 0, 16) // decodeSymbol returns a placeholder for code 0
	_, font, _ := strings.Cut(arguments, `\f`)
	return decodeSymbol(cmp.Or(parseFieldArgument(font), runFont), rune(code))
}
