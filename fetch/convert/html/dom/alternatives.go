package dom

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"
)

// selectOption is an option of a select element.
type selectOption struct {
	owner *Node // the select element
	label string
}

// indexSelectOptions returns the short options of the select elements in d by value. If several options have one
// value, the first is used.
func (d *Document) indexSelectOptions() map[string]selectOption {
	optionsByValue := map[string]selectOption{}
	for _, field := range d.FormFields {
		if field.Tag != atom.Select || !field.IsSmall() {
			continue
		}
		field.Walk(func(n *Node) bool {
			if n.Tag != atom.Option {
				return true
			}
			label := n.ExtractTextExcluding(func(*Node) bool { return false })
			value := strings.TrimPrefix(cmp.Or(n.Attribute("value"), label), "#")
			if _, exists := optionsByValue[value]; !exists && value != "" && len(label) <= LabelChars {
				optionsByValue[value] = selectOption{field, label}
			}
			return false
		})
	}
	return optionsByValue
}

// FindOptionLabel returns the label of the option that shows the block n, or "". The ID or a data attribute of n must
// equal the value of the option, and that of an adjacent block the value of another option of the same select element.
func (d *Document) FindOptionLabel(n *Node) string {
	if len(d.optionsByValue) == 0 || !n.IsBlock || n.Has(AnyTeaser|AnyField) {
		return ""
	}
	for _, a := range n.Attr {
		option, isOption := d.optionsByValue[a.Val]
		if !isOption || a.Key != "id" && !strings.HasPrefix(a.Key, "data-") {
			continue
		}
		if n.CharCount <= len(option.label) { // n is a control that replaces the option, such as a color swatch
			continue
		}
		if IsDigitsOnly(a.Val) && !ContainsAny(a.Key, "value", "version") { // a position or a record ID
			continue
		}
		for _, value := range listAlternativeValues(n, a.Key) {
			if d.optionsByValue[value].owner == option.owner {
				return option.label
			}
		}
		break // only the first candidate is compared, which bounds the cost
	}
	return ""
}

// isVariantPanel reports whether n is one of several adjacent blocks for different versions or platforms, of which the
// reader chooses one.
func (d *Document) isVariantPanel(n *Node) bool {
	for _, key := range [...]string{"data-pivot", "data-moniker", "data-version", "data-os", "data-platform"} {
		if n.Attribute(key) != "" && len(listAlternativeValues(n, key)) > 0 {
			return true
		}
	}
	return d.FindOptionLabel(n) != ""
}

// listAlternativeValues returns the values of the attribute key that differ from that of n, on the adjacent siblings with
// the tag of n.
func listAlternativeValues(n *Node, key string) (values []string) {
	for _, sibling := range [...]*Node{n.PreviousNonBlank(), n.NextNonBlank()} {
		if sibling == nil || sibling.Tag != n.Tag {
			continue
		}
		if value := sibling.Attribute(key); value != "" && value != n.Attribute(key) {
			values = append(values, value)
		}
	}
	return values
}
