package present

import (
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// FormatAct formats reply as text: the session, the URL and title unless reply.SameLocation is set, the caveats, the console,
// and the page or its diff.
func FormatAct(reply *api.ActReply) string {
	session := "Session " + reply.Session
	if reply.Session == "" {
		session = "Session closed"
	}
	if !reply.SameLocation {
		session = strings.TrimSuffix(textutil.SanitizeLine(session+" · "+reply.URL+" · "+reply.Title), " ·")
	}
	header := []string{session}
	for _, caveat := range reply.Caveats {
		header = append(header, "Caveat: "+textutil.SanitizeLine(caveat))
	}
	for _, message := range reply.Console {
		header = append(header, "Console: "+textutil.SanitizeLine(message))
	}
	content := escapeReservedLines(strings.TrimRight(textutil.Sanitize(reply.Content), "\n"))
	switch {
	case reply.Diff && content != "":
		content = "Changes:\n" + content
	case reply.Diff && reply.Session != "":
		content = "The page's text and controls did not change."
	}
	return joinParagraphs(strings.Join(header, "\n"), content)
}
