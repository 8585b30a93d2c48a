package search

import (
	"slices"
	"strings"
	"unicode"

	"webagentd/internal/base/secret"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/search/provider"
)

// vendorTokenPatterns match credentials by a documented prefix and a minimum length that no identifier has.
var vendorTokenPatterns = []string{
	`gh[pousr]_[A-Za-z0-9]{20,}`,                       // GitHub
	`github_pat_\w{20,}`,                               // GitHub, fine-grained
	`gl(?:pat|dt|rt|ptt|oas|cbt|soat)-[\w.-]{20,}`,     // GitLab
	`[sr]k_(?:live|test)_[A-Za-z0-9]{16,}`,             // Stripe
	`whsec_[\w+/=]{20,}`,                               // webhook signing secrets
	`(?:xox[abeoprs]|xapp)-\d[\w-]{16,}`,               // Slack
	`(?:AKIA|ASIA)[A-Z0-9]{16}\b`,                      // AWS
	`(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}`,                // Google
	`SG\.[\w-]{16,}\.[\w-]{16,}`,                       // SendGrid
	`(?:pypi-Ag|dckr_pat_|hv[sbr]\.|ATATT)[\w=-]{24,}`, // PyPI, Docker, Vault, Atlassian
	`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`,               // JSON Web Token
	`AGE-SECRET-KEY-1[A-Z0-9]{50,}`,                    // age
	// npm, Hugging Face, Groq, Replicate, DigitalOcean, Shopify, Linear, Notion, Supabase, RubyGems, Grafana
	`(?:npm|hf|gsk|r8|do[opr]_v1|shp(?:at|ca|pa|ss)|lin_api|ntn|sbp|rubygems|glsa)_[A-Za-z0-9]{30,}\w*`,
}

// The capture groups of prefixedTokenPattern. A match has exactly one of them.
const (
	vendorTokenGroup     = 1
	ambiguousPrefixGroup = 2 // a token only if isRandomToken accepts it
)

// ambiguousPrefixPattern has the prefixes of OpenAI, Anthropic, Tavily, Firecrawl, Perplexity, xAI, NVIDIA, Postman and
// Brave.
const ambiguousPrefixPattern = `(?:sk[-_]|tvly-|fc-|pplx-|xai-|nvapi-|PMAK-|BSA)[\w-]{20,}`

var (
	// prefixedTokenPattern matches a token within one word.
	prefixedTokenPattern = textutil.LazyRegexp(`(?:\b|_|%[0-9A-Fa-f]{2})` +
		`(?:(` + strings.Join(vendorTokenPatterns, "|") + `)|(` + ambiguousPrefixPattern + `))`)
	// privateKeyPattern captures the body of a PEM private key.
	privateKeyPattern = textutil.LazyRegexp(
		`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:(?: |\\n)*[A-Za-z0-9+/=]{16,})+)`)
	// labelledValuePattern captures the value after a label, which is a token only if isRandomToken accepts it.
	labelledValuePattern = textutil.LazyRegexp(
		`(?i:\b(?:bearer|basic) |(?:token|secret|password|(?:api|access)[_-]?key)["']? ?[=:] ?["']?)([\w+/.~-]{20,}=*)`)
)

// redactQuery removes from q.Text the credentials in URLs, the values in secrets, and tokens that findTokens
// reports. It returns a caveat for each kind that it removed. It fails if no text remains, or if a site filter
// contains a credential.
func redactQuery(q provider.Query, secrets []string) (_ provider.Query, caveats []string, err error) {
	mask := newQueryMask(secrets)
	for _, site := range slices.Concat(q.Sites, q.ExcludeSites) {
		if text := site.String(); removeSecrets(weburl.Redact(text), mask) != text {
			return q, nil, newRequestError("give the domain alone",
				"sites or excludeSites contains a secret; the query was not sent")
		}
	}
	withRedactedURLs := weburl.Redact(q.Text)
	if withRedactedURLs != q.Text {
		caveats = append(caveats, "a password or token in the query's URL was not sent to the provider")
	}
	q.Text = removeSecrets(withRedactedURLs, mask)
	if q.Text != withRedactedURLs {
		caveats = append(caveats, "a saved secret or an access token in the query was not sent to the provider")
	}
	if q.Text == "" {
		return q, nil, newRequestError("describe the problem without it", "the query contains only a secret, and was not sent")
	}
	return q, caveats, nil
}

// RemoveTokens returns text without the access tokens that Service.Search would remove from it. A caller that
// reduces text to keywords must call it first, because some tokens are recognized only by the label before them.
func RemoveTokens(text string) string { return removeSecrets(text, nil) }

// newQueryMask returns a mask for secrets. It also covers each secret without its surrounding punctuation, which is
// lost when a question is reduced to keywords.
func newQueryMask(secrets []string) secret.Mask {
	values := slices.Clone(secrets)
	for _, value := range secrets {
		values = append(values, strings.TrimFunc(value, unicode.IsPunct))
	}
	return secret.NewMask(values...)
}

// removeSecrets deletes from text the bytes that mask matches and the tokens that findTokens reports.
func removeSecrets(text string, mask secret.Mask) string {
	maskedText := []byte(mask.Apply(text)) // the same length as text
	for _, token := range findTokens(text) {
		copy(maskedText[token.start:token.end], strings.Repeat("*", token.end-token.start))
	}
	for i := range maskedText {
		if maskedText[i] != text[i] {
			maskedText[i] = ' '
		}
	}
	return strings.Join(strings.Fields(string(maskedText)), " ")
}

// byteRange is the part of a text from the offset start to the offset end.
type byteRange struct{ start, end int }

// findTokens returns the ranges of the access tokens and private keys in text, which may overlap.
func findTokens(text string) (tokens []byteRange) {
	// prefixedTokenPattern is slow, and package regexp skips an input that is shorter than any match.
	wordOffset := 0
	for word := range strings.SplitAfterSeq(text, " ") {
		for _, match := range prefixedTokenPattern().FindAllStringSubmatchIndex(word, -1) {
			start := max(match[2*vendorTokenGroup], match[2*ambiguousPrefixGroup])
			end := match[1]
			if match[2*vendorTokenGroup] >= 0 || isRandomToken(word[start:end]) {
				tokens = append(tokens, byteRange{wordOffset + start, wordOffset + end})
			}
		}
		wordOffset += len(word)
	}
	for _, match := range privateKeyPattern().FindAllStringSubmatchIndex(text, -1) {
		tokens = append(tokens, byteRange{match[2], match[3]})
	}
	for _, match := range labelledValuePattern().FindAllStringSubmatchIndex(text, -1) {
		if value := (byteRange{match[2], match[3]}); isRandomToken(text[value.start:value.end]) {
			tokens = append(tokens, value)
		}
	}
	return tokens
}

// isRandomToken reports whether value has a vendor's prefix, a long alphanumeric run with a digit, or frequent changes
// of character class. It is false for an identifier such as sk-learn-pipeline-tutorial or getAccessTokenFromRequest.
func isRandomToken(value string) bool {
	const minRunLength, maxCharsPerChange = 20, 5
	if match := prefixedTokenPattern().FindStringSubmatch(value); match != nil && match[vendorTokenGroup] != "" {
		return true
	}
	changeCount := 0
	for alphanumericRun := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(alphanumericRun) >= minRunLength && strings.ContainsAny(alphanumericRun, "0123456789") {
			return true
		}
		for i := 1; i < len(alphanumericRun); i++ {
			previousRune := rune(alphanumericRun[i-1])
			currentRune := rune(alphanumericRun[i])
			if unicode.IsDigit(previousRune) != unicode.IsDigit(currentRune) ||
				unicode.IsLower(previousRune) && unicode.IsUpper(currentRune) {
				changeCount++
			}
		}
	}
	return changeCount*maxCharsPerChange > len(value)
}
