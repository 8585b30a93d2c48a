package dom

import "golang.org/x/net/html/atom"

// Rule identifies why a node is not part of the content.
type Rule uint8

// The removal rules. RuleNotRendered to RuleAriaHidden also set Node.Hidden.
const (
	RuleNone Rule = iota
	RuleNotRendered
	RuleHidden
	RuleOffScreen
	RuleIllegible
	RuleAriaHidden
	RuleNavigation
	RuleHeader
	RuleFooter
	RuleSidebar
	RuleOverlay
	RulePromotion
	RuleRelated
	RuleComments
	RuleByline
	RuleCaption
	RuleControl
	RuleOtherArticle
	RuleHeadline
	RuleAboveHeadline
	RuleDuplicate
	RuleLinkGroup
	RuleCardGroup
	RuleBoilerplatePhrase
	RuleRelatedLabel
	RuleEmptySection
	RuleQuotedPost
	RuleRewritten
	RuleOutsideContent
)

var ruleNames = [...]string{
	RuleNone: "none", RuleNotRendered: "not-rendered", RuleHidden: "hidden", RuleOffScreen: "off-screen",
	RuleIllegible: "illegible", RuleAriaHidden: "aria-hidden", RuleNavigation: "navigation", RuleHeader: "header",
	RuleFooter: "footer", RuleSidebar: "sidebar", RuleOverlay: "overlay", RulePromotion: "promotion", RuleRelated: "related",
	RuleComments: "comments", RuleByline: "byline", RuleCaption: "caption", RuleControl: "control",
	RuleOtherArticle: "other-article", RuleHeadline: "headline", RuleAboveHeadline: "above-headline",
	RuleDuplicate: "duplicate", RuleLinkGroup: "link-group", RuleCardGroup: "card-group", RuleBoilerplatePhrase: "stock-phrase",
	RuleRelatedLabel: "related-label", RuleEmptySection: "empty-section", RuleQuotedPost: "quoted-post",
	RuleRewritten: "rewritten", RuleOutsideContent: "outside-content",
}

// String returns the name that docs/extraction.md lists for r.
func (r Rule) String() string { return ruleNames[r] }

// Remove excludes n from the content and records rule. It does nothing if rule is RuleNone or n is already removed.
func (n *Node) Remove(rule Rule) {
	if rule != RuleNone && !n.Removed {
		n.Removed = true
		n.RemovedBy = rule
	}
}

// RemoveIf removes n with rule if condition is true.
func (n *Node) RemoveIf(condition bool, rule Rule) {
	if condition {
		n.Remove(rule)
	}
}

// UndoRemove includes n in the content again, and clears n.RemovedBy.
func (n *Node) UndoRemove() {
	n.Removed = false
	n.RemovedBy = RuleNone
}

// markHidden marks n as hidden and removes it with rule.
func (n *Node) markHidden(rule Rule) {
	n.Hidden = true
	n.Remove(rule)
}

// RestoreDescendants undoes each removal inside n, except of hidden nodes and buttons.
func (n *Node) RestoreDescendants() {
	n.Walk(func(c *Node) bool {
		if !c.Hidden {
			c.UndoRemove()
			c.RemoveIf(c.Tag == atom.Button, RuleControl)
		}
		return !c.Removed
	})
}
