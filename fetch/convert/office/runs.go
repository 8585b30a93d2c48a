package office

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const (
	maxLinkBytes        = 2000
	maxDescriptionChars = 300
	scriptStyles        = markdown.Superscript | markdown.Subscript
)

type runKind uint8

const (
	textRun     runKind = iota
	imageRun            // run.text is the image's description
	mathRun             // run.text is TeX
	noteRun             // run.text is the label of a footnote
	checkboxRun         // run.text is "true" or "false"
)

// runFormat contains the properties of a run other than its text.
type runFormat struct {
	kind  runKind
	style markdown.Style
	link  string
}

type run struct {
	runFormat
	text []byte
}

// runList is the inline content of a paragraph or a cell.
type runList []run

// appendRun appends text with format to runs. It merges adjacent text with equal formats, since editors split runs
// arbitrarily.
func (c *converter) appendRun(runs runList, text string, format runFormat) runList {
	switch last := len(runs) - 1; {
	case text == "" || !c.reserveOutput(len(text)):
	case last >= 0 && format.kind == textRun && runs[last].runFormat == format:
		runs[last].text = append(runs[last].text, text...)
	case c.reserveOutput(len(format.link)) && c.reserveBuffer(1):
		runs = append(runs, run{format, []byte(text)})
	}
	return runs
}

// appendImage appends to runs an image with description and link. A blank description is replaced by "image".
func (c *converter) appendImage(runs runList, description, link string) runList {
	description = textutil.Truncate(cmp.Or(strings.TrimSpace(description), "image"), maxDescriptionChars)
	return c.appendRun(runs, description, runFormat{kind: imageRun, link: link})
}

func newTextRuns(text string, style markdown.Style) runList {
	return runList{{runFormat{style: style}, []byte(text)}}
}

// String returns the text of runs without formatting, images, formulas, notes and check boxes.
func (runs runList) String() string {
	var text strings.Builder
	for _, r := range runs {
		if r.kind == textRun {
			text.Write(r.text)
		}
	}
	return text.String()
}

func (runs runList) clone() runList {
	cloned := slices.Clone(runs)
	for i := range cloned {
		cloned[i].text = slices.Clone(cloned[i].text)
	}
	return cloned
}

func (r run) isBlank() bool { return r.kind == textRun && strings.TrimSpace(string(r.text)) == "" }

func (runs runList) isBlank() bool {
	return !slices.ContainsFunc(runs, func(r run) bool { return !r.isBlank() })
}

func (runs runList) isUnformatted() bool {
	return !slices.ContainsFunc(runs, func(r run) bool { return r.runFormat != runFormat{} })
}

// isCode reports whether all of runs is monospaced text, without formatting that a code block would lose.
func (runs runList) isCode() bool {
	return len(runs) > 0 && runs[0].style&markdown.Monospace != 0 && runs.fitsCodeBlock() &&
		!slices.ContainsFunc(runs, func(r run) bool { return r.link != "" || r.style&markdown.Monospace == 0 && !r.isBlank() })
}

func (runs runList) fitsCodeBlock() bool {
	return !slices.ContainsFunc(runs, func(r run) bool { return r.kind != textRun || r.style&markdown.Strikethrough != 0 })
}

// removeEmphasis removes the bold and italic styles from runs in place, and returns runs.
func (runs runList) removeEmphasis() runList {
	for i := range runs {
		runs[i].style &^= markdown.Bold | markdown.Italic
	}
	return runs
}

// writeRuns writes runs. Adjacent runs with the same link target are written as one link.
func (c *converter) writeRuns(runs runList) {
	runs = joinScripts(joinFractions(runs))
	for len(runs) > 0 {
		link, end := runs[0].link, 1
		for end < len(runs) && runs[end].link == link {
			end++
		}
		c.writer.WriteLink(filterLink(link), func() {
			for _, r := range runs[:end] {
				c.writeRun(r)
			}
		})
		runs = runs[end:]
	}
}

func (c *converter) writeRun(r run) {
	w, text := &c.writer, string(r.text)
	switch r.kind {
	case textRun:
		w.WriteLines(text, r.style)
	case imageRun:
		w.WriteImage(text, "")
	case mathRun:
		w.WriteStyled(r.style&markdown.Strikethrough, func() { w.WriteMath(text, false) })
	case noteRun:
		w.WriteFootnoteReference(text)
	case checkboxRun:
		w.WriteCheckbox(isTrueAttribute(text))
	}
}

// joinScripts merges, in place, the adjacent superscripts or subscripts in runs that differ only in bold or italic
// style.
func joinScripts(runs runList) runList {
	joinedRuns := runs[:0]
	for _, r := range runs {
		if last := len(
			joinedRuns,
		) - 1; last >= 0 && r.style&scriptStyles != 0 && r.kind == textRun &&
			r.link == joinedRuns[last].link &&
			r.style&^(markdown.Bold|markdown.Italic) == joinedRuns[last].style&^(markdown.Bold|markdown.Italic) {
			joinedRuns[last].text = append(joinedRuns[last].text, r.text...)
			joinedRuns[last].style &= r.style
		} else {
			joinedRuns = append(joinedRuns, r)
		}
	}
	return joinedRuns
}

// joinFractions rewrites, in place, each sequence of a superscript, a slash and a subscript in runs as a fraction. It
// inserts a space after a preceding integer, as in 3 1/4.
func joinFractions(runs runList) runList {
	for i := 0; i+2 < len(runs); i++ {
		slash := string(runs[i+1].text)
		if runs[i].style&markdown.Superscript == 0 || slash != "/" && slash != "⁄" || runs[i+2].style&markdown.Subscript == 0 {
			continue
		}
		if i > 0 && strings.ContainsAny(string(runs[i-1].text[len(runs[i-1].text)-1:]), "0123456789") {
			runs[i].text = append([]byte(" "), runs[i].text...)
		}
		runs[i+1].text = []byte("/")
		for j := i; j <= i+2; j++ {
			runs[j].style &^= scriptStyles
		}
	}
	return runs
}

// filterLink returns target, or "" if it exceeds maxLinkBytes or has an unsupported scheme.
func filterLink(target string) string {
	if target == "" || len(target) > maxLinkBytes {
		return ""
	}
	schemes := []string{"", "http", "https", "ftp", "mailto", "tel"}
	if parsed, err := url.Parse(target); err == nil && !slices.Contains(schemes, parsed.Scheme) {
		return ""
	}
	return target
}

// setStyle returns styles with style set or cleared according to isSet.
func setStyle(styles, style markdown.Style, isSet bool) markdown.Style {
	if isSet {
		return styles | style
	}
	return styles &^ style
}

// parseVerticalAlignment returns the style for value, the val attribute of a vertAlign element.
func parseVerticalAlignment(value string) markdown.Style {
	switch value {
	case "superscript":
		return markdown.Superscript
	case "subscript":
		return markdown.Subscript
	}
	return markdown.Plaintext
}

func isMonospacedFont(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "mono") && !strings.Contains(name, "monotype") || strings.HasSuffix(name, " code") ||
		strings.HasPrefix(name, "courier") ||
		slices.Contains([]string{"consolas", "menlo", "monaco", "lucida console", "inconsolata"}, name)
}
