package headless

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

const (
	maxStackFrames = 3
	// maxStoredFrames exceeds maxStackFrames, because the library frames of a bundle are identified only after mapping.
	maxStoredFrames     = 20
	maxStackTextChars   = 4000
	maxFunctionChars    = 60
	maxLocationURLChars = 150
	// stackLinePrefix starts each frame in V8's Error.stack.
	stackLinePrefix = "\n    at "
)

// stackFrame is a position in a script. Lines and columns start at 1.
type stackFrame struct {
	function     string
	url          string
	line, column int
	isUnmapped   bool // the position is in generated code
}

var (
	stackLinePattern = textutil.LazyRegexp(stackLinePrefix + `[^\n]*`)
	framePattern     = textutil.LazyRegexp(`^(?:async )?(?:(.*?) \()?(\w[\w-]*:\S*/\S*):(\d+):(\d+)\)?$`)
	libraryPattern   = textutil.LazyRegexp(`/node_modules[/_]|/@vite/client|/@react-refresh|/\.vite/deps/`)
)

// splitStack removes the Error.stack lines from text, and returns those that have a script URL as frames.
func splitStack(text string) (message string, frames []stackFrame) {
	message = stackLinePattern().ReplaceAllStringFunc(text, func(stackLine string) string {
		if match := framePattern().FindStringSubmatch(strings.TrimPrefix(stackLine, stackLinePrefix)); match != nil {
			frame := stackFrame{function: match[1], url: match[2]}
			frame.line, _ = strconv.Atoi(match[3]) // framePattern matches only digits
			frame.column, _ = strconv.Atoi(match[4])
			frames = append(frames, frame)
		}
		return ""
	})
	return message, frames
}

// convertStackTrace returns the frames of stack that have a script URL. stack may be nil.
func convertStackTrace(stack *proto.RuntimeStackTrace) (frames []stackFrame) {
	if stack == nil {
		return nil
	}
	for _, call := range stack.CallFrames {
		if call.URL != "" {
			frames = append(frames, stackFrame{
				function: call.FunctionName, url: call.URL, line: call.LineNumber + 1, column: call.ColumnNumber + 1,
			})
		}
	}
	return frames
}

// getResourceURL returns f.url without its query, which may contain a secret, and without webpack's loader prefixes.
func (f stackFrame) getResourceURL() string {
	resourceURL := f.url
	if index := strings.LastIndexByte(resourceURL, '!'); index >= 0 && strings.HasPrefix(f.url, "webpack-internal:") {
		resourceURL = resourceURL[index+1:]
	}
	resourceURL, _, _ = strings.Cut(resourceURL, "?")
	return resourceURL
}

// isWebpackModule reports whether f.url has the webpack: or webpack-internal: scheme.
func (f stackFrame) isWebpackModule() bool { return strings.HasPrefix(f.url, "webpack") }

func (f stackFrame) isLibrary() bool { return libraryPattern().MatchString(f.getResourceURL()) }

// selectFrames returns the innermost maxFrames of frames that are not in a library, or the innermost one if all are.
func selectFrames(frames []stackFrame, maxFrames int) []stackFrame {
	applicationFrames := slices.DeleteFunc(slices.Clone(frames), stackFrame.isLibrary)
	if len(applicationFrames) == 0 {
		return frames[:min(len(frames), 1)]
	}
	return applicationFrames[:min(len(applicationFrames), maxFrames)]
}

// formatLocation returns f as URL:line.
func (f stackFrame) formatLocation() string {
	scriptURL := weburl.Redact(f.getResourceURL())
	return fmt.Sprintf("%s:%d", textutil.Truncate(textutil.SanitizeLine(scriptURL), maxLocationURLChars), f.line)
}

// formatStack returns frames in the form of Error.stack, on one line.
func formatStack(frames []stackFrame) string {
	var text strings.Builder
	for _, f := range frames {
		location := fmt.Sprintf("%s:%d", f.formatLocation(), f.column)
		if f.function != "" {
			location = fmt.Sprintf("%s (%s)", textutil.Truncate(textutil.SanitizeLine(f.function), maxFunctionChars), location)
		}
		text.WriteString(" at " + location)
	}
	return text.String()
}
