package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"webagentd/config/internal/format"

	"github.com/google/jsonschema-go/jsonschema"
)

// GenerateSchema returns the JSON Schema of a config file, generated from the Go types and each field's limits and default.
func GenerateSchema() ([]byte, error) {
	root, err := jsonschema.For[fileFormat](nil)
	if err != nil {
		return nil, err
	}
	root.Schema = "https://json-schema.org/draft/2020-12/schema"
	root.Title = "webagentd settings"
	for _, f := range format.ListFields() {
		property := root
		for key := range strings.SplitSeq(f.Path, ".") {
			property = findProperty(property, key)
			if property == nil {
				return nil, fmt.Errorf("%s is not in the Go types", f.Path)
			}
		}
		applyConstraints(f, property)
	}
	backends := root.Properties["backends"]
	backends.Properties["cleared"].Items.Enum = toAnySlice(
		slices.Sorted(slices.Values(format.ShortenPaths(format.ListClearablePaths()))),
	)
	backends.Properties["search"].Properties["baseUrls"].AdditionalProperties = newFalseSchema()
	root.Properties["presentation"].Properties["tools"].AdditionalProperties = newFalseSchema()
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// fileFormat is Settings plus the keys that exist only in a file and are consumed by merging.
type fileFormat struct {
	Schema   string `json:"$schema,omitempty" jsonschema:"the location of this schema, for editors"`
	Backends struct {
		Backends
		Network struct {
			Network
			HostLists
		} `json:"network,omitempty" jsonschema:"the guard's network policy"`
		Cleared []string `json:"cleared,omitempty" jsonschema:"inherited settings to remove before this file is applied"`
	} `json:"backends,omitempty" jsonschema:"how to search, read pages and reach the network"`
	Presentation Presentation `json:"presentation,omitempty" jsonschema:"how much of a result a transcript shows"`
	Cache        Cache        `json:"cache,omitempty" jsonschema:"the page cache"`
	Ranking      Ranking      `json:"ranking,omitempty" jsonschema:"how passages are chosen"`
}

// findProperty returns the schema of key in parent. For a Go map it first adds key as a property, so that editors can
// complete it.
func findProperty(parent *jsonschema.Schema, key string) *jsonschema.Schema {
	entry := parent.AdditionalProperties
	if parent.Properties[key] == nil && entry != nil && !reflect.DeepEqual(entry, newFalseSchema()) {
		if parent.Properties == nil {
			parent.Properties = map[string]*jsonschema.Schema{}
		}
		parent.Properties[key] = entry.CloneSchemas()
	}
	return parent.Properties[key]
}

func newFalseSchema() *jsonschema.Schema { return &jsonschema.Schema{Not: &jsonschema.Schema{}} }

func applyConstraints(f format.Field, property *jsonschema.Schema) {
	if f.Default != nil {
		property.Default = format.EncodeValue(f.Default)
	}
	switch f.Kind {
	case format.KindText:
		property.Enum = toAnySlice(f.Choices)
	case format.KindList:
		property.Items.Enum = toAnySlice(f.Choices)
	case format.KindNumber:
		property.Minimum = new(0.0)
		property.Maximum = new(float64(f.MaxValue))
	}
}

func toAnySlice(list []string) []any {
	var values []any
	for _, entry := range list {
		values = append(values, entry)
	}
	return values
}
