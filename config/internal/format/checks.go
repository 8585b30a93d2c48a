package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"webagentd/guard"
	"webagentd/internal/base/textutil"
	"webagentd/upstream"
)

// Decode parses raw and validates it against f. It returns nil for a value that is treated as unset.
func (f Field) Decode(raw json.RawMessage) (any, error) {
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return nil, f.newTypeError(raw)
	}
	switch value := value.(type) {
	case nil:
		return nil, nil
	case string:
		if f.Kind == KindText {
			return f.decodeText(value)
		}
	case []any:
		var list []string
		if f.Kind == KindList && json.Unmarshal(raw, &list) == nil {
			return f.decodeList(list)
		}
	case float64:
		if f.Kind == KindNumber && value == math.Trunc(value) && value >= 0 && value <= float64(f.MaxValue) {
			return int(value), nil
		}
	case bool:
		if f.Kind == KindBool {
			return value, nil
		}
	}
	return nil, f.newTypeError(raw)
}

func (f Field) decodeText(text string) (any, error) {
	if f.Path == PathProxyPassword && text != "" {
		return text, CheckSingleLine(text) // white space is significant in a password, so it is not trimmed
	}
	if strings.TrimSpace(text) == "" {
		if f.Path == PathProxyURL {
			return "", nil // an empty URL overrides a lower layer's proxy
		}
		return nil, nil
	}
	list, err := f.decodeList([]string{text})
	if err != nil {
		return nil, err
	}
	return list[0], nil
}

func (f Field) decodeList(entries []string) ([]string, error) {
	list := []string{}
	seenEntries := map[string]bool{}
	for _, rawEntry := range entries {
		entry := strings.TrimSpace(rawEntry)
		if f.Choices != nil {
			entry = strings.ToLower(entry)
			if !slices.Contains(f.Choices, entry) {
				return nil, fmt.Errorf("expected %s, not %s%s", FormatChoices(f.Choices), QuoteTruncated(rawEntry),
					SuggestKey(entry, f.Choices))
			}
		}
		if entry == "" {
			return nil, errors.New("expected no empty entry")
		}
		if err := CheckSingleLine(entry); err != nil {
			return nil, err
		}
		if !seenEntries[entry] {
			seenEntries[entry] = true
			list = append(list, entry)
		}
	}
	if f.Validate != nil {
		if err := f.Validate(list); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func CheckSingleLine(text string) error {
	isInvalid := func(r rune) bool { return r < ' ' || r == unicode.ReplacementChar || textutil.IsControlOrInvisible(r) }
	if strings.ContainsFunc(text, isInvalid) {
		return errors.New("expected one line of UTF-8 text, with no control characters")
	}
	return nil
}

func (f Field) newTypeError(raw json.RawMessage) error {
	return fmt.Errorf("expected %s, not %s", f.describeExpectedType(), describeJSON(raw, f.Kind != KindText))
}

func (f Field) describeExpectedType() string {
	switch {
	case f.Kind == KindBool:
		return "true or false"
	case f.Kind == KindNumber:
		return fmt.Sprintf("an integer from 0 to %d", f.MaxValue)
	case f.Kind == KindList:
		return `a list of strings, in [ ]`
	case f.Choices != nil:
		return FormatChoices(f.Choices)
	}
	return "a string, in double quotes"
}

// describeJSON describes raw, a value of the wrong type, for an error message. Unless showValue is set it returns only
// the type, because the value may be a secret.
func describeJSON(raw json.RawMessage, showValue bool) string {
	switch {
	case showValue:
		return textutil.Truncate(textutil.SanitizeLine(string(raw)), 60)
	case raw[0] == '{':
		return "an object"
	case raw[0] == '[':
		return "a list"
	case raw[0] == '"':
		return "a string"
	case raw[0] == 't' || raw[0] == 'f':
		return string(raw)
	}
	return "a number"
}

func FormatChoices(choices []string) string {
	if len(choices) == 1 {
		return choices[0]
	}
	return "one of " + strings.Join(choices, ", ")
}

func QuoteTruncated(text string) string { return fmt.Sprintf("%q", textutil.Truncate(text, 60)) }

func isWebURL(text string) bool {
	parsedURL, err := url.Parse(text)
	return err == nil && parsedURL.Hostname() != "" && (parsedURL.Scheme == "http" || parsedURL.Scheme == "https")
}

func checkEndpoint(entries []string) error {
	if !isWebURL(entries[0]) {
		return fmt.Errorf("expected a URL that starts with http:// or https://, not %s", QuoteTruncated(MaskURL(entries[0])))
	}
	return nil
}

func checkHeaderName(entries []string) error {
	if !httpguts.ValidHeaderFieldName(entries[0]) {
		return errors.New("expected the name of an HTTP header, such as X-API-Key, without its value")
	}
	return nil
}

// checkProxy validates the proxy URL in entries, ignoring its credentials, which checkProxyCredentials removes and
// reports.
func checkProxy(entries []string) error {
	scheme, rest, _ := CutCredentials(entries[0])
	_, err := upstream.ParseProxy(scheme + rest)
	return err
}

func checkAllowRanges(entries []string) error { return guard.Policy{AllowRanges: entries}.Validate() }
func checkAllowHosts(entries []string) error  { return guard.Policy{AllowHosts: entries}.Validate() }
func checkDNSServers(entries []string) error  { return guard.Policy{DNSServers: entries}.Validate() }

func checkHostPatterns(entries []string) error {
	return guard.Policy{Layers: []guard.HostLists{{DenyHosts: entries}}}.Validate()
}
