package headless

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/proto"
)

var (
	//go:embed js/hooks.js
	hooksScript string
	//go:embed js/reader/*.js
	readerFiles embed.FS
)

// These constants list the files of js/reader in the order of their concatenation, and the members of `reader`.
const (
	renderFileNames = "dom measure visibility serialize reveal scroll virtual tabs disclosures redact"
	renderExports   = `contentFrames, measureFrame, scrollToFragment, serializeFrame, detectLazyContent,
		startReveal, runRevealStep, finishReveal, listDisplayedTexts, replaceDisplayedTexts, restoreDisplayedTexts`
	sessionFileNames = renderFileNames + " controls view activity input"
	sessionExports   = renderExports + ", describeFrame, hasCurrentView, startAction, measureActivity, planInput"
)

// readerScript is a script that defines the global `reader`.
type readerScript struct {
	worldName string // the name of the isolated world in which the script runs
	getSource func() string
}

// Each document compiles its script, so renderScript omits the files that only a Session uses.
var (
	renderScript  = newReaderScript("webagentd", renderFileNames, renderExports)
	sessionScript = newReaderScript("webagentd-session", sessionFileNames, sessionExports)
)

// newReaderScript returns the script for worldName, which concatenates fileNames in one function scope and returns
// exports.
func newReaderScript(worldName, fileNames, exports string) readerScript {
	return readerScript{worldName: worldName, getSource: sync.OnceValue(func() string {
		var script strings.Builder
		script.WriteString("globalThis.reader = (() => {\n")
		for name := range strings.FieldsSeq(fileNames) {
			source, _ := readerFiles.ReadFile("js/reader/" + name + ".js") // reading an embedded file cannot fail
			script.Write(source)
		}
		script.WriteString("return {" + exports + "};\n})();\n")
		return script.String()
	})}
}

// isolatedWorld is the execution context of the reader script in one frame. The page's scripts cannot access it.
type isolatedWorld struct {
	session   cdpSession
	contextID proto.RuntimeExecutionContextID
	script    readerScript
}

func (t *tab) openIsolatedWorld(ctx context.Context, f frame) (isolatedWorld, error) {
	script := renderScript
	if t.session.Load() != nil {
		script = sessionScript
	}
	s := t.process.newSession(ctx, f.sessionID)
	created, err := proto.PageCreateIsolatedWorld{FrameID: f.id, WorldName: script.worldName}.Call(s)
	if err != nil {
		return isolatedWorld{}, err
	}
	return isolatedWorld{session: s, contextID: created.ExecutionContextID, script: script}, nil
}

// evaluateExpression returns the value of expression, which may use `reader`. It injects the reader script if `reader`
// is undefined in w.
func evaluateExpression[T any](w isolatedWorld, expression string) (value T, err error) {
	// JSON.stringify is several times faster than the protocol's serialization of an object.
	expression = "(async () => JSON.stringify(await " + expression + "))()"
	// Object.hasOwn excludes an element with the ID "reader", which is an inherited property of the global object.
	encoded, err := evaluateString(w, `!Object.hasOwn(globalThis, "reader") ? "" : `+expression)
	if err == nil && encoded == "" {
		encoded, err = evaluateString(w, w.script.getSource()+expression)
	}
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal([]byte(encoded), &value); err != nil {
		return value, fmt.Errorf("the reader script returned invalid JSON: %w", err)
	}
	return value, nil
}

// evaluateString returns the value of expression in w, which must be a string or a promise of one.
func evaluateString(w isolatedWorld, expression string) (string, error) {
	result, err := proto.RuntimeEvaluate{Expression: expression, ContextID: w.contextID, AwaitPromise: true}.Call(w.session)
	if err != nil {
		return "", err
	}
	if details := result.ExceptionDetails; details != nil {
		return "", fmt.Errorf("the reader script threw an exception: %.200s", formatException(details))
	}
	return result.Result.Value.Str(), nil
}
