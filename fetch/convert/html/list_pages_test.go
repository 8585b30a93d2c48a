package html_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// repeatItem returns count copies of template, with "№" replaced by the number of each copy.
func repeatItem(template string, count int) string {
	var items strings.Builder
	for number := 1; number <= count; number++ {
		items.WriteString(strings.ReplaceAll(template, "№", strconv.Itoa(number)))
	}
	return items.String()
}

func TestListItemsKeepTheirDetails(t *testing.T) {
	const (
		itemCount = 12
		title     = `<h3><a href=/e/№>Conference number № on queues</a></h3>`
		summary   = `<p>Day № has talks on leases, clock drift and slow disks, and a workshop on testing with a fake network.</p>`
		detail    = "Updated 3 March 2024 in Redwood City, California, United States of America"
	)
	buildPage := func(item string) string {
		return wrapInSite("<main><h1>Events</h1><div>" + repeatItem(item, itemCount) + "</div></main>")
	}
	assertVariants(t, buildPage, fmt.Sprintf(`(Redwood City.*){%d}`, itemCount), "", map[string]string{
		"footer":       `<div class=card>` + title + summary + `<div class=card__footer>` + detail + `</div></div>`,
		"date line":    `<div class=card>` + title + summary + `<p>Updated 3 March 2024, Redwood City</p></div>`,
		"equal blocks": `<div class=card>` + title + summary + `<div class=location>Held in ` + detail + `</div></div>`,
		"byline":       `<div class=row><a href=/e/№>Conference №</a>` + summary + `<div class=meta>` + detail + `</div></div>`,
		"remark":       `<dl><dt><a href=/e/№>Conference №</a><dd>` + summary + `<div class=list-comments>` + detail + `</div></dl>`,
	})
}

func TestListNextToProseIsKept(t *testing.T) {
	cards := repeatItem(
		`<article class=item><h2><a href=/p/№>Patent leather shoe with a round toe, model №</a></h2></article>`, 12)
	const introduction = `<div><h1>Shoes</h1><p>` + firstParagraph + `</p><p>` + lastParagraph + `</p>` +
		`<p>` + firstParagraph + lastParagraph + `</p><p>` + lastParagraph + firstParagraph + `</p></div>`
	assertVariants(t, wrapInSite, `model 1\b.*model 12`, "", map[string]string{
		"above a long text": `<main><div><h1>Shoes</h1><div>` + cards + `</div></div><div>` + longProse + `</div></main>`,
		"after an introduction": `<meta property=og:type content=article>` + introduction +
			`<div class=content-sidebar-wrap><main>` + cards + `</main></div>`,
	})
}

func TestTitlesInParagraphsAreKept(t *testing.T) {
	t.Parallel()
	const item = `<p class=title><a href=/p№>Notes on the release of version №</a>, <span class=date>3 March 202№</span></p>` +
		`<p class=summary>` + recordText + `</p>`
	variants := map[string]string{"titles": "<main><h1>Blog</h1>" + repeatItem(item, 9) + "</main>"}
	assertVariants(t, wrapInSite, `version 1\].*3 March 2021.*version 8\]`, "", variants)
}
