package office

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"webagentd/fetch/convert/archive"
	"webagentd/fetch/convert/xmltree"
)

// part is one file in the archive, with its relationships. A part with an empty name is missing, and is read as empty.
type part struct {
	*converter
	archive           *archive.Archive
	name              string
	relationships     []relationship
	relationshipsByID map[string]relationship
}

type relationship struct {
	kind       string // the last segment of its type URI
	target     string
	isExternal bool
}

func (c *converter) openPart(a *archive.Archive, name string) *part {
	p := &part{converter: c, archive: a, name: name, relationshipsByID: map[string]relationship{}}
	dir, base := path.Split(name)
	relationshipsPart := &part{converter: c, archive: a, name: dir + "_rels/" + base + ".rels"}
	if !a.HasPart(relationshipsPart.name) {
		return p
	}
	for n := range relationshipsPart.parseXML().All("Relationship") {
		r := relationship{
			kind:       path.Base(n.Attr("Type")),
			target:     n.Attr("Target"),
			isExternal: n.Attr("TargetMode") == "External",
		}
		p.relationships = append(p.relationships, r)
		p.relationshipsByID[n.Attr("Id")] = r
	}
	return p
}

// findMainPart returns the document, workbook or presentation of the package whose root is p.
func (p *part) findMainPart() *part {
	mainPart := p.openRelatedPart("officeDocument")
	for _, name := range []string{"word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"} {
		if mainPart.name == "" && p.archive.HasPart(name) {
			mainPart = p.openPart(p.archive, name)
		}
	}
	return mainPart
}

func (p *part) openTarget(r relationship) *part {
	if r.target == "" || r.isExternal {
		return &part{converter: p.converter, archive: p.archive}
	}
	return p.openPart(p.archive, archive.ResolvePartName(p.name, r.target))
}

// openByID opens the target of the relationship id. If p does not define id, it records an error in p.partErrors.
func (p *part) openByID(id string) *part {
	r, isDefined := p.relationshipsByID[id]
	if id != "" && !isDefined {
		p.recordError("a part of "+p.name, fmt.Errorf("%s has no relationship %q", p.name, id))
	}
	return p.openTarget(r)
}

// openRelatedPart opens the target of the first relationship of kind.
func (p *part) openRelatedPart(kind string) *part {
	if i := slices.IndexFunc(p.relationships, func(r relationship) bool { return r.kind == kind }); i >= 0 {
		return p.openTarget(p.relationships[i])
	}
	return p.openTarget(relationship{})
}

// activeXCaveat is the caveat for ActiveX controls, whose values are in a binary part.
const activeXCaveat = "the values of its ActiveX form controls are not read"

// reportActiveXControls adds activeXCaveat if p has a relationship to an ActiveX control.
func (p *part) reportActiveXControls() {
	if slices.ContainsFunc(p.relationships, func(r relationship) bool { return r.kind == "control" }) {
		p.addCaveat(activeXCaveat)
	}
}

// getExternalURL returns the target of the relationship id if it is external, or else "".
func (p *part) getExternalURL(id string) string {
	if r := p.relationshipsByID[id]; r.isExternal {
		return r.target
	}
	return ""
}

// parseXML returns the root element of p, or nil if p is missing or malformed.
func (p *part) parseXML() *xmltree.Node {
	return p.streamXML(func(*xmltree.Node) bool { return false })
}

// streamXML returns the root element of p, without the elements for which consume returns true.
func (p *part) streamXML(consume func(*xmltree.Node) bool) *xmltree.Node {
	if p.name == "" || p.err != nil {
		return nil
	}
	root, err := p.archive.StreamPart(p.ctx, p.name, func(n *xmltree.Node) (bool, error) {
		isConsumed := consume(n)
		return isConsumed, p.err
	})
	p.recordError(p.name, err)
	return root
}

// isTrueAttribute parses value as a boolean attribute.
func isTrueAttribute(value string) bool { return value == "1" || value == "true" || value == "on" }

// isToggleEnabled reports whether the on/off element n is present and its val attribute is true or absent.
func isToggleEnabled(n *xmltree.Node) bool {
	return n != nil && isTrueAttribute(cmp.Or(n.Attr("val"), "on"))
}

// selectAlternative returns the preferred child of the AlternateContent element n. The other children have the same
// content.
func selectAlternative(n *xmltree.Node) *xmltree.Node {
	return cmp.Or(n.Child("Choice"), n.Child("Fallback"))
}

// findAncestor returns the nearest ancestor of n that has one of names, or nil.
func findAncestor(n *xmltree.Node, names ...string) *xmltree.Node {
	for n = n.Parent; n != nil && !slices.Contains(names, n.Name); {
		n = n.Parent
	}
	return n
}

// wrapIfNotEmpty returns text between prefix and suffix, or "" if text is empty.
func wrapIfNotEmpty(prefix, text, suffix string) string {
	if text == "" {
		return ""
	}
	return prefix + text + suffix
}
