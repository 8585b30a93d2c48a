package openapi

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxSettingsScriptBytes is the maximum length of a script whose URLs are used. A longer script is a library with unrelated
// URLs.
const maxSettingsScriptBytes = 100 << 10

// ReadScript adds to v the specs and settings in script, a viewer's initializer or JSON configuration. It executes
// nothing: it finds an inline spec, and URLs that are string literals or variables assigned once.
func (v *Viewer) ReadScript(script string) {
	v.readScript(script, true)
}

// openBracket is an unclosed object or array literal.
type openBracket struct {
	start  int
	key    string // the property name whose value starts at this bracket
	isSpec bool
	url    string
}

func (v *Viewer) readScript(script string, parseStringLiterals bool) {
	const maxOpenBrackets = 2 * maxNestingDepth
	var stack []openBracket
	var key, primaryName string
	urlsByName := map[string]string{}
	inlineAttempts := 0
	for offset, previous := 0, ""; offset < len(script) && len(stack) < maxOpenBrackets && v.InlineSpec == nil && inlineAttempts < 10; {
		token, end := readNextToken(script, offset)
		last := len(stack) - 1
		switch {
		case token == "{" || token == "[":
			stack = append(stack, openBracket{start: end - 1, key: key})
		case last >= 0 && (token == "}" || token == "]"):
			if stack[last].isSpec {
				v.setInlineSpec(script[stack[last].start:end])
				inlineAttempts++
			}
			stack = stack[:last]
		case token == ":" && last >= 0:
			key = unquoteLiteral(previous)
			inServers := slices.ContainsFunc(stack[max(last-1, 0):], func(b openBracket) bool { return b.key == "servers" })
			if key == "openapi" || key == "swagger" {
				stack[last].isSpec = true
			}
			if len(script) > maxSettingsScriptBytes || inServers {
				break
			}
			switch key {
			case "url", "swaggerUrl", "specUrl":
				stack[last].url = evaluateString(script, end)
				v.addSpecURL(stack[last].url)
			case "configUrl":
				if url := evaluateString(script, end); url != "" && len(v.ConfigURLs) < maxViewerURLs {
					v.ConfigURLs = append(v.ConfigURLs, url)
				}
			case "name":
				urlsByName[evaluateString(script, end)] = stack[last].url
			case "urls.primaryName":
				primaryName = evaluateString(script, end)
			}
		case token == "(" && (previous == "Redoc.init" || strings.HasSuffix(previous, "loadSpec")) && len(script) <= maxSettingsScriptBytes:
			v.addSpecURL(evaluateString(script, end))
		case token == ",":
			key = ""
		case parseStringLiterals && isStringLiteral(token) && len(token) > len(`"{url:1}"`): // token may be the argument of JSON.parse
			if literalValue := strings.TrimSpace(unquoteLiteral(token)); strings.HasPrefix(literalValue, "{") {
				v.readScript(literalValue, false)
			} else if strings.HasPrefix(literalValue, "openapi:") || strings.HasPrefix(literalValue, "swagger:") {
				v.setInlineSpec(unquoteLiteral(token))
			}
		}
		offset = end
		previous = token
	}
	if i := slices.Index(v.SpecURLs, urlsByName[primaryName]); primaryName != "" && i > 0 {
		v.SpecURLs[0], v.SpecURLs[i] = v.SpecURLs[i], v.SpecURLs[0]
	}
}

func (v *Viewer) setInlineSpec(source string) {
	if IsSpec([]byte(source)) {
		v.InlineSpec = []byte(source)
	}
}

// evaluateString returns the value of the expression at offset in script if it is a string literal, optionally after
// location.origin, or a variable that is assigned such a string once. Otherwise it returns "".
func evaluateString(script string, offset int) string {
	token, end := readNextToken(script, offset)
	if token == "" || !isWordByte(token[0]) || strings.HasSuffix(token, "location.origin") {
		return evaluateLiteral(script, offset)
	}
	if after, _ := readNextToken(script, end); !strings.Contains(",})", after) {
		return ""
	}
	assignments := regexp.MustCompile(`[^\w$.]`+regexp.QuoteMeta(token)+`\s*\+?=[^=]`).FindAllStringIndex(" "+script, 2)
	if len(assignments) != 1 {
		return ""
	}
	return evaluateLiteral(script, assignments[0][1]-2)
}

func evaluateLiteral(script string, offset int) string {
	token, end := readNextToken(script, offset)
	if operator, next := readNextToken(script, end); strings.HasSuffix(token, "location.origin") && operator == "+" {
		token, end = readNextToken(script, next)
	}
	after, _ := readNextToken(script, end)
	value := strings.TrimPrefix(strings.TrimPrefix(unquoteLiteral(token), "${window.location.origin}"), "${location.origin}")
	if !isStringLiteral(token) || strings.Contains(value, "${") || after != "" && strings.Contains("+?.|&", after[:1]) {
		return ""
	}
	return value
}

// readNextToken returns the string, dotted name or punctuation at or after offset in script, skipping white space and
// comments.
func readNextToken(script string, offset int) (token string, end int) {
	for offset < len(script) {
		var closing string
		switch rest := script[offset:]; {
		case rest[0] <= ' ':
			offset++
			continue
		case strings.HasPrefix(rest, "//"):
			closing = "\n"
		case strings.HasPrefix(rest, "/*"):
			closing = "*/"
		default:
			end = offset + measureToken(rest)
			return script[offset:end], end
		}
		_, rest, _ := strings.Cut(script[offset+2:], closing)
		offset = len(script) - len(rest)
	}
	return "", len(script)
}

func measureToken(text string) int {
	length := 1
	switch first := text[0]; {
	case isWordByte(first):
		for length < len(text) && isWordByte(text[length]) {
			length++
		}
	case isStringLiteral(text):
		// A newline also ends a string, so that a quote in a regular expression affects only its line.
		for ; length < len(text) && text[length] != first && (text[length] != '\n' || first == '`'); length++ {
			if text[length] == '\\' {
				length++
			}
		}
		length++
	}
	return min(length, len(text))
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c == '.'
}

func isStringLiteral(token string) bool { return len(token) > 1 && strings.Contains("\"'`", token[:1]) }

// unquoteLiteral returns the value of token if it is a string literal, or else token unchanged.
func unquoteLiteral(token string) string {
	if !isStringLiteral(token) {
		return token
	}
	rest := token[1 : len(token)-1]
	if !strings.Contains(rest, `\`) {
		return rest
	}
	var value strings.Builder
	for rest != "" {
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil && len(rest) > 1 { // for an escape that Go lacks, use the escaped character
			r = rune(rest[1])
			tail = rest[2:]
		}
		value.WriteRune(r)
		rest = tail
	}
	return value.String()
}
