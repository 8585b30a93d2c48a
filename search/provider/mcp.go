package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"webagentd/internal/base/backend"
)

// toolTextSeparator joins the text blocks of an MCP tool result.
const toolTextSeparator = "\n---\n"

// toolResponse is the JSON-RPC response to an MCP tools/call request.
type toolResponse struct {
	Error  any
	Result *struct {
		IsError bool
		Content []struct{ Text string }
	}
}

// callTool calls a tool of the sessionless MCP server at c.Endpoint. The body of the returned response is the text of
// the tool's result.
func (c Client) callTool(ctx context.Context, tool string, arguments jsonObject) (httpResponse, error) {
	headers := headerMap{"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
	r, err := c.postJSON(ctx, headers, jsonObject{
		"jsonrpc": "2.0", "id": 1, "method": "tools/call",
		"params": jsonObject{"name": tool, "arguments": arguments.omitEmpty()},
	})
	switch {
	case err != nil:
		return httpResponse{}, err
	case r.status == http.StatusBadRequest: // a protocol error; an invalid query is a tool error with status 200
		return httpResponse{}, r.newFailure(backend.BadResponse)
	case !r.isSuccess():
		return httpResponse{}, r.classifyFailure()
	}
	return r.unwrapToolResult()
}

// unwrapToolResult replaces r.body, which is JSON or a stream of server-sent events, with the tool result's text.
func (r httpResponse) unwrapToolResult() (httpResponse, error) {
	for _, data := range append([][]byte{r.body}, parseEventData(r.body)...) {
		var message toolResponse
		if unmarshalLenient(data, &message) != nil || message.Error == nil && message.Result == nil {
			continue
		}
		if message.Result == nil {
			r.body = data
			return httpResponse{}, r.classifyFailure()
		}
		var texts []string
		for _, block := range message.Result.Content {
			if text := strings.TrimSpace(block.Text); text != "" {
				texts = append(texts, text)
			}
		}
		r.body = []byte(strings.Join(texts, toolTextSeparator))
		if message.Result.IsError {
			return httpResponse{}, r.classifyFailure()
		}
		return r, nil
	}
	return httpResponse{}, r.classifyFailure()
}

// parseEventData returns the data field of each server-sent event in stream.
func parseEventData(stream []byte) (events [][]byte) {
	stream = bytes.ReplaceAll(stream, []byte("\r\n"), []byte("\n"))
	for event := range bytes.SplitSeq(stream, []byte("\n\n")) {
		var data []byte
		for line := range bytes.Lines(event) {
			if value, isData := bytes.CutPrefix(line, []byte("data:")); isData {
				data = append(data, value...)
			}
		}
		if json.Valid(data) {
			events = append(events, data)
		}
	}
	return events
}
