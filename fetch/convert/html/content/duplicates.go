package content

import (
	"hash/maphash"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// isResponsiveDuplicate reports whether n duplicates its previous sibling, as in layouts with one copy per screen size.
func isResponsiveDuplicate(n *dom.Node) bool {
	const longCopyChars = 4 * dom.ShortTextChars
	previousSibling := n.PreviousNonBlank()
	if previousSibling == nil || previousSibling.Hidden || n.Class == "" || n.Tag == atom.Li || n.Tag == atom.P ||
		n.Has(dom.AnyCodeBlock) {
		return false
	}
	// Long copies may differ in their labels, and are unlikely to have equal prose lengths by chance.
	return n.ProseCharCount > longCopyChars && previousSibling.ProseCharCount == n.ProseCharCount &&
		previousSibling.Class != n.Class ||
		previousSibling.CharCount == n.CharCount && n.CharCount > dom.PhraseChars &&
			computeFingerprint(previousSibling) == computeFingerprint(n)
}

// isRepeatedBlock reports whether the text of n duplicates an earlier block, as carousel slides do. It records the hash
// of that text in t.seenFingerprints. Different list items may have equal blocks, such as a location.
func (t *boilerplateTrimmer) isRepeatedBlock(n *dom.Node) bool {
	const minSlideChars = 60
	// List items repeat in the feature lists of pricing plans.
	if n.Tag == atom.Li || t.hasConsecutiveParagraphs && !t.isProduct || t.root.Has(dom.AnyCodeBlock) ||
		n.CharCount <= minSlideChars ||
		n.Class+n.Parent.Class == "" && !t.isProduct {
		return false
	}
	fingerprints := [2]uint64{computeFingerprint(n)}
	if item := t.findListItem(n); item != nil && item.CharCount <= dom.MaxBoxChars {
		fingerprints[1] = computeFingerprint(item)
	}
	isRepeated := t.seenFingerprints[fingerprints]
	t.seenFingerprints[fingerprints] = true
	return isRepeated
}

// computeFingerprint returns a hash of the text in n.
func computeFingerprint(n *dom.Node) uint64 {
	var hash maphash.Hash
	hash.SetSeed(fingerprintSeed)
	n.Walk(func(c *dom.Node) bool {
		if c.IsText() {
			hash.WriteString(c.Data)
		}
		return true
	})
	return hash.Sum64()
}

var fingerprintSeed = maphash.MakeSeed()
