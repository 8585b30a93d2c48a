package jsonedit

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

const whitespace = " \t\r\n"

// layoutStyle is a file's line ending and indentation unit.
type layoutStyle struct{ newline, indentUnit string }

func detectStyle(text []byte) layoutStyle {
	detected := layoutStyle{newline: "\n", indentUnit: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		detected.newline = "\r\n"
	}
	for line := range bytes.Lines(text) {
		if rest := bytes.TrimLeft(line, " \t"); len(rest) < len(line) && bytes.HasPrefix(rest, []byte(`"`)) {
			detected.indentUnit = string(line[:len(line)-len(rest)])
			break
		}
	}
	return detected
}

// valuePosition is where a value is written: on its own line with indent, or inline.
type valuePosition struct {
	layoutStyle
	indent   string
	isInline bool
}

// computeItemPosition returns the position of an item that follows leadingExtra.
func (p valuePosition) computeItemPosition(leadingExtra hujson.Extra) valuePosition {
	start := bytes.LastIndexByte(leadingExtra, '\n')
	p.isInline = start < 0
	if !p.isInline {
		line := leadingExtra[start+1:]
		p.indent = string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
	}
	return p
}

// itemSequence is the member list of an object or the element list of an array. hujson attaches an end-of-line comment to
// the following item, and represents a trailing comma as a non-nil AfterExtra on the last value.
type itemSequence[T any] struct {
	items         *[]T
	trailingExtra *hujson.Extra
	getBounds     func(*T) (first, last *hujson.Value)
}

func newMemberSequence(object *hujson.Object) itemSequence[hujson.ObjectMember] {
	return itemSequence[hujson.ObjectMember]{&object.Members, &object.AfterExtra,
		func(m *hujson.ObjectMember) (_, _ *hujson.Value) { return &m.Name, &m.Value }}
}

func newElementSequence(array *hujson.Array) itemSequence[hujson.Value] {
	return itemSequence[hujson.Value]{&array.Elements, &array.AfterExtra,
		func(v *hujson.Value) (_, _ *hujson.Value) { return v, v }}
}

// add appends item with the same layout as the previous item.
func (s itemSequence[T]) add(item T, outer valuePosition) {
	first, last := s.getBounds(&item)
	inner := outer
	inner.indent += outer.indentUnit
	if n := len(*s.items); n > 0 {
		previous, previousEnd := s.getBounds(&(*s.items)[n-1])
		inner = outer.computeItemPosition(previous.BeforeExtra)
		if previousEnd.AfterExtra != nil {
			last.AfterExtra = hujson.Extra{}
		}
	}
	switch {
	case !inner.isInline:
		first.BeforeExtra = slices.Concat(bytes.TrimRight(*s.trailingExtra, whitespace), []byte(outer.newline+inner.indent))
		*s.trailingExtra = hujson.Extra(outer.newline + outer.indent)
	case !s.trailingExtra.IsStandard():
		first.BeforeExtra = *s.trailingExtra
		*s.trailingExtra = nil
	case len(*s.items) > 0:
		first.BeforeExtra = hujson.Extra(" ")
	}
	*s.items = append(*s.items, item)
}

// remove deletes item i, and moves its comments to the following item or to the end of the sequence.
func (s itemSequence[T]) remove(i int) {
	first, last := s.getBounds(&(*s.items)[i])
	leadingExtra := first.BeforeExtra
	trailingComma := last.AfterExtra != nil
	innerExtras := []hujson.Extra{last.AfterExtra}
	if first != last {
		innerExtras = []hujson.Extra{first.AfterExtra, last.BeforeExtra, last.AfterExtra}
	}
	for _, extra := range innerExtras {
		if !extra.IsStandard() {
			leadingExtra = slices.Concat(leadingExtra, extra)
		}
	}
	*s.items = slices.Delete(*s.items, i, i+1)
	if i < len(*s.items) {
		next, _ := s.getBounds(&(*s.items)[i])
		if i == 0 && next.BeforeExtra.IsStandard() {
			next.BeforeExtra = leadingExtra
		} else {
			next.BeforeExtra = prependRemovedComments(leadingExtra, next.BeforeExtra)
		}
		return
	}
	*s.trailingExtra = prependRemovedComments(leadingExtra, *s.trailingExtra)
	if i == 0 {
		if s.trailingExtra.IsStandard() {
			*s.trailingExtra = nil
		}
		return
	}
	_, previous := s.getBounds(&(*s.items)[i-1])
	if !trailingComma {
		*s.trailingExtra = slices.Concat(previous.AfterExtra, *s.trailingExtra)
		previous.AfterExtra = nil
	} else if previous.AfterExtra == nil {
		previous.AfterExtra = hujson.Extra{}
	}
}

// prependRemovedComments returns next, preceded by the comments in removedExtra.
func prependRemovedComments(removedExtra, next hujson.Extra) hujson.Extra {
	if removedExtra.IsStandard() && next.IsStandard() {
		return next
	}
	if rest := bytes.TrimLeft(next, " \t\r"); bytes.HasPrefix(rest, []byte("\n")) {
		return slices.Concat(bytes.TrimRight(removedExtra, whitespace), next)
	}
	return slices.Concat(removedExtra, bytes.TrimLeft(next, " \t"))
}

// replaceValue overwrites at with value, formatted for position. If both are arrays, the existing layout and comments
// are preserved.
func replaceValue(at *hujson.Value, value any, position valuePosition) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	updated, err := hujson.Parse(text.Bytes())
	if err != nil {
		return err
	}
	old, _ := at.Value.(*hujson.Array)
	if newValue, isArray := updated.Value.(*hujson.Array); isArray && old != nil {
		rewriteArray(old, newValue.Elements, position)
		return nil
	}
	formatValue(&updated, position)
	at.Value = updated.Value
	return nil
}

func rewriteArray(array *hujson.Array, newElements []hujson.Value, position valuePosition) {
	position.isInline = len(array.Elements) == 0 || position.computeItemPosition(array.Elements[0].BeforeExtra).isInline
	for i := 0; i < len(array.Elements); {
		if len(newElements) > 0 && bytes.Equal(Minimize(array.Elements[i]), Minimize(newElements[0])) {
			newElements = newElements[1:]
			i++
		} else {
			newElementSequence(array).remove(i)
		}
	}
	for _, element := range newElements {
		newElementSequence(array).add(element, position)
	}
}

// formatValue adds white space to a compact value: one line per object member, and one line per array.
func formatValue(value *hujson.Value, position valuePosition) {
	switch compact := value.Value.(type) {
	case *hujson.Object:
		formatted := &hujson.Object{}
		for i, member := range compact.Members {
			member.Value.BeforeExtra = hujson.Extra(" ")
			newMemberSequence(formatted).add(member, position)
			formatValue(&formatted.Members[i].Value, position.computeItemPosition(formatted.Members[i].Name.BeforeExtra))
		}
		value.Value = formatted
	case *hujson.Array:
		position.isInline = true
		formatted := &hujson.Array{}
		for _, element := range compact.Elements {
			formatValue(&element, position)
			newElementSequence(formatted).add(element, position)
		}
		value.Value = formatted
	}
}
