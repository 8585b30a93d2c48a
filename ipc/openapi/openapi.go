// Package openapi describes the socket's routes in OpenAPI 3.1, from the wire types themselves.
package openapi

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"webagentd/internal/base/version"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

type jsonObject = map[string]any

// BuildDocument returns the OpenAPI document for routes.
func BuildDocument(routes []ipc.Route) (map[string]any, error) {
	d := schemaCollector{schemas: jsonObject{}}
	paths := map[string]jsonObject{}
	for _, route := range routes {
		if paths[route.Path] == nil {
			paths[route.Path] = jsonObject{}
		}
		paths[route.Path][strings.ToLower(route.Method)] = d.buildOperation(route)
	}
	return jsonObject{
		"openapi": "3.1.0",
		"info": jsonObject{
			"title":       "webagentd",
			"version":     version.Current,
			"description": "HTTP/1.1 and JSON on the user's Unix socket. Sizes and offsets count characters. Replies may gain fields.",
		},
		"servers": []jsonObject{
			{"url": "http://webagentd", "description": "the host name is ignored; connect to the Unix socket"},
		},
		"paths": paths,
		"components": jsonObject{"schemas": d.schemas, "parameters": jsonObject{
			"client":    newHeaderParameter(api.HeaderClient, "identifies the calling program in the status and the log"),
			"variables": newHeaderParameter(api.HeaderVariables, "keys and proxy variables for this request only, form-encoded"),
		}},
	}, d.err
}

func newHeaderParameter(name, description string) jsonObject {
	return jsonObject{"name": name, "in": "header", "description": description, "schema": jsonObject{"type": "string"}}
}

// schemaCollector collects the schemas that operations refer to, and the first failure.
type schemaCollector struct {
	schemas jsonObject
	err     error
}

func (d *schemaCollector) buildOperation(route ipc.Route) jsonObject {
	parameters := []jsonObject{{"$ref": "#/components/parameters/client"}, {"$ref": "#/components/parameters/variables"}}
	operation := jsonObject{
		"operationId": strings.NewReplacer("/", "_", ".", "_").Replace(strings.TrimPrefix(route.Path[1:], "v1/")),
		"summary":     route.Summary,
		"responses": jsonObject{
			"200": jsonObject{"description": "Success", "content": d.buildResponseContent(route)},
			"default": jsonObject{
				"description": "Failure",
				"content":     newJSONContent(d.registerSchema(reflect.TypeFor[api.ErrorReply](), directionReply)),
			},
		},
	}
	if route.Method == http.MethodGet {
		query := d.buildSchema(route.Request, directionRequest)
		for _, name := range query.PropertyOrder {
			parameters = append(parameters, jsonObject{"name": name, "in": "query", "schema": query.Properties[name]})
		}
	} else {
		operation["requestBody"] = jsonObject{
			"required": true,
			"content":  newJSONContent(d.registerSchema(route.Request, directionRequest)),
		}
	}
	operation["parameters"] = parameters
	return operation
}

func (d *schemaCollector) buildResponseContent(route ipc.Route) jsonObject {
	if route.Reply == reflect.TypeFor[api.Text]() {
		return jsonObject{"text/plain": jsonObject{"schema": jsonObject{"type": "string"}}}
	}
	result := d.registerSchema(route.Reply, directionReply)
	event := d.buildSchema(reflect.TypeFor[api.Event[struct{}]](), directionReply)
	event.Description = "One line of the reply when Accept requests this type. The last line contains result or error."
	event.Properties["result"] = result
	event.Properties["error"] = d.registerSchema(reflect.TypeFor[api.Error](), directionReply)
	content := newJSONContent(result)
	content[api.StreamType] = jsonObject{"schema": event}
	return content
}

func newJSONContent(schema *jsonschema.Schema) jsonObject {
	return jsonObject{"application/json": jsonObject{"schema": schema}}
}

// registerSchema adds the schema of t for messageDirection to d.schemas, and returns a $ref to it.
func (d *schemaCollector) registerSchema(t reflect.Type, messageDirection schemaDirection) *jsonschema.Schema {
	if t.Name() == "" {
		return d.buildSchema(t, messageDirection)
	}
	d.schemas[t.Name()] = d.buildSchema(t, messageDirection)
	return &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name()}
}

type schemaDirection int

const (
	directionRequest schemaDirection = iota
	directionReply
)

func (d *schemaCollector) buildSchema(t reflect.Type, messageDirection schemaDirection) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: buildTypeSchemas()})
	if err != nil {
		d.err = fmt.Errorf("describing %s: %w", t, err)
		return &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}}
	}
	refineSchema(schema, messageDirection)
	return schema
}

// refineSchema removes null from schema's types, and allows additional properties in replies.
func refineSchema(schema *jsonschema.Schema, messageDirection schemaDirection) {
	if schema == nil {
		return
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type = schema.Types[1]
		schema.Types = nil
	}
	if messageDirection == directionReply && schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	refineSchema(schema.Items, messageDirection)
	for _, property := range schema.Properties {
		refineSchema(property, messageDirection)
	}
}

func buildTypeSchemas() map[reflect.Type]*jsonschema.Schema {
	return map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[api.Question](): {OneOf: []*jsonschema.Schema{{Type: "string"}, {
			Type: "object", Required: []string{"query"},
			Properties: map[string]*jsonschema.Schema{
				"query": {Type: "string"}, "terms": {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
			},
		}}},
		reflect.TypeFor[[]byte]():     {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[api.Render](): {Type: "string", Enum: []any{api.RenderAuto, api.RenderNever, api.RenderAlways}},
		reflect.TypeFor[api.Mode]():   {Type: "string", Enum: []any{api.ModeCompact, api.ModePreview, api.ModeVerbose}},
	}
}
