// Package dom parses an HTML page into a tree of nodes with hints, text sizes and visibility. It also recognizes
// structures that later stages need, such as code blocks and data tables.
package dom

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"webagentd/internal/base/errcode"
)

// maxClassBytes is the length to which a class attribute is truncated, because each child may search the class of its
// parent.
const maxClassBytes = 1024

// typicalEntriesPerClass is the usual number of distinct attribute lists per distinct class attribute.
const typicalEntriesPerClass = 3

// Document is the node tree of an HTML page, with its metadata and lookup tables.
type Document struct {
	*splitPage
	URLs             URLResolver
	Nodes            []Node // in document order
	Root             *Node
	Body             *Node
	TitleElement     *Node
	Meta             map[string]string // the first value of each meta name, property and link relation
	NodesByID        map[string]*Node  // by id or anchor name
	FormFields       []*Node           // the input, textarea and select elements
	Frames           []*Node
	PanelControls    []*Node // tabs, and the buttons of collapsed panels
	CodeElementCount int
	ProductItemCount int    // the number of elements with the microdata type Product
	IsFragment       bool   // the document is HTML that another page contains as a string
	GeneratorNames   string // in lower case
	PreloadsScript   bool
	IsDiscussion     bool // the page declares itself a thread, so its comments are content
	Hints            Hint // the union of all elements' hints

	classNameInfos        map[string]*classInfo // by single class name
	classInfos            map[string]*classInfo
	styleSheet            *styleSheet
	symbolFont            string              // the symbol font of the text that addNode is adding, or ""
	colorsByNode          map[*Node]colorPair // the colors of each element that declares any
	hasTransparentHeading bool                // an h1 or h2 element has zero opacity, so the page probably fades its text in
	hasExecutableScripts  bool
	hasExternalStyles     bool            // a style sheet or a script may set colors that are not known
	lastCodeLikeIndex     int32           // the index of the last element with the CodeLike or Declaration hint
	ControlledIDs         map[string]bool // the ids of panels that a tab or a button shows
	decodedJSONLD         map[int]any     // by index in Scripts
	decodedValueCount     int
	optionsByValue        map[string]selectOption
	Footnotes             map[*Node]Footnote
}

// Parse parses page, which may have at most maxNodes nodes. Links are resolved against base, which may be
// nil.
func Parse(page []byte, base *url.URL, maxNodes int) (*Document, error) {
	splitMarkup := splitSource(page)
	if splitMarkup.nodeEstimate.estimateNodeCount() > maxNodes {
		return nil, newNodeLimitError()
	}
	tree, err := parseTree(splitMarkup.Markup)
	if err != nil {
		tree, err = parseTree(flattenNesting(splitMarkup.Markup))
	}
	if err != nil {
		return nil, errcode.Errorf(errcode.TooLarge, "the page is nested too deeply: %w", err).
			WithHint("read its source instead, with raw")
	}
	nodeCount := splitMarkup.attributes.restoreAttributes(tree)
	markers := findGeneratorMarkers(splitMarkup.attributes.entries)
	if markers.isRFC || markers.isManualPage {
		structurePreformatted(tree, splitMarkup, markers, maxNodes)
		nodeCount = countNodes(tree)
	}
	if nodeCount > maxNodes {
		return nil, newNodeLimitError()
	}
	if markers.hasStreamedContent {
		insertStreamedContent(tree)
	}
	classCapacity := len(splitMarkup.attributes.entries) / typicalEntriesPerClass
	d := &Document{
		splitPage: splitMarkup, URLs: newURLResolver(base), Nodes: make([]Node, 0, nodeCount), Meta: map[string]string{},
		NodesByID: map[string]*Node{}, ControlledIDs: map[string]bool{}, decodedJSONLD: map[int]any{},
		classInfos: make(map[string]*classInfo, classCapacity), classNameInfos: make(map[string]*classInfo, classCapacity),
		colorsByNode: map[*Node]colorPair{},
		styleSheet:   parseStyleSheets(splitMarkup.styleSheets, tree),
	}
	hasImport := func(sheet string) bool { return strings.Contains(sheet, "@import") }
	d.hasExternalStyles = slices.ContainsFunc(splitMarkup.styleSheets, hasImport) ||
		slices.ContainsFunc(splitMarkup.Scripts, func(s Script) bool { return bytes.Contains(s.Tag, []byte("src=")) })
	d.hasExecutableScripts = slices.ContainsFunc(d.Scripts, func(s Script) bool { return !s.IsJSON() })
	d.Root = d.addNode(tree, nil)
	if d.Body == nil {
		d.Body = d.Root // a frameset
	}
	d.URLs.applyBaseHref(d.Meta["base"])
	d.Body.MeasureSubtree(false)
	d.optionsByValue = d.indexSelectOptions()
	d.hideInvisible()
	d.IsDiscussion = d.declaresThread()
	return d, nil
}

// parseTree parses markup with scripting disabled, so that the content of noscript is markup. Some forums put their
// posts in that element.
func parseTree(markup []byte) (*html.Node, error) {
	return html.ParseWithOptions(bytes.NewReader(markup), html.ParseOptionEnableScripting(false))
}

// addNode creates the nodes for source and its descendants.
func (d *Document) addNode(source *html.Node, parent *Node) *Node {
	d.Nodes = d.Nodes[:len(d.Nodes)+1]
	n := &d.Nodes[len(d.Nodes)-1]
	n.Node = source
	n.Parent = parent
	n.Index = int32(len(d.Nodes) - 1)
	inheritedFont := d.symbolFont
	if n.IsText() {
		d.decodeSymbols(n)
		n.CharCount = countNonSpaceBytes(n.Data)
		markAsterisks(n)
	} else {
		n.Tag = source.DataAtom
		n.IsBlock = isBlockTag(n.Tag)
		d.readAttributes(n)
		d.registerElement(n)
	}
	var previousChild *Node
	earlierHints := d.Hints
	for c := source.FirstChild; c != nil && n.Tag != atom.Svg && !n.Is(Embed); c = c.NextSibling {
		if c.Type != html.TextNode && c.Type != html.ElementNode {
			continue
		}
		child := d.addNode(c, n)
		child.Prev = previousChild
		if previousChild == nil {
			n.FirstChildNode = child
		} else {
			previousChild.Next = child
		}
		previousChild = child
	}
	n.End = int32(len(d.Nodes))
	d.symbolFont = inheritedFont
	if idHints := lookupNameHints(n.ID) &^ classOnlyHints; idHints != 0 && !d.hasTextDerivedID(n) && !d.hasOwnPermalink(n) {
		n.Hints |= idHints
	}
	if n.Is(CodeLike | Declaration) {
		d.classifyDeclaration(n)
	}
	if n.Tag == atom.Pre { // a syntax highlighter's "comment" class does not mark reader comments
		d.Hints &^= Comments &^ earlierHints
	}
	d.Hints |= n.Hints
	return n
}

// registerElement adds n to the lookup tables of d, and hides n if its tag is never rendered as text.
func (d *Document) registerElement(n *Node) {
	switch n.Tag {
	case atom.Html:
		d.setMeta("lang", n.Attribute("lang"))
	case atom.Body:
		d.Body = n
	case atom.Meta:
		if strings.EqualFold(n.Attribute("name"), "generator") &&
			len(d.GeneratorNames) < MaxTitleChars { // a framework and its theme each add one
			d.GeneratorNames += strings.ToLower(n.Attribute("content")) + " "
		}
		for _, key := range [...]string{"name", "property", "http-equiv", "itemprop"} {
			if name := n.Attribute(key); name != "" && (name != "refresh" || n.Parent.Tag != atom.Noscript) {
				d.setMeta(strings.ToLower(name), n.Attribute("content"))
			}
		}
	case atom.Link:
		d.hasExternalStyles = d.hasExternalStyles || strings.Contains(n.Attribute("rel"), "stylesheet") ||
			n.Attribute("as") == "style"
		if strings.EqualFold(n.Attribute("rel"), "canonical") {
			d.setMeta("canonical", n.Attribute("href"))
		}
		d.PreloadsScript = d.PreloadsScript || n.Attribute("as") == "script" || n.Attribute("rel") == "modulepreload"
	case atom.Base:
		d.setMeta("base", n.Attribute("href"))
	case atom.A:
		d.registerID(n.Attribute("name"), n)
	case atom.Title:
		n.markHidden(RuleNotRendered)
		if d.TitleElement == nil {
			d.TitleElement = n
		}
	case atom.Input:
		d.FormFields = append(d.FormFields, n)
	case atom.Code, atom.Pre, atom.Tt:
		d.CodeElementCount++
	case atom.Textarea, atom.Select:
		if IsCopyField(n) {
			n.Tag = atom.Pre
			n.IsBlock = true
			break
		}
		d.FormFields = append(d.FormFields, n)
		n.markHidden(RuleNotRendered)
	case atom.Iframe, atom.Frame:
		d.Frames = append(d.Frames, n)
		d.markEmbed(n)
	case atom.Video, atom.Audio, atom.Object, atom.Embed:
		d.markEmbed(n)
	case atom.Svg, atom.Canvas:
		markDrawing(n)
	case atom.Template:
		if !n.HasAttribute("shadowrootmode") {
			n.markHidden(RuleNotRendered)
		}
	case atom.Script:
		if strings.Contains(n.Attribute("type"), "math/tex") {
			n.Hints |= Formula
		} else {
			d.markEmbed(n) // splitSource has removed all scripts except those that embed content
		}
	case atom.Head, atom.Style, atom.Datalist, atom.Noembed, atom.Noframes, atom.Rp, atom.Map:
		n.markHidden(RuleNotRendered)
	case 0:
		n.applyGrammarElement()
		n.Hints |= d.lookupClass(n.Data).hints &^ classOnlyHints // a custom element's name gives the same hints as a class
	}
	n.Hints |= lookupTagHints(n.Tag)
}

func (d *Document) setMeta(key, value string) {
	if d.Meta[key] == "" {
		d.Meta[key] = value
	}
}

func (d *Document) registerID(name string, n *Node) {
	if name != "" && d.NodesByID[name] == nil {
		d.NodesByID[name] = n
	}
}

// Footnote marks a node as a footnote reference or as a footnote's definition.
type Footnote struct {
	Label        string
	IsDefinition bool
}
