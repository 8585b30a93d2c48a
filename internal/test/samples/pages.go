package samples

import (
	"fmt"
	"strings"
)

// GenerateArticle returns an HTML page with FormatAnswer(setting) and sectionCount sections, each with a link.
func GenerateArticle(setting string, sectionCount int) []byte {
	return renderPage("Guide", "", "<p>"+FormatAnswer(setting)+"</p>"+newProseGenerator(0).generateSections(sectionCount))
}

func renderPage(title, navigation, body string) []byte {
	return fmt.Appendf(nil, "<!doctype html><title>%s</title><nav>%s</nav><main><h1>%[1]s</h1>%[3]s</main>", title,
		navigation, body)
}

func (p proseGenerator) generateSections(count int) string {
	return joinGenerated(count, "\n", func(n int) string {
		return fmt.Sprintf(
			`<h2 id="part-%d">%s</h2><p>%s See <a href="/terms/%[1]d">the %[4]s</a>.</p><p>%s</p><pre>step(%[1]d)</pre>`,
			n, p.generateHeading(n), p.generateParagraph(), p.pickWord(nouns), p.generateParagraph())
	})
}

// GenerateApp returns a page whose script renders an article of sectionCount sections, and logs setting once per
// section.
func GenerateApp(setting string, sectionCount int) []byte {
	return fmt.Appendf(nil, `<!doctype html><title>App</title><div id="root"></div><script>
		root.innerHTML = %q; for (let n = 0; n < %d; n++) console.warn(%q, n)</script>`, GenerateArticle(setting, sectionCount), sectionCount, setting)
}

// GenerateManual returns a site's files by name: pageCount pages, of which one contains FormatAnswer(setting), and an
// index.html that links to all.
func GenerateManual(setting string, pageCount int) map[string][]byte {
	files := map[string][]byte{}
	var contents strings.Builder
	for n := range pageCount {
		p := newProseGenerator(n)
		name := fmt.Sprintf("page%d.html", n)
		title := p.generateHeading(n)
		body := p.generateSections(10)
		if n == pageCount/2 {
			title = "The retry budget"
			body = "<p>" + FormatAnswer(setting) + "</p>" + body
		}
		files[name] = renderPage(title,
			fmt.Sprintf(`<a href="./">Contents</a> <a href="page%d.html">Next</a>`, (n+1)%pageCount), body)
		fmt.Fprintf(&contents, `<li><a href="%s">%s</a>`, name, title)
	}
	files["index.html"] = renderPage("Manual", "", "<ul>"+contents.String()+"</ul>")
	return files
}

// GenerateTopic returns a Discourse API response for a topic with postCount posts.
func GenerateTopic(setting string, postCount int) []byte {
	p := newProseGenerator(0)
	return fmt.Appendf(nil, `{"title": %q, "posts_count": %d, "post_stream": {"posts": [%s]}}`, FormatAnswer(setting), postCount,
		joinGenerated(postCount, ",", func(n int) string {
			return fmt.Sprintf(
				`{"id": %d, "post_number": %[1]d, "username": "user%[1]d", "created_at": "2026-01-01T00:00:00Z", "cooked": %q}`,
				n+1, "<p>"+p.generateParagraph()+"</p><pre><code>step()</code></pre>")
		}))
}
