package sourcecode

import (
	"strings"

	"webagentd/internal/text/terms"
)

var (
	modifierKeywords = terms.NewLazySet(`export default declare abstract async static readonly public private protected internal
		override get set accessor pub unsafe extern final sealed open partial virtual inline data typedef mut`)
	controlKeywords = terms.NewLazySet(
		`if else for while do switch case try catch except finally return throw new import use using
		package await lambda break continue delete typeof void super assert`,
	)
	continuationKeywords = terms.NewLazySet(`extends implements where else catch finally throws`)
	typeKeywords         = terms.NewLazySet(
		`class interface struct enum union trait object record protocol extension message service`,
	)
	functionKeywords = terms.NewLazySet(`function fn fun func def rpc`)
)

// A header is what the start of a statement declares. Its name is empty if it declares nothing.
type header struct {
	name             string
	isPublic         bool
	bodyKind         blockKind
	hasPublicMembers bool
}

func (p *sourceParser) parseHeader(s statement, outer block) header {
	limit := min(s.End, s.headerStart+maxHeaderBytes)
	h := header{isPublic: outer.isPublicByDefault, hasPublicMembers: p.language != "rust"}
	keyword, rest := h.cutModifiers(p.maskedText[min(s.headerStart, limit):limit])
	name, afterName := cutIdentifier(strings.TrimLeft(rest, "*! "))
	if (keyword == "const" || keyword == "enum") && (name == "fn" || name == "enum" || name == "class") {
		keyword = name
		name, afterName = cutIdentifier(afterName)
	}
	switch {
	case functionKeywords()[keyword] && (name != "" || outer.kind == moduleBlock):
		h.name = name
		if name == "" && isJavaScript(p.language) {
			h.name = "default"
		}
		h.bodyKind = functionBlock
	case outer.kind == functionBlock:
	case keyword == "impl" && p.language == "rust":
		h.parseImplementation(rest)
	case name != "" && typeKeywords()[keyword] && (!strings.HasPrefix(p.language, "c") || !strings.HasPrefix(afterName, "*")):
		h.name = name
		h.bodyKind = memberBlock
		h.hasPublicMembers = h.hasPublicMembers || keyword != "struct"
	case name != "" && (keyword == "namespace" || keyword == "module" || keyword == "mod"):
		h.name = name
		h.bodyKind = moduleBlock
		h.isPublic = name != "tests" // a private module's items are often exported by its parent
	case name != "" && (keyword == "type" || keyword == "macro_rules"):
		h.name = name
		h.isPublic = h.isPublic || keyword == "macro_rules"
		if keyword == "type" {
			h.bodyKind = memberBlock
		}
	case name != "" && (keyword == "const" || keyword == "let" || keyword == "var" || keyword == "val"):
		h.parseAssignment(name, afterName)
	case strings.HasPrefix(rest, "!"), strings.HasPrefix(rest, `"`) && keyword == "module", keyword == "global",
		keyword == "" && strings.HasPrefix(rest, `"`) && outer.kind == moduleBlock:
		h.bodyKind = outer.kind // a macro call, an ambient module or an extern block
		h.hasPublicMembers = outer.isPublicByDefault
	case isJavaScript(p.language) || p.language == "rust":
		h.parseMember(keyword, rest, outer.kind)
	default:
		h.parseTypedFunction(keyword + " " + rest)
	}
	h.isPublic = h.isPublic && strings.IndexAny(h.name, "_#") != 0
	return h
}

// cutModifiers applies the modifiers that text starts with to h, and returns the next identifier and the rest.
func (h *header) cutModifiers(text string) (word, rest string) {
	for {
		word, rest = cutIdentifier(strings.TrimLeft(text, "* "))
		isRestricted := word == "pub" && strings.HasPrefix(rest, "(")
		if isRestricted {
			_, rest, _ = strings.Cut(rest, ")")
		}
		if word == "extern" {
			rest = strings.TrimLeft(rest, `" `)
			if strings.HasPrefix(rest, "{") {
				return "", `"`
			}
		}
		next := strings.TrimLeft(rest, "*# ")
		if !modifierKeywords()[word] || next == "" || !isIdentifierByte(next[0]) {
			return word, rest
		}
		switch word {
		case "export", "public", "pub":
			h.isPublic = !isRestricted
		case "private", "internal":
			h.isPublic = false
		}
		text = rest
	}
}

// parseImplementation names a Rust impl block after its type. rest follows the keyword.
func (h *header) parseImplementation(rest string) {
	rest, _, _ = strings.Cut(rest, "{")
	var outsideGenerics strings.Builder
	depth := 0
	for _, r := range strings.ReplaceAll(rest, "->", "") {
		switch {
		case r == '<':
			depth++
		case r == '>':
			depth--
		case depth == 0:
			outsideGenerics.WriteRune(r)
		}
	}
	for word := range strings.FieldsSeq(outsideGenerics.String()) {
		if word == "where" {
			break
		}
		h.hasPublicMembers = h.hasPublicMembers || word == "for"
		h.name = strings.TrimLeft(word[strings.LastIndex(word, ":")+1:], "&")
	}
	h.isPublic = true
	h.bodyKind = memberBlock
}

// parseAssignment sets h from the identifier name and from rest, an optional type and a value. It ignores a require
// call.
func (h *header) parseAssignment(name, rest string) {
	value := trimLeftSpace(rest[strings.IndexAny(rest, "=:")+1:])
	switch keyword, _ := cutIdentifier(value); {
	case keyword == "require":
		return
	case strings.HasPrefix(value, "{"), keyword == "class":
		h.bodyKind = memberBlock
	case keyword == "function":
		h.bodyKind = functionBlock
	}
	h.name = name
}

// parseMember sets h from name and rest, which are a field, method or variant in a block of outerKind, or an assignment
// such as Client.prototype.send = function () {}.
func (h *header) parseMember(name, rest string, outerKind blockKind) {
	if name == "" && strings.HasPrefix(rest, "#") {
		if name, rest = cutIdentifier(rest[1:]); name != "" {
			name = "#" + name
		}
	}
	for name != "" && strings.HasPrefix(rest, ".") {
		var property string
		property, rest = cutIdentifier(rest[1:])
		name += "." + property
	}
	rest = strings.TrimLeft(rest, "?!")
	switch {
	case name == "":
	case strings.HasPrefix(rest, "=") && strings.IndexAny(rest[1:], "=>") != 0, strings.HasPrefix(rest, ":") &&
		!strings.HasPrefix(rest, "::"):
		h.parseAssignment(name, rest)
	case outerKind == memberBlock && (rest == "" || strings.IndexByte("(<,;{", rest[0]) >= 0):
		h.name = name
	}
}

// parseTypedFunction sets h.name to the identifier before the parameter list in text, a C-style function header.
func (h *header) parseTypedFunction(text string) {
	before, _, hasParameters := strings.Cut(text, "(")
	words := strings.FieldsFunc(before, func(r rune) bool { return strings.ContainsRune(" \t\r\n*&", r) })
	if !hasParameters || len(words) == 0 || strings.ContainsAny(before, "={#") {
		return
	}
	if name := words[len(words)-1]; !controlKeywords()[name] && (words[0] == "void" || !controlKeywords()[words[0]]) {
		h.name = name
	}
}
