package markdown

import (
	"bytes"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// maxSyntaxDepth bounds the open blocks of a syntax tree. A list and its item count as two.
	maxSyntaxDepth = 48
	// maxSyntaxNodes bounds the memory of a syntax tree. The rest of the source becomes one overflow node.
	maxSyntaxNodes = 2 * MaxBlocks
)

// syntaxDialect selects the block syntax that parseBlockTree accepts.
type syntaxDialect uint8

const (
	// commonMark is the block syntax of the CommonMark specification.
	commonMark syntaxDialect = iota
	// documentationDialect is commonMark as MDX and MkDocs extend it: Markdown continues inside tags and indented text.
	documentationDialect
)

// blockParsers have no inline parsers, because only block boundaries are needed.
var blockParsers = sync.OnceValue(func() [2]parser.Parser {
	sharedParsers := []parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
		parser.NewATXHeadingParser(), parser.NewBlockquoteParser(),
	}
	newParser := func(dialectParsers ...parser.BlockParser) parser.Parser {
		prioritized := []util.PrioritizedValue{util.Prioritized(overflowParser{}, 0)}
		for i, blockParser := range append(sharedParsers[:len(sharedParsers):len(sharedParsers)], dialectParsers...) {
			prioritized = append(prioritized, util.Prioritized(limitedParser{blockParser}, i+1))
		}
		return parser.NewParser(parser.WithBlockParsers(prioritized...))
	}
	return [...]parser.Parser{
		commonMark: newParser(parser.NewCodeBlockParser(), parser.NewFencedCodeBlockParser(), parser.NewHTMLBlockParser(),
			parser.NewParagraphParser()),
		documentationDialect: newParser(indentedFenceParser{}, rawHTMLParser{parser.NewHTMLBlockParser()},
			indentedParagraphParser{parser.NewParagraphParser()}),
	}
})

// parseBlockTree returns the block-level syntax tree of source, and the state of the finished parse.
func parseBlockTree(source []byte, syntax syntaxDialect) (ast.Node, *parseState) {
	state := &parseState{Context: parser.NewContext(), fenceEndOffsets: map[ast.Node]int{}, hasClosingFence: map[ast.Node]bool{}}
	return blockParsers()[syntax].Parse(text.NewReader(source), parser.WithContext(state)), state
}

// parseState contains the parser state that goldmark's syntax tree does not record.
type parseState struct {
	parser.Context
	nodeCount       int
	fence           Fence             // the fence of the open code block, for indentedFenceParser
	fenceEndOffsets map[ast.Node]int  // for a fenced code block: an offset in its last line
	hasClosingFence map[ast.Node]bool // the fenced code blocks that have a closing fence
}

// limitedParser applies maxSyntaxDepth and maxSyntaxNodes to a parser, and records where fenced code blocks end.
type limitedParser struct{ parser.BlockParser }

func (p limitedParser) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	state := context.(*parseState)
	// The limits do not apply to list items, because a list cannot be empty. Paragraphs, which have no Trigger, are
	// exempt from the depth limit.
	isTooDeep := len(context.OpenedBlocks()) > maxSyntaxDepth && p.Trigger() != nil
	if parent.Kind() != ast.KindList && (isTooDeep || state.nodeCount >= maxSyntaxNodes) {
		return nil, parser.NoChildren
	}
	node, result := p.BlockParser.Open(parent, reader, context)
	if node != nil {
		state.nodeCount++
	}
	return node, result
}

func (p limitedParser) Continue(node ast.Node, reader text.Reader, context parser.Context) parser.State {
	if node.Kind() != ast.KindFencedCodeBlock {
		return p.BlockParser.Continue(node, reader, context)
	}
	state := context.(*parseState)
	line, segment := reader.PeekLine()
	if !util.IsBlank(line) {
		state.fenceEndOffsets[node] = segment.Start
	}
	result := p.BlockParser.Continue(node, reader, context)
	if result&parser.Continue == 0 {
		state.hasClosingFence[node] = true
	}
	return result
}

// leafParser has the methods that overflowParser and indentedFenceParser share.
type leafParser struct{}

func (leafParser) Close(ast.Node, text.Reader, parser.Context) {}
func (leafParser) CanInterruptParagraph() bool                 { return true }
func (leafParser) CanAcceptIndentedLine() bool                 { return true }

var kindOverflow = ast.NewNodeKind("Overflow")

// overflowNode is the source after maxSyntaxNodes nodes, which is not parsed.
type overflowNode struct{ ast.BaseBlock }

func (*overflowNode) Kind() ast.NodeKind { return kindOverflow }
func (*overflowNode) Dump([]byte, int)   {}

type overflowParser struct{ leafParser }

func (overflowParser) Trigger() []byte { return nil }

func (overflowParser) Open(_ ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if context.(*parseState).nodeCount < maxSyntaxNodes {
		return nil, parser.NoChildren
	}
	reader.AdvanceToEOL()
	return &overflowNode{}, parser.NoChildren
}

func (overflowParser) Continue(_ ast.Node, reader text.Reader, _ parser.Context) parser.State {
	reader.AdvanceToEOL()
	return parser.Continue | parser.NoChildren
}

// indentedFenceParser parses a fenced code block at any indentation.
type indentedFenceParser struct{ leafParser }

func (indentedFenceParser) Trigger() []byte { return []byte("`~") }

func (indentedFenceParser) Open(_ ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	fence := ParseOpeningFence(string(line))
	if fence.Delimiter == "" {
		return nil, parser.NoChildren
	}
	context.(*parseState).fence = fence
	reader.AdvanceToEOL()
	return ast.NewFencedCodeBlock(nil), parser.NoChildren
}

func (indentedFenceParser) Continue(_ ast.Node, reader text.Reader, context parser.Context) parser.State {
	line, _ := reader.PeekLine()
	reader.AdvanceToEOL()
	if context.(*parseState).fence.IsClosedBy(string(line)) {
		return parser.Close
	}
	return parser.Continue | parser.NoChildren
}

// indentedParagraphParser reads indented text as a paragraph, and not as code.
type indentedParagraphParser struct{ parser.BlockParser }

func (indentedParagraphParser) CanAcceptIndentedLine() bool { return true }

// rawHTMLParser parses only the HTML blocks whose content is never Markdown: comments and pre elements.
type rawHTMLParser struct{ parser.BlockParser }

func (p rawHTMLParser) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	line = bytes.TrimLeft(line, " ")
	if !bytes.HasPrefix(line, []byte("<!--")) && !bytes.HasPrefix(line, []byte("<pre")) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}
