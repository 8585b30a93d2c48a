package markdown

import (
	"net/url"
	"strings"

	"webagentd/fetch/page"
)

// RewriteOptions edits the links and comments in external Markdown. It does not change code.
type RewriteOptions struct {
	// MapTarget maps the URL of each link, image and link definition, and each href and src of an HTML tag.
	MapTarget func(target string) string
	// DropComments removes what is not displayed: HTML and MDX comments, link definitions that serve as comments,
	// and HTML elements that are hidden by an attribute.
	DropComments bool
	// OnComment, if not nil, receives each text that DropComments removes.
	OnComment func(text string)
}

// RemoveDataURL returns "" if target is the data URL of an inline image, and otherwise target. It can be used as
// RewriteOptions.MapTarget.
func RemoveDataURL(target string) string {
	const maxHeaderBytes = 200
	header, _, _ := strings.Cut(target[:min(len(target), maxHeaderBytes)], ",")
	if strings.HasPrefix(header, "data:image/") || strings.HasPrefix(header, "data:") && strings.HasSuffix(header, ";base64") {
		return ""
	}
	return target
}

// NewTargetResolver returns a MapTarget that applies RemoveDataURL, and resolves each URL except a bare fragment against
// base, which may be nil.
func NewTargetResolver(base *url.URL) func(string) string {
	return func(target string) string {
		target = RemoveDataURL(target)
		if base == nil || target == "" || target[0] == '#' || target[0] == '{' {
			return target
		}
		parsed, err := url.Parse(target)
		if err != nil || parsed.IsAbs() {
			return target
		}
		return base.ResolveReference(parsed).String()
	}
}

// Apply returns the edited source.
func (r RewriteOptions) Apply(source string) string {
	if !strings.ContainsAny(source, "]<{=") {
		return source
	}
	w := sourceRewriter{RewriteOptions: r, sourceEditor: sourceEditor{source: source}, missingClosers: map[string]bool{}}
	if r.DropComments && strings.Contains(source, "<!--") {
		w.rawHTML = findRawHTMLLines(source)
	}
	for _, block := range Parse(source) {
		w.offset = max(w.offset, int(block.Start))
		if !w.isCode(block) {
			w.blockEnd = int(block.End)
			w.lastRunOffsets = nil
			for w.offset < int(block.End) {
				w.editLine()
			}
		}
	}
	return w.applyEdits()
}

// sourceRewriter finds URLs and comments in the lines of a block. It does not use goldmark's inline parser, which takes
// quadratic time on unclosed links, and does not recognize the comments and attributes of MDX.
type sourceRewriter struct {
	RewriteOptions
	sourceEditor
	offset           int
	blockEnd         int
	lastRunOffsets   map[int]int     // the offset of the block's last run of backticks of each length, or nil if not yet indexed
	labelSearchCount int             // the number of searches by isUnusedDefinition
	inContainer      bool            // in a list item, an admonition or a tag, where indentation does not mean code
	rawHTML          rawHTMLLines    // nil unless comments are dropped
	missingClosers   map[string]bool // the closing delimiters that do not occur after offset
}

// isCode reports whether block is a fenced or an indented code block. It must be called for each block in order.
func (w *sourceRewriter) isCode(block page.Block) bool {
	text := w.source[block.Start:block.End]
	isIndented := strings.HasPrefix(text, "    ") || strings.HasPrefix(text, "\t")
	if !isIndented {
		w.inContainer = block.Kind == page.ListItem || block.Parent != noBlock || strings.IndexAny(text, " <!?=:[") == 0
	}
	return block.Kind == page.Code || isIndented && !w.inContainer
}

// editLine edits the rest of the current line, and the further lines of a comment that starts in it.
func (w *sourceRewriter) editLine() {
	w.editDefinition()
	for inTag := w.inContainer; w.offset < len(w.source); {
		switch rest := w.source[w.offset:]; {
		case rest[0] == '\n':
			w.offset++
			return
		case strings.HasPrefix(rest, `\<!--`) && w.rawHTML.contains(w.offset):
			w.offset++
		case rest[0] == '\\' && !strings.HasPrefix(rest, "\\\n"):
			w.offset = min(w.offset+2, len(w.source))
		case rest[0] == '`':
			w.skipCodeSpan()
		case strings.HasPrefix(rest, "]("):
			w.offset += len("](")
			w.editDestination()
		case strings.HasPrefix(rest, "<!-->"), strings.HasPrefix(rest, "<!--->"): // a complete, empty comment
			w.offset += len("<!--")
		case strings.HasPrefix(rest, "<!--"):
			w.dropHTMLComment()
		case rest[0] == '{':
			w.dropTemplateComment()
		case strings.HasPrefix(rest, "<?"), strings.HasPrefix(rest, "<!"):
			w.dropDeclaration()
		case rest[0] == '<':
			inTag = true
			w.dropHiddenElement()
		case rest[0] == '=' && inTag:
			w.editAttribute()
		default:
			w.offset++
		}
	}
}

// skipCodeSpan advances past the code span at the current offset, or past its opening backticks if the block does not
// close it or if it is a comment in an HTML block.
func (w *sourceRewriter) skipCodeSpan() {
	rest := w.source[w.offset:max(w.blockEnd, w.offset+1)] // a multi-line comment can end after the block
	if w.lastRunOffsets == nil {
		w.lastRunOffsets = map[int]int{}
		for i := 0; i < len(rest); i++ {
			runLength := countBackticks(rest[i:])
			if runLength > 0 {
				w.lastRunOffsets[runLength] = w.offset + i
			}
			i += runLength
		}
	}
	length := countBackticks(rest)
	if w.lastRunOffsets[length] > w.offset {
		spanLength := measureCodeSpan(rest, len(rest))
		if !w.rawHTML.contains(w.offset) || !strings.Contains(rest[:spanLength], "<!--") {
			length = spanLength
		}
	}
	w.offset += length
}

// trimContainerMarkers returns line without its leading indentation, quote markers and list marker.
func trimContainerMarkers(line string) string {
	line = strings.TrimLeft(line, " \t>")
	return line[MeasureListMarker(line):]
}

// editDefinition edits the current line if it is a link definition such as `[name]: URL "title"`.
func (w *sourceRewriter) editDefinition() {
	line := w.source[w.offset:findLineEnd(w.source, w.offset)]
	label, rest, found := strings.Cut(trimContainerMarkers(line), "]:")
	if !found || !strings.HasPrefix(label, "[") || strings.HasPrefix(label, "[^") || strings.Contains(label, "]") {
		return
	}
	rest = strings.TrimLeft(rest, " \t")
	destination := cutAtAny(rest, " \t")
	title := strings.TrimSpace(rest[len(destination):])
	switch {
	case title != "" && !strings.ContainsAny(title[:1], `"'(`):
	case w.DropComments && (destination == "#" || destination == "<>" || label == "[//" || w.isUnusedDefinition(label, title)):
		w.dropUntil(w.offset+len(line), label[1:]+" "+strings.Trim(title, `"'()`))
	default:
		w.offset += len(line) - len(rest)
		w.editDestination()
	}
}

// editDestination edits the link destination at the current offset.
func (w *sourceRewriter) editDestination() {
	rest := strings.TrimLeft(w.source[w.offset:], " \t")
	if nextLine, endsLine := strings.CutPrefix(rest, "\n"); endsLine && len(w.source)-len(rest) < w.blockEnd {
		rest = strings.TrimLeft(nextLine, " \t")
	}
	w.offset = len(w.source) - len(rest)
	if strings.HasPrefix(rest, "<") {
		w.offset++
		w.editURL(len(cutAtAny(rest[1:], "<>\n")))
		return
	}
	end, depth := 0, 0
	for ; end < len(rest) && rest[end] > ' ' && (rest[end] != ')' || depth > 0); end++ {
		switch rest[end] {
		case '\\':
			if strings.HasPrefix(rest[end+1:], "(") || strings.HasPrefix(rest[end+1:], ")") {
				end++
			}
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	// Only a title or the closing parenthesis can follow a destination: handlers[i](a, b) is not a link.
	if after := strings.TrimLeft(rest[end:], " \t"); after == "" || strings.ContainsAny(after[:1], "\n)\"'(") {
		w.editURL(end)
	} else {
		w.offset += end
	}
}

// editAttribute edits the value after the equals sign at the current offset, if the attribute is href or src.
func (w *sourceRewriter) editAttribute() {
	isURL := strings.HasSuffix(w.source[:w.offset], " href") || strings.HasSuffix(w.source[:w.offset], " src")
	w.offset++
	if rest := w.source[w.offset:]; isURL && rest != "" && (rest[0] == '"' || rest[0] == '\'') {
		w.offset++
		w.editURL(len(cutAtAny(rest[1:], rest[:1]+"\n")))
	}
}

// editURL applies MapTarget to the next length bytes.
func (w *sourceRewriter) editURL(length int) {
	originalURL := w.source[w.offset : w.offset+length]
	if mappedURL := w.MapTarget(originalURL); mappedURL != originalURL {
		w.replaceRange(w.offset, w.offset+length, mappedURL)
	}
	w.offset += length
}

// dropDelimited removes the comment that starts with the next openerLength bytes and ends with closer.
func (w *sourceRewriter) dropDelimited(openerLength int, closer string) {
	textStart := w.offset + openerLength
	length := -1
	if w.DropComments && !w.missingClosers[closer] {
		length = strings.Index(w.source[textStart:], closer)
		w.missingClosers[closer] = length < 0
	}
	if length < 0 {
		w.offset = textStart
		return
	}
	w.dropUntil(textStart+length+len(closer), w.source[textStart:textStart+length])
}

// dropUntil removes the source from the current offset to end, and passes text to OnComment.
func (w *sourceRewriter) dropUntil(end int, text string) {
	if w.OnComment != nil {
		w.OnComment(text)
	}
	start := w.offset
	w.offset = end
	if (start == 0 || strings.HasSuffix(w.source[:start], "\n\n")) && strings.HasPrefix(w.source[end:], "\n\n") {
		end += len("\n\n") // the removed text was a whole paragraph
		w.offset++
	}
	w.replaceRange(start, end, "")
}

// cutAtAny returns text up to the first of the characters in delimiters.
func cutAtAny(text, delimiters string) string {
	if end := strings.IndexAny(text, delimiters); end >= 0 {
		return text[:end]
	}
	return text
}
