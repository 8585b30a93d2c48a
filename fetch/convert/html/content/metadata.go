package content

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxTabTitleBytes allows for a title of dom.MaxTitleChars followed by the site name.
const maxTabTitleBytes = 2 * dom.MaxTitleChars

// ReadTitleElement returns the text of the title element of d, or "".
func ReadTitleElement(d *dom.Document) string {
	if d.TitleElement == nil {
		return ""
	}
	return textutil.TakePrefix(markdown.CleanLine(d.TitleElement.RawText()), maxTabTitleBytes)
}

func ReadMetadata(d *dom.Document, headline *dom.Node) page.Page {
	p := page.Page{
		Title:        textutil.Truncate(findPageTitle(d, headline), dom.MaxTitleChars),
		TabTitle:     ReadTitleElement(d),
		Author:       textutil.Truncate(markdown.CleanLine(findPageAuthor(d)), dom.MaxNameChars),
		Date:         normalizeDate(findPageDate(d)),
		CanonicalURL: d.URLs.Resolve(cmp.Or(d.Meta["canonical"], d.Meta["og:url"])),
	}
	language := cmp.Or(d.Meta["lang"], d.Meta["content-language"], d.Meta["og:locale"])
	p.Language = textutil.TakePrefix(strings.ReplaceAll(markdown.CleanLine(language), "_", "-"), len("zh-Hant-TW-x-more"))
	return p
}

func findPageTitle(d *dom.Document, headline *dom.Node) string {
	if headline != nil {
		return headline.ExtractTextExcluding(func(n *dom.Node) bool {
			return n.Hidden || n.Tag == atom.Button && n.CharCount < headline.CharCount || n.Is(dom.Navigation) ||
				dom.IsTitleDecoration(n) || n.Tag == atom.A && n.CharCount < headline.CharCount && IsPermalinkSymbol(n)
		})
	}
	title := cmp.Or(markdown.CleanLine(d.Meta["og:title"]), ReadTitleElement(d))
	if title == "" {
		jsonLDHeadline, _ := d.FindJSONLD("headline").(string)
		return markdown.CleanLine(jsonLDHeadline)
	}
	site := markdown.CleanLine(d.Meta["og:site_name"])
	for _, separator := range [...]string{" | ", " - ", " – ", " — ", " · "} {
		title = strings.TrimSuffix(title, separator+site)
	}
	return title
}

func findPageAuthor(d *dom.Document) string {
	for _, key := range [...]string{"author", "citation_author", "dc.creator", "article:author", "parsely-author"} {
		if name := d.Meta[key]; name != "" && !strings.Contains(name, "://") {
			return name
		}
	}
	if name := dom.ReadPersonName(d.FindJSONLD("author")); name != "" {
		return name
	}
	if d.Hints&dom.Author == 0 || IsDocumentationPage(d) {
		return ""
	}
	return findAuthor(d.Body, nil)
}

func findPageDate(d *dom.Document) string {
	for _, key := range [...]string{
		"article:published_time", "datepublished", "date", "dc.date", "citation_publication_date", "citation_date",
	} {
		if date := d.Meta[key]; date != "" {
			return date
		}
	}
	if date, ok := d.FindJSONLD("datePublished").(string); ok {
		return date
	}
	if d.Hints&dom.Date == 0 {
		return ""
	}
	isTimestamp := func(n *dom.Node) bool { return n.Tag == atom.Time && n.HasAttribute("datetime") }
	if timestamp := d.Body.Find(isTimestamp); timestamp != nil {
		return timestamp.Attribute("datetime")
	}
	return ""
}

// normalizeDate formats a machine-readable date as 2006-01-02, and returns any other date as written.
func normalizeDate(date string) string {
	date = markdown.CleanLine(date)
	if day := textutil.TakePrefix(date, len(time.DateOnly)); len(day) == len(time.DateOnly) && day[4] == '-' {
		if _, err := time.Parse(time.DateOnly, day); err == nil {
			return day
		}
	}
	return textutil.Truncate(date, dom.MaxNameChars)
}

func FindRefreshTarget(d *dom.Document) string {
	target := ParseRefreshTarget(d.Meta["refresh"])
	if target == "" {
		return ""
	}
	target = d.URLs.Resolve(target)
	if target == d.URLs.BaseURL {
		return ""
	}
	return target
}

// ParseRefreshTarget returns the URL in instruction, the value of a Refresh header or meta element, if its delay
// makes it a redirect, or "".
func ParseRefreshTarget(instruction string) string {
	separatorIndex := strings.IndexAny(instruction, ";,")
	if separatorIndex < 0 {
		return ""
	}
	delay, err := strconv.ParseFloat(strings.TrimSpace(instruction[:separatorIndex]), 64)
	target := strings.TrimSpace(instruction[separatorIndex+1:])
	if name, value, found := strings.Cut(target, "="); found && strings.EqualFold(strings.TrimSpace(name), "url") {
		target = value
	}
	if err != nil || delay > dom.MaxRedirectDelaySeconds {
		return ""
	}
	return strings.Trim(target, ` '"`)
}
