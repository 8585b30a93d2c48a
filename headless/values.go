package headless

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/textutil"
)

// formatArguments formats args, the arguments of a console call, and substitutes format specifiers such as %s.
func formatArguments(args []*proto.RuntimeRemoteObject) string {
	if len(args) == 0 {
		return ""
	}
	var text strings.Builder
	format := textutil.TakePrefix(formatArgument(args[0]), maxStoredMessageChars+maxStackTextChars)
	rest := args[1:]
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || len(rest) == 0 || i+1 == len(format) || !strings.Contains("sdifoOc", format[i+1:i+2]) {
			text.WriteByte(format[i])
			continue
		}
		i++
		if format[i] != 'c' { // %c consumes a CSS style
			text.WriteString(formatArgument(rest[0]))
		}
		rest = rest[1:]
	}
	for _, arg := range rest {
		text.WriteString(" " + formatArgument(arg))
	}
	return text.String()
}

// formatArgument returns formatValue(value), followed by a newline if value is an Error, to terminate its last stack
// frame.
func formatArgument(value *proto.RuntimeRemoteObject) string {
	if value.Subtype == proto.RuntimeRemoteObjectSubtypeError {
		return value.Description + "\n"
	}
	return formatValue(value)
}

// formatValue formats the JavaScript value value: an Error with its stack, or an object with its first properties.
func formatValue(value *proto.RuntimeRemoteObject) string {
	switch {
	case value.Type == proto.RuntimeRemoteObjectTypeString:
		return value.Value.Str()
	case value.Preview != nil && (value.Subtype == "" || value.Subtype == proto.RuntimeRemoteObjectSubtypeArray):
		return formatProperties(value.Preview)
	case value.Type == proto.RuntimeRemoteObjectTypeUndefined:
		return "undefined"
	}
	return cmp.Or(value.Description, value.Value.JSON("", ""))
}

func formatProperties(object *proto.RuntimeObjectPreview) string {
	isArray := object.Subtype == proto.RuntimeObjectPreviewSubtypeArray
	var items []string
	for _, property := range object.Properties {
		item := property.Value
		if property.Type == proto.RuntimePropertyPreviewTypeString {
			item = strconv.Quote(item)
		}
		if !isArray {
			item = property.Name + ": " + item
		}
		items = append(items, item)
	}
	if object.Overflow {
		items = append(items, "…")
	}
	if isArray {
		return "[" + strings.Join(items, ", ") + "]"
	}
	return "{" + strings.Join(items, ", ") + "}"
}

// formatException returns details.Text, such as "Uncaught", followed by the thrown value.
func formatException(details *proto.RuntimeExceptionDetails) string {
	if details.Exception == nil {
		return details.Text
	}
	return details.Text + " " + formatValue(details.Exception)
}
