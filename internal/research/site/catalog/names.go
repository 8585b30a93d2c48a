package catalog

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"webagentd/internal/research/site/scope"
	"webagentd/internal/text/terms"
)

// genericWords occur in the URLs and titles of many sites, and are excluded from site names.
var genericWords = terms.NewLazySet(`www localhost doc docs documentation manual manuals guide guides reference ref api apis
	developer developers help support learn wiki book handbook library tutorial home page pages index welcome introduction
	intro overview getting started quickstart contents table user users html en us site web static share usr latest version
	release releases readthedocs scm org com io`)

// isMentionedIn reports whether question contains a name of site, whose entry page has title.
func isMentionedIn(question string, site scope.Scope, title string) bool {
	paddedQuestion := " " + strings.Join(scope.SplitWords(question), " ") + " "
	isMentioned := func(name string) bool { return strings.Contains(paddedQuestion, " "+name+" ") }
	return slices.ContainsFunc(listSiteNames(site, title), isMentioned)
}

// listSiteNames returns the distinctive parts of site's host and path, and the first distinctive word of each part of
// title.
func listSiteNames(site scope.Scope, title string) (names []string) {
	parts := strings.Split(site.Root.Path, "/")
	host := site.Root.Hostname()
	if _, err := netip.ParseAddr(host); err != nil {
		suffix, _ := publicsuffix.PublicSuffix(host)
		parts = append(parts, strings.Split(strings.TrimSuffix(host, "."+suffix), ".")...)
	}
	for _, part := range parts {
		name := strings.Join(listDistinctiveWords(part), " ")
		names = append(names, name)
		for _, suffix := range []string{"js", "lang", "project", "docs", "hq"} { // nodejs.org, djangoproject.com
			names = append(names, strings.TrimSuffix(name, suffix))
		}
	}
	for part := range strings.FieldsFuncSeq(title, func(r rune) bool { return strings.ContainsRune("|—–·", r) }) {
		if words := listDistinctiveWords(part); len(words) > 0 {
			names = append(names, words[0])
		}
	}
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return len(name) < 2 }))
}

func listDistinctiveWords(text string) []string {
	return slices.DeleteFunc(scope.SplitWords(text), func(word string) bool {
		return genericWords()[word] || scope.IsVersionName(word) || terms.IsStopWord(word)
	})
}
