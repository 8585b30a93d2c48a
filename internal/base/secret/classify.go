package secret

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

const (
	// minSecretPartBytes is the length from which a part of a header value, such as one cookie, is masked on its own.
	minSecretPartBytes = 6
	// maxSlugBytes is the length above which a sequence of words is more likely a passphrase than a name.
	maxSlugBytes = 19
)

var (
	// secretLabels are words that mark a value as a secret, in a header name, a cookie name or page text.
	secretLabels = []string{"token", "key", "secret", "pass", "password", "auth", "authorization", "bearer", "session"}
	// secretNameParts are further substrings that mark a header or cookie name as that of a secret.
	secretNameParts = []string{"sess", "credential", "signature", "jwt", "csrf", "xsrf", "pwd"}
	// secretNameSuffixes mark a name only at its end, because they also occur inside unrelated words.
	secretNameSuffixes = []string{"sid", "pin", "otp"}

	// publicHeaders are sent by every browser and grant no access. Users copy them along with the credential.
	publicHeaders = []string{
		"Accept", "Sec", "Content-Type", "Cache-Control", "Pragma", "Priority", "User-Agent", "Referer", "Origin",
		"X-Requested-With",
	}
	// publicNameSuffixes end the names of preferences and identities, such as NEXT_LOCALE or X-Auth-Email.
	publicNameSuffixes = []string{
		"lang", "language", "locale", "tz", "timezone", "theme", "color_mode", "currency", "country", "region",
		"username", "email", "version", "-type", "-method",
	}
	// routingNameWords mark a header that selects an account, a deployment or a behavior, and so has a public value.
	routingNameWords = []string{
		"id", "name", "user", "tenant", "org", "organization", "account", "team", "group", "role", "project", "workspace",
		"namespace", "site", "app", "client", "service", "env", "environment", "stage", "branch", "zone", "host",
		"forwarded", "source", "mode", "format", "feature", "prefer", "skip", "warning", "reminder",
	}
	flagValues = []string{"true", "false", "yes", "no", "on", "off", "null", "none", "enabled", "disabled"}
)

// slugPart is the expression for one word or short number of slugPattern.
const slugPart = `(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,10}|v?\d{1,4})`

var (
	// slugPattern matches words and short numbers joined by punctuation, such as staging, us-east-1 or 2022-06-28.
	slugPattern = textutil.LazyRegexp(`^(?:\d{1,9}|` + slugPart + `(?:[-_./:]` + slugPart + `){0,3})$`)
	// addressPattern matches a host name or an e-mail address.
	addressPattern = textutil.LazyRegexp(`^(?:[\w.+-]+@)?(?:[a-z][a-z-]{0,19}\d{0,3}\.)+[a-z]{2,10}(?::\d{1,5})?$`)
)

// findHeaderSecrets returns the secrets in the header with this name and value. If name suggests no secret, value is
// one if it has a generated part, or if it is a single word or slug and name is not a routing header.
func findHeaderSecrets(name, value string) []string {
	switch {
	case name == "Cookie":
		return findCookieSecrets(value)
	case isPublicHeader(name), isPublicName(name), isFlag(value):
		return nil
	case isSecretName(name):
		return append(findTokenParts(value), value)
	}
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		return weburl.FindSecrets(u)
	}
	fields := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(` ;,="`, r) })
	if len(fields) == 1 && mayBePassphrase(value) && !isRoutingName(name) {
		return []string{value}
	}
	generated := slices.DeleteFunc(fields, isReadable)
	if len(generated) == 0 {
		return nil
	}
	return append(slices.DeleteFunc(generated, isShortPart), value)
}

// findCookieSecrets returns the secret values in a Cookie header. A value that is too common to mask on its own is
// also returned as name=value.
func findCookieSecrets(header string) []string {
	var secrets []string
	for cookie := range strings.SplitSeq(header, ";") {
		cookie = strings.TrimSpace(cookie)
		name, value, _ := strings.Cut(cookie, "=")
		value = strings.Trim(value, ` "`)
		if value == "" || isFlag(value) || isPublicName(name) || isReadable(value) && !isSecretName(name) {
			continue
		}
		if isShortPart(value) || isCommonWord(value) {
			secrets = append(secrets, cookie)
		}
		if !isShortPart(value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// findTokenParts returns the token in a value of the form "SCHEME TOKEN" and, for Basic authentication, its password.
func findTokenParts(value string) []string {
	_, token, hasScheme := strings.Cut(value, " ")
	if !hasScheme {
		return nil
	}
	token = strings.TrimSpace(token)
	parts := []string{token}
	if login, err := base64.StdEncoding.DecodeString(token); err == nil {
		user, password, _ := strings.Cut(string(login), ":")
		parts = append(parts, cmp.Or(password, user))
	}
	return slices.DeleteFunc(parts, isShortPart)
}

func isShortPart(part string) bool { return len(part) < minSecretPartBytes }

func isFlag(value string) bool {
	return len(value) <= 1 || slices.Contains(flagValues, strings.ToLower(value))
}

// isReadable reports whether value is a word, a number, a slug or an address, and so not a generated token.
func isReadable(value string) bool {
	return len(value) <= maxSlugBytes && slugPattern().MatchString(value) || addressPattern().MatchString(value)
}

// mayBePassphrase reports whether value is a slug that starts with a letter, such as sesame or open-sesame.
func mayBePassphrase(value string) bool {
	return !isShortPart(value) && unicode.IsLetter(rune(value[0])) && slugPattern().MatchString(value)
}

// isRoutingName reports whether one of the hyphen-separated words of name is in routingNameWords.
func isRoutingName(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "-"), func(word string) bool {
		return slices.Contains(routingNameWords, word)
	})
}

func isSecretName(name string) bool {
	name = strings.ToLower(name)
	isInName := func(part string) bool { return strings.Contains(name, part) }
	return slices.ContainsFunc(secretLabels, isInName) || slices.ContainsFunc(secretNameParts, isInName) ||
		hasAnySuffix(name, secretNameSuffixes)
}

func isPublicName(name string) bool { return hasAnySuffix(strings.ToLower(name), publicNameSuffixes) }

func isPublicHeader(name string) bool {
	return slices.ContainsFunc(publicHeaders, func(header string) bool {
		return name == header || strings.HasPrefix(name, header+"-")
	})
}

func hasAnySuffix(text string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
