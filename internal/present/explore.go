package present

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/text/markdown"
	"webagentd/ipc/api"
)

const noEvidenceMessage = "No usable evidence found."

// FormatFindings formats reply for a model, regardless of the display mode: its warnings, findings, further sections and
// other caveats. For a single question without good evidence, the first caveat is a paragraph of its own.
func FormatFindings(reply *api.ExploreReply) string {
	var evidenceCaveat string
	warnings := reply.Caveats[:min(reply.WarningCount, len(reply.Caveats))]
	otherCaveats := reply.Caveats[len(warnings):]
	if reply.Evidence != api.EvidenceGood && len(reply.Questions) < 2 && len(warnings) > 0 {
		evidenceCaveat = textutil.SanitizeLine(warnings[0])
		warnings = warnings[1:]
	}
	answers := formatAnswers(reply)
	return joinParagraphs(evidenceCaveat, formatBulletList("Caveats", warnings), answers,
		formatBulletList("Caveats", otherCaveats))
}

// FormatExplore formats reply for a transcript in mode.
func FormatExplore(reply *api.ExploreReply, mode api.Mode) string {
	switch mode {
	case api.ModePreview:
		return joinParagraphs(formatSummary(reply), formatAnswers(reply), FormatTrace(reply.Trace))
	case api.ModeVerbose:
		return joinParagraphs(formatSummary(reply), formatAnswers(reply), FormatTrace(reply.Trace),
			formatBulletList("Sources", formatSources(reply.Sources)), formatBulletList("Caveats", reply.Caveats),
			formatBulletList("Searches", formatSearches(reply.Trace)), formatBulletList("Reads", formatReads(reply.Trace.Reads)))
	}
	return joinParagraphs(formatSummary(reply))
}

func formatSummary(reply *api.ExploreReply) string {
	if len(reply.Findings) == 0 {
		return noEvidenceMessage
	}
	line := textutil.FormatCount(len(reply.Findings), "finding") + " from " + textutil.FormatCount(len(reply.Sources), "source")
	if len(reply.Caveats) > 0 {
		line += ", with " + textutil.FormatCount(len(reply.Caveats), "caveat")
	}
	return line + "."
}

// formatAnswers formats reply.Findings and reply.More, grouped by question if there are several.
func formatAnswers(reply *api.ExploreReply) string {
	formatter := citationFormatter{sources: reply.Sources, versionByURL: map[string]string{}, citedPackages: map[string]bool{}}
	var parts []string
	for i := range max(len(reply.Questions), 1) {
		if len(reply.Questions) > 0 {
			q := reply.Questions[i]
			parts = append(parts, fmt.Sprintf("[Question %d, evidence %s] %s", i+1, q.Evidence,
				textutil.Truncate(textutil.SanitizeLine(q.Query), 200)))
		}
		isOther := func(question *int) bool { return question != nil && *question != i }
		findings := slices.DeleteFunc(slices.Clone(reply.Findings), func(f api.Finding) bool { return isOther(f.Question) })
		moreLinks := slices.DeleteFunc(slices.Clone(reply.More),
			func(link api.SectionLink) bool { return isOther(link.Question) })
		parts = append(parts, formatter.formatFindings(findings)...)
		if len(moreLinks) > 0 {
			parts = append(parts, formatBulletList(moreLabel, formatSectionLinks(moreLinks)))
		}
	}
	return strings.Join(parts, "\n\n")
}

const (
	moreLabel = "More to fetch"
	gapMarker = "[…]"
)

// formatSectionLinks returns one line per page of links: its URL and its sections, each with its anchor if that differs
// from the heading.
func formatSectionLinks(links []api.SectionLink) []string {
	var pageURLs []string
	sections := map[string][]string{}
	for _, link := range links {
		pageURL := weburl.StripSection(link.URL)
		if sections[pageURL] == nil {
			pageURLs = append(pageURLs, pageURL)
		}
		sections[pageURL] = append(sections[pageURL], formatSectionName(link.Section, link.URL[len(pageURL):]))
	}
	lines := make([]string, len(pageURLs))
	for i, pageURL := range pageURLs {
		lines[i] = pageURL
		if names := slices.DeleteFunc(sections[pageURL], func(name string) bool { return name == "" }); len(names) > 0 {
			lines[i] += " with section " + strings.Join(names, " or ")
		}
	}
	return lines
}

// formatSectionName returns the quoted end of the heading path section, with anchor unless that repeats the heading.
// Without an anchor it includes the parent heading, since a page may repeat a heading. It returns "" for the start of a page.
func formatSectionName(section, anchor string) string {
	path := shortenSignatures(strings.Split(section, " > "))
	heading := path[len(path)-1]
	switch {
	case section == "":
		return ""
	case anchor == "":
		return fmt.Sprintf("%q", strings.Join(path[max(len(path)-2, 0):], " > "))
	case isAnchorOf(anchor, heading):
		return fmt.Sprintf("%q", heading)
	}
	return fmt.Sprintf("%q (%s)", heading, anchor)
}

// isAnchorOf reports whether anchor only repeats the letters and digits of heading.
func isAnchorOf(anchor, heading string) bool {
	normalize := func(text string) string {
		words := strings.FieldsFunc(strings.ToLower(text),
			func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return strings.Join(words, "")
	}
	return strings.HasSuffix(normalize(heading), normalize(anchor))
}

// A citationFormatter formats citations, and includes each page's URL, title and version only once.
type citationFormatter struct {
	sources       []api.Source
	versionByURL  map[string]string // the version last cited, by the URL of each cited page
	citedPackages map[string]bool   // the cited packages, by URL and version
}

// formatFindings returns the paragraphs for findings: each section's citation, and then its passages.
func (c citationFormatter) formatFindings(findings []api.Finding) (parts []string) {
	var previousFinding api.Finding
	for i, f := range findings {
		if i == 0 || f.URL != previousFinding.URL || f.Section != previousFinding.Section ||
			f.Version != previousFinding.Version {
			parts = append(parts, c.formatCitation(f))
		} else if !strings.HasSuffix(previousFinding.Text, gapMarker) &&
			!strings.HasPrefix(f.Text, gapMarker) {
			parts = append(parts, gapMarker)
		}
		// An unclosed code fence would enclose the next citation.
		text := strings.Trim(markdown.CloseFence(escapeReservedLines(f.Text)), "\n")
		if f.Omitted != "" {
			text = strings.TrimSuffix(text, "\n\n"+gapMarker) + "\n\n[Cut: " + textutil.SanitizeLine(f.Omitted) + " left out]"
		}
		parts = append(parts, text)
		previousFinding = f
	}
	return parts
}

// formatCitation returns the citation of f: "[1] Title > Section" followed by the URL, or "[1] > Section (#anchor)" for
// an already cited page.
func (c citationFormatter) formatCitation(f api.Finding) string {
	pageURL := weburl.StripSection(f.URL)
	citationNumber := 1 + slices.IndexFunc(c.sources, func(s api.Source) bool { return s.URL == pageURL })
	lastVersion, isCited := c.versionByURL[pageURL]
	c.versionByURL[pageURL] = f.Version
	path := shortenSignatures(strings.Split(f.Section, " > "))
	var details []string
	if f.Version != "" && (!isCited || f.Version != lastVersion) {
		details = append(details, "version "+f.Version)
	}
	if isCited {
		if anchor := f.URL[len(pageURL):]; anchor != "" {
			details = slices.Insert(details, 0, anchor)
		}
		name := cmp.Or(strings.Join(path[max(len(path)-2, 0):], " > "), textutil.Truncate(f.Title, 100), "Untitled")
		return textutil.SanitizeLine(fmt.Sprintf("[%d] > %s%s", citationNumber, name, formatParenthesized(details)))
	}
	name := textutil.Truncate(cmp.Or(f.Title, "Untitled"), 100)
	if f.Section != "" {
		name += " > " + strings.Join(path, " > ")
	}
	details = slices.Insert(details, 0, string(f.Method))
	if f.Path != "" {
		details = c.formatPackageDetails(f)
	}
	return fmt.Sprintf("[%d] %s\n%s", citationNumber, strings.TrimLeft(textutil.SanitizeLine(name), "> "),
		textutil.SanitizeLine(f.URL+formatParenthesized(details)))
}

// formatPackageDetails returns the local path of f if it is the first finding of its package. The URL shows the method
// and the version, and the paths of the other files follow from the first.
func (c citationFormatter) formatPackageDetails(f api.Finding) []string {
	root, _, _ := strings.Cut(f.URL, "@"+f.Version+"/")
	if c.citedPackages[root+f.Version] {
		return nil
	}
	c.citedPackages[root+f.Version] = true
	return []string{f.Path}
}

// shortenSignatures removes the long parameter lists from all headings of path but the last.
func shortenSignatures(path []string) []string {
	const maxSignatureBytes = 40
	for i, heading := range path[:len(path)-1] {
		name, _, hasParameters := strings.Cut(heading, "(")
		if hasParameters && !strings.HasSuffix(name, " ") && len(heading) > maxSignatureBytes {
			path[i] = name
		}
	}
	return path
}

// FormatTrace counts the searches of trace with their providers, and its reads by outcome.
func FormatTrace(trace api.Trace) string {
	var providers []string
	for _, attempt := range trace.Attempts {
		switch attempt.Outcome {
		case api.OutcomeSkipped, api.OutcomeRetried:
		case api.OutcomeOK, api.OutcomeEmpty, api.OutcomeCached, api.OutcomeCancelled:
			providers = append(providers, attempt.Provider)
		default:
			providers = append(providers, attempt.Provider+" failed")
		}
	}
	readCounts := map[string]int{}
	for _, read := range trace.Reads {
		switch read.Outcome {
		case api.ReadOK:
			readCounts[string(read.Method)]++
		case api.ReadRecalled, api.ReadAbandoned, api.ReadIndexed:
			readCounts[read.Outcome]++
		default:
			readCounts["failed"]++
		}
	}
	var outcomes []string
	for _, outcome := range slices.Sorted(maps.Keys(readCounts)) {
		outcomes = append(outcomes, fmt.Sprintf("%d %s", readCounts[outcome], outcome))
	}
	slices.Sort(providers)
	return formatCount(len(trace.Queries), "search", "searches") + formatParenthesized(slices.Compact(providers)) + ", " +
		textutil.FormatCount(len(trace.Reads), "read") + formatParenthesized(outcomes) + "."
}

func formatSources(sources []api.Source) []string {
	var lines []string
	for i, s := range sources {
		lines = append(lines, fmt.Sprintf("[%d] %s %s (%s)", i+1, s.Title, s.URL, s.Method))
	}
	return lines
}

func formatSearches(trace api.Trace) []string {
	var lines []string
	for _, query := range trace.Queries {
		lines = append(lines, fmt.Sprintf("query %q", query))
	}
	for _, attempt := range trace.Attempts {
		lines = append(lines, FormatAttempt(attempt))
	}
	return lines
}

func formatReads(reads []api.Read) []string {
	var lines []string
	for _, read := range reads {
		detail := cmp.Or(read.Detail, string(read.Method))
		lines = append(lines,
			FormatAttempt(api.Attempt{Provider: read.URL, Outcome: read.Outcome, Detail: detail, Millis: read.Millis}))
	}
	return lines
}

// formatBulletList returns lines as a list under heading, or "" if there are none.
func formatBulletList(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	text := heading + ":"
	for _, line := range lines {
		text += "\n- " + textutil.SanitizeLine(line)
	}
	return text
}

// formatParenthesized returns items in parentheses after a space, or "" if there are none.
func formatParenthesized(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return " (" + strings.Join(items, ", ") + ")"
}

func formatCount(count int, singular, plural string) string {
	if count == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %s", count, plural)
}
