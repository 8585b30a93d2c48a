package content

import (
	"slices"
	"strings"

	"webagentd/fetch/convert/html/dom"
)

// DeferredCaveat is the caveat of a page that loads one part with a later request.
const DeferredCaveat = "a part of this page loads only in a browser, by a later request or on scrolling, and was not read"

const (
	// maxLoaderBytes is the maximum size of a loader script. Longer scripts are bundles, which match every keyword.
	maxLoaderBytes     = 8 << 10
	maxLoaderScripts   = 16
	maxCheckedElements = 200
)

// loaderScript is an inline script that inserts content without user input.
type loaderScript struct {
	code     string
	onScroll bool // the script appends to a list on scroll events
}

// FormatDeferredCaveat returns DeferredCaveat if a part of root is loaded later, or else "".
func FormatDeferredCaveat(d *dom.Document, root *dom.Node) string {
	if hasDeferredContent(d, root) {
		return DeferredCaveat
	}
	return ""
}

// hasDeferredContent reports whether markup or an inline script shows that a part of root is loaded later.
func hasDeferredContent(d *dom.Document, root *dom.Node) bool {
	loaders := findLoaderScripts(d)
	isDeferred := false
	checkedCount := 0
	root.Walk(func(n *dom.Node) bool {
		if isDeferred || n.IsText() || n.Hidden || n.Is(dom.Boilerplate|dom.Comments|dom.Promotion|dom.Overlay) ||
			n.Removed && n.CharCount > dom.LabelChars {
			return false
		}
		if len(n.Attr) > 0 && hasLazyLoadMarkup(n) {
			isDeferred = true
		} else if loaders != nil && n.ID != "" && n.IsBlock && checkedCount < maxCheckedElements {
			checkedCount++
			isDeferred = slices.ContainsFunc(loaders, func(l loaderScript) bool { return l.writesTo(n) })
		}
		return true
	})
	return isDeferred
}

func isEmptyPlaceholder(n *dom.Node) bool {
	return !n.Has(dom.AnyImage|dom.AnyEmbed|dom.AnyField) &&
		(n.CharCount == 0 || n.CharCount < dom.LabelChars && IsLoadingText(n.VisibleText()))
}

// hasLazyLoadMarkup reports whether n has the lazy-loading attributes of htmx or Turbo.
func hasLazyLoadMarkup(n *dom.Node) bool {
	if n.Tag == 0 && n.Data == "turbo-frame" {
		return n.HasAttribute("src") && isEmptyPlaceholder(n)
	}
	trigger := n.Attribute("hx-trigger")
	return trigger != "" && n.HasAttribute("hx-get") &&
		(dom.ContainsAny(trigger, "revealed", "intersect") || strings.Contains(trigger, "load") && isEmptyPlaceholder(n))
}

func findLoaderScripts(d *dom.Document) (loaders []loaderScript) {
	for _, s := range d.Scripts {
		if len(s.Body) > maxLoaderBytes || len(loaders) == maxLoaderScripts || s.IsJSON() {
			continue
		}
		code := string(s.Body)
		if dom.ContainsAny(code, ".src", "click", "submit", "keyup") { // loads a resource, or needs user input
			continue
		}
		appendsToDOM := dom.ContainsAny(code, "insertAdjacentHTML", "innerHTML+=", "innerHTML +=", ".append(", ".appendChild(")
		if !appendsToDOM && !dom.ContainsAny(code, "innerHTML", "textContent", "innerText", ".html(", "replaceChildren") {
			continue
		}
		onScroll := appendsToDOM && dom.ContainsAny(code, "IntersectionObserver", "onscroll", `"scroll"`, "'scroll'")
		if onScroll || dom.ContainsAny(code, "fetch(", "XMLHttpRequest", "$.get", "$.ajax", "axios") {
			loaders = append(loaders, loaderScript{code: code, onScroll: onScroll})
		}
	}
	return loaders
}

func (l loaderScript) writesTo(n *dom.Node) bool {
	const minListNodes = 6
	isList := n.End-n.Index > minListNodes && !n.Has(dom.AnyTopHeading)
	if !isEmptyPlaceholder(n) && (!l.onScroll || !isList) {
		return false
	}
	// n.ID is also a global variable in JavaScript.
	for _, before := range []string{">", ";", "{", " ", "\n"} {
		if dom.ContainsAny(l.code, before+n.ID+".innerHTML", before+n.ID+".insertAdjacentHTML", before+n.ID+".append") {
			return true
		}
	}
	return dom.ReferencesID(l.code, n.ID)
}
