package dom

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// maxSelectorParts is the maximum number of simple selectors in a selector that is evaluated.
const maxSelectorParts = 12

// maxSiblingSteps is the maximum number of siblings that are examined for a pseudo-class.
const maxSiblingSteps = 16

// simpleSelector is one condition of a CSS selector, or a combinator.
type simpleSelector struct {
	kind     byte   // '.', '#', '[', ':', tagKind, or one of the combinators ' ', '>', '+' and '~'
	operator byte   // for an attribute: 0 if any value matches, '=', or the character before '='
	name     string // of the class, ID, attribute, pseudo-class or tag
	value    string // of the attribute
	position int    // of a pseudo-class: the required position among the siblings, starting at 1
}

// tagKind is the kind of a type selector.
const tagKind = 't'

// anyTag is the name in the ruleKey of a universal selector.
const anyTag = "*"

func (s simpleSelector) isCombinator() bool { return strings.IndexByte(" >+~", s.kind) >= 0 }

// selector is a parsed CSS selector, in source order.
type selector []simpleSelector

// stateAttributeWords are parts of the names of attributes that scripts change, for example when a page has loaded.
var stateAttributeWords = []string{"cloak", "state", "load", "lazy", "src", "tab", "panel", "aria-", "open", "style", "hidden"}

// parseSelector parses text, such as "main p.a > [data-b=c]". It returns nil if text has a condition that depends on a
// state, such as :hover or :not(.active), or that is not supported.
func parseSelector(text string) selector {
	var parsed selector
	for rest := strings.TrimSpace(text); rest != ""; {
		part, length := parseSimpleSelector(rest)
		if length == 0 || len(parsed) == maxSelectorParts {
			return nil
		}
		parsed = append(parsed, part)
		rest = rest[length:]
	}
	if len(parsed) == 0 || parsed[0].isCombinator() || parsed[len(parsed)-1].isCombinator() {
		return nil
	}
	return parsed
}

// parseSimpleSelector parses the simple selector or combinator at the start of text. length is 0 if it is not supported.
func parseSimpleSelector(text string) (part simpleSelector, length int) {
	switch kind := text[0]; kind {
	case '.', '#':
		length = 1 + measureEscapedName(text[1:])
		if length == 1 {
			return part, 0
		}
		return simpleSelector{kind: kind, name: strings.ReplaceAll(text[1:length], `\`, "")}, length
	case ':':
		return parsePseudoClass(text)
	case '[':
		return parseAttributeSelector(text)
	case '*':
		return simpleSelector{kind: tagKind}, 1
	}
	if length = measureName(text); length > 0 {
		return simpleSelector{kind: tagKind, name: strings.ToLower(text[:length])}, length
	}
	length = len(text) - len(strings.TrimLeft(text, " \t\r\n>+~"))
	return simpleSelector{kind: (strings.TrimSpace(text[:length]) + " ")[0]}, length
}

// parseAttributeSelector parses the attribute selector at the start of text. length is 0 if it is malformed, or if its
// attribute describes a state.
func parseAttributeSelector(text string) (part simpleSelector, length int) {
	condition, _, isClosed := strings.Cut(text[len("["):], "]")
	name := condition[:measureName(condition)]
	isState := ContainsAny(name, stateAttributeWords...) || isAnimationAttribute(name)
	if !isClosed || name == "" || isState && !HasAnyPrefix(name, "data-v-", "data-astro-", "_ng") {
		return part, 0
	}
	part = simpleSelector{kind: '[', name: name}
	if comparison := condition[len(name):]; comparison != "" {
		_, value, _ := strings.Cut(comparison, "=")
		part.operator = comparison[0]
		part.value = strings.Trim(value, `"' `)
	}
	return part, len(condition) + len("[]")
}

// parsePseudoClass parses the pseudo-class at the start of text. length is 0 unless it selects by position, or excludes
// a state that requires user input.
func parsePseudoClass(text string) (part simpleSelector, length int) {
	part = simpleSelector{kind: ':', name: text[1 : 1+measureName(text[1:])]}
	length = 1 + len(part.name)
	argument, _, hasArgument := strings.Cut(strings.TrimPrefix(text[length:], "("), ")")
	switch part.name {
	case "first-child", "first-of-type", "last-child", "last-of-type", "only-child":
		part.position = 1
		return part, length
	case "root":
		return simpleSelector{kind: tagKind, name: "html"}, length
	case "nth-child", "nth-of-type":
		part.position, _ = strconv.Atoi(argument)
	case "not":
		if hasArgument && HasAnyPrefix(argument, ":focus", ":active") {
			return simpleSelector{kind: tagKind}, length + len(argument) + len("()")
		}
	}
	if !hasArgument || part.position < 1 || part.position > maxSiblingSteps {
		return part, 0
	}
	return part, length + len(argument) + len("()")
}

// measureEscapedName returns the length of the identifier at the start of text, in which a backslash may escape a symbol.
func measureEscapedName(text string) int {
	length := measureName(text)
	for length+1 < len(text) && text[length] == '\\' {
		length += len(`\:`)
		length += measureName(text[length:])
	}
	return length
}

// measureName returns the length of the CSS identifier at the start of text.
func measureName(text string) (length int) {
	for length < len(text) && isNameByte(text[length]) {
		length++
	}
	return length
}

func isNameByte(c byte) bool { return IsLetter(c) || IsDigit(c) || c == '-' || c == '_' }

// isComponentScope reports whether s is the class or attribute with which Vue, Angular, Astro, Svelte or styled-jsx
// limits a rule to one component.
func (s simpleSelector) isComponentScope() bool {
	return HasAnyPrefix(s.name, "data-v-", "data-astro-", "_ngcontent-", "astro-", "svelte-", "jsx-")
}

// findKey returns the most selective condition on the subject of s: its last class, ID or attribute, or else its tag.
// key.name is empty if there is none.
func (s selector) findKey() (key ruleKey) {
	for _, part := range slices.Backward(s) {
		switch {
		case part.isCombinator():
			return key
		case part.kind == tagKind:
			key = ruleKey{part.kind, cmp.Or(part.name, key.name, anyTag)}
		case part.kind != ':' && !part.isComponentScope():
			return ruleKey{part.kind, part.name}
		}
	}
	return key
}

// findLastNamedPart returns the last class, ID or attribute in s. key.name is empty if there is none.
func (s selector) findLastNamedPart() (key ruleKey) {
	for _, part := range s {
		if strings.IndexByte(".#[", part.kind) >= 0 && !part.isComponentScope() {
			key = ruleKey{part.kind, part.name}
		}
	}
	return key
}

// matchesElement reports whether element matches s. Each other element that it examines decrements stepBudget, and the
// combinators match nothing once that is 0.
func (s selector) matchesElement(element *html.Node, stepBudget *int) bool {
	for i, part := range slices.Backward(s) {
		if !part.isCombinator() {
			if !part.matchesElement(element) {
				return false
			}
			continue
		}
		relative := findRelative(element, part.kind)
		for ; relative != nil && *stepBudget > 0; relative = findRelative(relative, part.kind) {
			*stepBudget--
			if s[:i].matchesElement(relative, stepBudget) {
				return true
			}
			if part.kind == '>' || part.kind == '+' {
				break
			}
		}
		return false
	}
	return true
}

// findRelative returns the parent of element if combinator is ' ' or '>', and otherwise its previous sibling element.
func findRelative(element *html.Node, combinator byte) *html.Node {
	if combinator == ' ' || combinator == '>' {
		return element.Parent
	}
	return findSiblingElement(element, getPreviousSibling)
}

// findSiblingElement returns the first element that repeated calls of step reach from element, or nil.
func findSiblingElement(element *html.Node, step func(*html.Node) *html.Node) *html.Node {
	const maxSkippedNodes = 8
	for range maxSkippedNodes {
		element = step(element)
		if element == nil || element.Type == html.ElementNode {
			return element
		}
	}
	return nil
}

func (s simpleSelector) matchesElement(element *html.Node) bool {
	n := Node{Node: element}
	switch s.kind {
	case tagKind:
		return s.name == "" || s.name == element.Data
	case '#':
		return n.Attribute("id") == s.name
	case '.':
		class := n.Attribute("class")
		return containsWord(class[:min(len(class), maxClassBytes)], s.name)
	case '[':
		value, hasAttribute := n.LookupAttribute(s.name)
		return hasAttribute && s.matchesValue(value[:min(len(value), maxClassBytes)])
	}
	if s.name == "only-child" {
		return findRelative(element, '+') == nil && findSiblingElement(element, getNextSibling) == nil
	}
	return s.matchesPosition(element)
}

func getNextSibling(n *html.Node) *html.Node     { return n.NextSibling }
func getPreviousSibling(n *html.Node) *html.Node { return n.PrevSibling }

// matchesPosition reports whether element has the position among its siblings that the pseudo-class s requires.
func (s simpleSelector) matchesPosition(element *html.Node) bool {
	step := getPreviousSibling
	if strings.HasPrefix(s.name, "last") {
		step = getNextSibling
	}
	position := 1
	sibling := findSiblingElement(element, step)
	for count := 0; sibling != nil && count < maxSiblingSteps && position <= s.position; count++ {
		if sibling.Data == element.Data || !strings.HasSuffix(s.name, "type") {
			position++
		}
		sibling = findSiblingElement(sibling, step)
	}
	return sibling == nil && position == s.position
}

// matchesValue reports whether value satisfies the attribute selector s.
func (s simpleSelector) matchesValue(value string) bool {
	switch s.operator {
	case 0:
		return true
	case '*':
		return strings.Contains(value, s.value)
	case '^':
		return strings.HasPrefix(value, s.value)
	case '$':
		return strings.HasSuffix(value, s.value)
	case '~':
		return containsWord(value, s.value)
	}
	return value == s.value
}

// containsWord reports whether word is one of the space-separated words in list.
func containsWord(list, word string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for candidate := range strings.FieldsSeq(list) {
		if candidate == word {
			return true
		}
	}
	return false
}
