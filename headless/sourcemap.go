package headless

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"github.com/go-sourcemap/sourcemap"

	"webagentd/internal/base/panics"
)

const (
	maxSourceMaps     = 32 // the limit for one reply
	maxSourceMapBytes = 16 << 20
	sourceMapTimeout  = 3 * time.Second
)

// sourceMapIndex records the sourceMappingURL of the requested scripts from Debugger.scriptParsed events.
type sourceMapIndex struct {
	mu      sync.Mutex
	mapURLs map[string]string // keyed by script URL; handleScriptParsed sets only existing keys
}

func (index *sourceMapIndex) handleScriptParsed(script *proto.DebuggerScriptParsed) {
	index.mu.Lock()
	defer index.mu.Unlock()
	// An inline script shares its URL with the document's other scripts, and its map has other line numbers.
	isInline := script.StartLine != 0 || script.StartColumn != 0
	if _, isRequested := index.mapURLs[script.URL]; isRequested && !isInline {
		index.mapURLs[script.URL] = script.SourceMapURL
	}
}

// swapMapURLs replaces the index's map with mapURLs, and returns the previous one.
func (index *sourceMapIndex) swapMapURLs(mapURLs map[string]string) map[string]string {
	index.mu.Lock()
	defer index.mu.Unlock()
	previous := index.mapURLs
	index.mapURLs = mapURLs
	return previous
}

// applySourceMaps replaces the position of each of frames with the original one, where its script has a source map.
func (t *tab) applySourceMaps(ctx context.Context, frames []*stackFrame) {
	ctx, cancel := context.WithTimeout(ctx, sourceMapTimeout)
	defer cancel()
	documentURL := t.networkTracker.getState().committedNavigation.url
	framesByScript := map[string][]*stackFrame{}
	for _, f := range frames {
		switch {
		case f.isLibrary():
		case f.url == documentURL: // an inline script, whose source map handleScriptParsed would ignore
		case len(framesByScript) < maxSourceMaps || framesByScript[f.url] != nil:
			framesByScript[f.url] = append(framesByScript[f.url], f)
		default:
			f.isUnmapped = true
		}
	}
	if len(framesByScript) == 0 {
		return
	}
	for scriptURL, mapURL := range t.findSourceMapURLs(ctx, framesByScript) {
		for _, f := range framesByScript[scriptURL] {
			f.isUnmapped = mapURL != "" || f.isWebpackModule() // webpack's default devtool, eval, emits no source map
		}
		if mapURL == "" {
			continue
		}
		// The parser does not validate indexes, so a malformed source map can cause a panic.
		_, _ = panics.Call(func() (any, error) {
			consumer, err := t.loadSourceMap(ctx, scriptURL, mapURL)
			if err != nil {
				return nil, err
			}
			for _, f := range framesByScript[scriptURL] {
				if source, _, line, column, ok := consumer.Source(f.line, f.column-1); ok && source != "" {
					*f = stackFrame{function: f.function, url: source, line: line, column: column + 1}
				}
			}
			return nil, nil
		})
	}
}

// findSourceMapURLs returns the sourceMappingURL of each script in framesByScript. Debugger.enable emits an event for
// each loaded script. The debugger is then disabled, because it slows script execution.
func (t *tab) findSourceMapURLs(ctx context.Context, framesByScript map[string][]*stackFrame) map[string]string {
	mapURLs := map[string]string{}
	for scriptURL := range framesByScript {
		mapURLs[scriptURL] = ""
	}
	t.sourceMaps.swapMapURLs(mapURLs)
	var group sync.WaitGroup
	for _, sessionID := range t.listSessions() {
		group.Go(func() {
			// DebuggerDisable is sent even if DebuggerEnable fails, so that a `debugger` statement cannot pause the
			// page.
			session := t.process.newSession(ctx, sessionID)
			_ = session.sendCommands(proto.DebuggerEnable{})
			_ = session.sendCommands(proto.DebuggerDisable{})
		})
	}
	group.Wait()
	t.process.flushEvents(ctx)
	return t.sourceMaps.swapMapURLs(nil)
}

// loadSourceMap parses the map at mapURL, which is a data: URL or is relative to scriptURL.
func (t *tab) loadSourceMap(ctx context.Context, scriptURL, mapURL string) (*sourcemap.Consumer, error) {
	if strings.HasPrefix(mapURL, "data:") {
		data, err := decodeDataURL(mapURL)
		if err != nil {
			return nil, err
		}
		return sourcemap.Parse(scriptURL, data)
	}
	base, err := url.Parse(scriptURL)
	if err != nil {
		return nil, err
	}
	target, err := base.Parse(mapURL)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := t.guard.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d", response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxSourceMapBytes))
	if err != nil {
		return nil, err
	}
	return sourcemap.Parse(target.String(), data)
}

func decodeDataURL(dataURL string) ([]byte, error) {
	header, payload, _ := strings.Cut(dataURL, ",")
	if strings.HasSuffix(header, ";base64") {
		return base64.StdEncoding.DecodeString(payload)
	}
	decoded, err := url.PathUnescape(payload)
	return []byte(decoded), err
}
