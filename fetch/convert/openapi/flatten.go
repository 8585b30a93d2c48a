package openapi

import (
	"cmp"
	"path"
	"slices"

	"webagentd/internal/base/textutil"
)

const (
	// maxMergedSchemas is the maximum number of subschemas that are merged into one schema.
	maxMergedSchemas = 200
	// valueVisitCost is the work budget for visiting one value, measured in output bytes.
	valueVisitCost = 16
)

// schema is a schema with its references resolved and its allOf merged. An earlier element of subschemas overrides a
// later one.
type schema struct {
	subschemas    []*value
	name          string // the name of namedSchema
	namedSchema   *value // set if the schema is a reference to a named schema
	unresolvedRef string // a reference that could not be resolved
	isNullable    bool
}

func (s *specConverter) flattenSchema(parts ...*value) *schema {
	flattened := &schema{}
	for _, part := range parts {
		s.mergeSchema(flattened, part, true)
	}
	return flattened
}

// mergeSchema appends v and its subschemas to flattened. isOnlyStructuredSchema is set if no other subschema of
// flattened has members.
func (s *specConverter) mergeSchema(flattened *schema, v *value, isOnlyStructuredSchema bool) {
	if v == nil || len(flattened.subschemas) >= maxMergedSchemas ||
		!s.consumeWorkBudget(valueVisitCost+len(flattened.subschemas)) ||
		slices.Contains(flattened.subschemas, v) {
		return
	}
	flattened.subschemas = append(flattened.subschemas, v)
	isOnlyStructuredSchema = isOnlyStructuredSchema && v.getMember("properties") == nil
	if reference := v.getString("$ref"); reference != "" && s.consumeWorkBudget(len(reference)) {
		switch target := s.resolveReference(reference); {
		case target == nil:
			flattened.unresolvedRef = s.formatURL(reference)
		case isOnlyStructuredSchema && flattened.namedSchema == nil:
			flattened.name = textutil.Truncate(unescapePointer(path.Base(reference)), 200)
			flattened.namedSchema = target
			fallthrough
		default:
			s.mergeSchema(flattened, target, isOnlyStructuredSchema)
		}
	}
	allOf := v.getMember("allOf").getListItems()
	allOf = allOf[:min(len(allOf), maxMergedSchemas)]
	structuredCount := 0
	for _, part := range allOf {
		if cmp.Or(part.getMember("$ref"), part.getMember("properties"), part.getMember("allOf")) != nil {
			structuredCount++
		}
	}
	for _, part := range allOf {
		s.mergeSchema(flattened, part, isOnlyStructuredSchema && structuredCount <= 1)
	}
	if nonNullSchema := unwrapNullable(v); nonNullSchema != nil {
		flattened.isNullable = true
		s.mergeSchema(flattened, nonNullSchema, isOnlyStructuredSchema)
	}
}

// unwrapNullable returns X if v is a union of X and null, which is a nullable value in OpenAPI 3.1. Otherwise it
// returns nil.
func unwrapNullable(v *value) *value {
	choices := cmp.Or(v.getMember("anyOf"), v.getMember("oneOf")).getListItems()
	for i := 0; len(choices) == 2 && i < 2; i++ {
		if kind := choices[i].getMember("type"); kind != nil && kind.scalar == "null" {
			return choices[1-i]
		}
	}
	return nil
}

func (s *schema) getKeyword(key string) *value {
	for _, subschema := range s.subschemas {
		if v := subschema.getMember(key); v != nil && (key != "anyOf" && key != "oneOf" || unwrapNullable(subschema) == nil) {
			return v
		}
	}
	return nil
}

func (s *schema) getString(key string) string { return s.getKeyword(key).String() }

// property is a member of an object schema, with its definition in each subschema.
type property struct {
	name        string
	definitions []*value
	isRequired  bool
}

func (s *specConverter) listProperties(object *schema) (properties []*property) {
	byName := map[string]*property{}
	for _, subschema := range object.subschemas {
		for name, part := range subschema.getMember("properties").iterateMembers() {
			if !s.consumeWorkBudget(valueVisitCost) {
				return nil
			}
			if byName[name] == nil {
				byName[name] = &property{name: name}
				properties = append(properties, byName[name])
			}
			byName[name].definitions = append(byName[name].definitions, part)
		}
	}
	for _, subschema := range object.subschemas {
		for _, name := range subschema.getMember("required").getListItems() {
			if !s.consumeWorkBudget(valueVisitCost) {
				return nil
			}
			if byName[name.scalar] == nil { // name is required but not defined, as in the alternatives of a oneOf
				byName[name.scalar] = &property{name: name.scalar}
				properties = append(properties, byName[name.scalar])
			}
			byName[name.scalar].isRequired = true
		}
	}
	return properties
}

// hasMembers reports whether s has properties or alternatives to list.
func (s *schema) hasMembers() bool {
	return cmp.Or(
		s.getKeyword("properties"),
		s.getKeyword("patternProperties"),
		s.getKeyword("oneOf"),
		s.getKeyword("anyOf"),
		s.getKeyword("prefixItems"),
	) != nil ||
		s.getKeyword("required").getListItems() != nil
}

// findElementSchema returns the schema of the items of an array or the values of a map, with "array" or "map", or nil.
func (s *schema) findElementSchema() (*value, string) {
	if items := s.getKeyword("items"); items != nil && items.kind == mappingKind {
		return items, "array"
	}
	if values := s.getKeyword("additionalProperties"); values != nil && len(values.keys) > 0 && !s.hasMembers() {
		return values, "map"
	}
	return nil, ""
}
