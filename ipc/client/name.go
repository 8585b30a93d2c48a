package client

import (
	"cmp"
	"context"

	"webagentd/internal/base/textutil"
)

type nameKey struct{}

// WithName returns a copy of ctx whose calls use name in place of Client.Name. The MCP server uses it to forward its
// own client's name.
func WithName(ctx context.Context, name string) context.Context {
	const maxNameChars = 60
	return context.WithValue(ctx, nameKey{}, textutil.Truncate(textutil.SanitizeLine(name), maxNameChars))
}

// getName returns the name that identifies a call under ctx.
func (c *Client) getName(ctx context.Context) string {
	name, _ := ctx.Value(nameKey{}).(string)
	return cmp.Or(name, c.Name, "go")
}
