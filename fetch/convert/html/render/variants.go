package render

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const (
	// maxPlatformClassWords excludes long class lists, in which a platform name is usually the site's own prefix.
	maxPlatformClassWords = 5
	// maxVariantDistance is the maximum number of siblings from one variant to the next.
	maxVariantDistance = 4
)

// variantQualifiers are the words that may be between "data-" and the last word of a variant attribute.
var variantQualifiers = []string{
	"", "product-", "sdk-", "api-", "doc-", "docs-", "target-", "show-", "only-", "min-", "max-", "since-", "until-",
}

var platformNames = []string{"windows", "mac", "macos", "osx", "linux", "ios", "android"}

// readVariant returns the versions or platforms that n is restricted to, or "", and the key of the attribute that names
// them.
func readVariant(n *dom.Node) (variant, key string) {
	if n.Hidden || n.CharCount == 0 || len(n.Attr) == 0 {
		return "", ""
	}
	if versionRange := readVersionRange(n); versionRange != "" {
		return versionRange, "data-since"
	}
	for _, attribute := range n.Attr {
		switch {
		case attribute.Key == "class" && n.Tag != atom.A && variant == "":
			variant, key = parseVariantClass(n.Class), attribute.Key
		case isProseVariantKey(attribute.Key):
			if label := parseProseVariant(n, attribute.Key, attribute.Val); label != "" && variant == "" {
				variant, key = label, attribute.Key
			}
		case n.Tag == 0 || strings.HasPrefix(attribute.Key, "data-"):
			if label := parseVariantAttribute(attribute.Key, attribute.Val); label != "" && !isUnambiguousKey(key) {
				variant, key = label, attribute.Key
			}
		}
	}
	for i := 0; i < len(n.Attr) && variant == ""; i++ {
		key = n.Attr[i].Key
		variant = parseGenericVariant(n, key, n.Attr[i].Val)
	}
	if variant == "" {
		return "", ""
	}
	return textutil.Truncate(markdown.CleanLine(variant), dom.MaxTitleChars), key
}

// versionNumberPattern matches a version number with a period or a "v" prefix.
var versionNumberPattern = textutil.LazyRegexp(`^(?:v\d{1,4}|\d{1,4}\.\d{1,4})(?:\.\d{1,4}){0,2}$`)

// readVersionRange returns the label for the version bounds in the attributes of n, or "" if n has no upper bound or
// only an inclusive one.
func readVersionRange(n *dom.Node) string {
	readVersion := func(keys ...string) string {
		if value := n.FirstAttribute(keys...); value != "" && versionNumberPattern().MatchString(value) {
			return value
		}
		return ""
	}
	lowerBound := ""
	if version := readVersion("data-since", "data-from", "data-min-version"); version != "" {
		lowerBound = version + " and later, "
	}
	if version := readVersion("data-before"); version != "" {
		return lowerBound + "before " + version
	}
	if version := readVersion("data-until", "data-max-version"); version != "" && lowerBound != "" {
		return lowerBound + version + " and earlier"
	}
	return ""
}

// isVersionBound reports whether the attribute key gives the first or last version for an element.
func isVersionBound(key string) bool { return key == "data-since" || key == "data-until" }

// isUnambiguousKey reports whether the attribute key is used only for variants.
func isUnambiguousKey(key string) bool { return key == "data-moniker" || key == "data-pivot" }

// isProseVariantKey reports whether the attribute key names a variant on a block of prose. On other elements, these
// attributes have other meanings, such as the language of a code block or the ID of a product.
func isProseVariantKey(key string) bool {
	switch key {
	case "data-scope", "data-product", "data-audience", "data-applies-to", "data-mc-conditions", "data-switcher-key",
		"data-togglable", "data-lang", "data-language", "data-sdk", "x-show":
		return true
	}
	return false
}

// conditionPattern matches an Alpine.js condition that selects a variant. Its group is the variant.
var conditionPattern = textutil.LazyRegexp(`(?i)^[\w$.]*(?:version|edition|platform|\bos|sdk|lang|language) *===? *'([^']+)'$`)

// parseProseVariant returns the variant in value, the value of the attribute key of n, or "" if n is not prose.
func parseProseVariant(n *dom.Node, key, value string) string {
	if !isProseBlock(n) || dom.IsDigitsOnly(value) || len(value) > dom.SentenceChars || n.HasAttribute("data-part") {
		return ""
	}
	if key != "x-show" {
		return value
	}
	if match := conditionPattern().FindStringSubmatch(value); match != nil {
		return match[1]
	}
	return ""
}

// isProseBlock reports whether n is a paragraph or has one as its child, and is not a teaser or a form.
func isProseBlock(n *dom.Node) bool {
	if n.Has(dom.AnyTeaser | dom.AnyField) {
		return false
	}
	if n.Tag == atom.P {
		return n.CharCount > dom.PhraseChars
	}
	for c := range n.Children() {
		if c.Tag == atom.P && c.CharCount > dom.PhraseChars {
			return true
		}
	}
	return false
}

// countVariants returns the number of different variants that the prose blocks in body have, for each attribute key.
func countVariants(body *dom.Node) map[string]int {
	countByKey := map[string]int{}
	seenVariants := map[[2]string]bool{}
	body.Walk(func(n *dom.Node) bool {
		if variant, key := readVariant(n); variant != "" && !seenVariants[[2]string{key, variant}] && isProseBlock(n) {
			seenVariants[[2]string{key, variant}] = true
			countByKey[key]++
		}
		return !n.Removed
	})
	return countByKey
}

// getLastWord returns the part of the attribute key after its last hyphen.
func getLastWord(key string) string { return key[strings.LastIndexByte(key, '-')+1:] }

// parseVariantAttribute returns the label for the attribute key with value if it names versions or platforms, or else "".
func parseVariantAttribute(key, value string) string {
	switch key {
	case "data-since", "data-until":
		key += "-version"
	case "data-version-range":
		key = "data-version"
	}
	qualifier, _ := strings.CutSuffix(strings.TrimPrefix(key, "data-"), getLastWord(key))
	if !slices.Contains(variantQualifiers, qualifier) { // a key such as data-widget-version describes the page's own code
		return ""
	}
	switch getLastWord(key) {
	case "moniker", "pivot", "version", "versions", "platform", "platforms", "os", "framework", "edition", "zone":
		if value != "" && dom.ContainsAny(key, "min-", "since-") {
			return value + " and later"
		}
		if value != "" && dom.ContainsAny(key, "max-", "until-") {
			return value + " and earlier"
		}
		return value
	}
	if slices.ContainsFunc(platformNames, func(name string) bool { return strings.EqualFold(name, value) }) {
		return value
	}
	return ""
}

// parseVariantClass returns the platforms or the version that the class attribute class names, or "".
func parseVariantClass(class string) string {
	if dom.ContainsAny(class, "version", "edition-") {
		for name := range strings.FieldsSeq(class) {
			_, version, _ := strings.Cut(name, "version-")
			if number, isShortForm := strings.CutPrefix(name, "v"); isShortForm && version == "" {
				version = number
			}
			if version != "" && dom.IsDigit(version[0]) {
				return "version " + version
			}
			if edition, found := strings.CutPrefix(name, "edition-"); found && name == class {
				return edition
			}
		}
	}
	if !dom.ContainsAny(class, platformNames...) {
		return ""
	}
	words := strings.Fields(dom.NormalizeWords(class))
	if len(words) > maxPlatformClassWords {
		return ""
	}
	platforms := slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(platformNames, word) })
	return strings.Join(slices.Compact(platforms), " ")
}

// findVariant returns the versions or platforms for which the page shows n instead of other content, or "". Ambiguous
// markup counts only if a nearby sibling names another variant, or if n is prose and other prose on the page does.
func (r *Renderer) findVariant(n *dom.Node) string {
	variant, key := readVariant(n)
	if label := r.Doc.FindOptionLabel(n); label != "" && variant == "" && !n.Is(dom.Panel) && !startsWithVariant(n, label) {
		return label
	}
	if variant == "" && n.Tag != atom.Tr && !n.Is(dom.Panel) {
		return findDistinguishingValue(n)
	}
	if variant == "" || n.Is(dom.Panel) && n.HasAttribute("role") { // a tab panel has the label of its tab
		return ""
	}
	if isUnambiguousKey(key) {
		return variant
	}
	if startsWithVariant(n, variant) {
		return ""
	}
	for _, step := range [...]func(*dom.Node) *dom.Node{(*dom.Node).PreviousNonBlank, (*dom.Node).NextNonBlank} {
		sibling := step(n)
		for distance := 0; sibling != nil && distance < maxVariantDistance; distance++ {
			siblingVariant, siblingKey := readVariant(sibling)
			isSameKind := getLastWord(siblingKey) == getLastWord(key) || isVersionBound(key) && isVersionBound(siblingKey)
			if siblingVariant != "" && siblingVariant != variant && isSameKind {
				return variant
			}
			sibling = step(sibling)
		}
	}
	if key == "class" || key == "id" || !isProseBlock(n) {
		return ""
	}
	if r.variantCounts == nil {
		r.variantCounts = countVariants(r.Doc.Body)
	}
	if r.variantCounts[key] > 1 {
		return variant
	}
	return ""
}

// startsWithVariant reports whether n starts with a heading that contains variant.
func startsWithVariant(n *dom.Node, variant string) bool {
	title := content.FindLeadingHeading(n)
	return title != nil && containsVariant(title, variant)
}

// writeVariantPrefix writes the variant of the list item or table row n, unless the text of n already contains it.
func (r *Renderer) writeVariantPrefix(n *dom.Node) {
	if variant := r.findVariant(n); variant != "" && !containsVariant(n, variant) {
		r.writeText("[Applies to: " + variant + "] ")
		r.ContinueLine()
	}
}

// containsVariant reports whether n is short and its text contains variant, as the label of a version selector does.
func containsVariant(n *dom.Node, variant string) bool {
	return n.CharCount < dom.TwoSentenceChars && n.IsSmall() &&
		strings.Contains(" "+dom.NormalizeWords(n.VisibleText())+" ", " "+dom.NormalizeWords(variant)+" ")
}

// writeVariant writes n with a label that names variant, and marks where a block ends unless another variant follows.
func (r *Renderer) writeVariant(n *dom.Node, variant string, write func()) {
	if !n.Has(dom.AnyBlock) && containsVariant(n, variant) {
		write()
		return
	}
	if !n.Has(dom.AnyBlock) {
		r.Separate(markdown.Space)
		r.writeText("[" + variant + ": ")
		write()
		r.CancelSeparator()
		r.writeText("]")
		return
	}
	r.WriteParagraph(func() { r.writeText("[Applies to: " + variant + "]") })
	write()
	if next := n.NextNonBlank(); next == nil || r.findVariant(next) == "" {
		r.WriteParagraph(func() { r.writeText("[End of: " + variant + "]") })
	}
}
