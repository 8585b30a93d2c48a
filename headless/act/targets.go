package act

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"webagentd/headless"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

const (
	maxSuggestions = 6
	// actionChooseOption is the internal action that clicks an option of a custom select.
	actionChooseOption api.Action = "choose"
)

var (
	toggleRoles = []string{"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"}
	// commandRoles are the roles of controls that have no value.
	commandRoles   = []string{"button", "link", "clickable", "tab", "menuitem", "option", "treeitem"}
	textFieldRoles = []string{"textbox", "searchbox", "password"}
	optionRoles    = []string{"option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem", "clickable"}
)

// normalizeLabel returns text in lower case and without leading and trailing punctuation, for comparison with a target.
// It must be equivalent to normalizeLabel in view.js.
func normalizeLabel(text string) string {
	text = textutil.SanitizeLine(text)
	trimmed := strings.TrimFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return cmp.Or(trimmed, text)
}

// supportsAction reports whether a control with role supports action.
func supportsAction(action api.Action, role string) bool {
	switch action {
	case api.ActionFill:
		return !slices.Contains(commandRoles, role)
	case api.ActionSelect:
		return role == "select" || role == "combobox"
	case actionChooseOption:
		return slices.Contains(optionRoles, role)
	}
	return true
}

// findTarget returns the control of s.view for action whose reference or label is target, or a *stepError. A label must
// match in full: "Delete" must not select "Delete all" before the "Delete" button is rendered.
func (s *session) findTarget(action api.Action, target string) (headless.Control, error) {
	controls := s.view.Controls
	if reference, isReference := parseReference(target); isReference && action != actionChooseOption {
		if index := s.references.findIndex(reference); index >= 0 {
			return controls[index], nil
		}
		reason := "no control has had this reference"
		if reference > 0 && reference <= s.references.maxReference {
			reason = "the reference is stale, because its control is no longer in the page"
		}
		return headless.Control{}, &stepError{reason: reason + s.suggestControls(action, "")}
	}
	matches := matchControls(controls, action, target)
	if len(matches) == 0 && action != api.ActionFill && len(s.view.TextMatches) > 0 {
		texts := s.view.TextMatches
		indexes := filterPreferred(listIndexes(texts), func(i int) bool { return !texts[i].IsObscured })
		if len(indexes) == 1 {
			return texts[indexes[0]], nil
		}
		reason := fmt.Sprintf("no control has this label, and %d elements have this text", len(indexes))
		return headless.Control{}, &stepError{reason: reason + s.suggestControls(action, target)}
	}
	if len(matches) == 0 {
		reason := "no control has this label"
		if action == actionChooseOption {
			reason = "it has no such option"
		}
		return headless.Control{}, &stepError{reason: reason + s.suggestControls(action, target), isTemporary: true}
	}
	first := controls[matches[0]]
	isSameLink := isPlainLink(first) &&
		!slices.ContainsFunc(matches, func(i int) bool { return controls[i].URL != first.URL })
	if len(matches) > 1 && !isSameLink {
		reason := fmt.Sprintf("%d controls have this label, so use a reference: %s", len(matches), s.formatControls(matches))
		return headless.Control{}, &stepError{reason: reason}
	}
	return first, nil
}

// matchControls returns the indexes of the entries of controls that best match target for action.
func matchControls(controls []headless.Control, action api.Action, target string) []int {
	normalized := normalizeLabel(target)
	isTarget := func(name string) bool { return normalizeLabel(name) == normalized }
	matches := slices.DeleteFunc(listIndexes(controls), func(i int) bool {
		isCandidate := action == api.ActionSelect || supportsAction(action, controls[i].Role) // a button may open a list
		return !isCandidate || !isTarget(controls[i].Label) && !slices.ContainsFunc(controls[i].Aliases, isTarget)
	})
	matches = filterPreferred(matches, func(i int) bool { return !controls[i].IsObscured })
	matches = filterPreferred(matches, func(i int) bool { return supportsAction(action, controls[i].Role) })
	if action == api.ActionClick { // a search field and its button often share a label
		matches = filterPreferred(matches, func(i int) bool { return !slices.Contains(textFieldRoles, controls[i].Role) })
	}
	matches = filterPreferred(matches, func(i int) bool { return isTarget(controls[i].Label) })
	matches = filterPreferred(matches, func(i int) bool { return controls[i].Label == target })
	return filterPreferred(matches, func(i int) bool { return !controls[i].IsContainer })
}

func listIndexes(controls []headless.Control) []int {
	indexes := make([]int, len(controls))
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// filterPreferred returns the entries of indexes for which isPreferred is true, or all entries if there is none.
func filterPreferred(indexes []int, isPreferred func(int) bool) []int {
	if !slices.ContainsFunc(indexes, isPreferred) {
		return indexes
	}
	return slices.DeleteFunc(indexes, func(i int) bool { return !isPreferred(i) })
}

// hasControl reports whether s.view has a control whose reference or label is target.
func (s *session) hasControl(target string) bool {
	if reference, isReference := parseReference(target); isReference {
		return s.references.findIndex(reference) >= 0
	}
	return target != "" && len(matchControls(s.view.Controls, api.ActionWait, target)) > 0
}

// suggestControls returns a clause that lists the controls for action whose names are most similar to target.
func (s *session) suggestControls(action api.Action, target string) string {
	controls := s.view.Controls
	if len(controls) == 0 {
		return "; the page has no controls"
	}
	indexes := filterPreferred(listIndexes(controls), func(i int) bool { return supportsAction(action, controls[i].Role) })
	indexes = filterPreferred(indexes, func(i int) bool { return !controls[i].IsObscured })
	scores := make([]float64, len(controls))
	targetBigrams := listBigrams(target)
	for _, i := range indexes {
		for _, name := range append([]string{controls[i].Label, controls[i].Label + " " + controls[i].RowText}, controls[i].Aliases...) {
			scores[i] = max(scores[i], computeSimilarity(targetBigrams, listBigrams(name)))
		}
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return "; the nearest controls are " + s.formatControls(indexes[:min(len(indexes), maxSuggestions)])
}

func listBigrams(text string) map[[2]rune]bool {
	bigrams := map[[2]rune]bool{}
	previous := ' '
	for _, r := range normalizeLabel(text) {
		bigrams[[2]rune{previous, r}] = true
		previous = r
	}
	return bigrams
}

// computeSimilarity returns the Dice coefficient of the bigram sets a and b.
func computeSimilarity(a, b map[[2]rune]bool) float64 {
	sharedCount := 0
	for bigram := range b {
		if a[bigram] {
			sharedCount++
		}
	}
	return 2 * float64(sharedCount) / float64(max(len(a)+len(b), 1))
}

// formatControls lists the first maxSuggestions of the controls at indexes, each with its row.
func (s *session) formatControls(indexes []int) string {
	return textutil.FormatList(indexes, maxSuggestions, ", ", func(i int) string {
		control := s.view.Controls[i]
		summary := headless.Control{Role: control.Role, Label: control.Label}
		item := formatControl(summary, s.references.viewReferences[i], s.tab.MaskPasswords)
		if control.RowText != "" && control.RowText != control.Label {
			item += " in the row " + quoteText(s.tab.MaskPasswords(control.RowText), maxOptionChars)
		}
		return item
	})
}
