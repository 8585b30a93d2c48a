package office

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"webagentd/fetch/convert/symbols"
	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/text/markdown"
)

// paragraphReader collects the content of one Word paragraph.
type paragraphReader struct {
	*wordDocument
	element        *xmltree.Node
	style          wordStyle
	output         *blockList
	runs           runList
	floatingFrames []*xmltree.Node // text boxes, charts and diagrams, which are written after the paragraph

	hiddenText     strings.Builder
	hasOmittedText bool // set if the paragraph has deleted or hidden text
	// hasDrawingBehind is nil until element has been checked for a drawing behind the text.
	hasDrawingBehind *bool

	label              *listLabel // nil until generateLabel is called
	hasListNumber      bool       // set after a LISTNUM field
	hasParagraphNumber bool       // set after an AUTONUM, AUTONUMLGL or AUTONUMOUT field
}

func (p *paragraphReader) addRun(text string, format runFormat) {
	p.runs = p.appendRun(p.runs, text, format)
}

// readInline reads the runs below parent. link is the target of the enclosing hyperlink.
func (p *paragraphReader) readInline(parent *xmltree.Node, link string) {
	for n := range parent.All("") {
		switch n.Name {
		case "pPr", "sdtPr":
		case "del", "moveFrom":
			p.hasOmittedText = true
			p.recordFieldResult()
		case "r":
			p.readRun(n, link)
		case "hyperlink":
			p.readInline(n, appendFragment(p.getExternalURL(n.PrefixedAttr("id")), n.Attr("anchor")))
		case "fldSimple":
			p.readInline(n, cmp.Or(parseHyperlinkField(n.Attr("instr")), link))
			if text := p.evaluateInstruction(n.Attr("instr"), p.style.asciiFont); n.Find("t") == nil {
				p.addRun(text, runFormat{link: link})
			}
		case "bookmarkStart":
			p.addBookmark(n, p.output)
		case "oMath":
			p.addRun(strings.TrimSpace(formatTeX(n)), runFormat{kind: mathRun, link: link})
		case "AlternateContent":
			p.readInline(selectAlternative(n), link)
		default:
			p.readInline(n, link)
		}
	}
}

func appendFragment(url, fragment string) string { return url + wrapIfNotEmpty("#", fragment, "") }

func (p *paragraphReader) readRun(n *xmltree.Node, link string) {
	style := p.styles.resolveRun(p.style, n.Child("rPr"))
	isIllegible := !style.isHidden && p.isIllegible(style)
	for child := range n.All("") {
		format := runFormat{style: style.textStyle, link: link}
		if child.Name == "fldChar" || child.Name == "instrText" {
			p.updateFields(child, style, format)
			continue
		}
		isDisplayed := true
		for _, f := range p.openFields {
			isDisplayed = isDisplayed && f.isInResult && !f.isReplaced
			format.link = cmp.Or(f.link, format.link)
		}
		switch {
		case !isDisplayed:
		case style.isHidden || isIllegible && child.Name == "t":
			p.hiddenText.WriteString(child.Text())
			p.recordFieldResult()
			p.hasOmittedText = true
			if isIllegible { // illegible text still separates the adjacent words
				p.addRun(" ", runFormat{})
			}
		default:
			p.readRunChild(child, style, format)
		}
	}
}

func (p *paragraphReader) readRunChild(n *xmltree.Node, style wordStyle, format runFormat) {
	switch n.Name {
	case "t":
		text := style.decodeSymbols(strings.ReplaceAll(n.Text(), "\n", " "))
		p.addRun(p.replacePrivateUse(text), format)
		p.recordFieldResult()
	case "tab", "ptab":
		p.addRun("\t", format)
	case "br", "cr":
		p.addRun("\n", format)
	case "noBreakHyphen":
		p.addRun("-", format)
	case "sym":
		p.addRun(decodeSymbolElement(n), format)
	case "ruby":
		p.readRuby(n, format)
	case "AlternateContent":
		if emoji := n.Child("Choice", "symEx"); emoji != nil {
			p.addRun(decodeSymbolElement(emoji), format)
		}
		p.readDrawing(n, format.link)
	case "drawing", "pict", "object":
		p.readDrawing(n, format.link)
	}
	for kind := range noteKinds {
		if element, ok := strings.CutSuffix(n.Name, "Reference"); ok && element == noteKinds[kind].element {
			p.addRun(p.assignNoteLabel(kind, n.Attr("id")), runFormat{kind: noteRun})
		}
	}
}

// collectRuns returns the runs below parent without adding them to p. link is the target of the enclosing hyperlink.
func (p *paragraphReader) collectRuns(parent *xmltree.Node, link string) runList {
	precedingRuns := p.runs
	p.runs = nil
	p.readInline(parent, link)
	runs := p.runs
	p.runs = precedingRuns
	return runs
}

// readRuby adds the base text of the ruby element n and then its annotation in parentheses, or else both as a fraction.
func (p *paragraphReader) readRuby(n *xmltree.Node, format runFormat) {
	baseRuns := p.collectRuns(n.Child("rubyBase"), format.link)
	rubyRuns := p.collectRuns(n.Child("rt"), format.link)
	if len(baseRuns) == 1 && len(rubyRuns) == 1 {
		if fraction := formatRubyFraction(string(rubyRuns[0].text), string(baseRuns[0].text)); fraction != "" {
			p.addRun(fraction, baseRuns[0].runFormat)
			return
		}
	}
	for _, r := range baseRuns {
		p.addRun(string(r.text), r.runFormat)
	}
	if rubyRuns.isBlank() {
		return
	}
	format.style &= markdown.Strikethrough
	p.addRun("(", format)
	for _, r := range rubyRuns {
		r.style = r.style&markdown.Strikethrough | format.style
		p.addRun(string(r.text), r.runFormat)
	}
	p.addRun(")", format)
}

// replacePrivateUse replaces each symbol code in text, whose run has no symbol font, with a placeholder and adds a
// caveat. The code of Word's default bullet is replaced with that bullet.
func (p *paragraphReader) replacePrivateUse(text string) string {
	text = strings.ReplaceAll(text, "\uf0b7", "•")
	if !strings.ContainsFunc(text, symbols.IsPrivateUse) {
		return text
	}
	p.addCaveat("some symbols have no symbol font, so they are written as [symbol]")
	var replaced strings.Builder
	for _, code := range text {
		if symbols.IsPrivateUse(code) {
			replaced.WriteString("[symbol]")
		} else {
			replaced.WriteRune(code)
		}
	}
	return replaced.String()
}

// readDrawing adds the images below n with link, and appends its text boxes, charts and diagrams to p.floatingFrames.
func (p *paragraphReader) readDrawing(n *xmltree.Node, link string) {
	if n == nil || isTrueAttribute(n.Child("docPr").Attr("hidden")) || strings.Contains(n.Attr("style"), "visibility:hidden") ||
		isOffPage(n) {
		p.writer.OmitHiddenText(collectText(n))
		return
	}
	p.pageBackground.recordDrawing(n)
	switch n.Name {
	case "AlternateContent":
		p.readDrawing(selectAlternative(n), link)
	case "txbxContent", "chart", "relIds":
		p.floatingFrames = append(p.floatingFrames, n)
	case "pic":
		properties := findAncestor(n, "inline", "anchor").Child("docPr")
		description := cmp.Or(properties.Attr("descr"), properties.Attr("title"), n.Find("cNvPr").Attr("descr"))
		p.runs = p.appendImage(p.runs, description, link)
	case "imagedata":
		p.runs = p.appendImage(p.runs, cmp.Or(n.Parent.Attr("alt"), n.Attr("title")), link)
	case "textpath": // WordArt, such as a DRAFT watermark
		p.addRun(wrapIfNotEmpty(" ", n.Attr("string"), " "), runFormat{link: link})
	case "control":
		p.addRun(" [A form control, which is not read] ", runFormat{})
		p.addCaveat(activeXCaveat)
	case "OLEObject":
		p.addRun(" ["+describeEmbeddedObject(n.Attr("ProgID"))+"] ", runFormat{})
	default:
		for child := range n.All("") {
			p.readDrawing(child, link)
		}
	}
}

// decodeSymbol returns the character that the font fontName draws for code.
func decodeSymbol(fontName string, code rune) string {
	if font := symbols.LookupFont(fontName); font != nil {
		return font.Decode(string(code))
	}
	if code < ' ' || unicode.Is(unicode.Co, code) {
		return "[symbol]"
	}
	return string(code)
}

// decodeSymbolElement returns the character of n, a sym or symEx element.
func decodeSymbolElement(n *xmltree.Node) string {
	code, _ := strconv.ParseUint(n.Attr("char"), 16, 21) // decodeSymbol returns a placeholder for code 0
	return decodeSymbol(n.Attr("font"), rune(code))
}
