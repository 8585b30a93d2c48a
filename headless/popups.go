package headless

import (
	"github.com/go-rod/rod/lib/proto"
)

// autoAttachPages pauses each new page before its first request and emits Target.attachedToTarget, for handleNewPage.
// No command-line flag blocks pop-ups in every Chromium build.
var autoAttachPages = proto.TargetSetAutoAttach{
	AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: true, Filter: proto.TargetTargetFilter{{Type: "page"}},
}

// handleNewPage sends attached.SessionID to the pending tab of its browser context. If no tab is pending, the page is a
// pop-up and is closed.
func (p *browserProcess) handleNewPage(attached *proto.TargetAttachedToTarget) {
	if firstPage, ok := p.pendingPages.LoadAndDelete(attached.TargetInfo.BrowserContextID); ok {
		firstPage.(chan proto.TargetSessionID) <- attached.SessionID
		return
	}
	p.eventGroup.Go(func() {
		// An opener in the same process is suspended until the pop-up resumes, so the pop-up is resumed with all
		// requests paused.
		_ = p.newSession(p.ctx, attached.SessionID).sendCommands(proto.FetchEnable{}, proto.RuntimeRunIfWaitingForDebugger{})
		_ = p.newSession(p.ctx, "").sendCommands(proto.TargetCloseTarget{TargetID: attached.TargetInfo.TargetID})
	})
}
