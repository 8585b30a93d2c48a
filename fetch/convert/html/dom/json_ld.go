package dom

import (
	"bytes"
	"encoding/json"
	"strings"

	"golang.org/x/net/html"
)

// IsJSON reports whether s is a JSON data block, which is not executed.
func (s Script) IsJSON() bool { return bytes.Contains(s.Tag, []byte("json")) }

func (s Script) isJSONLD() bool { return bytes.Contains(s.Tag, []byte("ld+json")) }

// DecodeJSON returns the JSON value that s contains or assigns to a property of window, or nil.
func (s Script) DecodeJSON() (value any) {
	const maxAssignmentBytes = 80
	body := bytes.TrimSpace(s.Body)
	if !s.IsJSON() {
		name, assignedValue, found := bytes.Cut(body[:min(len(body), maxAssignmentBytes)], []byte("="))
		if !found || !bytes.Contains(name, []byte("window")) || !bytes.HasPrefix(bytes.TrimSpace(assignedValue), []byte("{")) {
			return nil
		}
		body = body[len(name)+1:]
	}
	if countJSONValues(body) > maxDataValues || json.NewDecoder(bytes.NewReader(body)).Decode(&value) != nil {
		return nil
	}
	return value
}

// countJSONValues returns an upper bound of the number of values in the JSON text.
func countJSONValues(text []byte) int {
	return bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
}

// FindJSONLD returns the first value of property in the page's top-level JSON-LD items, or nil.
func (d *Document) FindJSONLD(property string) any {
	for i, s := range d.Scripts {
		if !s.isJSONLD() || !bytes.Contains(s.Body, []byte(`"`+property+`"`)) {
			continue
		}
		if d.decodedJSONLD[i] == nil && d.decodedValueCount < maxDataValues {
			d.decodedJSONLD[i] = s.DecodeJSON()
			d.decodedValueCount += countJSONValues(s.Body)
		}
		for _, topLevelValue := range convertToList(d.decodedJSONLD[i]) {
			graph, _ := topLevelValue.(map[string]any)
			for _, item := range append([]any{topLevelValue, graph["mainEntity"]}, convertToList(graph["@graph"])...) {
				if object, ok := item.(map[string]any); ok && object[property] != nil {
					return object[property]
				}
			}
		}
	}
	return nil
}

func convertToList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// ReadPersonName returns the names in value, which is a name, an object with a name, or a list of those.
func ReadPersonName(value any) string {
	var names []string
	for _, person := range convertToList(value) {
		name, _ := person.(string)
		if object, ok := person.(map[string]any); ok {
			name = ReadFirstString(object, "name", "login", "username")
		}
		if name != "" && !strings.Contains(name, "://") {
			names = append(names, html.UnescapeString(name))
		}
	}
	return strings.Join(names, ", ")
}

func ReadFirstString(object map[string]any, keys ...string) string {
	for _, key := range keys {
		if s, ok := object[key].(string); ok && s != "" {
			return s
		}
	}
	return ""
}

// HasScripts reports whether d has a script element that is not a JSON data block.
func (d *Document) HasScripts() bool { return d.hasExecutableScripts }

// ReferencesID reports whether the JavaScript source code contains id as a string argument or an ID selector.
func ReferencesID(code, id string) bool {
	return ContainsAny(code, `"`+id+`")`, `'`+id+`')`, "#"+id+`"`, "#"+id+`'`)
}
