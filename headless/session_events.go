package headless

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/net/html"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

const (
	maxErrorBodyChars     = 300
	maxErrorResponseBytes = 1 << 20
	maxSessionCaveats     = 8
	maxCaveatURLChars     = 200

	// DismissDialog is the dialog response that cancels a confirm or prompt dialog.
	DismissDialog = "dismiss"
)

// DrainEvents returns the console messages, dialogs and failed requests since its previous call, within maxConsoleBytes,
// and the caveats for what the session blocked.
func (s *Session) DrainEvents(ctx context.Context, maxConsoleBytes int) (console, caveats []string) {
	ctx, cancel := s.bindContext(ctx)
	defer cancel()
	t := s.tab
	t.process.flushEvents(ctx)
	failed := t.networkTracker.drainFailures()
	s.mu.Lock()
	errorBodies := s.errorBodies
	caveats = s.caveats
	s.errorBodies = nil
	s.caveats = nil
	s.mu.Unlock()
	t.logFailedRequests(failed, errorBodies)
	for i, caveat := range caveats {
		caveats[i] = t.maskSecrets(caveat)
	}
	return t.drainConsole(ctx, maxConsoleBytes), caveats
}

func (s *Session) addCaveat(caveat string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.caveats) < maxSessionCaveats && !slices.Contains(s.caveats, caveat) {
		s.caveats = append(s.caveats, caveat)
	}
}

func (s *Session) formatURL(rawURL string) string {
	return textutil.Truncate(textutil.SanitizeLine(weburl.Redact(s.MaskPasswords(rawURL))), maxCaveatURLChars)
}

func (s *Session) handleEvent(event *cdp.Event) {
	dispatchEvent(event, func(e *proto.PageWindowOpen) {
		s.addCaveat("a pop-up window for " + s.formatURL(e.URL) + " was blocked; pass that URL with the session to open it")
	})
	dispatchEvent(event, func(e *proto.PageDownloadWillBegin) {
		s.addCaveat(fmt.Sprintf("the download of %q was blocked", textutil.Truncate(e.SuggestedFilename, maxCaveatURLChars)))
	})
	dispatchEvent(event, func(*proto.PageFileChooserOpened) {
		s.addCaveat("the page opened a file chooser, which was ignored: no step reads a local file")
	})
}

// buildDialogResponse logs dialog and returns the command that closes it.
func (s *Session) buildDialogResponse(dialog *proto.PageJavascriptDialogOpening) proto.PageHandleJavaScriptDialog {
	s.mu.Lock()
	response := s.dialogResponse
	s.mu.Unlock()
	command := proto.PageHandleJavaScriptDialog{Accept: response != DismissDialog, PromptText: dialog.DefaultPrompt}
	outcome := "accepted"
	if !command.Accept {
		outcome = "dismissed"
	} else if response != "" {
		command.PromptText = response
	}
	text := fmt.Sprintf("%s dialog (%s): %s", dialog.Type, outcome, dialog.Message)
	s.tab.console.addMessage(severityError, time.Now(), text, nil)
	return command
}

// allowsDocument reports whether the document request paused passes checkURL, and adds a caveat if it does not.
func (s *Session) allowsDocument(paused *proto.FetchRequestPaused) bool {
	target, err := weburl.Parse(paused.Request.URL, nil)
	if err == nil {
		err = s.checkURL(s.tab.ctx, target)
	}
	if err == nil {
		return true
	}
	subject := "a frame for %s was not loaded: %s"
	if paused.FrameID == s.tab.mainFrame.id {
		subject = "the navigation to %s was not followed: %s"
	}
	s.addCaveat(fmt.Sprintf(subject, s.formatURL(paused.Request.URL), errcode.AsError(err).Message))
	return false
}

// handlePausedResponse records the body of paused if it is an error response, and continues it in the target session
// sessionID. Network.getResponseBody cannot return a body that the page never reads.
func (s *Session) handlePausedResponse(sessionID proto.TargetSessionID, paused *proto.FetchRequestPaused) error {
	t := s.tab
	if paused.ResponseStatusCode != nil && *paused.ResponseStatusCode >= http.StatusBadRequest && s.canBufferBody(paused) {
		ctx, cancel := context.WithTimeout(t.ctx, frameTimeout)
		defer cancel()
		result, err := proto.FetchGetResponseBody{RequestID: paused.RequestID}.Call(t.process.newSession(ctx, sessionID))
		if err == nil {
			body := []byte(result.Body)
			if result.Base64Encoded {
				body, _ = base64.StdEncoding.DecodeString(result.Body) // the browser's base64 is always valid
			}
			s.recordErrorBody(paused.NetworkID, body)
		}
	}
	return t.sendCommands(sessionID, proto.FetchContinueRequest{RequestID: paused.RequestID})
}

// canBufferBody reports whether paused has a Content-Length of at most maxErrorResponseBytes, or has none and its URL
// passes s.checkURL.
func (s *Session) canBufferBody(paused *proto.FetchRequestPaused) bool {
	for _, header := range paused.ResponseHeaders {
		if strings.EqualFold(header.Name, "Content-Length") {
			length, err := strconv.Atoi(header.Value)
			return err == nil && length <= maxErrorResponseBytes
		}
	}
	target, err := weburl.Parse(paused.Request.URL, nil)
	return err == nil && s.checkURL(s.tab.ctx, target) == nil
}

func (s *Session) recordErrorBody(id proto.NetworkRequestID, body []byte) {
	text := summarizeBody(body[:min(len(body), maxErrorResponseBytes)])
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.errorBodies == nil {
		s.errorBodies = map[proto.NetworkRequestID]string{}
	}
	if len(s.errorBodies) < maxRecordedItems {
		s.errorBodies[id] = text
	}
}

// summarizeBody returns a prefix of body, without markup if it is HTML, or "" if it is binary.
func summarizeBody(body []byte) string {
	const maxBytes = 8 * maxErrorBodyChars // masking precedes truncation to maxErrorBodyChars, which could split a secret
	contentType := http.DetectContentType(body)
	if !strings.HasPrefix(contentType, "text/") {
		return ""
	}
	if !strings.HasPrefix(contentType, "text/html") {
		return string(body[:min(len(body), maxBytes)])
	}
	var text []byte
	tokenizer := html.NewTokenizer(bytes.NewReader(body))
	isCode := false
	for kind := tokenizer.Next(); kind != html.ErrorToken && len(text) < maxBytes; kind = tokenizer.Next() {
		if kind != html.TextToken {
			name, _ := tokenizer.TagName()
			isCode = kind == html.StartTagToken && (string(name) == "script" || string(name) == "style")
		} else if !isCode {
			text = append(text, textutil.SanitizeLine(string(tokenizer.Text()))+" "...)
		}
	}
	return string(text[:min(len(text), maxBytes)])
}
