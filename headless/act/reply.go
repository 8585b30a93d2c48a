package act

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
	"webagentd/ipc/api"
)

const (
	// maxShortDiffBytes is the size below which a complete diff is returned even if the full page is shorter.
	maxShortDiffBytes = 500
	// maxReportedTimerDelay is the longest delay of a timer that addTimerCaveat reports.
	maxReportedTimerDelay = 10 * time.Second
)

// addContent sets reply.Content to the diff against the previous reply, limited by request.Offset and request.MaxChars.
// It uses the full page instead if isFullPage is true, if there was no previous reply, or if the diff would be
// longer than the page.
func (s *session) addContent(reply *api.ActReply, request api.ActRequest, isFullPage bool) error {
	lines, err := s.formatter.formatLines(s.view, s.references.viewReferences)
	if err != nil {
		return err
	}
	fullPage := joinLines(lines)
	reply.Content = fullPage
	if fullPage == "" {
		reply.Caveats = append(reply.Caveats, "the page shows no text and no controls")
	}
	if s.reportedLines != nil && !isFullPage {
		s.addDiff(reply, request, lines)
	}
	for _, notice := range s.notices {
		notice = textutil.SanitizeLine(s.tab.MaskPasswords(notice))
		if !containsText(lines, notice) && !containsText(s.reportedLines, notice) {
			reply.Console = append(reply.Console, "shown briefly: "+notice)
		}
	}
	if s.view.OmitsSentences && !s.hasReportedHiddenText {
		s.hasReportedHiddenText = true
		reply.Caveats = slices.Concat(reply.Caveats, markdown.AppendHiddenTextCaveat(page.Caveats{}).Texts())
	}
	s.notices = nil
	s.reportedLines = lines
	s.reportedURL = s.view.URL
	s.reportedTitle = s.view.Title
	s.reportedDocumentID = s.view.DocumentID
	truncateContent(reply, request.Offset, *cmp.Or(request.MaxChars, new(api.DefaultMaxChars)))
	return nil
}

// addDiff replaces reply.Content, the full page, with the diff from s.reportedLines to lines unless that is longer. It
// also reports a reload or a pending timer that request.Steps caused.
func (s *session) addDiff(reply *api.ActReply, request api.ActRequest, lines []markdownLine) {
	hasNavigated := s.view.URL != s.reportedURL
	diff, isTruncated := formatDiff(s.reportedLines, lines, hasNavigated)
	if len(diff) < len(reply.Content) || !hasNavigated && !isTruncated && len(diff) < maxShortDiffBytes {
		reply.Content = diff
		reply.Diff = true
		reply.SameLocation = !hasNavigated && s.view.Title == s.reportedTitle
	}
	if !hasNavigated && s.view.DocumentID != s.reportedDocumentID && request.URL == "" {
		reply.Console = append(reply.Console, "the page was reloaded")
	}
	if len(request.Steps) > 0 {
		s.addTimerCaveat(reply, lines)
	}
}

// addTimerCaveat adds a caveat to reply if the last action started a timer that is still pending, and the text of lines
// equals that of the previous reply. The action's effect is then probably delayed.
func (s *session) addTimerCaveat(reply *api.ActReply, lines []markdownLine) {
	delay := time.Duration(s.view.NextTimerMs) * time.Millisecond
	hasSameText := func(a, b markdownLine) bool { return a.plainText == b.plainText }
	if delay > 0 && delay <= maxReportedTimerDelay && slices.EqualFunc(s.reportedLines, lines, hasSameText) {
		caveat := fmt.Sprintf("a timer of the page fires in %.1f s; use a wait step to see its effect", delay.Seconds())
		reply.Caveats = append(reply.Caveats, caveat)
	}
}
