package office

import (
	"cmp"
	"slices"

	"webagentd/fetch/convert/xmltree"
)

const (
	// maxCachedTemplates is the maximum number of layouts, masters and themes that are cached.
	maxCachedTemplates = 60
	// maxTemplateBytes is the size limit for a layout, master or theme.
	maxTemplateBytes = 512 << 10
	// maxSlideShapes is the maximum number of shapes whose positions are compared with each other.
	maxSlideShapes = 200
	// maxLeafShapes is that limit for the list of a slide's shapes that includes its connectors.
	maxLeafShapes = 2 * maxSlideShapes
)

// slideTemplate is a slide layout, a slide master or a theme. It inherits from parent.
type slideTemplate struct {
	part       *part
	root       *xmltree.Node
	parent     *slideTemplate
	isTextRead bool // set once the text of its own shapes has been added to a slide
}

// loadTemplate returns the target of the relationship kinds[0] of source. kinds[1:] are the relationships to its
// ancestors.
func (p *presentation) loadTemplate(source *part, kinds ...string) *slideTemplate {
	if len(kinds) == 0 {
		return nil
	}
	target := source.openRelatedPart(kinds[0])
	key := kinds[0] + " " + target.name
	if cached, ok := p.templateCache[key]; ok || len(p.templateCache) >= maxCachedTemplates {
		return cached
	}
	if size := p.archive.GetPartSize(target.name); size == 0 || size > maxTemplateBytes {
		return nil
	}
	p.templateCache[key] = &slideTemplate{part: target, root: target.parseXML(), parent: p.loadTemplate(target, kinds[1:]...)}
	return p.templateCache[key]
}

// slide provides the positions and backgrounds of the shapes on one slide. Its methods accept a nil receiver, which
// represents a drawing with unknown geometry.
type slide struct {
	colorTheme
	slidePart                   *part
	bounds                      rectangle
	root, layout, master, theme *xmltree.Node
	layoutTemplate              *slideTemplate
	defaultTextStyle            *xmltree.Node
	hasAnimation, hasMotionPath bool

	inheritedShapes    map[*xmltree.Node][]*xmltree.Node
	leafShapes         map[*xmltree.Node][]*xmltree.Node // by root element
	shapeBounds        map[*xmltree.Node]rectangle
	backgroundsByShape map[*xmltree.Node]color // by shape
	// struckSpans contains the parts of each run element that a line shape is drawn over.
	struckSpans map[*xmltree.Node][]textSpan
}

func (p *presentation) newSlide(slidePart *part, root *xmltree.Node) *slide {
	s := &slide{
		slidePart:          slidePart,
		bounds:             p.bounds,
		root:               root,
		layoutTemplate:     p.loadTemplate(slidePart, "slideLayout", "slideMaster", "theme"),
		defaultTextStyle:   p.defaultTextStyle,
		hasAnimation:       root.Child("timing").Find("spTgt") != nil,
		hasMotionPath:      root.Child("timing").Find("animMotion") != nil,
		inheritedShapes:    map[*xmltree.Node][]*xmltree.Node{},
		leafShapes:         map[*xmltree.Node][]*xmltree.Node{},
		shapeBounds:        map[*xmltree.Node]rectangle{},
		backgroundsByShape: map[*xmltree.Node]color{},
	}
	var roots [3]*xmltree.Node
	for i, t := 0, s.layoutTemplate; t != nil; i, t = i+1, t.parent {
		roots[i] = t.root
	}
	s.layout, s.master, s.theme = roots[0], roots[1], roots[2]
	colorMap := cmp.Or(root.Child("clrMapOvr", "overrideClrMapping"), s.layout.Child("clrMapOvr", "overrideClrMapping"))
	s.colorTheme = newColorTheme(s.theme, cmp.Or(colorMap, s.master.Child("clrMap")))
	s.findDrawnStrikes()
	return s
}

// findInheritedShapes returns the placeholders of the layout and the master that shape inherits from.
func (s *slide) findInheritedShapes(shape *xmltree.Node) []*xmltree.Node {
	placeholder := findPlaceholder(shape)
	if s == nil || placeholder == nil {
		return nil
	}
	if inheritedShapes, ok := s.inheritedShapes[shape]; ok || len(s.inheritedShapes) >= maxSlideShapes {
		return inheritedShapes
	}
	var inheritedShapes []*xmltree.Node
	addFirst := func(root *xmltree.Node, matches func(*xmltree.Node) bool) {
		for candidate := range root.Child("cSld", "spTree").All("sp") {
			if findPlaceholder(candidate) != nil && matches(candidate) {
				inheritedShapes = append(inheritedShapes, candidate)
				return
			}
		}
	}
	addFirst(s.layout, func(n *xmltree.Node) bool { return findPlaceholder(n).Int("idx", 0) == placeholder.Int("idx", 0) })
	addFirst(s.master, func(n *xmltree.Node) bool { return getMasterPlaceholderType(n) == getMasterPlaceholderType(shape) })
	s.inheritedShapes[shape] = inheritedShapes
	return inheritedShapes
}

// listLeafShapes returns the shapes of root, a slide or a template, in drawing order. It replaces groups with their
// members, and omits hidden shapes. It returns nil and false if there are more than maxLeafShapes.
func (s *slide) listLeafShapes(root *xmltree.Node) (shapes []*xmltree.Node, isComplete bool) {
	shapes, isCached := s.leafShapes[root]
	if !isCached {
		shapes = appendLeafShapes(nil, root.Child("cSld", "spTree"))
		s.leafShapes[root] = shapes
	}
	if len(shapes) > maxLeafShapes {
		return nil, false
	}
	return shapes, true
}

func appendLeafShapes(leaves []*xmltree.Node, parent *xmltree.Node) []*xmltree.Node {
	for shape := range parent.All("") {
		switch {
		case isHiddenShape(shape):
		case shape.Name == "grpSp":
			leaves = appendLeafShapes(leaves, shape)
		case shape.Name == "AlternateContent":
			leaves = appendLeafShapes(leaves, selectAlternative(shape))
		case slices.Contains([]string{"sp", "pic", "graphicFrame", "cxnSp"}, shape.Name):
			leaves = append(leaves, shape)
		}
	}
	return leaves
}

// readTemplateText adds to output the fixed text that s displays from its layout and master, such as a "Draft" label,
// unless an earlier slide has added it.
func (s *slide) readTemplateText(output *blockList) {
	showsTemplate := func(root *xmltree.Node) bool { return isTrueAttribute(cmp.Or(root.Attr("showMasterSp"), "1")) }
	child := s.root
	for t := s.layoutTemplate; t != nil && showsTemplate(child); t = t.parent {
		child = t.root
		if t.isTextRead {
			continue
		}
		t.isTextRead = true
		shapes, _ := s.listLeafShapes(t.root)
		for _, shape := range shapes {
			isFixedText := shape.Name == "sp" && findPlaceholder(shape) == nil && shape.Find("fld") == nil
			if isFixedText && !s.isInvisible(shape) {
				drawingReader{part: t.part, slide: s}.readShape(shape, output)
			}
		}
	}
}
