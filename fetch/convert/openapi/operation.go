package openapi

import (
	"cmp"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

// The schemas of an operation are expanded to the depth at which it is within maxOperationBytes, and all operations are
// within maxTotalOperationBytes. Deeper schemas have only their own sections.
const maxOperationBytes, maxTotalOperationBytes = 64 << 10, 8 << 20

const (
	maxHeadingSummaryBytes = 120
	maxAnchorBytes         = 500
	maxListedExamples      = 3
	maxExampleChars        = 800
	// maxComparedSchemaChars is the maximum length of a schema that is compared with the schema of another media type.
	maxComparedSchemaChars = 500
	// operationCost is the work budget for storing one operation.
	operationCost = 1 << 10
)

type operation struct {
	*value
	name     string // the method and the path, such as GET /pets
	pathItem *value
}

func isHTTPMethod(key string) bool {
	return slices.Contains([]string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}, key)
}

// writeOperations writes a section for each tag, with a subsection for each of its operations.
func (s *specConverter) writeOperations() {
	var groupOrder []string
	groups, tags := map[string][]operation{}, map[string]*value{}
	for _, tag := range s.root.getMember("tags").getListItems() {
		groupOrder = append(groupOrder, tag.getString("name"))
		tags[tag.getString("name")] = tag
	}
	operationCount := 0
	sources := []struct{ key, group string }{{"paths", "Operations"}, {"webhooks", "Webhooks"}, {"x-webhooks", "Webhooks"}}
	for _, source := range sources {
		for _, op := range s.listOperations(s.root.getMember(source.key)) {
			group := source.group
			if names := op.getMember("tags").getListItems(); len(names) > 0 && source.key == "paths" {
				group = cmp.Or(names[0].String(), group)
			}
			groupOrder = append(groupOrder, group)
			groups[group] = append(groups[group], op)
			operationCount++
		}
	}
	for _, group := range groupOrder {
		tag, operations := tags[group], groups[group]
		if len(operations) == 0 && tag.getString("description") == "" {
			continue
		}
		delete(groups, group)
		delete(tags, group)
		s.writeHeading(2, group, "tag/"+group)
		s.writeDescription(tag.getString("description"))
		s.writeExternalDocs(tag)
		for _, op := range operations {
			s.writeOperation(op, group, min(maxOperationBytes, maxTotalOperationBytes/operationCount))
		}
	}
}

func (s *specConverter) listOperations(paths *value) (operations []operation) {
	for name, declaredItem := range paths.iterateMembers() {
		pathItem := s.resolveObject(declaredItem)
		if pathItem.getMember("description") != nil && declaredItem.getMember("$ref") != nil &&
			!slices.ContainsFunc(pathItem.keys, isHTTPMethod) {
			operations = append(operations, operation{pathItem, name, nil}) // pathItem is a reference to another file
		}
		for method, op := range pathItem.iterateMembers() {
			if s.consumeWorkBudget(1) && isHTTPMethod(method) && !strings.HasPrefix(name, "x-") &&
				s.consumeWorkBudget(operationCost+len(name)) {
				operations = append(operations, operation{s.resolveObject(op), strings.ToUpper(method) + " " + name, pathItem})
			}
		}
	}
	return operations
}

func (s *specConverter) writeOperation(op operation, group string, maxBytes int) {
	heading, summary := op.name, textutil.SanitizeLine(op.getString("summary"))
	if summary != "" && len(summary) <= maxHeadingSummaryBytes {
		heading += " — " + summary
		summary = ""
	}
	if op.getBool("deprecated") {
		heading += " (deprecated)"
	}
	// The anchors are op.name and the fragments that API viewers generate.
	id := op.getString("operationId")
	anchors := []string{op.name}
	if id != "" && len(id)+len(group) < maxAnchorBytes {
		anchors = []string{id, op.name, "operation/" + id, "tag/" + group + "/operation/" + id, "/" + group + "/" + id}
	}
	s.writeHeading(3, heading, anchors...)
	s.writeDescription(summary)
	s.writeDescription(cmp.Or(op.getString("description"), op.pathItem.getString("description")))
	s.writeExternalDocs(op.value)
	s.writeParagraph("Operation ID", s.formatCode(id))
	servers := s.listServers(op.value)
	if len(servers.items) == 0 {
		servers = s.listServers(op.pathItem)
	}
	s.writeLists(servers)
	s.writeParagraph("Authentication", s.describeSecurity(op.value))
	s.writeLists(s.buildDetails(op, maxBytes)...)
}

// buildDetails returns the parameters, body, responses and callbacks of op, with schemas expanded to the depth that
// fits in maxBytes.
func (s *specConverter) buildDetails(op operation, maxBytes int) []labeledList {
	buildLists := func(maxSchemaDepth, maxBytes int) *listBuilder {
		b := s.newListBuilder(maxSchemaDepth, maxBytes)
		b.addOperation(op)
		return b
	}
	if s.writer.Len() > 2*maxTotalOperationBytes {
		return buildLists(0, page.MaxBytes).lists
	}
	for _, maxSchemaDepth := range []int{maxListDepth, 4, 2} {
		if b := buildLists(maxSchemaDepth, maxBytes); !b.isOverLimit() {
			return b.lists
		}
	}
	return buildLists(1, page.MaxBytes).lists
}

func (b *listBuilder) addOperation(op operation) {
	parameters, body := b.mergeParameters(op)
	b.startList("Parameters")
	b.addParameters(0, parameters)
	b.startList("Request body")
	consumes := cmp.Or(op.getMember("consumes"), b.root.getMember("consumes"))
	if body != nil {
		b.addBody(0, body, consumes)
	} else if consumes != nil && slices.ContainsFunc(parameters, isFormField) {
		b.addItem(0, b.joinCodeSpans(consumes.toStrings()), "the formData parameters")
	}
	b.startList("Responses")
	b.addResponses(0, "", op)
	b.startList("Callbacks")
	for name, callback := range op.getMember("callbacks").iterateMembers() {
		for _, request := range b.listOperations(b.resolveObject(callback)) {
			b.addCallback(name, request)
		}
	}
}

// addCallback adds op, the request of the callback name, and its responses.
func (b *listBuilder) addCallback(name string, op operation) {
	b.addItem(0, joinAnnotations(b.formatCode(op.name), b.formatText(name)),
		cmp.Or(op.getString("description"), op.getString("summary")))
	parameters, body := b.mergeParameters(op)
	b.addParameters(1, parameters)
	if body != nil {
		b.addBody(1, body, nil)
	}
	b.addResponses(1, "Response ", op)
}

func (b *listBuilder) addResponses(depth int, labelPrefix string, op operation) {
	for status, response := range op.getMember("responses").iterateMembers() {
		if b.isOverLimit() || strings.HasPrefix(status, "x-") {
			continue
		}
		response = b.resolveObject(response)
		b.addItem(depth, labelPrefix+b.formatCode(status), response.getString("description"))
		b.addContent(depth+1, response, cmp.Or(op.getMember("produces"), b.root.getMember("produces")), fieldDescriptor{})
		for name, header := range response.getMember("headers").iterateMembers() {
			b.addParameter(depth+1, name, "header", b.resolveObject(header))
		}
		for name, link := range response.getMember("links").iterateMembers() {
			link = b.resolveObject(link)
			target := b.formatCode(cmp.Or(link.getString("operationId"), link.getString("operationRef")))
			arguments := b.formatCode(link.getMember("parameters").formatJSON(maxConstraintChars))
			b.addItem(depth+1, joinAnnotations("Link "+b.formatText(name), target, arguments), link.getString("description"))
		}
	}
}

func isFormField(parameter *value) bool { return parameter.getString("in") == "formData" }

// mergeParameters merges the parameters of op with those of its path item, and returns the request body separately. In
// OpenAPI 2, the body is a parameter.
func (b *listBuilder) mergeParameters(op operation) (parameters []*value, body *value) {
	type parameterKey struct{ location, name string }
	body = b.resolveObject(op.getMember("requestBody"))
	indexes := map[parameterKey]int{}
	for _, p := range slices.Concat(op.pathItem.getMember("parameters").getListItems(), op.getMember("parameters").getListItems()) {
		p = b.resolveObject(p)
		key := parameterKey{p.getString("in"), p.getString("name")}
		switch i, isOverride := indexes[key]; {
		case !b.consumeWorkBudget(len(key.name) + valueVisitCost):
			return nil, nil
		case key.location == "body":
			body = p
		case isOverride && key.name != "":
			parameters[i] = p
		default:
			indexes[key] = len(parameters)
			parameters = append(parameters, p)
		}
	}
	return parameters, body
}

func (b *listBuilder) addParameters(depth int, parameters []*value) {
	for _, p := range parameters {
		b.addParameter(depth, p.getString("name"), p.getString("in"), p)
	}
}

func (b *listBuilder) addParameter(depth int, name, location string, parameter *value) {
	f := fieldDescriptor{
		label: b.formatCode(name), location: b.formatText(location),
		description: parameter.getString("description"), isRequired: parameter.getBool("required"),
	}
	for _, key := range []string{"style", "explode", "collectionFormat"} {
		if parameter.getMember(key) != nil {
			f.annotations = append(f.annotations, key+" "+b.formatCode(parameter.getString(key)))
		}
	}
	schema := parameter.getMember("schema")
	for mediaType, media := range parameter.getMember("content").iterateMembers() {
		schema = media.getMember("schema")
		f.annotations = append(f.annotations, "as "+b.formatCode(mediaType))
		break
	}
	// In OpenAPI 2, parameter has the schema keywords itself. In OpenAPI 3, it may add example or deprecated to schema.
	b.addField(depth, f, b.flattenSchema(parameter, schema), 0)
}

func (b *listBuilder) addBody(depth int, body, mediaTypes *value) {
	f := fieldDescriptor{annotations: []string{"optional"}, description: body.getString("description")}
	if body.getBool("required") {
		f.annotations[0] = "required"
	}
	sizeBefore := b.estimatedBytes
	b.addContent(depth, body, mediaTypes, f)
	if b.estimatedBytes == sizeBefore {
		b.addItem(depth, f.annotations[0], f.description)
	}
}

// addContent adds f at depth for each schema of message, a request body or a response. Media types with equal schemas
// share an item. mediaTypes applies in OpenAPI 2.
func (b *listBuilder) addContent(depth int, message, mediaTypes *value, f fieldDescriptor) {
	addMedia := func(types []string, media *value) {
		f.label = b.joinCodeSpans(types)
		b.addField(depth, f, b.flattenSchema(media.getMember("schema")), 0)
		b.addExamples(depth+1, media)
		f.description = ""
	}
	if message.getMember("schema") != nil {
		addMedia(mediaTypes.toStrings(), message)
	}
	content, groupStart := message.getMember("content"), 0
	formatSchema := func(i int) string { return content.items[i].getMember("schema").formatJSON(maxComparedSchemaChars) }
	for i := 0; content != nil && i < len(content.keys) && !b.isOverLimit(); i++ {
		schema := formatSchema(i)
		if i+1 == len(content.keys) || len(schema) >= maxComparedSchemaChars || formatSchema(i+1) != schema {
			addMedia(content.keys[groupStart:i+1], content.items[groupStart])
			groupStart = i + 1
		}
		b.consumeWorkBudget(len(schema) + valueVisitCost)
	}
}

func (b *listBuilder) addExamples(depth int, media *value) {
	addExample := func(label string, example *value) {
		b.addItem(depth, strings.TrimSuffix(label+": "+b.formatCode(example.formatJSON(maxExampleChars)), ": "), "")
	}
	if example := media.getMember("example"); example != nil {
		addExample("Example", example)
	}
	exampleCount := 0
	for name, example := range media.getMember("examples").iterateMembers() {
		exampleCount++
		if exampleCount > maxListedExamples {
			b.addItem(depth, "More examples are in the source", "")
			break
		}
		if b.root.getMember("swagger") == nil {
			example = b.resolveObject(example)
			example = cmp.Or(example.getMember("value"), example.getMember("externalValue"))
		}
		addExample(joinAnnotations("Example", b.formatText(name)), example)
	}
}
