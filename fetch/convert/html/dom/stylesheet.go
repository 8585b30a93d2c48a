package dom

import (
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxRulesPerKey is the maximum number of rules for one class, ID, attribute or tag. As many again may hide text.
	maxRulesPerKey = 6
	// maxSelectorSteps is the maximum number of ancestors and siblings examined per page, for the rules that hide text
	// and for the others. After that, a rule that hides a class, ID or attribute applies regardless of them.
	maxSelectorSteps = 200_000
)

// hidableTags are the tags whose text a rule such as ".note span" can hide.
var hidableTags = []string{"p", "span", "small", "em", "div", "aside", "blockquote", "i", "b", "strong", anyTag}

// ruleKey is the kind and the name of the simpleSelector by which a rule is indexed.
type ruleKey struct {
	kind byte
	name string
}

// styleRule is a style sheet rule that affects visibility, layout or typography.
type styleRule struct {
	selector selector
	style    declaredStyle
}

// styleSheet is the rules of a page's style elements that can match one of its elements.
type styleSheet struct {
	rulesByKey                        map[ruleKey][]*styleRule
	universalRules                    []*styleRule            // the entry of rulesByKey for anyTag
	attributeRules                    map[string][]*styleRule // the entries of rulesByKey for attributes, by attribute name
	variables                         styleVariables
	hidingStepBudget, otherStepBudget int
}

// showingRule is a selector whose declarations may override the hiding flags of other rules.
type showingRule struct {
	selectorText string
	clearedFlags StyleFlag
}

// parseStyleSheets returns the rules in sheets that can match an element of tree.
func parseStyleSheets(sheets []string, tree *html.Node) *styleSheet {
	s := &styleSheet{
		rulesByKey: map[ruleKey][]*styleRule{}, attributeRules: map[string][]*styleRule{},
		variables:        styleVariables{sheets: sheets},
		hidingStepBudget: maxSelectorSteps, otherStepBudget: maxSelectorSteps,
	}
	if len(sheets) == 0 {
		return s
	}
	pageNames := collectNames(tree)
	var showingRules []showingRule
	addBlock := func(block ruleBlock, declarations string) {
		var style declaredStyle
		isParsed := false
		addSelector := func(selectorText string) {
			presentCount, absentCount := pageNames.countNames(selectorText)
			if presentCount == 0 && absentCount > 0 {
				return
			}
			if !isParsed {
				style = parseStyle(declarations, &s.variables)
				isParsed = true
			}
			clearedFlags := style.findOverriddenFlags()
			if clearedFlags != 0 && !s.overrideEarlierRules(selectorText, block.condition, clearedFlags) &&
				len(showingRules) < maxSelectors {
				showingRules = append(showingRules, showingRule{selectorText, clearedFlags})
			}
			if absentCount > 0 || !s.addRule(selectorText, block, style, declarations) {
				s.addUnknownBackground(selectorText, style)
			}
		}
		for selectorText := range splitSelectorList(block.selectors) {
			expandAlternatives(selectorText, addSelector)
		}
	}
	for _, sheet := range sheets {
		visitRules(sheet, addBlock)
	}
	s.cancelHiding(showingRules)
	s.universalRules = s.rulesByKey[ruleKey{tagKind, anyTag}]
	return s
}

// findOverriddenFlags returns the hiding flags of other rules that a rule with the style s may override.
func (s *declaredStyle) findOverriddenFlags() StyleFlag {
	const showingFlags = noDisplay | noVisibility | zeroOpacity
	if s.clearedFlags&showingFlags != 0 && s.flags&(showingFlags|offScreenPosition|tinyFont) == 0 && !s.flags.hidesBox() {
		return hidingFlags
	}
	return s.clearedFlags & (zeroHeight | zeroWidth | zeroScale) &^ s.flags
}

// overrideEarlierRules clears flags in the existing rules for selectorText, if that is one class or ID and condition is
// appliesAlways. It reports whether it did. Later rules for that class or ID have precedence.
func (s *styleSheet) overrideEarlierRules(selectorText string, condition ruleCondition, flags StyleFlag) bool {
	selectorText = strings.TrimSpace(selectorText)
	if condition != appliesAlways || !HasAnyPrefix(selectorText, ".", "#") ||
		1+measureName(selectorText[1:]) < len(selectorText) {
		return false
	}
	for _, rule := range s.rulesByKey[ruleKey{selectorText[0], selectorText[1:]}] {
		rule.style.flags &^= flags
	}
	return true
}

// addRule records style, the effect of declarations, for selectorText, a selector of block. It reports whether all of
// style is evaluated.
func (s *styleSheet) addRule(selectorText string, block ruleBlock, style declaredStyle, declarations string) bool {
	subjectText, pseudoElement := cutPseudoElement(selectorText)
	isComplete := block.condition == appliesAlways && pseudoElement == ""
	if pseudoElement != "" {
		style = describeGeneratedContent(pseudoElement, declarations)
	} else if !isComplete { // flex items are separate words at every window size
		isHiddenAtWidths := block.condition == appliesAtWidths && style.flags&noDisplay != 0
		style = declaredStyle{flags: style.flags & (flexDisplay | paintedGlyphs), hiddenWidths: block.widths}
		style.addFlagsIf(isHiddenAtWidths, noDisplayAtWidths)
	}
	style.flags &^= unselectable
	if style.flags&monospaceFont == 0 { // other rules use white-space: pre for labels and layout
		style.flags &^= preservedWhitespace
	}
	if style.flags == 0 && style.colors == (colorPair{}) {
		return isComplete
	}
	parsed := parseSelector(subjectText)
	key := parsed.findKey()
	if key.kind == tagKind {
		isScoped := parsed.findLastNamedPart().name != ""
		if !strings.Contains(key.name, "-") && (!isScoped || !slices.Contains(hidableTags, key.name)) {
			hasNoDisplay := style.flags&noDisplay != 0
			style.flags &^= hidingFlags
			style.addFlagsIf(hasNoDisplay, UncertainHiding) // scripts often show such elements, as in a slide show
		}
		if key.name == anyTag && (!isScoped || style.flags&hidingFlags == 0 && style.colors.text != whiteColor) {
			return false // a universal rule is checked for every element
		}
		if !isScoped {
			style.flags &^= blockDisplay | lineThrough
		}
	}
	maxRuleCount := maxRulesPerKey
	if style.flags&hidingFlags != 0 {
		maxRuleCount += maxRulesPerKey
	}
	if key.name == "" || len(s.rulesByKey) >= maxSelectors || len(s.rulesByKey[key]) >= maxRuleCount {
		return false
	}
	s.rulesByKey[key] = append(s.rulesByKey[key], &styleRule{parsed, style})
	if key.kind == '[' {
		s.attributeRules[key.name] = s.rulesByKey[key]
	}
	return isComplete
}

// cutPseudoElement splits selectorText before a final ::before or ::after. pseudoElement is "before", "after" or "".
func cutPseudoElement(selectorText string) (subjectText, pseudoElement string) {
	selectorText = strings.TrimSpace(selectorText)
	if !strings.HasSuffix(selectorText, ":before") && !strings.HasSuffix(selectorText, ":after") {
		return selectorText, ""
	}
	nameStart := strings.LastIndexByte(selectorText, ':') + 1
	return strings.TrimRight(selectorText[:nameStart], ":"), selectorText[nameStart:]
}

// describeGeneratedContent returns the effect on an element of its pseudoElement with declarations.
func describeGeneratedContent(pseudoElement, declarations string) (style declaredStyle) {
	const maxSearchBytes = 256
	_, content, _ := strings.Cut(declarations[:min(len(declarations), maxSearchBytes)], "content:")
	content, _, _ = strings.Cut(content, ";")
	content = strings.TrimSpace(content)
	if len(content) <= len(`""`) || content[0] != '"' && content[0] != '\'' {
		return style
	}
	spaceFlag, slashFlag := SpaceBefore, slashBefore
	if pseudoElement == "after" {
		spaceFlag, slashFlag = SpaceAfter, slashAfter
	}
	style.flags = spaceFlag
	style.addFlagsIf(slices.Contains([]string{"/", "⁄", `\2044`}, strings.Trim(content, `"'`)), slashFlag)
	return style
}

// addUnknownBackground records that the last class or ID in selectorText may have a background, if style sets one in a
// rule that is not evaluated.
func (s *styleSheet) addUnknownBackground(selectorText string, style declaredStyle) {
	start := strings.LastIndexAny(selectorText, ".#")
	if style.colors.background.state == colorUnset || start < 0 || len(s.rulesByKey) >= maxSelectors ||
		ContainsAny(selectorText, ":hover", ":focus", ":active") {
		return
	}
	name := selectorText[start+1:]
	key := ruleKey{selectorText[start], name[:measureName(name)]}
	rules := s.rulesByKey[key]
	if len(rules) <= 2*maxRulesPerKey && !slices.ContainsFunc(rules, func(r *styleRule) bool { return r.selector == nil }) {
		s.rulesByKey[key] = append(rules, &styleRule{style: declaredStyle{colors: colorPair{background: unknownColor}}})
	}
}

// cancelHiding clears the hiding flags of each rule whose last class, ID or attribute occurs in one of showingRules,
// because a script or the user may cause that rule to apply.
func (s *styleSheet) cancelHiding(showingRules []showingRule) {
	hidingRulesByKey := map[ruleKey][]*styleRule{}
	for _, rules := range s.rulesByKey {
		for _, rule := range rules {
			if rule.style.flags&hidingFlags != 0 {
				key := rule.selector.findLastNamedPart()
				hidingRulesByKey[key] = append(hidingRulesByKey[key], rule)
			}
		}
	}
	clearedFlagsByKey := map[ruleKey]StyleFlag{}
	for _, rule := range showingRules {
		for key := range iterateNames(rule.selectorText) {
			if hidingRulesByKey[key] != nil {
				clearedFlagsByKey[key] |= rule.clearedFlags
			}
		}
	}
	for key, flags := range clearedFlagsByKey {
		for _, rule := range hidingRulesByKey[key] {
			rule.style.flags &^= flags
		}
	}
}

// iterateNames yields each class, ID and attribute in selectorText.
func iterateNames(selectorText string) iter.Seq[ruleKey] {
	return func(yield func(ruleKey) bool) {
		for i := 0; i < len(selectorText); i++ {
			kind := selectorText[i]
			if kind != '.' && kind != '#' && kind != '[' {
				continue
			}
			name := selectorText[i+1 : i+1+measureEscapedName(selectorText[i+1:])]
			if !yield(ruleKey{kind, strings.ReplaceAll(name, `\`, "")}) {
				return
			}
			i += len(name)
		}
	}
}

// applyRules merges the style of each of rules that n matches into style.
func (s *styleSheet) applyRules(n *Node, rules []*styleRule, style *declaredStyle) {
	for _, rule := range rules {
		if n.IsBlock && n.Tag != atom.Td && rule.style.flags&^inlineOnlyFlags == 0 && rule.style.colors == (colorPair{}) {
			continue
		}
		stepBudget := &s.otherStepBudget // separate, so that other rules cannot exhaust the budget of hiding rules
		if rule.style.flags&hidingFlags != 0 {
			stepBudget = &s.hidingStepBudget
		}
		switch {
		case rule.selector.matchesElement(n.Node, stepBudget):
			style.mergeStyle(&rule.style)
		case *stepBudget == 0:
			style.addFlagsIf(rule.selector.findKey().kind != tagKind, rule.style.flags&(hidingFlags|clippedOverflow))
			if rule.style.colors.background.state != colorUnset {
				style.colors.background = unknownColor
			}
		}
	}
}

// nameSet is the set of the hashes of a page's class names and IDs. Most rules refer to none of them.
type nameSet map[uint64]struct{}

var nameSeed = maphash.MakeSeed()

// collectNames returns the class names and IDs in tree.
func collectNames(tree *html.Node) nameSet {
	names := nameSet{}
	for n := range tree.Descendants() {
		for _, a := range n.Attr {
			if a.Key != "class" && a.Key != "id" || !names.addName(a.Val) || !strings.ContainsAny(a.Val, " \n\t") {
				continue
			}
			for name := range strings.FieldsSeq(a.Val) {
				names.addName(name)
			}
		}
	}
	return names
}

// addName adds name to s, and reports whether it is new.
func (s nameSet) addName(name string) bool {
	previousCount := len(s)
	s[maphash.String(nameSeed, name)] = struct{}{}
	return len(s) > previousCount
}

// countNames counts the class names and IDs in selectorText that are in s, and those that are not. An attribute
// selector counts as present.
func (s nameSet) countNames(selectorText string) (presentCount, absentCount int) {
	for key := range iterateNames(selectorText) {
		if _, isPresent := s[maphash.String(nameSeed, key.name)]; isPresent || key.kind == '[' {
			presentCount++
		} else {
			absentCount++
		}
	}
	return presentCount, absentCount
}
