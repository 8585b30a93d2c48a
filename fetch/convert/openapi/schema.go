package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webagentd/fetch/page"
)

const (
	// maxListDepth is the list depth from which members are omitted. It is within the nesting limit of the Markdown
	// writer.
	maxListDepth = 10
	// maxContainerDepth is the maximum number of nested arrays and maps in a type name.
	maxContainerDepth = 4
	maxEnumValues     = 300
	// These constants are the maximum lengths of values that are formatted as JSON.
	maxEnumValueChars     = 200
	maxConstraintChars    = 400
	maxInlineExampleChars = 120
)

// listBuilder collects the lists of one operation or one named schema.
type listBuilder struct {
	*specConverter
	lists          []labeledList
	estimatedBytes int // the approximate length of lists as Markdown
	// maxSchemaDepth is the maximum number of nested named schemas that are expanded.
	maxSchemaDepth  int
	maxBytes        int
	expandedSchemas map[*value]bool // each named schema is expanded once, so that cycles terminate
}

func (s *specConverter) newListBuilder(maxSchemaDepth, maxBytes int) *listBuilder {
	return &listBuilder{specConverter: s, maxSchemaDepth: maxSchemaDepth, maxBytes: maxBytes, expandedSchemas: map[*value]bool{}}
}

func (b *listBuilder) isOverLimit() bool { return b.err != nil || b.estimatedBytes > b.maxBytes }

func (b *listBuilder) startList(label string) { b.lists = append(b.lists, labeledList{label: label}) }

// addItem appends an item at depth to the current list. label is inline Markdown, and description is Markdown from the
// spec.
func (b *listBuilder) addItem(depth int, label, description string) {
	if item := (listItem{depth, label, description}); !b.isOverLimit() && b.consumeWorkBudget(item.estimateSize()) {
		list := &b.lists[len(b.lists)-1]
		list.items = append(list.items, item)
		b.estimatedBytes += item.estimateSize()
	}
}

// joinCodeSpans returns names as comma-separated code spans.
func (b *listBuilder) joinCodeSpans(names []string) string {
	var spans []string
	for _, name := range names {
		if b.consumeWorkBudget(len(name) + valueVisitCost) {
			spans = append(spans, b.formatCode(name))
		}
	}
	return strings.Join(spans, ", ")
}

// fieldDescriptor describes a parameter, a body or a property, apart from its schema.
type fieldDescriptor struct {
	label       string
	location    string // the "in" value of a parameter
	annotations []string
	description string
	isRequired  bool
}

// addField adds f at depth, with the members of its schema s below it. schemaDepth counts the enclosing named schemas.
func (b *listBuilder) addField(depth int, f fieldDescriptor, s *schema, schemaDepth int) {
	if b.isOverLimit() {
		return
	}
	typeName, elementSchema, constraints := b.describeType(s)
	annotations := []string{f.location, typeName}
	if f.isRequired {
		annotations = append(annotations, "required")
	}
	annotations = slices.Concat(annotations, f.annotations, constraints)
	var omissionReason string
	switch {
	case !elementSchema.hasMembers():
	case b.expandedSchemas[elementSchema.namedSchema]:
		omissionReason = "as above"
	case elementSchema.namedSchema != nil && schemaDepth >= b.maxSchemaDepth:
		omissionReason = "see its schema"
	case depth >= maxListDepth:
		omissionReason = "the source has its members"
	}
	description := cmp.Or(f.description, s.getString("description"), elementSchema.getString("description"))
	if omissionReason != "" && elementSchema.namedSchema != nil &&
		description == elementSchema.namedSchema.getString("description") {
		description = "" // description is written where the schema is expanded
	}
	b.addItem(depth, joinAnnotations(f.label, append(annotations, omissionReason)...), description)
	if !elementSchema.hasMembers() || omissionReason != "" {
		return
	}
	if elementSchema.namedSchema != nil {
		b.expandedSchemas[elementSchema.namedSchema] = true
		schemaDepth++
	}
	b.addMembers(depth+1, elementSchema, schemaDepth)
}

// writeSchema writes the body of the section for the named schema definition.
func (s *specConverter) writeSchema(definition *schema) {
	b := s.newListBuilder(0, page.MaxBytes)
	typeName, elementSchema, constraints := b.describeType(definition)
	s.writeDescription(definition.getString("description"))
	annotations := joinAnnotations("", append([]string{typeName}, constraints...)...)
	if annotations != "object" && annotations != "" || !elementSchema.hasMembers() {
		s.writeParagraph("", "Type: "+cmp.Or(annotations, "any"))
	}
	if elementSchema.namedSchema == nil {
		b.startList("")
		b.addMembers(0, elementSchema, 0)
		s.writeLists(b.lists...)
	}
}

func (b *listBuilder) addMembers(depth int, s *schema, schemaDepth int) {
	for _, p := range b.listProperties(s) {
		if !b.isOverLimit() {
			b.addField(
				depth,
				fieldDescriptor{label: b.formatCode(p.name), isRequired: p.isRequired},
				b.flattenSchema(p.definitions...),
				schemaDepth,
			)
		}
	}
	for pattern, part := range s.getKeyword("patternProperties").iterateMembers() {
		b.addField(depth, fieldDescriptor{label: "keys that match " + b.formatCode(pattern)}, b.flattenSchema(part), schemaDepth)
	}
	additionalProperties := s.getKeyword("additionalProperties")
	if additionalProperties != nil && len(additionalProperties.keys) > 0 && s.hasMembers() {
		b.addField(depth, fieldDescriptor{label: "other keys"}, b.flattenSchema(additionalProperties), schemaDepth)
	}
	for _, group := range []struct{ key, label string }{{"oneOf", "One of:"}, {"anyOf", "Any of:"}, {"prefixItems", "In order:"}} {
		for _, subschema := range s.subschemas {
			subschemas := subschema.getMember(group.key).getListItems()
			if len(subschemas) == 0 || unwrapNullable(subschema) != nil {
				continue
			}
			b.addItem(depth, group.label, "")
			for i := 0; i < len(subschemas) && !b.isOverLimit(); i++ {
				label := b.formatText(subschemas[i].getString("title"))
				b.addField(depth+1, fieldDescriptor{label: label}, b.flattenSchema(subschemas[i]), schemaDepth)
			}
		}
	}
}

// describeType returns the type name of s, the schema inside its arrays and maps, and the constraints of all those
// levels.
func (b *listBuilder) describeType(s *schema) (typeName string, elementSchema *schema, constraints []string) {
	var containers string
	for range maxContainerDepth {
		element, container := s.findElementSchema()
		if element == nil {
			break
		}
		containers += container + " of "
		constraints = append(constraints, b.listConstraints(s)...)
		s = b.flattenSchema(element)
	}
	types := strings.Join(s.getKeyword("type").toStrings(), " or ")
	b.consumeWorkBudget(len(types) + len(s.getKeyword("type").getListItems()))
	typeName = b.formatText(types + " " + s.getString("format"))
	switch {
	case s.unresolvedRef != "":
		typeName = "defined in " + b.formatCode(s.unresolvedRef)
	case s.name != "" && (s.hasMembers() || typeName == ""):
		typeName = b.formatText(s.name)
	case typeName == "" && s.getKeyword("properties") != nil:
		typeName = "object"
	case typeName == "" && containers != "":
		typeName = "values"
	}
	innerConstraints := b.listConstraints(s)
	if containers != "" && len(innerConstraints) > 0 {
		innerConstraints[0] = "for each: " + innerConstraints[0]
	}
	return containers + typeName, s, append(constraints, innerConstraints...)
}

// constraintKeywords lists the schema keywords that are written with their values.
var constraintKeywords = [...]string{
	"const", "default", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf", "minLength",
	"maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "contentMediaType", "discriminator", "not",
	"if", "then", "else", "dependentRequired",
}

// listConstraints returns the keywords of s other than its type, as inline Markdown.
func (b *listBuilder) listConstraints(s *schema) (constraints []string) {
	if s.isNullable || s.getString("nullable") == "true" || s.getString("x-nullable") == "true" {
		constraints = append(constraints, "nullable")
	}
	for _, key := range [...]string{"deprecated", "readOnly", "writeOnly", "uniqueItems"} {
		if s.getString(key) == "true" {
			constraints = append(constraints, key)
		}
	}
	if enumValues := s.getKeyword("enum").getListItems(); len(enumValues) > 0 {
		var formattedValues []string
		for _, v := range enumValues[:min(len(enumValues), maxEnumValues)] {
			formattedValues = append(formattedValues, v.formatJSON(maxEnumValueChars))
		}
		constraints = append(constraints, "one of "+b.joinCodeSpans(formattedValues))
		if len(enumValues) > len(formattedValues) {
			constraints = append(constraints, fmt.Sprintf("%d more in the source", len(enumValues)-len(formattedValues)))
		}
	}
	for _, key := range constraintKeywords {
		if v := s.getKeyword(key); v != nil {
			constraints = append(constraints, key+" "+b.formatCode(v.formatJSON(maxConstraintChars)))
		}
	}
	if pattern := s.getString("pattern"); pattern != "" {
		constraints = append(constraints, "pattern "+b.formatCode(pattern))
	}
	if s.getString("additionalProperties") == "false" {
		constraints = append(constraints, "no other keys")
	}
	example := s.getKeyword("example")
	if examples := s.getKeyword("examples").getListItems(); len(examples) > 0 {
		example = examples[0]
	}
	if example != nil && !s.hasMembers() {
		constraints = append(constraints, "example "+b.formatCode(example.formatJSON(maxInlineExampleChars)))
	}
	return constraints
}
