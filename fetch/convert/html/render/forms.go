package render

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxOptions is the maximum number of options listed for one select element.
const maxOptions = 30

// writeField writes the form control n in brackets, with its type, name, and value or options.
func (r *Renderer) writeField(n *dom.Node) {
	r.addAnchor(n.ID)
	kind := n.Data
	if n.Tag == atom.Input {
		kind = textutil.TakePrefix(cmp.Or(dom.NormalizeWords(n.Attribute("type")), "text"), len("datetime local"))
	}
	r.Separate(markdown.Space)
	switch {
	case n.Tag == atom.Button || dom.IsButtonInput(n):
		label := cmp.Or(n.VisibleText(), n.FirstAttribute("value", "aria-label", "alt"), "submit")
		r.writeText("[button: " + markdown.CleanLine(label) + "]")
	case kind == "checkbox" || kind == "radio":
		r.writeText("[" + strings.Join(describeField(n, kind), ", ") + "]")
		r.Separate(markdown.Space)
		if nextSibling := n.NextNonBlank(); nextSibling != nil &&
			(nextSibling.IsText() || nextSibling.Tag == atom.Label && nextSibling.Attribute("for") == n.ID) {
			r.checkboxLabel = nextSibling // the label that follows the control ends the line
			return
		}
	default:
		r.writeText("[" + strings.Join(describeField(n, kind), ", ") + "]")
	}
	r.Separate(markdown.LineBreak)
}

func describeField(n *dom.Node, kind string) []string {
	parts := []string{
		strings.TrimSpace(kind + " " + textutil.Truncate(markdown.CleanLine(n.Attribute("name")), dom.MaxNameChars)),
	}
	for _, state := range [...]string{"required", "checked", "disabled", "readonly"} {
		if n.HasAttribute(state) {
			parts = append(parts, state)
		}
	}
	value := n.Attribute("value")
	if n.Tag == atom.Textarea {
		value = n.RawText()
	}
	if kind == "password" || dom.IsSecretField(n) {
		value = ""
	}
	for _, part := range [...][2]string{{"label", n.Attribute("aria-label")}, {"placeholder", n.Attribute("placeholder")}, {"value", value}} {
		if text := textutil.Truncate(markdown.CleanLine(part[1]), maxDescriptionChars); text != "" {
			parts = append(parts, part[0]+" “"+text+"”")
		}
	}
	if n.Tag == atom.Select {
		parts[len(parts)-1] += ": " + listOptions(n)
	}
	return parts
}

func listOptions(selectElement *dom.Node) string {
	var options []string
	selectElement.Walk(func(n *dom.Node) bool {
		if n.Tag != atom.Option {
			return true
		}
		text := textutil.Truncate(markdown.CleanLine(n.RawText()), dom.MaxNameChars)
		switch {
		case n.HasAttribute("selected"):
			options = append(options, text+" (selected)")
		case len(options) < maxOptions:
			options = append(options, text)
		case options[len(options)-1] != "…":
			options = append(options, "…")
		}
		return false
	})
	return strings.Join(options, " / ")
}
