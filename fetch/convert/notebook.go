package convert

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/keypath"
	"webagentd/internal/text/markdown"
)

// A cell output that exceeds maxCellOutputLines or maxCellOutputChars is truncated in the middle.
const (
	maxCellOutputLines = 40
	maxCellOutputChars = 3000
)

const (
	maxLanguageChars = 30
	// outputHeadingOffset is added to the heading levels of an HTML output, so that each has the deepest level.
	outputHeadingOffset = 6
)

// isNotebook reports whether in is a Jupyter notebook. It searches all of in.text, since Jupyter writes the nbformat
// key last.
func isNotebook(in *input) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(in.getHead()), []byte("{")) {
		return false
	}
	if _, name := in.parseDeclaredTypeAndName(); path.Ext(name) == ".ipynb" && bytes.Contains(in.text, []byte(`"cell_type"`)) {
		return true
	}
	if !bytes.Contains(in.text, []byte(`"nbformat"`)) {
		return false
	}
	root, _ := keypath.ParseRoot(string(in.text), keypath.JSON)
	return root.Member("nbformat").Text() != "" && cmp.Or(root.Member("cells").Text(), root.Member("worksheets").Text()) != ""
}

// convertNotebook converts the cells of in, a Jupyter notebook, and the text of their outputs.
func convertNotebook(ctx context.Context, in *input, _ *Converter) (Document, error) {
	if !json.Valid(in.text) {
		return Document{}, errors.New("it is not valid JSON")
	}
	root, _ := keypath.ParseRoot(string(in.text), keypath.JSON)
	metadata := root.Member("metadata")
	kernel := metadata.Member("kernelspec")
	language := cmp.Or(
		getStringMember(metadata.Member("language_info"), "name"),
		getStringMember(kernel, "language"),
		getStringMember(kernel, "name"),
	)
	n := notebookWriter{language: textutil.TakePrefix(language, maxLanguageChars), mapTarget: newNotebookLinkResolver(in.URL)}
	worksheets := root.Member("worksheets").Children() // the container of the cells before nbformat 4
	if root.Member("cells").Text() != "" {
		worksheets = slices.Values([]keypath.Node{root})
	}
	for worksheet := range worksheets {
		for cell := range worksheet.Member("cells").Children() {
			n.writeCell(cell)
			if err := cmp.Or(ctx.Err(), page.CheckSize(n.Len())); err != nil {
				return Document{}, err
			}
		}
	}
	p := n.BuildPage(page.Page{})
	p.Title = cleanMetadata(cmp.Or(getStringMember(metadata, "title"), markdown.FindLeadingTitle(p.Content)))
	return newDocument(p), nil
}

// newNotebookLinkResolver returns a function that resolves link targets against baseURL. It resolves only paths, since
// a formula such as $E[X](t)$ has the syntax of a link.
func newNotebookLinkResolver(baseURL *url.URL) func(string) string {
	resolve := markdown.NewTargetResolver(baseURL)
	return func(target string) string {
		if !strings.ContainsAny(target, "./") || strings.ContainsAny(target, `\{`) {
			return target
		}
		return resolve(target)
	}
}

type notebookWriter struct {
	markdown.Writer
	language  string
	mapTarget func(target string) string
}

// getStringMember returns the member of object with key, which is a string or a list of lines.
func getStringMember(object keypath.Node, key string) string {
	value := object.Member(key)
	if strings.HasPrefix(value.Text(), `"`) {
		return keypath.Unquote(value.Text())
	}
	var text strings.Builder
	for line := range value.Children() {
		text.WriteString(keypath.Unquote(line.Text()))
	}
	return text.String()
}

func (n *notebookWriter) writeCell(cell keypath.Node) {
	source := cmp.Or(getStringMember(cell, "source"), getStringMember(cell, "input"))
	n.OmitHiddenText(markdown.DecodeTagCharacters(source)) // source may have tag characters as JSON escapes
	source = cleanText([]byte(source))
	switch kind := getStringMember(cell, "cell_type"); {
	case strings.TrimSpace(source) == "":
	case kind == "markdown":
		n.WriteMarkdown(source, n.mapTarget)
	case kind == "heading":
		level, _ := strconv.Atoi(cell.Member("level").Text()) // WriteHeading treats level 0 as 1
		n.WriteHeading(level, func() { n.WriteMarkdown(source, n.mapTarget) })
	case kind == "code":
		n.WriteCodeBlock(source, cmp.Or(getStringMember(cell, "language"), n.language))
	default:
		n.WriteCodeBlock(source, "")
	}
	var stream strings.Builder // concatenates the chunks of stdout and stderr
	for output := range cell.Member("outputs").Children() {
		if getStringMember(output, "output_type") == "stream" {
			stream.WriteString(getStringMember(output, "text"))
			continue
		}
		n.writeOutput(stream.String())
		stream.Reset()
		n.writeResult(output)
	}
	n.writeOutput(stream.String())
}

// writeResult writes the most readable representation of output, a value or an error.
func (n *notebookWriter) writeResult(output keypath.Node) {
	if name := getStringMember(output, "ename"); name != "" {
		n.writeOutput(name + ": " + getStringMember(output, "evalue"))
		return
	}
	data := output.Member("data")
	if source := getStringMember(data, "text/markdown"); source != "" {
		n.WriteMarkdown(truncateCellOutput(source), n.mapTarget)
		return
	}
	text := cmp.Or(getStringMember(data, "text/plain"), getStringMember(output, "text"))
	isPlaceholder := text == "" || strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") // such as <Figure size 640x480>
	if !isPlaceholder {
		n.writeOutput(text)
	}
	for representation := range data.Children() {
		if key := representation.Key; strings.HasPrefix(key, "image/") || strings.Contains(key, "plotly") ||
			strings.Contains(key, "vega") {
			writePlainParagraph(&n.Writer, "[Output: an image]")
			return
		}
	}
	if isPlaceholder {
		converted, _ := html.ConvertFragment([]byte(getStringMember(data, "text/html")), nil,
			outputHeadingOffset) // on an error, text is written instead
		n.writeOutput(cmp.Or(getStringMember(data, "text/latex"), converted.Content, text))
	}
}

func (n *notebookWriter) writeOutput(text string) {
	var displayedText strings.Builder
	for line := range strings.Lines(text) { // a progress bar overwrites its line after a carriage return
		line = strings.TrimRight(line, "\r\n")
		displayedText.WriteString(line[strings.LastIndexByte(line, '\r')+1:] + "\n")
	}
	text = strings.Trim(cleanText([]byte(displayedText.String())), "\n")
	if strings.TrimSpace(text) != "" {
		n.WriteCodeBlock(truncateCellOutput(text), "output")
	}
}

// truncateCellOutput replaces the middle of text with a character count if text exceeds maxCellOutputLines or maxCellOutputChars.
func truncateCellOutput(text string) string {
	if len(text) <= maxCellOutputChars && strings.Count(text, "\n") < maxCellOutputLines {
		return text
	}
	headEnd, tailStart := 0, len(text)
	for range maxCellOutputLines * 2 / 3 {
		headEnd += strings.IndexByte(text[headEnd:], '\n') + 1
	}
	for range maxCellOutputLines / 4 {
		tailStart = max(strings.LastIndexByte(text[:tailStart], '\n'), 0)
	}
	if headEnd == 0 || headEnd > maxCellOutputChars*2/3 {
		headEnd = min(maxCellOutputChars*2/3, len(text))
	}
	tailStart = max(tailStart, len(text)-maxCellOutputChars/4, headEnd)
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d characters left out; raw has them …]\n%s",
		strings.TrimRight(text[:headEnd], "\n"), utf8.RuneCountInString(text[headEnd:tailStart]),
		strings.TrimLeft(text[tailStart:], "\n")), "")
}
