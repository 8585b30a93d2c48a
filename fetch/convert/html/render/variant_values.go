package render

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// The functions in this file recognize a variant in markup that no convention reserves for variants, from its value.

// isVariantName reports whether the lower-case word names a language, a tool, an edition or a kind of deployment.
func isVariantName(word string) bool {
	switch word {
	case "python", "ruby", "java", "javascript", "typescript", "node", "nodejs", "php", "rust", "golang", "csharp", "dotnet",
		"kotlin", "swift", "react", "vue", "angular", "npm", "yarn", "pnpm", "pip", "conda", "docker", "kubernetes", "maven",
		"gradle", "aws", "azure", "gcp", "mysql", "postgres", "postgresql", "sqlite", "cloud", "saas", "self-hosted",
		"self-managed", "on-prem", "on-premises", "enterprise", "community", "oss", "legacy":
		return true
	}
	return slices.Contains(platformNames, word)
}

// isVersionName reports whether word has a form that only version numbers have, such as "v2" or "2.x".
func isVersionName(word string) bool {
	number, hasPrefix := strings.CutPrefix(word, "v")
	number, hasSuffix := strings.CutSuffix(number, ".x")
	return (hasPrefix || hasSuffix) && number != "" && strings.Trim(number, "0123456789.") == ""
}

// isConditionKey reports whether the attribute key usually contains the condition under which its element is shown.
func isConditionKey(key string) bool {
	switch getLastWord(key) {
	case "variant", "when", "if", "show", "only", "release", "plan", "tier", "deployment", "flavor", "distro", "tool", "props":
		return true
	}
	return false
}

// versionLabelPattern matches a version number after a name, such as "Version 9", or one with a period, such as "9.0".
var versionLabelPattern = textutil.LazyRegexp(`^(?:[A-Za-z]+[ -]?\d\d?|\d+\.\d+)(?:\.\d+)*$`)

// findDistinguishingValue returns the version in a data attribute or label of n that differs on an adjacent block with a
// nearly equal text, or "". Such blocks are alternatives, whatever the name of the attribute.
func findDistinguishingValue(n *dom.Node) string {
	if !n.IsBlock || n.CharCount <= dom.PhraseChars || n.CharCount > dom.ShortTextChars || n.LinkCharCount > 0 || !n.IsSmall() {
		return ""
	}
	for _, a := range n.Attr {
		isLabel := a.Key == "aria-label" || strings.HasPrefix(a.Key, "data-") && !isIdentifierKey(a.Key)
		if !isLabel || len(a.Val) > dom.PhraseChars || !versionLabelPattern().MatchString(a.Val) {
			continue
		}
		for _, sibling := range [...]*dom.Node{n.PreviousNonBlank(), n.NextNonBlank()} {
			isAlternative := sibling != nil && sibling.Tag == n.Tag && sibling.Class == n.Class && sibling.IsSmall() &&
				sibling.CharCount <= dom.ShortTextChars && sibling.Attribute(a.Key) != "" && sibling.Attribute(a.Key) != a.Val
			if isAlternative && haveEqualStart(n, sibling) && !containsVariant(n, a.Val) {
				return markdown.CleanLine(a.Val)
			}
		}
		break // only the first candidate is compared, which bounds the cost
	}
	return ""
}

// isIdentifierKey reports whether the attribute key usually contains an identifier, a position or a setting.
func isIdentifierKey(key string) bool {
	return dom.ContainsAny(key,
		"id", "key", "index", "pos", "line", "test", "hash", "delay", "time", "date", "sku", "ref", "code")
}

// haveEqualStart reports whether the texts of a and b start with the same phrase.
func haveEqualStart(a, b *dom.Node) bool {
	return strings.HasPrefix(a.VisibleText(), textutil.TakePrefix(b.VisibleText(), dom.PhraseChars))
}

// isStyleVariant reports whether value is an appearance that component libraries put in a variant attribute.
func isStyleVariant(value string) bool {
	return dom.HasAnyPrefix(strings.ToLower(value), "default", "primary", "secondary", "info", "note", "tip", "warn", "success",
		"error", "danger", "caution", "important", "destructive", "outline", "filled", "light", "dark", "body", "text", "lead",
		"small", "large", "muted", "subtle", "neutral", "true", "false", "left", "right", "center")
}

// parseGenericVariant returns the variant in value, the value of the attribute key of n, or "". n must be prose or a
// phrase in a sentence.
func parseGenericVariant(n *dom.Node, key, value string) string {
	isCondition := isConditionKey(key)
	mayHaveVariant := isCondition || key == "class" || key == "id" || strings.HasPrefix(key, "data-") || n.Tag == 0
	if !mayHaveVariant || value == "" || len(value) > dom.LabelChars {
		return ""
	}
	isPhrase := n.Tag == atom.Span && n.Parent.Tag == atom.P && isCondition
	isBlock := n.Tag == atom.Div && n.CharCount > dom.PhraseChars && key != "class" && key != "id" && n.LinkCharCount == 0 &&
		!n.Has(dom.AnyField|dom.AnyImage) && !dom.IsCodeBlock(n) && !dom.ContainsAny(key, "lang", "test")
	if !isPhrase && !isBlock && !isProseBlock(n) || n.Is(dom.Callout) {
		return ""
	}
	if isCondition {
		return parseCondition(value)
	}
	for word := range strings.FieldsSeq(strings.ToLower(value)) {
		_, suffix, _ := strings.Cut(word, "-")
		switch {
		case isVariantName(word), isVersionName(word), key != "class" && key != "id" && (word == "go" || word == "server"):
			return word
		case dom.HasAnyPrefix(word, "only-", "if-", "for-", "show-", "lang-") && (isVariantName(suffix) || isVersionName(suffix)):
			return suffix
		}
	}
	return ""
}

// parseCondition returns the variant that condition selects: the string that it compares with, as in "mode === 'cloud'",
// or else condition itself. It returns "" for any other expression, and for an appearance.
func parseCondition(condition string) string {
	if _, operand, isComparison := strings.Cut(condition, "=="); isComparison {
		condition = strings.Trim(operand, `= '"`)
	}
	if isStyleVariant(condition) || strings.ContainsAny(condition, "!&|{'") {
		return ""
	}
	return condition
}
