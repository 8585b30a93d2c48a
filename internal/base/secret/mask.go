// Package secret represents the headers that the user saved for a site, and masks secrets in what a site returns.
package secret

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	minMaskedBytes = 4
	maxWordBytes   = 11
)

// Mask replaces secrets in text with asterisks. The zero value masks nothing.
type Mask []secretForm

// secretForm is one encoding of a secret: literal, unescaped or query-escaped.
type secretForm struct {
	text string
	// prefilter is the longest substring of text that no escaping changes. Input without it cannot contain the secret.
	prefilter string
	// contextPattern is set if text is a common word. It matches text only where it is used as a secret.
	contextPattern *regexp.Regexp
}

// NewMask returns a Mask for values, which matches them under URL, HTML, JSON and Markdown escaping.
func NewMask(values ...string) Mask {
	var forms []string
	for _, value := range values {
		decoded := unescapeText(value)
		// The query-escaped form matches a value that was escaped twice, as in a ?next= link. Base64 is valid without
		// its padding.
		forms = append(forms,
			value, strings.ReplaceAll(value, "+", " "), decoded, url.QueryEscape(value), strings.TrimRight(decoded, "="))
	}
	slices.SortFunc(forms, compareLongestFirst)
	var mask Mask
	for _, form := range slices.Compact(forms) {
		form = strings.Trim(form, string(utf8.RuneError)) // an invalid byte could match part of a valid character
		if len(form) >= minMaskedBytes {
			mask = append(mask, newSecretForm(form))
		}
	}
	return mask
}

// NewLogMask returns a Mask for the secrets in credentials. It also matches them in lower case, as in a logged host name.
func NewLogMask(credentials ...Credential) Mask {
	var values []string
	for _, credential := range credentials {
		for _, value := range credential.Secrets() {
			values = append(values, value, strings.ToLower(value))
		}
	}
	return NewMask(values...)
}

// Union returns a Mask for the secrets of both m and other.
func (m Mask) Union(other Mask) Mask {
	union := slices.Concat(m, other)
	slices.SortFunc(union, func(a, b secretForm) int { return compareLongestFirst(a.text, b.text) })
	return union
}

// compareLongestFirst orders the forms a and b for masking. Masking a substring first would prevent the longer form from
// matching.
func compareLongestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

func newSecretForm(text string) secretForm {
	form := secretForm{text: text}
	for _, field := range strings.FieldsFunc(text, isEscapable) {
		if len(field) > len(form.prefilter) {
			form.prefilter = field
		}
	}
	if isCommonWord(text) {
		const queryParameter, urlPassword = `[?&][\w.%\[\]-]+=`, `://[^\s/:]*:`
		const customHeaderName = `(?:\b|_)x[-_][\w-]+`
		label := `(?i:` + strings.Join(secretLabels, "|") + `|` + customHeaderName + `)(?:\W{1,6}is)?\W{1,6}`
		form.contextPattern = regexp.MustCompile(`(?:` + queryParameter + `|` + urlPassword + `|` + label + `)` +
			text + `\b`)
	}
	return form
}

func isEscapable(r rune) bool {
	return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// isCommonWord reports whether s, which is not empty, is a short lower-case word or a four-digit number.
func isCommonWord(s string) bool {
	isWord := len(s) <= maxWordBytes && !isEscapable(rune(s[0])) && strings.Trim(s[1:], "abcdefghijklmnopqrstuvwxyz") == ""
	return isWord || len(s) == minMaskedBytes && strings.Trim(s, "0123456789") == ""
}

// Apply replaces each secret in text with one asterisk per byte, so that byte offsets into text remain valid.
func (m Mask) Apply(text string) string {
	var candidates Mask
	for _, form := range m {
		if strings.Contains(text, form.prefilter) {
			candidates = append(candidates, form)
		}
	}
	if len(candidates) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	masked := candidates.maskLiterals(unescapeText(text))
	for encoded, decoded := range splitEscapes(text) {
		switch maskedToken := masked[:len(decoded)]; {
		case maskedToken == decoded:
			out.WriteString(encoded)
		case encoded == decoded:
			out.WriteString(maskedToken)
		default:
			out.WriteString(toAsterisks(encoded))
		}
		masked = masked[len(decoded):]
	}
	// A secret's first bytes may have been decoded as the end of an escape sequence.
	return candidates.maskLiterals(out.String())
}

func (m Mask) maskLiterals(text string) string {
	for _, form := range m {
		replacement := toAsterisks(form.text)
		if form.contextPattern == nil {
			text = strings.ReplaceAll(text, form.text, replacement)
			continue
		}
		text = form.contextPattern.ReplaceAllStringFunc(text, func(match string) string {
			return strings.TrimSuffix(match, form.text) + replacement
		})
	}
	return text
}

func toAsterisks(text string) string { return strings.Repeat("*", len(text)) }
