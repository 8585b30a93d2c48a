package headless

import (
	"encoding/json"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// dispatchEvent decodes event and calls handle if event has the type E.
func dispatchEvent[E proto.Event](event *cdp.Event, handle func(*E)) {
	var decoded E
	if event.Method == decoded.ProtoEvent() {
		// json.Unmarshal skips a field whose type has changed in a newer protocol version, and decodes the others.
		_ = json.Unmarshal(event.Params, &decoded)
		handle(&decoded)
	}
}

func (t *tab) handleEvent(event *cdp.Event) {
	sessionID := proto.TargetSessionID(event.SessionID)
	t.networkTracker.handleEvent(event)
	t.console.handleEvent(event)
	dispatchEvent(event, t.sourceMaps.handleScriptParsed)
	session := t.session.Load()
	if session != nil {
		session.handleEvent(event)
	}
	if r := t.relay.Load(); r.hasCredential() {
		r.credentials.handleEvent(event)
	}
	dispatchEvent(event, func(e *proto.FetchRequestPaused) {
		t.runHandler(func() error { return t.handlePausedRequest(sessionID, e) })
	})
	dispatchEvent(event, func(e *proto.FetchAuthRequired) {
		t.runHandler(func() error { return t.sendCommands(sessionID, t.buildAuthResponse(e)) })
	})
	dispatchEvent(event, func(e *proto.PageJavascriptDialogOpening) {
		response := proto.PageHandleJavaScriptDialog{Accept: true}
		if session != nil {
			response = session.buildDialogResponse(e)
		}
		t.runHandler(func() error { return t.sendCommands(sessionID, response) })
	})
	dispatchEvent(event, func(e *proto.TargetAttachedToTarget) {
		t.runHandler(func() error { return t.resumeTarget(e) })
	})
	dispatchEvent(event, func(*proto.InspectorTargetCrashed) {
		if sessionID == t.mainFrame.sessionID {
			t.cancel()
		}
	})
}

// resumeTarget instruments and resumes the out-of-process frame or worker that attached describes.
func (t *tab) resumeTarget(attached *proto.TargetAttachedToTarget) error {
	if attached.TargetInfo.Type == "iframe" {
		t.registerSession(proto.PageFrameID(attached.TargetInfo.TargetID), attached.SessionID)
		_ = t.instrumentTarget(attached.SessionID)
		if t.session.Load() != nil {
			_ = t.instrumentSessionTarget(attached.SessionID)
		}
	} else {
		t.networkTracker.addWorker(proto.NetworkRequestID(attached.TargetInfo.TargetID))
		t.registerSession(proto.PageFrameID(attached.TargetInfo.TargetID), attached.SessionID)
		if attached.TargetInfo.Type == "worker" { // a paused service worker does not respond to commands
			_ = t.sendCommands(attached.SessionID, enableNetworkCommand)
			if t.session.Load() != nil {
				_ = t.sendCommands(attached.SessionID, enableConsoleCommands...)
			}
		}
	}
	return t.sendCommands(attached.SessionID, proto.RuntimeRunIfWaitingForDebugger{})
}
