package weburl

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"webagentd/internal/base/textutil"
)

// Redacted replaces a secret in a URL.
const Redacted = "REDACTED"

// minRandomBytes is the length from which a run of letters is more likely a key than a word.
const minRandomBytes = 20

var (
	// secretSuffixes mark a parameter as a secret if its name, without punctuation, ends in one of them.
	secretSuffixes = []string{
		"token", "secret", "password", "passwd", "passphrase", "signature", "credential", "credentials",
		"authorization", "authcode",
		"apikey", "appkey", "accesskey", "accesskeyid", "authkey", "clientkey", "consumerkey", "licensekey",
		"privatekey", "resourcekey",
		"secretkey", "sessionkey", "sesskey", "subscriptionkey", "sessionid", "sessid",
	}
	secretNames = []string{"sig", "pwd", "jwt", "hmac", "bearer", "otp", "samlresponse"}
	// ambiguousNames mark a parameter as a secret unless its value is an ordinary word or number, as in ?key=title and
	// ?ticket=OPS-12.
	ambiguousNames = []string{"key", "auth", "pass", "session", "sid", "ticket", "rlkey", "appid"}
	// cursorSuffixes mark a parameter as a pagination cursor, which is not a secret.
	cursorSuffixes = []string{"pagetoken", "paginationtoken", "nexttoken", "skiptoken", "continuationtoken",
		"cursortoken", "synctoken"}

	// parameterNamePattern also matches in a URL that is percent-encoded inside another URL's query.
	parameterNamePattern = textutil.LazyRegexp(`([?&#;]|%(?i:3F|26|23))([\w.%\[\]-]{1,100}?)(=|%3[Dd])`)
	valueEndPattern      = textutil.LazyRegexp(`[&#\s"'<>\x60]|$`)
	// pathTokenPattern matches the token in the URL path of a Slack or Discord webhook, or of a Telegram bot.
	pathTokenPattern = textutil.LazyRegexp(`(?:/services/T[A-Z\d]+/B[A-Z\d]+/|/api/webhooks/\d{6,}/|/bot\d{6,}:)([\w-]+)`)

	// A password ends at the last @ before the path. If it contains a slash, and so is not a port, it ends at the first
	// @. Without a scheme, the colon distinguishes userinfo from an e-mail address.
	userinfoPattern = textutil.LazyRegexp(`(://)(?:[^\s/?#:@]*:[^\s/]*|[^\s/?#]+|[^\s/?#:@\[]*:\d*[^\d\s/?#][^\s@]*[^\s@/])@` +
		`|(^|[\s(<"'\x60=])[\w.%-]+:[^\s/:@]+@([\w-]+(?:\.[\w-]+)*[:/(]|[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]{2,}\b)`)
	// falseUserinfoPattern matches text that only resembles userinfo: git's fixed user name, a mailto link, an image
	// digest or a package version.
	falseUserinfoPattern = textutil.LazyRegexp(`^://git@$|^\W?mailto:|@(sha256:|\d+(\.\d+){0,2}/)$`)

	// placeholderPattern matches a flag or a template placeholder.
	placeholderPattern   = textutil.LazyRegexp(`^(?:(?i:true|false|null|none|yes|no|[01]|)$|\$?(?:\{|%7[Bb]))`)
	readableValuePattern = textutil.LazyRegexp(`^(\d{1,9}|[A-Z]?[a-z]{1,14}([._-]?[A-Za-z][a-z]{1,14}){0,3}|` +
		`[A-Z]{2,10}-\d{1,7}|[A-Z]{2,4}\d{2,9})$`)
	settingNamePattern  = textutil.LazyRegexp(`^[a-z][A-Za-z_-]{0,30}(\.[a-z][A-Za-z_-]{0,30})+$`)
	constantNamePattern = textutil.LazyRegexp(`^[A-Z]{1,15}(_[A-Z\d]{1,15})+$`)
)

func isSecret(name, value string) bool {
	if decoded, err := url.QueryUnescape(name); err == nil {
		name = decoded
	}
	name = strings.ToLower(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, name))
	isNameSuffix := func(end string) bool { return strings.HasSuffix(name, end) }
	switch {
	case strings.TrimRight(value, ".,:;)") == Redacted || placeholderPattern().MatchString(value) ||
		slices.ContainsFunc(cursorSuffixes, isNameSuffix):
		return false
	case name == "code": // an OAuth grant, or else an error code
		return len(value) >= minRandomBytes && !readableValuePattern().MatchString(value) &&
			!constantNamePattern().MatchString(value)
	case slices.Contains(ambiguousNames, name):
		return !settingNamePattern().MatchString(value) &&
			(len(value) >= minRandomBytes || !readableValuePattern().MatchString(value))
	}
	return slices.Contains(secretNames, name) || slices.ContainsFunc(secretSuffixes, isNameSuffix)
}

// replaceSecrets replaces each key, token or signature in the URLs in text with the result of replace.
func replaceSecrets(text string, replace func(secret string) string) string {
	var out strings.Builder
	copiedEnd, end := 0, 0
	for _, match := range parameterNamePattern().FindAllStringSubmatchIndex(text, -1) {
		separator := text[match[2]:match[3]]
		name := text[match[4]:match[5]]
		equals := text[match[6]:match[7]]
		start := match[1]
		if start < copiedEnd {
			continue
		}
		if end < start { // a nested parameter ends where the enclosing value does
			end = start + valueEndPattern().FindStringIndex(text[start:])[0]
		}
		value := text[start:end]
		if separator == ";" {
			value, _, _ = strings.Cut(value, ";")
		}
		if equals != "=" {
			value, _, _ = strings.Cut(value, "%26")
		}
		if isSecret(name, value) {
			out.WriteString(text[copiedEnd:start] + replace(value))
			copiedEnd = start + len(value)
		}
	}
	return pathTokenPattern().ReplaceAllStringFunc(out.String()+text[copiedEnd:], func(match string) string {
		token := pathTokenPattern().FindStringSubmatch(match)[1]
		if token == Redacted {
			return match
		}
		return strings.TrimSuffix(match, token) + replace(token)
	})
}

// FindSecrets returns u's password and the parts of u that look like keys or signatures, still escaped. A user name without
// a password counts as a token.
func FindSecrets(u *url.URL) (secrets []string) {
	if u.User != nil {
		password, _ := u.User.Password()
		secrets = append(secrets, cmp.Or(password, u.User.Username()))
	}
	replaceSecrets(u.EscapedPath()+" ?"+u.RawQuery+"#"+u.EscapedFragment(), func(secret string) string {
		secrets = append(secrets, secret)
		return Redacted
	})
	return secrets
}

// HasSecret reports whether FindSecrets finds any secret in u.
func HasSecret(u *url.URL) bool { return len(FindSecrets(u)) > 0 }

// Redact removes the secrets from every URL in text, with any scheme or none. It deletes userinfo, and replaces other
// secrets with Redacted.
func Redact(text string) string {
	if strings.Contains(text, "@") {
		text = userinfoPattern().ReplaceAllStringFunc(text, func(match string) string {
			if falseUserinfoPattern().MatchString(match) {
				return match
			}
			return userinfoPattern().ReplaceAllString(match, "$1$2$3")
		})
	}
	return replaceSecrets(text, func(string) string { return Redacted })
}
