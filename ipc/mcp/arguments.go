package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// readArguments converts each of arguments to its parameter's type. It coerces unambiguous values, such as "5" for 5
// and null for an omitted argument. The daemon validates ranges and enum values.
func (t toolDefinition) readArguments(arguments json.RawMessage) (map[string]any, error) {
	var suppliedValues map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &suppliedValues) != nil {
		return nil, t.newArgumentError("the arguments must be an object")
	}
	fields := map[string]any{}
	for _, p := range t.parameters {
		rawText := decodeArgumentText(suppliedValues[p.name])
		delete(suppliedValues, p.name)
		if p.alias != "" {
			rawText = strings.TrimSpace(rawText + " " + decodeArgumentText(suppliedValues[p.alias]))
			delete(suppliedValues, p.alias)
		}
		if strings.TrimSpace(rawText) == "" {
			continue
		}
		if p.parseList != nil {
			value, ok := p.parseList(strings.TrimSpace(rawText))
			if !ok && p.itemSchema != nil { // the value is not quoted, since it may contain a password
				keys := strings.Join(p.itemSchema.PropertyOrder, ", ")
				return nil, t.newArgumentError("%s must be a list of objects with the keys %s", p.name, keys)
			}
			if !ok {
				return nil, t.newArgumentError("%s must be a list of strings, not %q", p.name, textutil.Truncate(rawText, 40))
			}
			fields[p.name] = value
			continue
		}
		value, expectedType := p.kind.parse(rawText)
		if expectedType != "" {
			return nil, t.newArgumentError("%s must be %s, not %q", p.name, expectedType, textutil.Truncate(rawText, 40))
		}
		fields[p.name] = value
	}
	if unknownNames := slices.Sorted(maps.Keys(suppliedValues)); len(unknownNames) > 0 {
		return nil, t.newArgumentError("unknown argument %q", textutil.Truncate(unknownNames[0], 40))
	}
	for _, p := range t.parameters {
		if p.isRequired && fields[p.name] == nil {
			return nil, t.newArgumentError("%s is required", p.name)
		}
	}
	return fields, nil
}

// decodeArgumentText returns the content of a JSON string, "" for null, and the source text of any other value.
func decodeArgumentText(value json.RawMessage) (rawText string) {
	if json.Unmarshal(value, &rawText) != nil {
		return string(value)
	}
	return rawText
}

// parse parses rawText as kind k. On failure it returns a description of the expected type.
func (k parameterKind) parse(rawText string) (value any, expectedType string) {
	trimmedText := strings.TrimSpace(rawText)
	switch k {
	case kindInteger:
		number, err := strconv.ParseFloat(trimmedText, 64)
		if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
			return nil, "a whole number"
		}
		return int(number), ""
	case kindBoolean:
		flag, err := strconv.ParseBool(trimmedText)
		if err != nil {
			return nil, "true or false"
		}
		return flag, ""
	case kindArray:
		if !strings.ContainsAny(trimmedText[:1], "[{") {
			return splitList(trimmedText), ""
		}
		var items []string
		if json.Unmarshal([]byte(trimmedText), &items) != nil {
			return nil, "a list of strings"
		}
		return items, ""
	default:
		return rawText, ""
	}
}

// parseTerms parses rawText as a JSON array of strings or a comma-separated list.
func parseTerms(rawText string) (any, bool) {
	if !strings.HasPrefix(rawText, "[") {
		return strings.Split(rawText, ","), true
	}
	var terms []string
	err := json.Unmarshal([]byte(rawText), &terms)
	return terms, err == nil
}

// parseQuestions parses rawText as a JSON array of questions, or as one question. A question is its text, or an object
// with query and terms.
func parseQuestions(rawText string) (any, bool) {
	entries := []json.RawMessage{json.RawMessage(rawText)}
	if strings.HasPrefix(rawText, "[") && json.Unmarshal([]byte(rawText), &entries) != nil {
		return nil, false
	}
	var questions []map[string]any
	for _, entry := range entries {
		fields := map[string]any{"query": decodeArgumentText(entry)}
		if entry[0] == '{' {
			var err error
			if fields, err = (toolDefinition{parameters: questionParameters}).readArguments(entry); err != nil {
				return nil, false
			}
		}
		questions = append(questions, fields)
	}
	return questions, true
}

// questionParameters are the keys of an object in the questions argument.
var questionParameters = []toolParameter{
	{name: "query", alias: "question", kind: kindString, isRequired: true},
	{name: "terms", kind: kindArray, parseList: parseTerms},
}

// splitList splits text at spaces and commas, except commas inside a URL.
func splitList(text string) []string {
	if strings.Contains(text, "://") {
		return strings.Fields(strings.NewReplacer(", ", " ", ",http", " http").Replace(text))
	}
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}

// errInvalidArguments is wrapped by argument validation errors, whose messages contain no web content.
var errInvalidArguments = errors.New("invalid arguments")

func (t toolDefinition) newArgumentError(format string, args ...any) error {
	var names []string
	for _, p := range t.parameters {
		names = append(names, p.name)
	}
	return api.Errorf(api.InvalidRequest, "%w: %s", errInvalidArguments, fmt.Sprintf(format, args...)).
		WithHint("%s takes %s", t.name, strings.Join(names, ", "))
}
