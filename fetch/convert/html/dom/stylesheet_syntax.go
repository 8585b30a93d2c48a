package dom

import (
	"iter"
	"strconv"
	"strings"
	"unicode"

	"webagentd/internal/base/textutil"
)

const (
	// maxRuleDepth is the maximum nesting depth of a rule that is evaluated.
	maxRuleDepth = 8
	// maxExpandedSelectorBytes is the maximum length of a selector that is nested or has :is() or :where().
	maxExpandedSelectorBytes = 256
)

// ruleCondition indicates on which screens a rule applies. A nested rule has the highest value of its ancestors.
type ruleCondition uint8

const (
	appliesAlways   ruleCondition = iota
	appliesAtWidths               // at exactly the widths of the ruleBlock
	appliesSometimes
	appliesNever // as in a print style or in keyframes
)

// ruleBlock is the context of the declarations in one pair of braces.
type ruleBlock struct {
	selectors string
	condition ruleCondition
	widths    widthSet // the window widths at which the block may apply
}

// visitRules calls visit for each list of declarations in sheet that may apply to a screen.
func visitRules(sheet string, visit func(block ruleBlock, declarations string)) {
	openBlocks := make([]ruleBlock, 1, maxRuleDepth)
	openBlocks[0].widths = allWidths
	excessDepth := 0
	visitInnermost := func(declarations string) {
		block := &openBlocks[len(openBlocks)-1]
		if declarations != "" && block.selectors != "" && block.condition != appliesNever && excessDepth == 0 {
			visit(*block, declarations)
			if len(block.selectors) > maxExpandedSelectorBytes { // repeated visits would take quadratic time
				block.condition = appliesNever
			}
		}
	}
	for rest := range strings.SplitSeq(removeDelimited(sheet, "/*", "*/"), "}") {
		for {
			beforeBrace, afterBrace, hasBrace := strings.Cut(rest, "{")
			if !hasBrace {
				break
			}
			preludeStart := strings.LastIndexByte(beforeBrace, ';') + 1
			visitInnermost(beforeBrace[:preludeStart])
			if len(openBlocks) < maxRuleDepth {
				prelude := strings.TrimSpace(beforeBrace[preludeStart:])
				openBlocks = append(openBlocks, openBlocks[len(openBlocks)-1].openChild(prelude))
			} else {
				excessDepth++
			}
			rest = afterBrace
		}
		visitInnermost(rest)
		if excessDepth > 0 {
			excessDepth--
		} else {
			openBlocks = openBlocks[:max(len(openBlocks)-1, 1)]
		}
	}
}

// openChild returns the block that prelude, a selector list or an at-rule, opens inside b.
func (b ruleBlock) openChild(prelude string) ruleBlock {
	switch {
	case strings.HasPrefix(prelude, "@") && len(b.selectors) > maxExpandedSelectorBytes:
		b.condition = appliesNever
	case strings.HasPrefix(prelude, "@media"):
		b.applyMediaQueries(prelude[len("@media"):])
	case strings.HasPrefix(prelude, "@"):
		b.condition = max(b.condition, classifyAtRule(prelude))
	case b.selectors == "":
		b.selectors = strings.TrimPrefix(prelude, "<!--")
	case len(b.selectors)+len(prelude) > maxExpandedSelectorBytes || strings.Contains(prelude, ","):
		b.selectors = prelude
		b.condition = max(b.condition, appliesSometimes)
	case strings.Contains(prelude, "&"):
		b.selectors = strings.Replace(prelude, "&", ":is("+b.selectors+")", 1)
	default:
		b.selectors = ":is(" + b.selectors + ") " + prelude
	}
	return b
}

// applyMediaQueries restricts b to the screens that match one of the media queries in list.
func (b *ruleBlock) applyMediaQueries(list string) {
	widths, isExact := parseMediaQueries(list)
	b.widths &= widths
	switch {
	case b.widths == 0:
		b.condition = appliesNever
	case !isExact:
		b.condition = max(b.condition, appliesSometimes)
	case b.widths != allWidths:
		b.condition = max(b.condition, appliesAtWidths)
	}
}

// classifyAtRule returns the condition of the rules inside the at-rule that starts with prelude, other than a media rule.
func classifyAtRule(prelude string) ruleCondition {
	switch {
	case strings.HasPrefix(prelude, "@layer"), strings.HasPrefix(prelude, "@supports") && !ContainsAny(prelude, "not", "(-"):
		return appliesAlways
	case strings.Contains(prelude, "keyframes"):
		return appliesNever
	}
	return appliesSometimes
}

// escapePattern matches a CSS escape: a hexadecimal code point with an optional space after it, or one character.
var escapePattern = textutil.LazyRegexp(`\\(?:[0-9a-fA-F]{1,6} ?|.)`)

// decodeEscapedLetters replaces each CSS escape of a letter in declaration with that letter. Other escapes are unchanged,
// because they are not part of a keyword.
func decodeEscapedLetters(declaration string) string {
	if strings.IndexByte(declaration, '\\') < 0 {
		return declaration
	}
	return escapePattern().ReplaceAllStringFunc(declaration, func(escape string) string {
		character := []rune(escape)[1]
		if codePoint, err := strconv.ParseInt(strings.TrimSpace(escape[1:]), 16, 32); err == nil {
			character = rune(codePoint)
		}
		if !unicode.IsLetter(character) {
			return escape
		}
		return string(character)
	})
}

// splitSelectorList yields the comma-separated selectors in list. It does not split inside parentheses.
func splitSelectorList(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, depth := 0, 0
		for i := range len(list) {
			switch list[i] {
			case '(':
				depth++
			case ')':
				depth--
			case ',':
				if depth == 0 {
					if !yield(list[start:i]) {
						return
					}
					start = i + 1
				}
			}
		}
		yield(list[start:])
	}
}

// expandAlternatives calls visit for each selector that results from replacing the :is() and :where() in text with one
// of their arguments. Only the first of them may have several arguments.
func expandAlternatives(text string, visit func(string)) {
	before, arguments, after, ok := cutAlternatives(text)
	if !ok {
		visit(text)
		return
	}
	for argument := range strings.SplitSeq(arguments, ",") {
		expanded := before + strings.TrimSpace(argument) + after
		for {
			head, onlyArgument, tail, ok := cutAlternatives(expanded)
			if !ok || strings.Contains(onlyArgument, ",") {
				break
			}
			expanded = head + onlyArgument + tail
		}
		visit(expanded)
	}
}

// cutAlternatives splits the selector text around its first :is() or :where(). ok is false if there is none, or if
// substituting one of arguments for it could change its meaning.
func cutAlternatives(text string) (before, arguments, after string, ok bool) {
	before, rest, ok := strings.Cut(text, "(")
	if !ok || len(text) > maxExpandedSelectorBytes || !strings.HasSuffix(before, ":is") && !strings.HasSuffix(before, ":where") {
		return "", "", "", false
	}
	before = before[:strings.LastIndexByte(before, ':')]
	arguments, after, ok = strings.Cut(rest, ")")
	continuesCompound := before != "" && !isSpace(before[len(before)-1])
	isSubstitutable := !continuesCompound || strings.IndexAny(arguments, ".#[") == 0 && !strings.Contains(arguments, " ")
	return before, arguments, after, ok && isSubstitutable && !strings.Contains(arguments, "(")
}
