package action

import (
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/text/terms"
)

var (
	signInWords = terms.NewLazySet(`login logon signin sso saml oauth oauth2 authorize authenticate idp anmelden anmeldung
		connexion sessionnew sessionsnew`)
	signInHostLabels = terms.NewLazySet(`auth accounts id identity`)
)

// IsSignInRedirect reports whether a redirect from source to target leads to a sign-in page. It tests whether target
// has a sign-in path or host, and whether its query contains source as a return URL. If signedIn is true, either
// suffices. Otherwise both are required, because a public manual may move a page to /login.
func IsSignInRedirect(source, target *url.URL, signedIn bool) bool {
	hasSignInName := isSignInURL(target) && !isSignInURL(source) ||
		target.Host != source.Host && (isSignInURL(target) || signInHostLabels()[getFirstHostLabel(target)])
	returnsToSource := target.Path != source.Path && hasReturnURL(target, source)
	if signedIn {
		return hasSignInName || returnsToSource
	}
	return hasSignInName && returnsToSource
}

// hasReturnURL reports whether a query parameter of u ends with the path and query of returnTo.
func hasReturnURL(u, returnTo *url.URL) bool {
	for _, values := range u.Query() {
		if strings.HasSuffix(values[0], returnTo.RequestURI()) || strings.HasSuffix(values[0], returnTo.Path) {
			return true
		}
	}
	return false
}

func isSignInURL(u *url.URL) bool {
	words := append(splitWords(u.Path), getFirstHostLabel(u))
	for i := 1; i < len(words); i++ {
		if signInWords()[words[i-1]+words[i]] {
			return true
		}
	}
	return slices.ContainsFunc(words, func(word string) bool { return signInWords()[word] })
}

func getFirstHostLabel(u *url.URL) string {
	label, _, _ := strings.Cut(u.Hostname(), ".")
	return label
}
