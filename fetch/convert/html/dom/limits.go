package dom

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"webagentd/internal/base/errcode"
)

// Memory use depends on the number of nodes and values in a page, not on its size in bytes.
const (
	// MaxNodes is the maximum number of elements and text nodes in a page. Each uses about 270 bytes.
	MaxNodes = 900_000
	// attributesPerNode is the number of attributes that use as much memory as one node.
	attributesPerNode = 4
	// maxDataValues is the maximum number of JSON values decoded from a page's scripts at a time.
	maxDataValues = 400_000
	// maxSelectors is the maximum number of classes and IDs for which style rules are stored.
	maxSelectors = 50_000
)

// nodeEstimate predicts from a page's tags how many nodes the parser will create. The parser has no limit of its own.
type nodeEstimate struct {
	elementCount, textCount, attributeCount, copyCount int
	escapeCount                                        int // characters written as entities, which make the markup longer than the page
	inParagraph                                        bool
}

func (e *nodeEstimate) countTag(tag rawTag) {
	// The end tags </br> and an unmatched </p> also create an element.
	if !tag.isEndTag || tag.name == atom.Br || tag.name == atom.P && !e.inParagraph {
		e.elementCount++
	}
	if tag.name == atom.P {
		e.inParagraph = !tag.isEndTag
	}
	e.attributeCount += tag.attributeCount
}

// countCopies adds the formatting elements in open, which the parser may have to reopen after tag, to e.copyCount.
func (e *nodeEstimate) countCopies(open []rawTag, tag rawTag) {
	if isFormattingElement(tag.name) || !tag.isEndTag && !isBlockTag(tag.name) {
		return
	}
	for _, unclosed := range open {
		e.copyCount += 1 + unclosed.attributeCount/attributesPerNode
	}
}

func (e *nodeEstimate) estimateNodeCount() int {
	// e.copyCount is a loose upper bound, so only the amount above MaxNodes/2 is counted.
	return e.elementCount + e.textCount + (e.attributeCount+e.escapeCount)/attributesPerNode + max(e.copyCount-MaxNodes/2, 0)
}

func countNodes(n *html.Node) int {
	count := 1
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		count += countNodes(c)
	}
	return count
}

func newNodeLimitError() error {
	return errcode.Errorf(errcode.TooLarge, "the page has more than %d elements and texts", MaxNodes).
		WithHint("read its source instead, with raw")
}

const (
	MaxTitleChars = 300
	MaxNameChars  = 100
	// MaxRedirectDelaySeconds is the longest delay of a refresh that counts as a redirect and not as a reload.
	MaxRedirectDelaySeconds = 5
)
