package act

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/fetch/convert/html"
	"webagentd/headless"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

const (
	maxLabelChars    = 100
	maxValueChars    = 300
	maxOptionChars   = 40
	maxListedOptions = 12
	// ellipsis occurs in each marker that truncates a text or a list of options.
	ellipsis = "…"
)

// markdownLine is one line of a page's Markdown.
type markdownLine struct {
	textWithMarkers string // with a marker for each control
	plainText       string // with only the label of each control
	referenceText   string // with only the reference of each control; equal for lines that differ only in control states
	diffKey         string // text, followed by the labels, values and options that its markers truncate
}

// lineFormatter converts the views of one session to Markdown.
type lineFormatter struct {
	maskPasswords func(string) string
	// markdownBySection caches the conversion of each HTML section of the previous view.
	markdownBySection map[string]string
}

// convertSections converts viewHTML to Markdown. It converts only the sections that the previous view did not contain.
func (f *lineFormatter) convertSections(viewHTML string) (string, error) {
	markdownBySection := map[string]string{}
	var parts []string
	for section := range strings.SplitSeq(viewHTML, headless.SectionSeparator) {
		text, isCached := f.markdownBySection[section]
		if !isCached {
			converted, err := html.ConvertFragment([]byte(section), nil, 0)
			if err != nil {
				return "", err
			}
			text = strings.TrimSpace(converted.Content)
		}
		markdownBySection[section] = text
		if text != "" {
			parts = append(parts, text)
		}
	}
	f.markdownBySection = markdownBySection
	return strings.Join(parts, "\n\n"), nil
}

// formatLines converts view to Markdown lines. references[i] is the reference of view.Controls[i].
func (f *lineFormatter) formatLines(view headless.View, references []int) ([]markdownLine, error) {
	content, err := f.convertSections(view.HTML)
	if err != nil {
		return nil, err
	}
	var lines []markdownLine
	for text := range strings.SplitSeq(f.maskPasswords(content), "\n") {
		lines = append(lines, f.formatLine(text, view.Controls, references))
	}
	return lines, nil
}

// formatLine expands the markers in text, which are indexes in controls and references.
func (f *lineFormatter) formatLine(text string, controls []headless.Control, references []int) (line markdownLine) {
	isTableRow := strings.HasPrefix(text, "|")
	var truncatedTexts []string
	line.textWithMarkers = headless.ReplaceControlMarkers(text, func(i int) string {
		marker := formatControl(controls[i], references[i], f.maskPasswords)
		if strings.Contains(marker, ellipsis) {
			truncatedTexts = slices.Concat(truncatedTexts, []string{controls[i].Label, controls[i].Value}, controls[i].Options)
		}
		if isTableRow {
			return strings.ReplaceAll(marker, "|", `\|`)
		}
		return marker
	})
	line.plainText = headless.ReplaceControlMarkers(text, func(i int) string {
		if controls[i].IsContainer {
			return ""
		}
		return f.maskPasswords(controls[i].Label)
	})
	line.referenceText = headless.ReplaceControlMarkers(text, func(i int) string { return "\x00" + strconv.Itoa(references[i]) })
	line.diffKey = line.textWithMarkers + strings.Join(truncatedTexts, "\x00")
	return line
}

// formatControl formats control and reference as a marker, such as [e3 textbox "Email" = "ada@example.com" invalid],
// with maskPasswords applied.
func formatControl(control headless.Control, reference int, maskPasswords func(string) string) string {
	parts := []string{"e" + strconv.Itoa(reference), textutil.SanitizeLine(control.Role)}
	if control.Label != "" && !control.IsContainer {
		parts = append(parts, quoteText(maskPasswords(control.Label), maxLabelChars))
	}
	if control.Value != "" {
		parts = append(parts, "=", quoteValue(maskPasswords(control.Value)))
	}
	parts = append(parts, control.States...)
	if len(control.Options) > 0 {
		var options []string
		for _, option := range control.Options[:min(len(control.Options), maxListedOptions)] {
			options = append(options, quoteText(maskPasswords(option), maxOptionChars))
		}
		if omittedCount := len(control.Options) - len(options); omittedCount > 0 {
			options = append(options, fmt.Sprintf("%s %d more", ellipsis, omittedCount))
		}
		parts = append(parts, "of", strings.Join(options, ", "))
	}
	return "[" + strings.Join(parts, " ") + "]"
}

// quoteValue quotes value with its whitespace intact. A long value is reduced to its start and its end.
func quoteValue(value string) string {
	characters := []rune(textutil.Sanitize(value))
	if len(characters) > maxValueChars {
		characters = slices.Concat(characters[:maxValueChars/2], []rune(ellipsis), characters[len(characters)-maxValueChars/2:])
	}
	return strconv.Quote(string(characters))
}

func quoteText(text string, maxChars int) string {
	return strconv.Quote(textutil.Truncate(textutil.SanitizeLine(text), maxChars))
}

func joinLines(lines []markdownLine) string {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.textWithMarkers)
		text.WriteByte('\n')
	}
	return strings.TrimSpace(text.String())
}

// containsText reports whether the letters and digits of text occur in lines, ignoring markup.
func containsText(lines []markdownLine, text string) bool {
	keepAlphanumeric := func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return r
		}
		return -1
	}
	var pageText strings.Builder
	for _, l := range lines {
		pageText.WriteString(strings.Map(keepAlphanumeric, l.plainText))
	}
	return strings.Contains(pageText.String(), strings.Map(keepAlphanumeric, text))
}

// truncateContent limits reply.Content to maxChars characters from offset, ending at a newline if possible, and adds a
// caveat if it truncates. A maxChars of 0 disables the limit.
func truncateContent(reply *api.ActReply, offset, maxChars int) {
	totalChars := utf8.RuneCountInString(reply.Content)
	reply.Content = reply.Content[len(textutil.TakePrefix(reply.Content, offset)):]
	if offset > 0 && reply.Content == "" {
		reply.Caveats = append(reply.Caveats,
			fmt.Sprintf("offset is past the end of the page, which has %d characters", totalChars))
	}
	if maxChars == 0 || totalChars-offset <= maxChars {
		return
	}
	retained := textutil.TakePrefix(reply.Content, maxChars)
	if lineEnd := strings.LastIndexByte(retained, '\n'); lineEnd > len(retained)/2 {
		retained = retained[:lineEnd+1]
	}
	reply.Content = retained
	caveat := "the changes were cut; pass the session with no steps to read the whole page"
	if !reply.Diff {
		reply.NextOffset = offset + utf8.RuneCountInString(retained)
		caveat = fmt.Sprintf("the page has %d characters and was cut; pass offset %d to read on. Labels work as targets anywhere",
			totalChars, reply.NextOffset)
	}
	reply.Caveats = append(slices.Clip(reply.Caveats), caveat)
}
