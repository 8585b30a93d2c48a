package content

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxScriptDataEntries is the maximum number of entries read from script data, because each entry is parsed separately.
const maxScriptDataEntries = 2000

// DataEntry is a text in a page's script data.
type DataEntry struct {
	Post
	Title, Text string
	IsMarkdown  bool
}

// entryCollector collects the entries in JSON values.
type entryCollector struct {
	Entries   []DataEntry
	seenTexts map[string]bool
	TextBytes int
}

func (collector *entryCollector) collectEntries(value any, key string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			collector.collectEntries(item, key)
		}
	case map[string]any:
		collector.addEntry(value, key)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !isSiteData(key) {
				collector.collectEntries(value[key], key)
			}
		}
	}
}

// isSiteData reports whether the JSON property key contains site-wide data or data about other pages.
func isSiteData(key string) bool {
	return dom.ContainsAny(strings.ToLower(key),
		"i18n", "translation", "locale", "footer", "header", "nav", "menu", "cookie", "consent", "related",
		"recommend", "settings", "config", "banner", "modal", "review")
}

func (collector *entryCollector) addEntry(object map[string]any, key string) {
	const minProseSpaces = 20
	var e DataEntry
	e.Text = dom.ReadFirstString(object, "cooked", "articleBody", "bodyHTML", "bodyHtml", "body_html", "contentHtml", "html",
		"rendered")
	if e.Text == "" {
		e.Text = dom.ReadFirstString(object, "markdown", "body", "content", "text")
		e.IsMarkdown = object["@type"] == nil || strings.Contains(e.Text, "\n```")
	}
	if kind := object["@type"]; e.Text == "" && (kind == "Product" || kind == "JobPosting" || kind == "Recipe") {
		e.Text = dom.ReadFirstString(object, "description")
	}
	author := cmp.Or(dom.ReadPersonName(object["author"]), dom.ReadFirstString(object, "username"),
		dom.ReadPersonName(object["user"]))
	e.Author = textutil.Truncate(markdown.CleanLine(author), dom.MaxNameChars)
	kind := dom.ReadFirstString(object, "type", "_type") // the type of a rich text block
	isPart := e.Author != "" || object["@type"] != nil || kind == "paragraph" || kind == "heading" || kind == "span"
	isProse := len(e.Text) >= dom.TinyTextChars && strings.Count(e.Text, " ") >= minProseSpaces
	if e.Text == "" || collector.seenTexts[e.Text] || len(collector.Entries) >= maxScriptDataEntries || !isPart && !isProse {
		return
	}
	e.Title = markdown.CleanLine(dom.ReadFirstString(object, "headline", "title"))
	e.Date = normalizeDate(dom.ReadFirstString(object, "created_at", "createdAt", "datePublished", "dateCreated"))
	e.IsAccepted = key == "acceptedAnswer" || object["accepted_answer"] == true || object["isAnswer"] == true
	collector.Entries = append(collector.Entries, e)
	collector.seenTexts[e.Text] = true
	collector.TextBytes += len(e.Text)
}

// CollectScriptData returns the entries of the script in d that has the most text.
func CollectScriptData(d *dom.Document) (largestCollector entryCollector) {
	collectScript := func(value any) {
		collector := entryCollector{seenTexts: map[string]bool{}}
		collector.collectEntries(value, "")
		if collector.TextBytes > largestCollector.TextBytes {
			largestCollector = collector
		}
	}
	// Discourse preloads a map of JSON texts.
	var preloadedJSON map[string]string
	texts := []byte(d.Meta["data-preloaded"])
	isPreloadedData := func(s dom.Script) bool { return bytes.Contains(s.Tag, []byte("data-preloaded")) }
	if i := slices.IndexFunc(d.Scripts, isPreloadedData); i >= 0 {
		texts = d.Scripts[i].Body
	}
	if json.Unmarshal(texts, &preloadedJSON) == nil {
		for _, key := range slices.Sorted(maps.Keys(preloadedJSON)) {
			if strings.HasPrefix(key, "topic_") {
				collectScript(dom.Script{Tag: []byte("json"), Body: []byte(preloadedJSON[key])}.DecodeJSON())
			}
		}
	}
	for _, s := range d.Scripts {
		collectScript(s.DecodeJSON())
	}
	return largestCollector
}
