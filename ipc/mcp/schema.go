package mcp

import (
	"cmp"
	"context"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type toolDefinition struct {
	name           string
	description    string
	parameters     []toolParameter
	alwaysLoad     bool // exempts the tool from Claude Code's deferred loading
	isOffline      bool
	writesData     bool                                            // the tool stores persistent data
	hasSideEffects bool                                            // the tool changes another program's state, so a call must not be repeated
	run            func(context.Context, toolCall) (string, error) // if it returns an error and no text, the error is formatted as the text
}

// parameterKind is a JSON Schema type that every client supports.
type parameterKind string

const (
	kindString  parameterKind = "string"
	kindInteger parameterKind = "integer"
	kindBoolean parameterKind = "boolean"
	kindArray   parameterKind = "array" // items are strings, unless parameter.itemSchema is set
)

// engineParameter is the parameter whose enum values are the daemon's engines. It is omitted if there are none.
const engineParameter = "engine"

type toolParameter struct {
	name        string
	alias       string // an alternative name that is accepted but not advertised
	kind        parameterKind
	description string // repeats defaults and ranges, which some clients strip from a schema
	choices     []string
	isRequired  bool
	itemSchema  *jsonschema.Schema // the item schema of an array of objects
	// parseList, if set, parses a list whose entries may contain spaces. It returns false for a value of another type.
	parseList func(rawText string) (any, bool)
}

func (t toolDefinition) toSDKTool(engines []string) *sdk.Tool {
	input := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, p := range t.parameters {
		if p.name == engineParameter {
			p.choices = engines
			if len(engines) == 0 {
				continue
			}
		}
		input.Properties[p.name] = p.buildSchema()
		input.PropertyOrder = append(input.PropertyOrder, p.name)
		if p.isRequired {
			input.Required = append(input.Required, p.name)
		}
	}
	sdkTool := &sdk.Tool{
		Name: t.name, Description: t.description, InputSchema: input,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: !t.writesData, IdempotentHint: true, OpenWorldHint: new(!t.isOffline)},
	}
	if t.writesData {
		sdkTool.Annotations.DestructiveHint = new(false)
	}
	if t.hasSideEffects {
		sdkTool.Annotations = &sdk.ToolAnnotations{}
	}
	if t.alwaysLoad {
		sdkTool.Meta = sdk.Meta{"anthropic/alwaysLoad": true}
	}
	return sdkTool
}

func (p toolParameter) buildSchema() *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: string(p.kind), Description: p.description}
	for _, choice := range p.choices {
		schema.Enum = append(schema.Enum, choice)
	}
	if p.kind == kindArray {
		schema.Items = cmp.Or(p.itemSchema, &jsonschema.Schema{Type: string(kindString)})
	}
	return schema
}
