// Package sourcecode finds the declarations and comments of a source file. Go is parsed with go/parser. Other languages
// are split by brackets or indentation after a lexer has masked their strings and comments, so invalid code is no error.
package sourcecode

import (
	"path"
	"slices"
	"sort"
	"strings"

	"webagentd/internal/base/textutil"
)

// These limits bound the cost of Parse to linear time.
const (
	maxDepth          = 6
	maxDeclarations   = 200_000
	maxHeaderBytes    = 2000
	maxSignatureChars = 200
)

// Span is a byte range of a file.
type Span struct{ Start, End int }

// Declaration is a named function, type, constant, field or module.
type Declaration struct {
	// Span includes the doc comment, the attributes and the members.
	Span
	Name      string // for a Go method, prefixed with its receiver's type
	Signature string // on one line, without the body
	CodeStart int    // the offset of the code after the doc comment
	Parent    int    // the index of the enclosing declaration, or -1
	IsPublic  bool
}

// File is the structure of a source file. Each list is in file order.
type File struct {
	Declarations []Declaration
	Comments     []Span
	Docstrings   []Span // strings that are whole statements, in Python
}

// DetectLanguage returns the Markdown info string for the extension of fileName, or "" if Parse does not support it.
func DetectLanguage(fileName string) string {
	switch extension := strings.TrimPrefix(strings.ToLower(path.Ext(fileName)), "."); extension {
	case "js", "mjs", "cjs", "jsx":
		return "js"
	case "ts", "mts", "cts", "tsx":
		return "ts"
	case "py", "pyi", "pyx":
		return "python"
	case "rs":
		return "rust"
	case "rb":
		return "ruby"
	case "c", "h":
		return "c"
	case "cc", "cpp", "cxx", "hpp", "hh":
		return "cpp"
	case "go", "java", "cs", "kt", "swift", "php", "scala", "proto":
		return extension
	}
	return ""
}

// Parse returns the structure of text, which is in a language that DetectLanguage returns.
func Parse(text, language string) File {
	if language == "go" {
		return parseGo(text)
	}
	p := &sourceParser{text: text, language: language}
	p.maskedText, p.Comments = maskLiterals(text, language)
	if language == "python" || language == "ruby" {
		p.parseIndented()
	} else {
		p.parseBracketed()
	}
	return p.File
}

// Path returns the names of the declaration at index and of those that enclose it, the outermost first.
func (f File) Path(index int) []string {
	if index < 0 {
		return nil
	}
	return append(f.Path(f.Declarations[index].Parent), f.Declarations[index].Name)
}

// FindEnclosing returns the index of the innermost declaration that contains offset, or -1.
func (f File) FindEnclosing(offset int) int {
	index := sort.Search(len(f.Declarations), func(i int) bool { return f.Declarations[i].Start > offset }) - 1
	for index >= 0 && f.Declarations[index].End <= offset {
		index = f.Declarations[index].Parent
	}
	return index
}

// FindSymbol returns the indexes of the declarations whose path ends with symbol, the shortest paths first. The names
// in symbol are separated by ".", "::", "#" or " > ". Case matters only if some declaration matches with it.
func (f File) FindSymbol(symbol string) (indexes []int) {
	expected := splitSymbol(symbol)
	if len(expected) == 0 {
		return nil
	}
	lengths := map[int]int{}
	for _, areEqual := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for i, d := range f.Declarations {
			last := expected[len(expected)-1]
			if len(d.Name) < len(last) || !areEqual(d.Name[len(d.Name)-len(last):], last) {
				continue
			}
			names := splitSymbol(strings.Join(f.Path(i), "."))
			if len(names) >= len(expected) && slices.EqualFunc(names[len(names)-len(expected):], expected, areEqual) {
				indexes = append(indexes, i)
				lengths[i] = len(names)
			}
		}
		if len(indexes) > 0 {
			break
		}
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return lengths[a] - lengths[b] })
	return indexes
}

func splitSymbol(symbol string) []string {
	names := strings.FieldsFunc(symbol, func(r rune) bool { return strings.ContainsRune(".:#> ()*", r) })
	return slices.DeleteFunc(names, func(name string) bool { return name == "prototype" })
}

// A sourceParser accumulates the File of a language other than Go.
type sourceParser struct {
	File
	text, language string
	maskedText     string // text with spaces in place of comments and the contents of strings
}

// addDeclaration appends d with the comments that are directly above it, and returns its index.
func (p *sourceParser) addDeclaration(d Declaration) int {
	d.CodeStart = d.Start
	for i := sort.Search(len(p.Comments), func(i int) bool { return p.Comments[i].End > d.Start }) - 1; i >= 0; i-- {
		comment := p.Comments[i]
		gap := p.text[comment.End:d.Start]
		if len(gap) > maxHeaderBytes || strings.TrimSpace(gap) != "" || strings.Count(gap, "\n") > 1 ||
			!startsLine(p.text, comment.Start) || strings.HasPrefix(p.text[comment.Start:], "//!") {
			break
		}
		d.Start = comment.Start
	}
	d.IsPublic = d.IsPublic && (d.Parent < 0 || p.Declarations[d.Parent].IsPublic)
	p.Declarations = append(p.Declarations, d)
	return len(p.Declarations) - 1
}

// startsLine reports whether only indentation precedes offset on its line.
func startsLine(text string, offset int) bool {
	before := strings.TrimRight(text[:offset], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

// formatSignature returns header on one line of bounded length.
func formatSignature(header string) string {
	line := strings.Join(strings.Fields(textutil.TakePrefix(header, maxHeaderBytes)), " ")
	line = strings.NewReplacer("( ", "(", ", )", ")", " )", ")").Replace(line)
	return textutil.Truncate(strings.TrimRight(line, " {;,:="), maxSignatureChars)
}

// formatHeader returns the signature that is at header, without its comments.
func (p *sourceParser) formatHeader(header Span) string {
	header.End = min(header.End, header.Start+maxHeaderBytes)
	var code strings.Builder
	first := sort.Search(len(p.Comments), func(i int) bool { return p.Comments[i].Start >= header.Start })
	for _, comment := range p.Comments[first:] {
		if comment.Start >= header.End {
			break
		}
		code.WriteString(p.text[header.Start:comment.Start])
		header.Start = min(comment.End, header.End)
	}
	return formatSignature(strings.ToValidUTF8(code.String()+p.text[header.Start:header.End], ""))
}
