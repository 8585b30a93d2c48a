package office

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/net/html/charset"

	"webagentd/fetch/convert/symbols"
	"webagentd/internal/text/markdown"
)

const (
	maxRTFDepth = 256
	// maxRTFTableEntries is the maximum number of fonts, and of colors, that are read.
	maxRTFTableEntries = 5000
)

var (
	// rtfSkippedGroups are the destinations whose text is not a part of the body.
	rtfSkippedGroups = strings.Fields("stylesheet info listtable listoverridetable header headerl headerr headerf " +
		"footer footerl footerr footerf fldinst nonshppict nonesttables")
	rtfCharacters = map[string]string{
		"line": "\n", "tab": "\t", "~": " ", "_": "-", "emdash": "—", "endash": "–", "emspace": " ", "enspace": " ",
		"bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "nestcell": "\n",
	}
	rtfStyles = map[string]markdown.Style{
		"b": markdown.Bold, "i": markdown.Italic, "strike": markdown.Strikethrough, "striked": markdown.Strikethrough,
		"super": markdown.Superscript, "up": markdown.Superscript, "sub": markdown.Subscript, "dn": markdown.Subscript,
	}
	// rtfEncodings maps the parameter of \fcharset or \ansicpg to the name of an encoding.
	rtfEncodings = map[int]string{
		128: "shift_jis", 129: "euc-kr", 134: "gbk", 136: "big5", 161: "cp1253", 162: "cp1254", 163: "cp1258",
		177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "windows-874", 238: "cp1250",
		874: "windows-874", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 65001: "utf-8",
	}
)

type rtfFont struct{ name, encoding string }

// rtfFormat is the character formatting that \plain resets.
type rtfFormat struct {
	style                       markdown.Style
	fontID, colorIndex          int
	isHidden, isDeleted, isTiny bool
}

// rtfGroup is the state that a closing brace restores.
type rtfGroup struct {
	rtfFormat
	destination string // "fonttbl", "colortbl", "skipped", or "" for the body
	isInTable   bool
	// fallbackByteCount is the number of bytes that follow each \u control word, for readers without Unicode.
	fallbackByteCount int
}

// rtfReader reads the paragraphs, character formats and tables of an RTF document.
type rtfReader struct {
	rtfGroup
	output        *blockList
	groupStack    []rtfGroup
	fonts         map[int]rtfFont
	colors        []color
	encoding      string
	defaultFontID int
	hasShading    bool // set once the document has specified any background color

	pendingBytes           []byte // text that has not been decoded, since a character may span several tokens
	remainingFallbackBytes int    // the bytes of a \u fallback that have not been read yet
	highSurrogate          rune
	hiddenText             strings.Builder

	runs       runList
	currentRow []markdown.Cell
	rows       [][]markdown.Cell
}

// readRTF adds the RTF document source to output.
func readRTF(source []byte, output *blockList) error {
	r := &rtfReader{output: output, fonts: map[int]rtfFont{}, colors: []color{{}}, rtfGroup: rtfGroup{fallbackByteCount: 1}}
	for token := range iterateRTFTokens(source) {
		if len(r.groupStack) > maxRTFDepth || output.err != nil {
			break
		}
		if token.word != "" {
			r.flushText()
			r.applyControl(token)
			continue
		}
		skippedCount := min(r.remainingFallbackBytes, len(token.text))
		r.remainingFallbackBytes -= skippedCount
		r.pendingBytes = append(r.pendingBytes, token.text[skippedCount:]...)
	}
	r.flushText()
	r.endParagraph()
	output.writer.OmitHiddenText(r.hiddenText.String())
	if len(r.groupStack) > 0 {
		return errors.New("its RTF groups are not closed, or are nested too deeply")
	}
	return nil
}

func (r *rtfReader) applyControl(token rtfToken) {
	switch word, last := token.word, len(r.groupStack)-1; {
	case word == "{":
		r.groupStack = append(r.groupStack, r.rtfGroup)
	case word == "}" && last >= 0:
		r.rtfGroup, r.groupStack = r.groupStack[last], r.groupStack[:last]
		r.remainingFallbackBytes = 0
	case word == "shppict" || word == "shpinst" || word == "formfield":
		r.output.addCaveat("the pictures, shapes and form fields of an embedded RTF document are not read")
	case r.destination == "skipped":
	case word == "pict" || word == "object":
		r.runs = r.output.appendImage(r.runs, "", "")
		r.destination = "skipped"
	case word == "*" || slices.Contains(rtfSkippedGroups, word):
		r.destination = "skipped"
	case word == "fonttbl" || word == "colortbl":
		r.destination = word
	case rtfCharacters[word] != "":
		r.addText(rtfCharacters[word])
	case rtfStyles[word] != 0:
		r.style = setStyle(r.style, rtfStyles[word], token.parameter != 0)
	default:
		r.applyDefinition(word, token.parameter)
		r.applyFormat(word, token.parameter)
		r.applyStructure(word, token.parameter)
	}
}

// applyDefinition applies word with parameter if it defines an encoding, a font or a color.
func (r *rtfReader) applyDefinition(word string, parameter int) {
	switch word {
	case "ansicpg":
		r.encoding = cmp.Or(rtfEncodings[parameter], "cp"+strconv.Itoa(parameter))
	case "deff":
		r.defaultFontID, r.fontID = parameter, parameter
	case "uc":
		r.fallbackByteCount = max(parameter, 0)
	case "fcharset":
		r.updateFont(rtfFont{encoding: rtfEncodings[parameter]})
	case "red", "green", "blue":
		last := &r.colors[len(r.colors)-1]
		*last = color{last.rgb<<8 | uint32(parameter&0xFF), knownColor}
	}
}

// updateFont adds the name and the encoding of update to the font r.fontID.
func (r *rtfReader) updateFont(update rtfFont) {
	if font := r.fonts[r.fontID]; len(r.fonts) < maxRTFTableEntries {
		r.fonts[r.fontID] = rtfFont{cmp.Or(font.name, update.name), cmp.Or(update.encoding, font.encoding)}
	}
}

// applyFormat applies word with parameter if it sets a character format other than a style.
func (r *rtfReader) applyFormat(word string, parameter int) {
	switch word {
	case "plain":
		r.rtfFormat = rtfFormat{fontID: r.defaultFontID}
	case "nosupersub":
		r.style &^= scriptStyles
	case "f":
		r.fontID = parameter
	case "cf":
		r.colorIndex = parameter
	case "fs":
		r.isTiny = parameter <= maxIllegibleHalfPoints
	case "v":
		r.isHidden = parameter != 0
	case "deleted":
		r.isDeleted = parameter != 0
	case "cb", "highlight", "chcbpat", "cbpat", "clcbpat", "trcbpat":
		background := getElementOrZero(r.colors, parameter)
		r.hasShading = r.hasShading || background.state == knownColor && background != white
	}
}

// applyStructure applies word with parameter if it adds a character, or delimits a paragraph, a cell or a row.
func (r *rtfReader) applyStructure(word string, parameter int) {
	switch word {
	case "u":
		r.addCodeUnit(rune(uint16(parameter)))
		r.remainingFallbackBytes = r.fallbackByteCount
	case "footnote":
		r.addText(" ")
	case "pard", "intbl":
		r.isInTable = word == "intbl"
	case "par", "sect", "page", "\n", "\r":
		if r.isInTable {
			r.addText("\n")
		} else {
			r.endParagraph()
		}
	case "cell":
		content := r.output.newBlockList()
		content.addParagraph(r.runs)
		r.runs = nil
		if r.output.checkTableSize(len(r.rows)+1, len(r.currentRow)+1) {
			r.currentRow = append(r.currentRow, content.toCell())
		}
	case "row":
		r.endRow()
	}
}

func (r *rtfReader) endRow() {
	if r.currentRow != nil {
		r.rows = append(r.rows, r.currentRow)
		r.currentRow = nil
	}
}

// endParagraph adds the preceding table, if there is one, and then r.runs to r.output.
func (r *rtfReader) endParagraph() {
	r.endRow()
	r.output.addTable(r.rows)
	r.output.addParagraph(r.runs)
	r.rows, r.runs = nil, nil
}

// addCodeUnit adds the character that the UTF-16 code unit completes.
func (r *rtfReader) addCodeUnit(unit rune) {
	switch {
	case !utf16.IsSurrogate(unit):
		r.addText(r.findSymbolFont().Decode(string(unit)))
	case r.highSurrogate == 0:
		r.highSurrogate = unit
	default:
		r.addText(string(utf16.DecodeRune(r.highSurrogate, unit)))
		r.highSurrogate = 0
	}
}

func (r *rtfReader) findSymbolFont() symbols.Font { return symbols.LookupFont(r.fonts[r.fontID].name) }

// flushText decodes r.pendingBytes, and adds them to the current destination.
func (r *rtfReader) flushText() {
	source := r.pendingBytes
	r.pendingBytes = source[:0]
	switch {
	case len(source) == 0 || r.destination == "skipped":
	case r.destination == "fonttbl":
		r.updateFont(rtfFont{name: strings.Trim(string(source), "; ")})
	case r.destination == "colortbl":
		entryCount := min(strings.Count(string(source), ";"), maxRTFTableEntries-len(r.colors))
		r.colors = append(r.colors, make([]color, entryCount)...)
	case r.findSymbolFont() != nil:
		r.addText(r.findSymbolFont().Decode(decodeBytes(source, "latin1")))
	default:
		r.addText(decodeBytes(source, cmp.Or(r.fonts[r.fontID].encoding, r.encoding)))
	}
}

// decodeBytes converts source to UTF-8 from the encoding with name, or from Windows-1252 if name is unknown.
func decodeBytes(source []byte, name string) string {
	encoding, _ := charset.Lookup(name)
	if encoding == nil {
		encoding, _ = charset.Lookup("windows-1252")
	}
	decoded, _ := encoding.NewDecoder().Bytes(source) // decoders replace invalid bytes
	return string(decoded)
}

// addText adds text to r.runs in the current format, unless that makes it invisible.
func (r *rtfReader) addText(text string) {
	isLowContrast := !r.hasShading && getElementOrZero(r.colors, r.colorIndex).lacksContrastWith(white)
	switch {
	case r.destination != "" || r.isDeleted:
	case r.isHidden || r.isTiny || isLowContrast:
		r.hiddenText.WriteString(text)
	default:
		r.output.hasContent = true
		r.runs = r.output.appendRun(r.runs, text, runFormat{style: r.style})
	}
}
