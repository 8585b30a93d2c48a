package crawl

import (
	"hash/maphash"
	"slices"
	"strings"
	"unicode"

	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

const (
	// maxRepetitiveVariants is the number of consecutive query variants of a path with no new text, after which the
	// remaining variants are skipped.
	maxRepetitiveVariants = 10
	maxLineHashes         = 200_000
)

// A trapDetector detects crawler traps such as calendars and faceted lists. A path is a trap if its query variants stop
// adding new lines of text, ignoring words with digits.
type trapDetector struct {
	seed             maphash.Seed
	lineHashes       map[uint64]struct{}
	repetitiveCounts map[string]int // the number of consecutive repetitive variants of each path
}

func newTrapDetector() *trapDetector {
	return &trapDetector{seed: maphash.MakeSeed(), lineHashes: map[uint64]struct{}{}, repetitiveCounts: map[string]int{}}
}

func trimQuery(key string) string {
	path, _, _ := strings.Cut(key, "?")
	return path
}

func hasQuery(key string) bool { return strings.Contains(key, "?") }

func (d *trapDetector) isTrap(t *crawlTarget) bool {
	return t.isQueryVariant && d.repetitiveCounts[trimQuery(t.key)] >= maxRepetitiveVariants
}

// recordPage records the lines of p, the page of t.
func (d *trapDetector) recordPage(t *crawlTarget, p *page.Page) {
	if !t.isQueryVariant {
		return
	}
	if len(d.lineHashes) > maxLineHashes {
		clear(d.lineHashes)
	}
	path := trimQuery(t.key)
	countBefore := len(d.lineHashes)
	hasDigit := func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }
	for line := range strings.Lines(p.Title + "\n" + markdown.RemoveLinks(p.Content, markdown.MatchAnyLink)) {
		words := slices.DeleteFunc(strings.Fields(line), hasDigit)
		d.lineHashes[maphash.Comparable(d.seed, [2]string{path, strings.Join(words, " ")})] = struct{}{}
	}
	d.repetitiveCounts[path]++
	if len(d.lineHashes) > countBefore {
		d.repetitiveCounts[path] = 0
	}
}
