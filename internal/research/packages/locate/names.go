package locate

import (
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/versions"
)

// Mention is a dependency that a question names.
type Mention struct {
	URL pkgurl.URL // URL.Version is empty
	versions.PackageMention
}

// IsDistinctive reports whether m.Text is one token with punctuation, and so cannot be an English word.
func (m Mention) IsDistinctive() bool {
	return strings.ContainsAny(m.Text, "@/_-.") && !strings.Contains(m.Text, " ")
}

var schemes = []pkgurl.Scheme{pkgurl.NPM, pkgurl.PyPI, pkgurl.Go, pkgurl.Cargo}

var (
	// qualifierPattern matches the name before a member, as in yaml.safe_load, serde_json::Value or net/http.Client.
	qualifierPattern = textutil.LazyRegexp(`(?:^|[^\w./@-])([A-Za-z][\w/]*)(?:\.|::)([A-Za-z_]\w*)`)
	// topicPattern matches a name that is written as code or as the question's prefix, as in "starlette: how do I".
	topicPattern = textutil.LazyRegexp("^(\\w+): |`(\\w+)`")
	// importPattern matches a Python import, or a word that may be a path in Go's standard library.
	importPattern = textutil.LazyRegexp(`\b(?:import|from) (\w+)|(?:^|[^\w./@-])([a-z]+(?:/[a-z0-9]+)+)`)
)

// maxQualifiers is the maximum number of qualifiers per question, which bounds the file system lookups.
const maxQualifiers = 16

// FindMentions returns the dependencies that question names. A direct dependency may be named by a plain word, and an
// indirect one only by a name that is distinctive or that listQualifiers returns.
func (p *Project) FindMentions(question string) (mentions []Mention) {
	qualifiers, goQualifiers := listQualifiers(question)
	parsed := versions.NewQuestion(question+" ; "+strings.Join(qualifiers, " ; "), "")
	addMention := func(scheme pkgurl.Scheme, name, alias string, isDirect bool) {
		mention, isNamed := parsed.FindPackageMention(alias)
		m := Mention{pkgurl.URL{Scheme: scheme, Name: name}, mention}
		if isNamed && (isDirect || m.IsDistinctive() || slices.Contains(qualifiers, m.Text)) && m.URL.IsValid() &&
			!slices.ContainsFunc(mentions, func(other Mention) bool { return isSamePackage(other.URL, m.URL) }) {
			mentions = append(mentions, m)
		}
	}
	for _, scheme := range schemes {
		for _, d := range p.dependencies[scheme] {
			addMention(scheme, d.Name, d.Name, !d.IsLocked && (d.IsDirect || scheme != pkgurl.Go))
		}
	}
	distributions := p.listDistributions()
	for _, d := range distributions {
		if _, isNamed := parsed.FindPackageMention(d.name); isNamed {
			// A requirement such as "-e ../lib" has no name, so only the installed copy identifies it as direct.
			isDirect := len(p.dependencies[pkgurl.PyPI]) == 0 && d.name != "pip" || d.readInfo("direct_url.json") != ""
			addMention(pkgurl.PyPI, d.name, d.name, isDirect)
		}
	}
	for _, qualifier := range qualifiers {
		if d, mention := findDistribution(distributions, qualifier); mention {
			addMention(pkgurl.PyPI, d.name, qualifier, true)
		}
	}
	if len(goQualifiers) > 0 && p.goWorkspace.dir != "" {
		for _, qualifier := range goQualifiers {
			for _, importPath := range p.listStandardPackages(qualifier) {
				addMention(pkgurl.Go, importPath, qualifier, true)
			}
		}
	}
	return mentions
}

// listQualifiers returns the words of question that are used as module names, and those that may be Go packages.
func listQualifiers(question string) (qualifiers, goPackages []string) {
	for _, match := range qualifierPattern().FindAllStringSubmatch(question, maxQualifiers) {
		qualifiers = append(qualifiers, match[1])
		if match[2][0] <= 'Z' {
			goPackages = append(goPackages, match[1])
		}
	}
	for _, match := range topicPattern().FindAllStringSubmatch(question, maxQualifiers) {
		qualifiers = append(qualifiers, match[1]+match[2])
	}
	for _, match := range importPattern().FindAllStringSubmatch(question, maxQualifiers) {
		if match[2] != "" {
			goPackages = append(goPackages, match[2])
		} else if strings.Contains(question, "import") {
			qualifiers = append(qualifiers, match[1])
		}
	}
	return qualifiers, goPackages
}

func isSamePackage(a, b pkgurl.URL) bool {
	return a.Scheme == b.Scheme && pkgurl.NormalizeName(a.Scheme, a.Name) == pkgurl.NormalizeName(b.Scheme, b.Name)
}

// FindByName returns the project's packages that match text, a name with an optional @version: by exact name or import
// name, or else by the last element of a Go module path.
func (p *Project) FindByName(text string) (urls []pkgurl.URL) {
	for _, scheme := range schemes {
		u, err := pkgurl.Parse(string(scheme) + ":" + text)
		if err != nil || u.Path != "" || scheme == pkgurl.Go && p.goWorkspace.dir == "" {
			continue
		}
		pkg := p.Locate(pkgurl.URL{Scheme: scheme, Name: u.Name})
		if pkg.IsInstalled() || pkg.ManifestEntry.Name != "" || pkg.LockEntry.Name != "" {
			urls = append(urls, u)
		}
	}
	if len(urls) > 0 {
		return urls
	}
	question := versions.NewQuestion(text, "")
	for _, d := range p.dependencies[pkgurl.Go] {
		u := pkgurl.URL{Scheme: pkgurl.Go, Name: d.Name}
		_, isNamed := question.FindPackageMention(d.Name)
		if isNamed && !strings.Contains(text, "@") && !slices.Contains(urls, u) {
			urls = append(urls, u)
		}
	}
	return urls
}

// ListDirectDependencyNames returns the names in the project's manifests.
func (p *Project) ListDirectDependencyNames() (names []string) {
	for _, scheme := range schemes {
		for _, d := range p.dependencies[scheme] {
			if !d.IsLocked {
				names = append(names, d.Name)
			}
		}
	}
	return names
}
