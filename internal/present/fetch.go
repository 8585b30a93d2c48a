// Package present formats replies as text for terminals and language models.
package present

import (
	"fmt"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
	"webagentd/ipc/api"
)

// FormatFetch formats reply as text: its title, URL and method, caveats, console messages and content.
func FormatFetch(reply *api.FetchReply) string {
	var headerLines []string
	title := textutil.SanitizeLine(reply.Title)
	content := strings.TrimRight(textutil.Sanitize(reply.Content), "\n")
	firstLine, _, _ := strings.Cut(content, "\n")
	if title != "" && firstLine != "# "+title && markdown.FindLeadingTitle(firstLine) != title {
		headerLines = append(headerLines, "# "+title)
	}
	metadata := []string{reply.URL, reply.Author, reply.Date}
	if reply.Method != api.MethodHTTP {
		metadata = append(metadata, string(reply.Method))
	}
	metadata = slices.DeleteFunc(metadata, func(value string) bool { return value == "" })
	if len(metadata) > 0 {
		headerLines = append(headerLines, escapeReservedLines(textutil.SanitizeLine(strings.Join(metadata, " · "))))
	}
	for _, caveat := range reply.Caveats {
		headerLines = append(headerLines, "Caveat: "+textutil.SanitizeLine(caveat))
	}
	for _, line := range reply.Console {
		headerLines = append(headerLines, "Console: "+textutil.SanitizeLine(line))
	}
	if reply.Console != nil && len(reply.Console) == 0 {
		headerLines = append(headerLines, "Console: empty")
	}
	noteOffset := len(content) // the offset in content of the truncation note
	if at := strings.LastIndex(content, "\n[Cut"); at >= 0 && reply.NextOffset > 0 {
		noteOffset = at
	}
	return joinParagraphs(strings.Join(headerLines, "\n"), formatLinks(reply.Links),
		escapeReservedLines(content[:noteOffset])+content[noteOffset:])
}

// formatLinks returns links as a labeled list, or "" if links is empty.
func formatLinks(links []api.Link) string {
	if links == nil {
		return ""
	}
	lines := []string{fmt.Sprintf("Links: %d", len(links))}
	for _, link := range links {
		lines = append(lines, "- "+markdown.FormatLink(textutil.SanitizeLine(link.Text), textutil.SanitizeLine(link.URL)))
	}
	return strings.Join(lines, "\n")
}

// joinParagraphs joins the non-empty texts with blank lines, and appends a newline.
func joinParagraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n") + "\n"
}
