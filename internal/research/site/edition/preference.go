package edition

import (
	"slices"
	"strings"
)

// Preference is the requested version and language. The zero value selects the current version in English.
type Preference struct {
	// MatchesVersion reports whether number is the requested version. It is nil if no version is requested.
	MatchesVersion func(number string) bool
	// Language is a language tag, or "" for English.
	Language string
}

// The values of Rank.Language.
const (
	PreferredLanguage = iota
	FallbackLanguage  // the site's default language, used for untranslated pages
	OtherLanguage
)

// Rank is an edition's position under a Preference. Lower is better, and the zero value is the best.
type Rank struct {
	Version  int
	Language int // PreferredLanguage, FallbackLanguage or OtherLanguage
}

// Ranker ranks the editions of a Set. It caches what it computes, so create another after the Set changes.
type Ranker struct {
	set                                 *Set
	preference                          Preference
	preferredLanguage, fallbackLanguage string
	versionsByProduct                   map[string][]string
}

// NewRanker returns a Ranker for preference.
func (s *Set) NewRanker(preference Preference) *Ranker {
	r := &Ranker{set: s, preference: preference, versionsByProduct: map[string][]string{}}
	english, hasEnglish := s.findLanguage("en")
	switch {
	case hasEnglish:
		r.fallbackLanguage = english
	case len(s.languages) > 0 && !slices.Contains(s.languages, ""):
		r.fallbackLanguage = s.languages[0]
	}
	r.preferredLanguage = r.fallbackLanguage
	if language, found := s.findLanguage(preference.Language); found {
		r.preferredLanguage = language
	} else if preference.Language != "" && slices.Contains(s.languages, "") {
		r.preferredLanguage = "" // pages without a language segment may be in preference.Language
	}
	return r
}

// findLanguage returns the element of s.languages that equals tag, or else the first one with the same primary subtag.
func (s *Set) findLanguage(tag string) (language string, found bool) {
	if tag == "" {
		return "", false
	}
	if slices.Contains(s.languages, tag) {
		return tag, true
	}
	i := slices.IndexFunc(s.languages, func(language string) bool { return strings.HasPrefix(language, tag[:2]) })
	if i < 0 {
		return "", false
	}
	return s.languages[i], true
}

// Rank returns the rank of the page at location.
func (r *Ranker) Rank(location Location) Rank {
	return Rank{Version: max(slices.Index(r.orderVersions(location), location.Version), 0), Language: r.rankLanguage(location)}
}

func (r *Ranker) rankLanguage(location Location) int {
	switch language := location.Language; {
	case language == r.preferredLanguage, !slices.Contains(r.set.languages, language):
		return PreferredLanguage
	case language == r.fallbackLanguage, language == "":
		return FallbackLanguage
	}
	return OtherLanguage
}

// IsVersioned reports whether the page at location belongs to one of several versions.
func (r *Ranker) IsVersioned(location Location) bool {
	return slices.Contains(r.orderVersions(location), location.Version)
}

// PreferredVersion returns the best version of the product at location: "" for its unversioned pages.
func (r *Ranker) PreferredVersion(location Location) string {
	if versions := r.orderVersions(location); len(versions) > 0 {
		return versions[0]
	}
	return ""
}

// IsRequested reports whether version satisfies Preference.MatchesVersion.
func (r *Ranker) IsRequested(version string) bool {
	number := parseNumber(version)
	return number != "" && r.preference.MatchesVersion != nil && r.preference.MatchesVersion(number)
}

// orderVersions returns the versions of the product at location, best first, or nil if it has none.
func (r *Ranker) orderVersions(location Location) []string {
	name := location.Product
	if location.Version == "" {
		name = r.findProduct(location.Path)
	}
	versions, cached := r.versionsByProduct[name]
	if p := r.set.products[name]; !cached && p != nil {
		versions = slices.Clone(p.versions)
		if i := slices.IndexFunc(versions, r.IsRequested); i > 0 {
			versions = slices.Insert(slices.Delete(versions, i, i+1), 0, p.versions[i])
		}
		r.versionsByProduct[name] = versions
	}
	return versions
}

// findProduct returns the longest prefix of path that is a key of r.set.products, or "".
func (r *Ranker) findProduct(path string) string {
	for path != "" {
		path = path[:max(strings.LastIndexAny(path, "/?"), 0)]
		if r.set.products[path] != nil {
			break
		}
	}
	return path
}
