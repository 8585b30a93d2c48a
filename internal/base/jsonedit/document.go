// Package jsonedit changes values in hand-edited JSON files, preserving their comments and layout.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/scanner"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxDepth is the maximum nesting depth of a document.
const MaxDepth = 200

// Document is a JSON object with its comments and white space. A path has one key per nesting level.
type Document struct {
	root    hujson.Value
	style   layoutStyle
	isBlank bool
}

// DecodeText decodes data as UTF-8, or in the encoding of its byte-order mark. Bare CR line endings become LF, because
// a line comment would otherwise extend to the end of the file.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, err
}

// Parse parses data as a JSON object that may have comments and trailing commas. Data without a value is an empty
// object. A syntax error includes the line and column but never quotes data, which may contain a secret.
func Parse(data []byte) (*Document, error) {
	text, err := DecodeText(data)
	if err != nil {
		return nil, err
	}
	doc := &Document{style: detectStyle(text)}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, doc.style.newline...) // terminates a final line comment
	}
	doc.isBlank = hujson.Extra(text).IsValid()
	if doc.isBlank {
		text = append(text, "{}"+doc.style.newline...)
	}
	if exceedsMaxDepth(text) {
		return nil, fmt.Errorf("nested more than %d levels deep", MaxDepth)
	}
	if doc.root, err = hujson.Parse(text); err != nil {
		return nil, sanitizeSyntaxError(err)
	}
	if doc.root.Value.Kind() != '{' {
		return nil, errors.New("expected an object, in { }")
	}
	return doc, nil
}

// exceedsMaxDepth reports whether text is nested deeper than MaxDepth, which could overflow the recursive parser's
// stack. Go's scanner skips the same strings and comments as that parser.
func exceedsMaxDepth(text []byte) bool {
	var tokens scanner.Scanner
	tokens.Init(bytes.NewReader(text))
	tokens.Mode = scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	tokens.Error = func(*scanner.Scanner, string) {} // the parser reports syntax errors
	for depth := 0; depth <= MaxDepth; {
		switch tokens.Scan() {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case scanner.EOF:
			return false
		}
	}
	return true
}

func sanitizeSyntaxError(err error) error {
	message := strings.TrimPrefix(err.Error(), "hujson: ")
	if location, _, quotesInput := strings.Cut(message, "invalid literal"); quotesInput {
		message = location + `expected a "string" in double quotes, a number, true or false`
	}
	return errors.New(message)
}

// IsBlank reports whether the parsed text had only white space and comments.
func (d *Document) IsBlank() bool { return d.isBlank }

// Root returns the syntax tree. Its offsets index into Bytes until the first edit.
func (d *Document) Root() *hujson.Value { return &d.root }

// Bytes returns the document's text in UTF-8.
func (d *Document) Bytes() []byte { return d.root.Pack() }

// Get returns the value at path as standard JSON, or nil if there is none.
func (d *Document) Get(path ...string) json.RawMessage {
	if value := d.findValue(path); value != nil {
		return Minimize(*value)
	}
	return nil
}

// Keys returns the member names of the object at path.
func (d *Document) Keys(path ...string) []string {
	var keys []string
	if object := asObject(d.findValue(path)); object != nil {
		for _, member := range object.Members {
			keys = append(keys, GetMemberName(member))
		}
	}
	return keys
}

// Set stores value at path, creating any missing parent objects.
func (d *Document) Set(value any, path ...string) error {
	node := &d.root
	position := valuePosition{layoutStyle: d.style}
	for i, key := range path {
		if node.Value.Kind() == 'n' {
			node.Value = &hujson.Object{}
		}
		object := asObject(node)
		if object == nil {
			return fmt.Errorf("%s is not an object", strings.Join(path[:i], "."))
		}
		index := findMemberIndex(object, key)
		if index < 0 {
			index = len(object.Members)
			newMemberSequence(object).add(hujson.ObjectMember{
				Name:  hujson.Value{Value: hujson.String(key)},
				Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
			}, position)
		}
		position = position.computeItemPosition(object.Members[index].Name.BeforeExtra)
		node = &object.Members[index].Value
	}
	return replaceValue(node, value, position)
}

// Remove deletes the member at path, and reports whether it existed. Adjacent comments are preserved.
func (d *Document) Remove(path ...string) bool {
	parent := asObject(d.findValue(path[:len(path)-1]))
	key := path[len(path)-1]
	removed := false
	for parent != nil && findMemberIndex(parent, key) >= 0 {
		newMemberSequence(parent).remove(findMemberIndex(parent, key))
		removed = true
	}
	return removed
}

// Prune removes the object at path and then its ancestors, stopping at the first that has a member or a comment.
func (d *Document) Prune(path ...string) {
	for ; len(path) > 0; path = path[:len(path)-1] {
		object := asObject(d.findValue(path))
		if object == nil || len(object.Members) > 0 || !object.AfterExtra.IsStandard() {
			return
		}
		d.Remove(path...)
	}
}

// Minimize returns value as compact standard JSON.
func Minimize(value hujson.Value) json.RawMessage {
	value = value.Clone()
	value.Minimize()
	return value.Pack()
}

// GetMemberName returns the key of member.
func GetMemberName(member hujson.ObjectMember) string {
	return member.Name.Value.(hujson.Literal).String()
}

func (d *Document) findValue(path []string) *hujson.Value {
	node := &d.root
	for _, key := range path {
		object := asObject(node)
		if object == nil {
			return nil
		}
		index := findMemberIndex(object, key)
		if index < 0 {
			return nil
		}
		node = &object.Members[index].Value
	}
	return node
}

func asObject(value *hujson.Value) *hujson.Object {
	if value == nil {
		return nil
	}
	object, _ := value.Value.(*hujson.Object)
	return object
}

// findMemberIndex returns the index of the last member named key, which is the one that JSON decoders use, or -1.
func findMemberIndex(object *hujson.Object, key string) int {
	for i, member := range slices.Backward(object.Members) {
		if GetMemberName(member) == key {
			return i
		}
	}
	return -1
}
