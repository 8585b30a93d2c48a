package edition

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unique"
)

// Set is the editions in the URLs of one site. The zero value is not usable; call NewSet.
type Set struct {
	products  map[string]*product // keyed by Edition.Product
	languages []string            // in order of first occurrence; includes "" if pages without a language have translations
	// hasTranslations is true once one page has occurred in two languages.
	hasTranslations bool

	seed maphash.Seed
	// firstEditionByPath maps the hash of each Location.Path to its first edition. It is nil after Prune.
	firstEditionByPath map[uint64]unique.Handle[Edition]
}

type product struct {
	versions []string // sorted by compareVersions; includes "" if unversioned pages have versioned copies
	// hasCopies is true once one page has occurred in two versions.
	hasCopies bool
}

// NewSet returns an empty Set.
func NewSet() *Set {
	return &Set{
		products:           map[string]*product{},
		seed:               maphash.MakeSeed(),
		firstEditionByPath: map[uint64]unique.Handle[Edition]{},
	}
}

// Add records location, and reports whether it added a version or a language to s.
func (s *Set) Add(location Location) (changed bool) {
	changed = s.addEdition(location.Edition)
	if location.isRoot {
		return changed
	}
	hash := maphash.String(s.seed, location.Path)
	firstHandle, found := s.firstEditionByPath[hash]
	if !found {
		s.firstEditionByPath[hash] = unique.Make(location.Edition)
		return changed
	}
	first := firstHandle.Value()
	if first.Version != location.Version {
		p := s.products[cmp.Or(first.Product, location.Product)]
		p.hasCopies = true
		changed = p.addVersion(min(first.Version, location.Version)) || changed // "" if either is unversioned
	}
	if first.Language != location.Language {
		s.hasTranslations = true
		changed = s.addLanguage(min(first.Language, location.Language)) || changed
	}
	return changed
}

func (s *Set) addEdition(e Edition) (changed bool) {
	if e.Version != "" {
		if s.products[e.Product] == nil {
			s.products[e.Product] = new(product)
		}
		changed = s.products[e.Product].addVersion(e.Version)
	}
	return e.Language != "" && s.addLanguage(e.Language) || changed
}

func (s *Set) addLanguage(language string) (isAdded bool) {
	if slices.Contains(s.languages, language) {
		return false
	}
	s.languages = append(s.languages, language)
	return true
}

func (p *product) addVersion(version string) (isAdded bool) {
	i, found := slices.BinarySearchFunc(p.versions, version, compareVersions)
	if !found {
		p.versions = slices.Insert(p.versions, i, version)
	}
	return !found
}

// Prune deletes the products and languages in which no page occurs in two editions, such as /releases/1.0/ or an /it/
// directory that is not Italian. Add must not be called afterwards.
func (s *Set) Prune() {
	maps.DeleteFunc(s.products, func(_ string, p *product) bool { return !p.hasCopies })
	if !s.hasTranslations {
		s.languages = nil
	}
	s.firstEditionByPath = nil
}

// IsEmpty reports whether the set has no versions and no languages.
func (s *Set) IsEmpty() bool { return len(s.products) == 0 && len(s.languages) == 0 }

// HasVersions reports whether the set has any versions.
func (s *Set) HasVersions() bool { return len(s.products) > 0 }

// compareVersions compares the version segments a and b: release aliases sort first, then numbers in descending order,
// and then prerelease aliases.
func compareVersions(a, b string) int {
	class := func(version string) int {
		if i := slices.Index(releaseAliases, version); i >= 0 {
			return i - len(releaseAliases)
		}
		return slices.Index(prereleaseAliases, version) + 1
	}
	return cmp.Or(class(a)-class(b), slices.Compare(splitNumber(b), splitNumber(a)), strings.Compare(a, b))
}

func splitNumber(version string) (parts []int) {
	for part := range strings.SplitSeq(parseNumber(version), ".") {
		value, _ := strconv.Atoi(part) // 0 for an alias
		parts = append(parts, value)
	}
	return parts
}
