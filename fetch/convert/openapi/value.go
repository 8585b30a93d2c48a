package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

const (
	// maxSourceValues is the limit on the keys and values in a spec's source. maxExpandedValues is that limit after
	// YAML aliases are expanded.
	maxSourceValues, maxExpandedValues = 1_000_000, 10_000_000
	maxNestingDepth                    = 200
)

var (
	errTooManyValues  = errcode.Errorf(errcode.TooLarge, "it has more than %d keys and values", maxSourceValues)
	errTooDeep        = errcode.Errorf(errcode.TooLarge, "it is nested more than %d levels deep", maxNestingDepth)
	errAliasExpansion = errcode.Errorf(errcode.TooLarge, "its YAML aliases expand to more than %d values", maxExpandedValues)
)

type valueKind uint8

const (
	literalKind valueKind = iota // a number, a boolean or null
	stringKind
	listKind
	mappingKind
)

// value is a JSON or YAML value that preserves the order of its keys. Its methods treat a nil receiver as a missing
// value.
type value struct {
	kind       valueKind
	scalar     string
	keys       []string
	items      []*value
	itemsByKey map[string]*value // built on the first lookup in a large mapping
}

func (v *value) getMember(key string) *value {
	const maxLinearKeys = 16
	switch {
	case v == nil:
		return nil
	case len(v.keys) <= maxLinearKeys:
		if i := slices.Index(v.keys, key); i >= 0 {
			return v.items[i]
		}
		return nil
	case v.itemsByKey == nil:
		v.itemsByKey = make(map[string]*value, len(v.keys))
		for i, key := range slices.Backward(v.keys) {
			v.itemsByKey[key] = v.items[i]
		}
	}
	return v.itemsByKey[key]
}

func (v *value) String() string {
	if v == nil || v.kind == literalKind && v.scalar == "null" {
		return ""
	}
	return v.scalar
}

func (v *value) getString(key string) string { return v.getMember(key).String() }
func (v *value) getBool(key string) bool     { return v.getString(key) == "true" }

func (v *value) iterateMembers() iter.Seq2[string, *value] {
	return func(yield func(string, *value) bool) {
		for i := 0; v != nil && i < len(v.keys) && yield(v.keys[i], v.items[i]); i++ {
		}
	}
}

func (v *value) getListItems() []*value {
	if v == nil || v.kind != listKind {
		return nil
	}
	return v.items
}

// toStrings returns the items of v if it is a list, or v as the only item if it is a string.
func (v *value) toStrings() (texts []string) {
	if v != nil && v.kind == stringKind {
		return []string{v.scalar}
	}
	for _, item := range v.getListItems() {
		texts = append(texts, item.scalar)
	}
	return texts
}

// formatJSON returns v as one line of JSON, truncated to about limit characters.
func (v *value) formatJSON(limit int) string {
	var out strings.Builder
	v.writeJSON(&out, 4*limit)
	return textutil.Truncate(out.String(), limit)
}

func (v *value) writeJSON(out *strings.Builder, limit int) {
	switch {
	case v == nil:
	case v.kind == literalKind:
		out.WriteString(textutil.TakePrefix(v.scalar, limit))
	case v.kind == stringKind:
		out.WriteString(strconv.Quote(textutil.TakePrefix(v.scalar, limit)))
	default:
		brackets := "[]"
		if v.kind == mappingKind {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for i := 0; i < len(v.items) && out.Len() < limit; i++ {
			if i > 0 {
				out.WriteString(", ")
			}
			if v.kind == mappingKind {
				out.WriteString(strconv.Quote(textutil.TakePrefix(v.keys[i], limit)) + ": ")
			}
			v.items[i].writeJSON(out, limit)
		}
		out.WriteByte(brackets[1])
	}
}

// parseSpec parses source as JSON or YAML. The YAML parser also accepts JSON with trailing commas, and most JavaScript
// object literals.
func parseSpec(source []byte) (*value, error) {
	if json.Valid(source) {
		r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(source))}
		r.UseNumber()
		return r.readValue(0)
	}
	if EstimateValueCount(source) > maxSourceValues { // the YAML parser allocates for each value, and has no limit
		return nil, errTooManyValues
	}
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, errors.New("it is empty")
	}
	return (&yamlReader{expansionsByAnchor: map[*yaml.Node]aliasExpansion{}}).readValue(document.Content[0], 0)
}

// EstimateValueCount returns an upper bound on the number of keys and values in the YAML or JSON source.
func EstimateValueCount(source []byte) int {
	countDelimiter := func(delimiter string) int { return bytes.Count(source, []byte(delimiter)) }
	return 2*(countDelimiter(":")+countDelimiter(",")+countDelimiter("? ")+countDelimiter("?\n")+countDelimiter("{")) + countDelimiter(
		"- ",
	) + countDelimiter(
		"-\n",
	) + countDelimiter(
		"-\r",
	) + countDelimiter(
		"[",
	)
}

type jsonReader struct {
	*json.Decoder
	valueCount int
}

func (r *jsonReader) readValue(depth int) (*value, error) {
	token, err := r.Token()
	r.valueCount++
	if r.valueCount > maxSourceValues {
		return nil, errTooManyValues
	}
	switch token := token.(type) {
	case string:
		return &value{kind: stringKind, scalar: token}, nil
	case json.Number:
		return &value{scalar: token.String()}, nil
	case bool:
		return &value{scalar: strconv.FormatBool(token)}, nil
	case json.Delim:
		return r.readCollection(token == '{', depth)
	}
	return &value{scalar: "null"}, err
}

func (r *jsonReader) readCollection(hasKeys bool, depth int) (*value, error) {
	if depth > maxNestingDepth {
		return nil, errTooDeep
	}
	v := &value{kind: listKind}
	if hasKeys {
		v.kind = mappingKind
	}
	for r.More() {
		if hasKeys {
			key, err := r.readValue(depth)
			if err != nil {
				return nil, err
			}
			v.keys = append(v.keys, key.scalar)
		}
		item, err := r.readValue(depth + 1)
		if err != nil {
			return nil, err
		}
		v.items = append(v.items, item)
	}
	_, err := r.Token()
	return v, err
}

// yamlReader converts YAML nodes to values. An alias shares the value of its anchor, and adds the size of that value to
// valueCount.
type yamlReader struct {
	expansionsByAnchor map[*yaml.Node]aliasExpansion
	valueCount         int
}

type aliasExpansion struct {
	value      *value
	valueCount int
}

func (r *yamlReader) readValue(n *yaml.Node, depth int) (*value, error) {
	if n.Kind == yaml.AliasNode {
		anchor, isComplete := r.expansionsByAnchor[n.Alias] // isComplete is false for an alias inside its own anchor
		r.valueCount += anchor.valueCount
		if !isComplete || r.valueCount > maxExpandedValues {
			return nil, errAliasExpansion
		}
		return anchor.value, nil
	}
	if depth > maxNestingDepth {
		return nil, errTooDeep
	}
	initialValueCount := r.valueCount
	r.valueCount++
	v := &value{}
	for _, child := range n.Content {
		item, err := r.readValue(child, depth+1)
		if err != nil {
			return nil, err
		}
		if n.Kind == yaml.MappingNode && len(v.keys) == len(v.items) {
			v.keys = append(v.keys, item.scalar)
		} else {
			v.items = append(v.items, item)
		}
	}
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.MappingNode:
		v.kind = mappingKind
		v.applyMergeKey()
	case n.Kind == yaml.SequenceNode:
		v.kind = listKind
	case tag == "!!null":
		v.scalar = "null"
	case tag == "!!bool":
		v.scalar = strings.ToLower(n.Value)
	case tag == "!!int" || tag == "!!float":
		v.scalar = n.Value
	default:
		v.kind = stringKind
		v.scalar = n.Value
	}
	if n.Anchor != "" {
		r.expansionsByAnchor[n] = aliasExpansion{v, r.valueCount - initialValueCount}
	}
	return v, nil
}

// applyMergeKey replaces the YAML merge key (<<) of v with the members that it refers to. The members of v take
// precedence.
func (v *value) applyMergeKey() {
	index := slices.Index(v.keys, "<<")
	if index < 0 {
		return
	}
	sources := append([]*value{v.items[index]}, v.items[index].getListItems()...)
	v.keys = slices.Delete(v.keys, index, index+1)
	v.items = slices.Delete(v.items, index, index+1)
	hasKey := map[string]bool{}
	for _, key := range v.keys {
		hasKey[key] = true
	}
	for _, source := range sources {
		for key, item := range source.iterateMembers() {
			if !hasKey[key] {
				v.keys = append(v.keys, key)
				v.items = append(v.items, item)
				hasKey[key] = true
			}
		}
	}
}
