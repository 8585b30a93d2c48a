package sourcecode

import "strings"

// An openBlock is a class or function whose end has not been reached.
type openBlock struct {
	index, indent int
	isFunction    bool
}

// parseIndented finds the declarations of Python and Ruby, whose blocks are indented.
func (p *sourceParser) parseIndented() {
	var blocks []openBlock
	decoratorStart := -1
	for offset := 0; offset < len(p.maskedText) && len(p.Declarations) < maxDeclarations; {
		end := p.findLogicalLineEnd(offset)
		code := strings.TrimSpace(p.maskedText[offset:end])
		line := Span{end - len(trimLeftSpace(p.maskedText[offset:end])), end}
		indent := line.Start - offset
		offset = end + 1
		if code == "" {
			continue
		}
		for len(blocks) > 0 && indent <= blocks[len(blocks)-1].indent {
			if code == "end" {
				p.Declarations[blocks[len(blocks)-1].index].End = end
			}
			blocks = blocks[:len(blocks)-1]
		}
		parent := openBlock{index: -1}
		for _, block := range blocks {
			p.Declarations[block.index].End = end
			parent = block
		}
		switch {
		case p.isDocstring(line):
			p.addDocstring(line, parent.index)
		case parent.isFunction, len(blocks) == maxDepth:
		case code[0] == '@' && p.language == "python":
			if decoratorStart < 0 {
				decoratorStart = line.Start
			}
		default:
			if block, isOpened := p.addIndentedDeclaration(line, decoratorStart, parent.index); isOpened {
				block.indent = indent
				blocks = append(blocks, block)
			}
			decoratorStart = -1
		}
	}
}

// findLogicalLineEnd returns the offset of the first newline from start that is outside brackets and not escaped.
func (p *sourceParser) findLogicalLineEnd(start int) int {
	depth := 0
	for i := start; i < len(p.maskedText); i++ {
		switch p.maskedText[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '\\':
			i++
		case '\n':
			if depth <= 0 {
				return i
			}
		}
	}
	return len(p.maskedText)
}

func (p *sourceParser) isDocstring(line Span) bool {
	text := strings.TrimPrefix(p.text[line.Start:line.End], "r")
	return (strings.HasPrefix(text, `"""`) || strings.HasPrefix(text, "'''")) &&
		strings.Trim(p.maskedText[line.Start:line.End], `r" `) == ""
}

// addDocstring appends line to p.Docstrings. If an attribute of parent is assigned directly above, it extends that
// declaration to include line.
func (p *sourceParser) addDocstring(line Span, parent int) {
	p.Docstrings = append(p.Docstrings, line)
	if count := len(p.Declarations); count > 0 && p.Declarations[count-1].Parent == parent {
		if last := &p.Declarations[count-1]; trimLeftSpace(p.maskedText[last.End:line.Start]) == "" {
			last.End = line.End
		}
	}
}

// addIndentedDeclaration adds the class, function or assignment that line is, if any. decoratorStart is -1 for none.
func (p *sourceParser) addIndentedDeclaration(line Span, decoratorStart, parent int) (block openBlock, isOpened bool) {
	keyword, rest := cutIdentifier(strings.TrimPrefix(p.maskedText[line.Start:line.End], "async "))
	name, _ := cutIdentifier(strings.TrimPrefix(rest, "self."))
	isOpened = name != "" && (keyword == "def" || keyword == "class" || keyword == "module")
	if !isOpened {
		isAnnotated := strings.HasPrefix(rest, ":") && !controlKeywords()[keyword]
		if keyword == "" || !isAnnotated && (!strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, "==")) {
			return block, false
		}
		name = keyword
	}
	d := Declaration{
		Span: line, Name: name, Signature: p.formatHeader(line), Parent: parent,
		IsPublic: name[0] != '_' || strings.HasSuffix(name, "__"),
	}
	if decoratorStart >= 0 {
		d.Start = decoratorStart
	}
	return openBlock{index: p.addDeclaration(d), isFunction: keyword == "def"}, isOpened
}
