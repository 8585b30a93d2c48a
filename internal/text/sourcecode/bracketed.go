package sourcecode

import (
	"slices"
	"strings"
)

// A blockKind selects which statements of a block are declarations.
type blockKind uint8

const (
	opaqueBlock   blockKind = iota // no statement
	moduleBlock                    // statements with a declaration keyword, and assignments
	memberBlock                    // those of moduleBlock, and fields, methods and variants
	functionBlock                  // named functions only
)

// A block is the content of a file or of a pair of braces.
type block struct {
	Span
	kind          blockKind
	parent, depth int
	// isPublicByDefault is set where a declaration needs no modifier to be public.
	isPublicByDefault bool
}

// A statement is one item of a block.
type statement struct {
	Span
	headerStart int    // after its attributes and decorators
	bodies      []Span // the contents of its outermost braces
}

// parseBracketed adds the declarations of a language with brace-delimited blocks to p.Declarations.
func (p *sourceParser) parseBracketed() {
	// In an ES module, only exports are public. In CommonJS and in type declarations, anything may be.
	isESModule := isJavaScript(p.language) && strings.Contains(p.maskedText, "\nexport ") &&
		!strings.Contains(p.maskedText, "declare ") &&
		!strings.Contains(p.maskedText, "\nexport {") && !strings.Contains(p.maskedText, "\nexport =")
	p.parseBlock(block{Span: Span{0, len(p.maskedText)}, kind: moduleBlock, parent: -1,
		isPublicByDefault: p.language != "rust" && !isESModule})
}

func (p *sourceParser) parseBlock(b block) {
	if b.kind == opaqueBlock || b.depth > maxDepth {
		return
	}
	for offset := b.Start; len(p.Declarations) < maxDeclarations; {
		offset = p.skipSpace(offset, b.End)
		if offset == b.End {
			return
		}
		s := p.scanStatement(offset, b)
		offset = s.End
		p.parseStatement(s, b)
	}
}

func (p *sourceParser) parseStatement(s statement, outer block) {
	h := p.parseHeader(s, outer)
	inner := block{kind: h.bodyKind, parent: outer.parent, depth: outer.depth + 1, isPublicByDefault: h.hasPublicMembers}
	if h.name != "" {
		signature := Span{s.headerStart, s.End}
		if count := len(s.bodies); count > 0 {
			signature.End = s.bodies[count-1].Start - 1
		}
		inner.parent = p.addDeclaration(Declaration{
			Span: s.Span, Name: h.name, Signature: p.formatHeader(signature), Parent: outer.parent, IsPublic: h.isPublic,
		})
	}
	bodies := s.bodies
	if h.bodyKind == functionBlock && len(bodies) > 0 {
		bodies = bodies[len(bodies)-1:] // the earlier bodies are part of the return type
	}
	for _, inner.Span = range bodies {
		p.parseBlock(inner)
	}
	// A bundle wraps its module in a function expression in parentheses.
	if h.name == "" && len(bodies) == 0 && isJavaScript(p.language) && outer.depth < 2 && (s.End-s.Start)*2 > len(p.maskedText) {
		inner.kind = moduleBlock
		inner.isPublicByDefault = true
		inner.Span = p.findLargestBody(s.Span)
		p.parseBlock(inner)
	}
}

func (p *sourceParser) findLargestBody(bounds Span) (largest Span) {
	for i := bounds.Start; i < bounds.End; i++ {
		if p.maskedText[i] == '{' {
			end := p.findCloser(i, bounds.End)
			if end-i > largest.End-largest.Start {
				largest = Span{i + 1, end}
			}
			i = end
		}
	}
	return largest
}

func (p *sourceParser) skipSpace(offset, limit int) int {
	return limit - len(trimLeftSpace(p.maskedText[offset:limit]))
}

// findCloser returns the offset of the bracket that closes the one at opener, or limit.
func (p *sourceParser) findCloser(opener, limit int) int {
	depth := 0
	for i := opener; i < limit; i++ {
		switch p.maskedText[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return limit
}

// skipAttributes returns the offset after the Rust attributes, decorators or annotations at offset.
func (p *sourceParser) skipAttributes(offset, limit int) int {
	for offset < limit {
		rest := p.maskedText[offset:limit]
		switch {
		case strings.HasPrefix(rest, "#["), rest[0] == '[' && p.language == "cs":
			offset = min(p.findCloser(offset, limit)+1, limit)
		case rest[0] == '@':
			_, rest = cutIdentifier(rest[1:])
			offset = limit - len(rest)
			if strings.HasPrefix(rest, "(") {
				offset = min(p.findCloser(offset, limit)+1, limit)
			}
		default:
			return offset
		}
		offset = p.skipSpace(offset, limit)
	}
	return offset
}

// scanStatement returns the statement of b that starts at start. It is never empty.
func (p *sourceParser) scanStatement(start int, b block) statement {
	s := statement{Span: Span{start, b.End}, headerStart: p.skipAttributes(start, b.End)}
	angleDepth := 0
	for i := s.headerStart; i < b.End; i++ {
		switch c := p.maskedText[i]; {
		case c == '(', c == '[', c == '{':
			closer := p.findCloser(i, b.End)
			if c == '{' && angleDepth == 0 {
				s.bodies = append(s.bodies, Span{i + 1, closer})
			}
			i = closer
		case c == '<' && i+1 < b.End && !strings.Contains(" =<", p.maskedText[i+1:i+2]) && i > 0 && p.maskedText[i-1] != '<':
			angleDepth++
		case c == '>' && angleDepth > 0 && p.maskedText[i-1] != '=' && p.maskedText[i-1] != '-':
			angleDepth--
		case c == ';', c == ',' && b.kind == memberBlock && angleDepth == 0 && p.isListItem(s.headerStart, i):
			s.End = i + 1
			return s
		case c == '\n':
			next := p.skipSpace(i, b.End)
			code := strings.TrimRight(p.maskedText[start:i], " \t\r")
			if next == b.End || p.endsAtNewline(code, p.maskedText[next:b.End], angleDepth) {
				s.End = start + len(code)
				return s
			}
			i = next - 1
		}
	}
	return s
}

// isListItem reports whether the comma at end separates members, and is not in a where, throws or implements clause.
func (p *sourceParser) isListItem(start, end int) bool {
	words := strings.Fields(p.maskedText[start:min(end, start+maxSignatureChars)])
	return !slices.ContainsFunc(words, func(word string) bool { return word == "fn" || word == "throws" || word == "implements" })
}

// endsAtNewline reports whether a statement without a semicolon ends between code and next.
func (p *sourceParser) endsAtNewline(code, next string, angleDepth int) bool {
	last := code[len(code)-1]
	word, _ := cutIdentifier(next)
	switch {
	case strings.IndexByte(".|&?:=+,>{", next[0]) >= 0, continuationKeywords()[word]:
		return code[0] == '#' && !isJavaScript(p.language)
	case last == '}', code[0] == '#' && last != '\\' && !isJavaScript(p.language):
		return true
	case p.language == "rust":
		return false
	case !isJavaScript(p.language) && p.language != "kt" && p.language != "swift" && p.language != "scala":
		return last == ':' // an access label
	}
	return angleDepth == 0 && strings.IndexByte(".|&?:=+-*,", last) < 0 && !strings.HasSuffix(code, "=>")
}
