package convert

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"

	pagehtml "webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/render"
	"webagentd/fetch/convert/xmltree"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const entryHeadingLevel = 2

func isFeed(in *input) bool {
	switch findRootElement(in.getHead()) {
	case "rss":
		return true
	case "feed":
		return bytes.Contains(in.getHead(), []byte("/Atom")) || bytes.Contains(in.getHead(), []byte("purl.org/atom"))
	case "RDF":
		return bytes.Contains(in.getHead(), []byte("purl.org/rss/1.0"))
	}
	return false
}

// findRootElement returns the name of the XML element that head starts with, or "".
func findRootElement(head []byte) string {
	decoder := xml.NewDecoder(bytes.NewReader(head))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := decoder.RawToken()
		if start, ok := token.(xml.StartElement); ok {
			return start.Name.Local
		}
		if data, ok := token.(xml.CharData); err != nil || ok && len(bytes.TrimSpace(data)) > 0 {
			return ""
		}
	}
}

// convertFeed converts in, an RSS or Atom feed, to a page with one section for each entry.
func convertFeed(ctx context.Context, in *input, _ *Converter) (Document, error) {
	f := feedWriter{source: []byte(textutil.Sanitize(string(in.text))), baseURL: in.URL}
	var entries markdown.Writer // buffered, since the feed's description is written first but may follow the entries
	root, err := xmltree.Stream(ctx, bytes.NewReader(f.source), func(n *xmltree.Node) (bool, error) {
		if n.Name != "item" && n.Name != "entry" || n.Parent.Parent != nil && n.Parent.Name != "channel" {
			return false, nil
		}
		return true, cmp.Or(f.writeEntry(&entries, n), page.CheckSize(entries.Len()))
	})
	if err != nil {
		return Document{}, err
	}
	channel := cmp.Or(root.Child("channel"), root)
	var w markdown.Writer
	if err := f.writeText(&w, cmp.Or(channel.Child("subtitle"), channel.Child("description"))); err != nil {
		return Document{}, err
	}
	if next := f.findLink(channel, "next"); next != "" {
		writePlainParagraph(&w, "More entries: "+next)
	}
	if entries.Len() == 0 {
		writePlainParagraph(&w, "The feed has no entries.")
	}
	w.WritePage(entries.BuildPage(page.Page{}))
	return newDocument(
		w.BuildPage(page.Page{Title: cleanMetadata(f.readTitle(channel)), Author: cleanMetadata(readFeedAuthor(channel))}),
	), nil
}

func writePlainParagraph(w *markdown.Writer, text string) {
	w.WriteParagraph(func() { w.WriteLines(text, markdown.Plaintext) })
}

type feedWriter struct {
	source  []byte
	baseURL *url.URL
}

func (f feedWriter) writeEntry(w *markdown.Writer, entry *xmltree.Node) error {
	date := textutil.SanitizeLine(findNonEmptyChild(entry, "published", "pubDate", "date", "updated").Text())
	w.WriteHeading(entryHeadingLevel, func() { w.WriteText(cmp.Or(f.readTitle(entry), date, "Untitled"), markdown.Plaintext) })
	metadataFields := []string{date, readFeedAuthor(entry), f.findLink(entry, "alternate"), f.findLink(entry, "enclosure")}
	writePlainParagraph(w, strings.Join(slices.DeleteFunc(metadataFields, func(field string) bool { return field == "" }), " · "))
	body := findNonEmptyChild(entry, "encoded", "content", "description", "summary")
	return f.writeText(w, cmp.Or(body, entry.Child("group", "description")))
}

// findNonEmptyChild returns the first child of n that has content, trying names in order. It skips media attachments.
func findNonEmptyChild(n *xmltree.Node, names ...string) *xmltree.Node {
	for _, name := range names {
		for child := range n.All(name) {
			if (len(child.Children) > 0 || strings.TrimSpace(child.Text()) != "") && child.Attr("url") == "" {
				return child
			}
		}
	}
	return nil
}

func readFeedAuthor(n *xmltree.Node) string {
	author := findNonEmptyChild(n, "creator", "author")
	return textutil.SanitizeLine(cmp.Or(author.Child("name"), author).Text())
}

func (f feedWriter) readTitle(n *xmltree.Node) string {
	title := findNonEmptyChild(n, "title")
	if !strings.Contains(title.Attr("type"), "html") {
		return textutil.SanitizeLine(html.UnescapeString(title.Text())) // many feeds escape titles twice
	}
	var w markdown.Writer
	return markdown.ToPlainText(w.Capture(func() { _ = f.writeText(&w, title) })) // a title that exceeds a size limit is omitted
}

// writeText writes the text construct n, which may be nil, to w. Its default type is HTML in RSS and plain text in
// Atom.
func (f feedWriter) writeText(w *markdown.Writer, n *xmltree.Node) (err error) {
	if n == nil {
		return nil
	}
	source := []byte(n.Text())
	isRSS := n.Name == "encoded" || n.Name == "description" && n.Prefix == ""
	if len(n.Children) > 0 {
		source = xmltree.XHTMLToHTML(f.source[n.InnerStart:n.InnerEnd])
	} else if !isRSS && !strings.Contains(n.Attr("type"), "html") {
		writePlainParagraph(w, n.Text())
		return nil
	}
	baseURL := f.resolveBase(n)
	if link, err := url.Parse(f.findLink(n.Parent, "alternate")); isRSS && err == nil && link.IsAbs() {
		baseURL = link
	}
	w.WriteNested(entryHeadingLevel, func() { err = pagehtml.WriteFragment(w, source, render.FragmentOptions{Base: baseURL}) })
	return err
}

// findLink returns the absolute URL of the link of n, an entry or a feed, that has relation in Atom or its equivalent
// in RSS.
func (f feedWriter) findLink(n *xmltree.Node, relation string) string {
	target := ""
	switch guid := n.Child("guid"); {
	case relation == "enclosure":
		target = n.Child("enclosure").Attr("url")
	case relation == "alternate" && guid.Attr("isPermaLink") != "false" && strings.HasPrefix(guid.Text(), "http"):
		target = guid.Text()
	}
	for link := range n.All("link") {
		if cmp.Or(link.Attr("rel"), "alternate") == relation {
			target = cmp.Or(link.Attr("href"), link.Text(), target)
			break
		}
	}
	return markdown.NewTargetResolver(f.resolveBase(n))(textutil.SanitizeLine(target))
}

// resolveBase applies the xml:base attributes of n and its ancestors to f.baseURL.
func (f feedWriter) resolveBase(n *xmltree.Node) *url.URL {
	if n == nil {
		return f.baseURL
	}
	parentBase := f.resolveBase(n.Parent)
	if reference := n.PrefixedAttr("base"); reference != "" && len(reference) < HeadBytes {
		if base, err := url.Parse(markdown.NewTargetResolver(parentBase)(reference)); err == nil {
			return base
		}
	}
	return parentBase
}
