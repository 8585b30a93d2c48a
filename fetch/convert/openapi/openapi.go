// Package openapi converts an OpenAPI 2, 3.0 or 3.1 spec to a reference manual with a section for each operation, and
// finds the spec behind a viewer page. References to other files are named but never followed.
//
// It converts as much of a spec as it can without validating it, since many published specs are invalid.
package openapi

import (
	"bytes"
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/keypath"
	"webagentd/internal/text/markdown"
)

const (
	maxTitleChars = 300
	maxURLChars   = 300
	// maxListedUnresolvedRefs is the maximum number of unresolved references that the caveat lists.
	maxListedUnresolvedRefs = 5
	maxReferenceHops        = 20
	// maxWorkPerOutputByte is the work budget per byte of output. An operation may be built several times, at decreasing
	// schema depths.
	maxWorkPerOutputByte = 8
)

// MayBeSpec is a fast check that is true for every source for which IsSpec is true.
func MayBeSpec(source []byte) bool { return containsAny(source, "openapi", "swagger") }

// IsSpec reports whether source is JSON or YAML that has an OpenAPI version and an API description at its top level.
func IsSpec(source []byte) bool {
	if !MayBeSpec(source) {
		return false
	}
	syntax := keypath.YAML
	if bytes.HasPrefix(bytes.TrimSpace(source), []byte("{")) {
		syntax = keypath.JSON
	}
	root, _ := keypath.ParseRoot(string(source), syntax)
	var hasVersion, hasDescription bool
	for member := range root.Children() {
		switch member.Key {
		case "openapi", "swagger":
			version := strings.TrimLeft(member.Scalar(), `"'`)
			hasVersion = strings.HasPrefix(version, "2.") || strings.HasPrefix(version, "3.")
		case "paths", "webhooks", "components", "definitions":
			hasDescription = true
		}
		if hasVersion && hasDescription {
			return true
		}
	}
	return false
}

// Read converts the spec in source. baseURL may be nil. An error that is not a *errcode.Error means that the spec is
// malformed.
func Read(ctx context.Context, source []byte, baseURL *url.URL) (*page.Page, error) {
	root, err := parseSpec(source)
	if err != nil {
		return nil, err
	}
	s := &specConverter{
		ctx: ctx, root: root, baseURL: baseURL, targetCache: map[string]*value{}, markupCache: map[styledText]string{},
	}
	s.writeOverview()
	s.writeOperations()
	s.writeSchemas()
	if !s.checkLimits() {
		return nil, s.err
	}
	p := page.Page{Title: textutil.Truncate(root.getMember("info").getString("title"), maxTitleChars), Genre: page.Documentation}
	if len(s.unresolvedRefs) > 0 {
		p.Caveats = page.NewCaveats(page.CaveatPartial,
			"the spec refers to parts that are not in this file, so they are only named: "+strings.Join(s.unresolvedRefs, ", "))
	}
	return s.writer.BuildPage(p), nil
}

// specConverter contains the state of one conversion. After err is set, nothing more is written.
type specConverter struct {
	ctx            context.Context
	root           *value
	baseURL        *url.URL
	writer         markdown.Writer
	err            error
	consumedWork   int               // the consumed work budget, measured in output bytes
	targetCache    map[string]*value // the cache of resolveReference
	unresolvedRefs []string
	markupCache    map[styledText]string // the cache of formatStyled
}

// consumeWorkBudget adds work to s.consumedWork, checks it against the limit, and reports whether the conversion continues.
func (s *specConverter) consumeWorkBudget(work int) bool {
	s.consumedWork += work
	if s.err == nil {
		s.err = page.CheckSize(s.consumedWork / maxWorkPerOutputByte)
	}
	return s.err == nil
}

// resolveReference returns the target of reference, the value of a $ref, or nil if the target is not in this file.
func (s *specConverter) resolveReference(reference string) *value {
	target, isCached := s.targetCache[reference]
	if isCached {
		return target
	}
	if pointer, isLocal := strings.CutPrefix(reference, "#/"); isLocal {
		target = s.root
		for step := range strings.SplitSeq(pointer, "/") {
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(target.getListItems()) {
				target = target.items[i]
			} else {
				target = target.getMember(unescapePointer(step))
			}
		}
	}
	if target == nil && len(s.unresolvedRefs) < maxListedUnresolvedRefs &&
		!slices.Contains(s.unresolvedRefs, s.formatURL(reference)) {
		s.unresolvedRefs = append(s.unresolvedRefs, s.formatURL(reference))
	}
	s.targetCache[reference] = target
	return target
}

// unescapePointer decodes step, one reference token of a JSON Pointer in a URL fragment.
func unescapePointer(step string) string {
	if decoded, err := url.PathUnescape(step); err == nil {
		step = decoded
	}
	return strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
}

// formatURL resolves reference against s.baseURL, unless it is a template, whose braces would be escaped.
func (s *specConverter) formatURL(reference string) string {
	if !strings.Contains(reference, "{") {
		reference = markdown.NewTargetResolver(s.baseURL)(reference)
	}
	return textutil.SanitizeLine(textutil.Truncate(reference, maxURLChars))
}

// resolveObject follows the references of v, which is not a schema. For an unresolved reference, it returns an object whose
// description contains that reference.
func (s *specConverter) resolveObject(v *value) *value {
	for range maxReferenceHops {
		reference := v.getString("$ref")
		if reference == "" || !s.consumeWorkBudget(len(reference)) {
			break
		}
		v = s.resolveReference(reference)
		if v == nil {
			description := &value{kind: stringKind, scalar: "Defined in " + s.formatCode(s.formatURL(reference))}
			return &value{kind: mappingKind, keys: []string{"description"}, items: []*value{description}}
		}
	}
	return v
}

func (s *specConverter) writeOverview() {
	info := s.root.getMember("info")
	annotations := []string{"OpenAPI " + cmp.Or(s.root.getString("openapi"), s.root.getString("swagger"))}
	if version := info.getString("version"); version != "" {
		annotations = append(annotations, "API version "+version)
	}
	if license := info.getMember("license").getString("name"); license != "" {
		annotations = append(annotations, license)
	}
	s.writeParagraph("", s.formatText(strings.Join(annotations, " · ")))
	s.writeLists(s.listServers(s.root))
	s.writeDescription(info.getString("summary"))
	description := s.cleanDescription(info.getString("description"))
	if slices.ContainsFunc(markdown.Parse(description), func(block page.Block) bool { return block.Kind == page.Heading }) {
		s.writeHeading(2, "Overview")
	}
	s.writer.WriteNested(2, func() { s.writer.WriteMarkdown(description, nil) })
	s.writeExternalDocs(s.root)
	s.writeSecuritySchemes()
}

// listServers returns the base URLs that owner declares. owner is the root object, a path item or an operation.
func (s *specConverter) listServers(owner *value) labeledList {
	b := s.newListBuilder(0, page.MaxBytes)
	b.startList("Servers")
	host, basePath := owner.getString("host"), owner.getString("basePath")
	if host+basePath != "" { // OpenAPI 2 has these fields instead of servers
		if schemes := owner.getMember("schemes").toStrings(); host != "" && len(schemes) > 0 {
			host = schemes[max(slices.Index(schemes, "https"), 0)] + "://" + host
		} else if host != "" {
			host = "//" + host
		}
		b.addItem(0, s.formatCode(s.formatURL(host+basePath)), "")
	}
	for _, server := range owner.getMember("servers").getListItems() {
		b.addItem(0, s.formatCode(s.formatURL(server.getString("url"))), server.getString("description"))
		for name, variable := range server.getMember("variables").iterateMembers() {
			label := joinAnnotations(s.formatCode(name), b.listConstraints(s.flattenSchema(variable))...)
			b.addItem(1, label, variable.getString("description"))
		}
	}
	return b.lists[0]
}

func (s *specConverter) writeExternalDocs(owner *value) {
	docs := owner.getMember("externalDocs")
	if docs.getString("url") == "" {
		return
	}
	link := s.writer.Capture(func() {
		s.writer.WriteLink(s.formatURL(docs.getString("url")), func() {
			s.writer.WriteText(cmp.Or(docs.getString("description"), "the documentation"), markdown.Plaintext)
		})
	})
	s.writeParagraph("", "See "+link+".")
}

// writeSchemas writes a section for each named schema. The schemas that it refers to are not expanded.
func (s *specConverter) writeSchemas() {
	schemas := cmp.Or(s.root.getMember("components").getMember("schemas"), s.root.getMember("definitions"))
	if schemas == nil || len(schemas.keys) == 0 {
		return
	}
	s.writeHeading(2, "Schemas")
	for name, definition := range schemas.iterateMembers() {
		s.writeHeading(3, name, "schema/"+name, "/components/schemas/"+name, "/definitions/"+name)
		s.writeSchema(s.flattenSchema(definition))
	}
}
