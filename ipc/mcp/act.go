package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/google/jsonschema-go/jsonschema"

	"webagentd/internal/present"
	"webagentd/ipc/api"
)

// actContentChars is the maxChars of web_act. It reserves space for the console and the caveats, since an action cannot
// be retried with a lower limit.
const actContentChars = 5000

var errStepFailed = errors.New("a step failed")

func newActTool() toolDefinition {
	return toolDefinition{
		name: "web_act",
		description: "Click and type on a local dev server's page. The first reply is the page, with a ref (e3) per control; " +
			"later ones have only changes, console errors and failed requests.",
		parameters: []toolParameter{
			{name: "url", kind: kindString},
			{name: "session", kind: kindString, description: "To continue; alone, rereads the page"},
			{name: "steps", kind: kindArray, itemSchema: buildStepSchema(), parseList: parseSteps},
			{name: "offset", kind: kindInteger},
			{name: "screenshot", kind: kindBoolean},
			{name: "close", kind: kindBoolean},
		},
		hasSideEffects: true,
		run:            runAct,
	}
}

func buildStepSchema() *jsonschema.Schema {
	action := &jsonschema.Schema{Type: "string"}
	for _, name := range api.Actions {
		action.Enum = append(action.Enum, name)
	}
	return &jsonschema.Schema{
		Type: "object",
		Properties: map[string]*jsonschema.Schema{
			"action": action,
			"target": {Type: "string", Description: "Ref, label or text"},
			"value":  {Type: "string", Description: "Text, option or key (Enter). wait: gone or 2s. click: dismiss"},
		},
		PropertyOrder: []string{"action", "target", "value"},
		Required:      []string{"action"},
	}
}

// parseSteps parses source as a JSON array of steps or a single step. Numbers and booleans are converted to strings.
func parseSteps(source string) (any, bool) {
	var steps []api.Step
	var objects []map[string]json.RawMessage
	if json.Unmarshal([]byte(source), &objects) != nil && json.Unmarshal([]byte("["+source+"]"), &objects) != nil {
		return nil, false
	}
	for _, object := range objects {
		for key := range object {
			if key != "action" && key != "target" && key != "value" {
				return nil, false
			}
		}
		steps = append(steps, api.Step{
			Action: api.Action(decodeArgumentText(object["action"])),
			Target: decodeArgumentText(object["target"]),
			Value:  decodeArgumentText(object["value"]),
		})
	}
	return steps, true
}

func runAct(ctx context.Context, c toolCall) (string, error) {
	request := api.ActRequest{Common: c.common, MaxChars: new(actContentChars), EndWithClient: true}
	if err := c.decodeRequest(&request); err != nil {
		return "", err
	}
	reply, err := c.daemon.Act(ctx, request)
	if err != nil {
		return "", err
	}
	c.images.add(reply.Images)
	if reply.FailedStep != 0 {
		err = errStepFailed
	}
	return truncateResult(present.MarkUntrusted(present.FormatAct(reply)), maxResultBytes), err
}
