package convert

import (
	"bytes"
	"context"
	"strings"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/convert/openapi"
)

// isHTML reports whether in is a web page. Source code and Markdown often start with a tag, so only a complete HTML
// document overrides another declared type.
func isHTML(in *input) bool {
	if in.InRepository {
		return false
	}
	return startsHTMLDocument(in.text) || in.isLabeledHTML() && !isData(in.mediaType) && containsTag(in.text) ||
		in.isUnlabeled() && in.mediaType == "text/html"
}

func convertHTML(ctx context.Context, in *input, _ *Converter) (Document, error) {
	d, err := dom.Parse(in.text, in.URL, dom.MaxNodes)
	if err != nil {
		return Document{}, err
	}
	viewer := openapi.FindViewer(d, in.URL)
	return expandInlineSpec(ctx, Document{Result: html.ExtractParsed(d), Viewer: viewer}, in.URL), nil
}

// isData reports whether mediaType is JSON or a feed, which servers often declare as text/html.
func isData(mediaType string) bool {
	return strings.HasSuffix(mediaType, "json") || mediaType == "application/rss+xml" || mediaType == "application/atom+xml"
}

func containsTag(body []byte) bool {
	for rest := body; ; {
		_, after, found := bytes.Cut(rest, []byte("<"))
		if !found || len(after) == 0 {
			return false
		}
		if c := after[0] | 0x20; c >= 'a' && c <= 'z' {
			return true
		}
		rest = after
	}
}

// startsHTMLDocument reports whether body starts with a doctype or an html, head or body tag, after any XML declaration
// and comments.
func startsHTMLDocument(body []byte) bool {
	head := string(body[:min(len(body), HeadBytes)])
	for {
		head = strings.TrimLeft(head, " \t\r\n\f")
		switch start := strings.ToLower(head[:min(len(head), 16)]); {
		case strings.HasPrefix(start, "<!--"):
			_, head, _ = strings.Cut(head, "-->")
		case strings.HasPrefix(start, "<?xml"):
			_, head, _ = strings.Cut(head, ">")
		default:
			return strings.HasPrefix(start, "<!doctype html") || strings.HasPrefix(start, "<html") ||
				strings.HasPrefix(start, "<head>") || strings.HasPrefix(start, "<body")
		}
	}
}
