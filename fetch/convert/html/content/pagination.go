package content

import (
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
)

// maxPaginationLinkChars is the maximum text length of a pagination link.
const maxPaginationLinkChars = 30

// pageNumberPattern matches the page number in a path: /2, /page/2, -2 or /page-2.
var pageNumberPattern = textutil.LazyRegexp(`(?i)[-_/,.]((?:page|seite|pagina|p)[-_/]?)?(\d{1,3})(/?|\.html?|\.php)$`)

// FindNextPage returns the URL of the next page of the paginated document d, or "". Links to the next chapter or post
// use the same markup, so the URL must differ from the URL of d only in a page number or a cursor.
func FindNextPage(d *dom.Document) string {
	if d.URLs.Base == nil {
		return ""
	}
	current, err := url.Parse(d.URLs.PageURL)
	if err != nil {
		return ""
	}
	for i := range d.Nodes {
		n := &d.Nodes[i]
		if n.Tag != atom.A && n.Tag != atom.Link {
			continue
		}
		label, isNext := parsePaginationLink(n)
		if label == 0 && !isNext {
			continue
		}
		target, _, _ := strings.Cut(d.URLs.Resolve(n.Attribute("href")), "#")
		candidate, err := url.Parse(target)
		if err == nil && len(target) <= dom.MaxTitleChars && candidate.Host == current.Host &&
			!n.IsWithin(dom.WidgetDepth, dom.Comments|dom.Reviews) &&
			(isNextPageURL(current, candidate, label) || isNext && target != d.URLs.PageURL && hasMorePages(n.Parent)) {
			return target
		}
	}
	return ""
}

// parsePaginationLink returns the number that link displays, and whether it is marked as the next page.
func parsePaginationLink(link *dom.Node) (number int, isNext bool) {
	isNext = strings.Contains(link.Attribute("rel"), "next")
	inPager := link.Parent.LinkCharCount < link.Parent.CharCount && link.Parent.CharCount <= dom.SentenceChars ||
		strings.ContainsAny(link.Attribute("href"), "0123456789=")
	if link.CharCount > maxPaginationLinkChars || !link.IsSmall() || !inPager {
		return 0, isNext
	}
	if link.CharCount <= len("100") && link.CharCount > 0 {
		text := link.VisibleText()
		number, _ = strconv.Atoi(text)
		isNext = isNext || text == "»" || text == "›" || text == "→" || text == ">"
	}
	if !isNext && number == 0 {
		description := strings.ToLower(link.Class + link.Attribute("aria-label") + link.RawText())
		isNext = dom.ContainsAny(description, "next", "older", "continue", "weiter", "nächste", "suivant", "siguiente")
	}
	return number, isNext
}

// pageCountPattern matches "Page 1 of 3".
var pageCountPattern = textutil.LazyRegexp(`(?i)\bpage (\d+) ?(?:of|/) ?(\d+)`)

// hasMorePages reports whether pager contains "Page N of M" with N different from M.
func hasMorePages(pager *dom.Node) bool {
	if pager.CharCount > dom.SentenceChars || !pager.IsSmall() {
		return false
	}
	match := pageCountPattern().FindStringSubmatch(pager.VisibleText())
	return match != nil && match[1] != match[2]
}

// isNextPageURL reports whether candidate is the page after current. label is the number on the link, or 0.
func isNextPageURL(current, candidate *url.URL, label int) bool {
	if strings.TrimSuffix(current.Path, "/") == strings.TrimSuffix(candidate.Path, "/") {
		return isNextPageQuery(current.Query(), candidate.Query(), label)
	}
	match := pageNumberPattern().FindStringSubmatchIndex(candidate.Path)
	if match == nil || strings.Contains(candidate.Path, "comment-page") {
		return false
	}
	stem := candidate.Path[:match[0]]
	hasPageKeyword := match[2] >= 0
	number, _ := strconv.Atoi(candidate.Path[match[4]:match[5]])
	if label != 0 && label != number {
		return false
	}
	if pathSuffix := candidate.Path[match[6]:]; strings.TrimSuffix(current.Path, "/") == stem || current.Path == stem+pathSuffix {
		return number == 2 && (hasPageKeyword || label == 2 || candidate.Path[match[0]] == '/')
	}
	previousPath := candidate.Path[:match[4]] + strconv.Itoa(number-1) + candidate.Path[match[5]:]
	return strings.TrimSuffix(current.Path, "/") == strings.TrimSuffix(previousPath, "/") && (hasPageKeyword || label == number)
}

func isNextPageQuery(current, candidate url.Values, label int) bool {
	for key := range candidate {
		currentNumber, _ := strconv.Atoi(current.Get(key))
		candidateNumber, _ := strconv.Atoi(candidate.Get(key))
		switch strings.ToLower(key) {
		case "page", "paged", "pg", "pageno", "pagenum", "pagenumber", "page_num", "seite", "pagina":
			// With zero-based page numbers, the link to page=1 has the label 2.
			if candidateNumber == max(currentNumber, 1)+1 && (label == 0 || label == candidateNumber) ||
				candidateNumber == currentNumber+1 &&
					(label == candidateNumber+1 || label == 0 && candidateNumber > 0 && current.Has(key)) {
				return true
			}
		case "p":
			if candidateNumber == max(currentNumber, 1)+1 &&
				(label == candidateNumber || currentNumber == 0) { // the parameter "p" may also be a post ID
				return true
			}
		case "start", "offset", "skip":
			if candidateNumber > currentNumber && (label == 0 || currentNumber == 0 && label == 2) {
				return true
			}
		case "after", "cursor":
			if label == 0 && candidate.Get(key) != current.Get(key) {
				return true
			}
		}
	}
	return false
}
