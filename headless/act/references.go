package act

import (
	"slices"
	"strconv"

	"webagentd/headless"
	"webagentd/internal/base/textutil"
)

// maxTrackedElements bounds referenceTable.byElement in a long-lived single-page app.
const maxTrackedElements = 50_000

// referencePattern matches a reference alone or at the start of a control's marker: e3, @e3 or [e3 button "Save"].
var referencePattern = textutil.LazyRegexp(`^(?:@?e(\d{1,9})|\[e(\d{1,9})(?: .*)?\])$`)

func parseReference(target string) (reference int, ok bool) {
	match := referencePattern().FindStringSubmatch(target)
	if match == nil {
		return 0, false
	}
	reference, _ = strconv.Atoi(match[1] + match[2]) // referencePattern matches only digits
	return reference, true
}

// elementKey identifies an element. It includes the row's text, since frameworks reuse an element for another row.
type elementKey struct {
	documentID string
	elementID  int
	rowText    string
}

func newElementKey(control headless.Control) elementKey {
	return elementKey{control.DocumentID, control.ElementID, control.RowText}
}

// controlSignature identifies a control whose element has been replaced by an equivalent one.
type controlSignature struct {
	role, label, rowText string
	scope                string // a link's URL; empty for another site-wide control; otherwise the page's URL
}

// referenceTable assigns a number to each control. The number is constant while the control exists, and is never
// reused.
type referenceTable struct {
	viewReferences []int // indexed like the last view's Controls
	maxReference   int   // the highest number that has been assigned
	byElement      map[elementKey]int
	bySignature    map[controlSignature]int // the last view's unique signatures
}

func computeSignature(control headless.Control, pageURL string) controlSignature {
	signature := controlSignature{role: control.Role, label: control.Label, rowText: control.RowText, scope: control.URL}
	if !isPlainLink(control) {
		signature.scope = pageURL
		if control.IsSiteWide {
			signature.scope = ""
		}
	}
	return signature
}

// isPlainLink reports whether control is a link that navigates to control.URL.
func isPlainLink(control headless.Control) bool {
	return control.URL != "" && !scriptedLinkPattern().MatchString(control.URL)
}

// scriptedLinkPattern matches the URL of a link that only runs a script.
var scriptedLinkPattern = textutil.LazyRegexp(`^javascript:|#$`)

// assignReferences sets table.viewReferences to the references of view.Controls. A control inherits the reference of
// the previous view's control with the same unique signature, or else the last reference of its element.
func (table *referenceTable) assignReferences(view headless.View) {
	signatures := make([]controlSignature, len(view.Controls))
	signatureCounts := map[controlSignature]int{}
	for i, control := range view.Controls {
		signatures[i] = computeSignature(control, view.URL)
		signatureCounts[signatures[i]]++
	}
	references := make([]int, len(view.Controls))
	isAssigned := map[int]bool{0: true}
	for i, signature := range signatures {
		if signatureCounts[signature] == 1 {
			references[i] = table.bySignature[signature]
			isAssigned[references[i]] = true
		}
	}
	byElement := table.byElement
	if byElement == nil || len(byElement) > maxTrackedElements {
		table.byElement = map[elementKey]int{}
	}
	table.bySignature = map[controlSignature]int{}
	for i, control := range view.Controls {
		key := newElementKey(control)
		if references[i] == 0 && !isAssigned[byElement[key]] {
			references[i] = byElement[key]
		} else if references[i] == 0 {
			table.maxReference++
			references[i] = table.maxReference
		}
		isAssigned[references[i]] = true
		table.byElement[key] = references[i]
		if signatureCounts[signatures[i]] == 1 {
			table.bySignature[signatures[i]] = references[i]
		}
	}
	table.viewReferences = references
}

// findIndex returns the index in the last view's Controls of the control with reference, or -1.
func (table *referenceTable) findIndex(reference int) int {
	return slices.Index(table.viewReferences, reference)
}
