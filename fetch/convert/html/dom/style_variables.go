package dom

import "strings"

// maxVariableBytes limits the length of a substituted value, which is parsed again for each use.
const maxVariableBytes = 64

// maxLocalSearchBytes is the maximum length of a list of declarations that is searched for a custom property.
const maxLocalSearchBytes = 512

// styleVariables resolves the custom properties that have one value in all of a page's style sheets.
type styleVariables struct {
	sheets []string
	values map[string]string // nil until the first use; a property with several values maps to ""
}

// resolveValue returns the value of the custom property if value is a reference to one and property can hide text. It
// returns value otherwise, or if v is nil. A definition in declarations has precedence over those in v.sheets.
func (v *styleVariables) resolveValue(property, value, declarations string) string {
	reference, isReference := strings.CutPrefix(value, "var(")
	if !isReference || v == nil {
		return value
	}
	switch property {
	case "display", "visibility", "opacity", "font-size", "color", "background", "background-color":
	default:
		return value
	}
	name, _, _ := strings.Cut(strings.TrimSuffix(reference, ")"), ",")
	name = strings.TrimSpace(name)
	definition := ""
	if len(declarations) <= maxLocalSearchBytes {
		_, definition, _ = strings.Cut(declarations, name+":")
		definition, _, _ = strings.Cut(definition, ";")
	}
	if definition == "" {
		definition = v.lookupDefinition(name)
	}
	if definition == "" || len(definition) > maxVariableBytes {
		return value
	}
	return strings.TrimSpace(definition)
}

// lookupDefinition returns the only value of the custom property name in v.sheets, or "".
func (v *styleVariables) lookupDefinition(name string) string {
	if v.values == nil {
		v.values = map[string]string{}
		for _, sheet := range v.sheets {
			v.readDefinitions(sheet)
		}
	}
	return v.values[name]
}

// readDefinitions adds the custom properties that sheet defines to v.values.
func (v *styleVariables) readDefinitions(sheet string) {
	for {
		start := strings.Index(sheet, "--")
		if start < 0 {
			return
		}
		nameEnd := start + measureName(sheet[start:])
		name := sheet[start:nameEnd]
		isPartOfName := start > 0 && isNameByte(sheet[start-1])
		sheet = sheet[nameEnd:]
		if isPartOfName || !strings.HasPrefix(sheet, ":") {
			continue
		}
		valueEnd := strings.IndexAny(sheet, ";{}")
		if valueEnd < 0 {
			return
		}
		value := strings.TrimSpace(sheet[len(":"):valueEnd])
		if previous, isDefined := v.values[name]; isDefined && previous != value {
			value = ""
		}
		v.values[name] = value
		sheet = sheet[valueEnd:]
	}
}
