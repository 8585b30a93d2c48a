package edit

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"webagentd/config/internal/format"
	"webagentd/search"
)

// convertToJSON converts text from the command line or the form to JSON for f. Field.Decode validates the result.
func convertToJSON(f format.Field, text string) json.RawMessage {
	switch {
	case f.Kind == format.KindBool && slices.Contains([]string{"true", "on", "yes"}, strings.ToLower(text)):
		return format.EncodeValue(true)
	case f.Kind == format.KindBool && slices.Contains([]string{"false", "off", "no"}, strings.ToLower(text)):
		return format.EncodeValue(false)
	case f.Kind == format.KindList && (!strings.HasPrefix(text, "[") || !json.Valid([]byte(text))):
		return format.EncodeValue(splitList(f, text))
	case text != "null" && json.Valid([]byte(text)) && (f.Kind != format.KindText || text[0] == '"'):
		return json.RawMessage(text)
	}
	return format.EncodeValue(text)
}

// splitList splits text at commas. It also splits at white space unless f's entries may contain it, as "social media"
// does.
func splitList(f format.Field, text string) []string {
	allowsSpaces := f.Choices == nil && f.Validate == nil
	entries := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || !allowsSpaces && unicode.IsSpace(r) })
	return append([]string{}, slices.DeleteFunc(entries, func(entry string) bool { return strings.TrimSpace(entry) == "" })...)
}

// ListChoices returns the allowed values of the setting at path, or nil if it accepts free text.
func ListChoices(path string) []string {
	f, _ := format.LookupField(format.ExpandPath(path))
	if f.Kind == format.KindBool {
		return []string{"true", "false"}
	}
	return f.Choices
}

// IsList reports whether the setting at path is a list.
func IsList(path string) bool {
	f, _ := format.LookupField(format.ExpandPath(path))
	return f.Kind == format.KindList
}

// ListPaths returns the short path of every setting.
func ListPaths() []string {
	var paths []string
	for _, f := range format.ListFields() {
		paths = append(paths, format.ShortenPath(f.Path))
	}
	return paths
}

// ListUsageLines returns one line for each writable setting, with its path and a placeholder for its value.
func ListUsageLines() []string {
	var lines []string
	for _, f := range format.ListFields() {
		path := format.ShortenPath(f.Path)
		if format.IsWithin(f.Path, format.PathSearchURLs) {
			path = format.ShortenPath(format.PathSearchURLs) + ".PROVIDER"
		} else if format.IsWithin(f.Path, format.PathTools) {
			path = format.PathTools + ".TOOL.mode"
		}
		if f.SecretVariable == "" {
			lines = append(lines, path+" "+formatPlaceholder(f))
		}
	}
	return slices.Compact(lines)
}

func formatPlaceholder(f format.Field) string {
	placeholder := "TEXT"
	switch choices := ListChoices(f.Path); {
	case slices.Equal(choices, search.ListProviders()):
		placeholder = "PROVIDER"
	case choices != nil:
		placeholder = strings.Join(choices, "|")
	case format.IsURLPath(f.Path):
		placeholder = "URL"
	case f.Kind == format.KindNumber:
		placeholder = "NUMBER"
	}
	if f.Kind == format.KindList {
		placeholder += "..."
	}
	return placeholder
}
