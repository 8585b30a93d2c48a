// Command extract compares the extractor with its peers in quality, CPU, tokens and growth.
package main

import (
	"bytes"
	"flag"
	"net/url"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"

	"webagentd/fetch/convert/html"
	"webagentd/internal/test/testkit"
)

const peerName = "go-readability + html-to-markdown"

func main() {
	partName := flag.String("only", "", "run one part: pages, markup or growth")
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		for _, part := range []struct {
			name string
			run  func(testkit.T)
		}{{"growth", benchmarkGrowth}, {"pages", benchmarkPages}, {"markup", benchmarkMarkup}} {
			if *partName == "" || *partName == part.name {
				part.run(t)
			}
		}
	})
}

// extractWithWebagentd converts source, with the base URL pageURL. It returns an empty result for a page that exceeds
// the limits.
func extractWithWebagentd(source []byte, pageURL *url.URL) html.Result {
	result, _ := html.Extract(source, pageURL)
	return result
}

var peerConverter = converter.NewConverter(
	converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()),
)

// extractWithPeer converts source, with the base URL pageURL, using go-readability and html-to-markdown on one parse
// tree.
func extractWithPeer(source []byte, pageURL *url.URL) string {
	article, err := readability.FromReader(bytes.NewReader(source), pageURL)
	if err != nil || article.Node == nil {
		return ""
	}
	markdown, _ := peerConverter.ConvertNode(article.Node)
	return string(markdown)
}
