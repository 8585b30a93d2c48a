package convert

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
)

func encodeUTF16LE(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestConvertDecodesCharsets(t *testing.T) {
	t.Parallel()
	padding := "<style>" + strings.Repeat("p { margin: 0 }\n", 400) + "</style>"
	for name, c := range map[string]struct{ contentType, body, expected string }{
		"header":                        {"text/html; charset=ISO-8859-1", "<p>caf\xe9 \x80</p>", "café €"},
		"header over meta":              {`text/html; charset="utf-8"`, "<html><meta charset=koi8-r><p>café</p>", "café"},
		"mark over header":              {"text/html; charset=iso-8859-1", "\ufeff<html><p>café</p>", "café"},
		"meta":                          {"text/html", "<html><meta charset=shift_jis><p>\x93\xfa\x96\x7b</p>", "日本"},
		"meta comes first":              {"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b</p>", "日本"},
		"http-equiv":                    {"", `<html><meta http-equiv="Content-Type" content="text/html; charset=windows-1251"><p>` + "\xe4\xe0</p>", "да"},
		"undeclared, after the head":    {"text/html", "<html>" + padding + "<p>naïve 日本</p>", "naïve 日本"},
		"unknown label, after the head": {"text/html; charset=none", "<html>" + padding + "<p>naïve 日本</p>", "naïve 日本"},
		"meta declares Latin-1":         {"text/html", "<html><meta charset=iso-8859-1><p>caf\xe9</p>", "café"},
		"a quoted meta":                 {"text/markdown", "Write `<meta charset=gbk>`, café.", "Write `<meta charset=gbk>`, café."},
		"UTF-16 page":                   {"text/html", encodeUTF16LE("\ufeff<html><p>café</p>"), "café"},
		"UTF-16 page, no label":         {"", encodeUTF16LE("\ufeff<html><p>café</p>"), "café"},
		"UTF-16 without a mark":         {"text/plain; charset=utf-16le", encodeUTF16LE("café"), "café"},
		"XML declaration":               {"text/xml", `<?xml version="1.0" encoding="ISO-8859-2"?><a>` + "\xb1</a>", `<?xml version="1.0" encoding="ISO-8859-2"?><a>ą</a>`},
		"line ends and controls":        {"text/plain", "\ufeffa\r\nb\rc\x1b[0m\n", "a\nb\nc\n"},
	} {
		p, err := File(t.Context(), Source{Body: []byte(c.body), ContentType: c.contentType}, "")
		if err != nil || p.Content != c.expected || len(p.Caveats) > 0 {
			t.Errorf("%s: got %+v, %v; expected %q", name, p, err, c.expected)
		}
	}
	p, err := File(t.Context(), Source{Body: []byte("caf\xe9 au lait"), ContentType: "text/plain; charset=utf-8"}, "")
	if err != nil || len(p.Caveats) != 1 {
		t.Errorf("bytes that could not be decoded has no caveat: %+v, %v", p, err)
	}
	for _, contentType := range []string{"text/plain", "text/html", ""} {
		p, err := File(t.Context(), Source{Body: []byte("caf\xe9 au lait"), ContentType: contentType}, "")
		if err != nil || p.Content != "café au lait" || len(p.Caveats) != 1 ||
			!strings.Contains(p.Caveats[0].Text, "declares no charset") {
			t.Errorf("as %q, a guessed charset has no caveat: %+v, %v", contentType, p, err)
		}
	}
}

func TestFormatDetectionPrefersContent(t *testing.T) {
	t.Parallel()
	const document = "<!-- saved -->\n<!DOCTYPE html><p>text</p>"
	for _, c := range []struct {
		contentType, name, body string
		expected                string
	}{
		{"text/plain", "", document, "html"},
		{"application/octet-stream", "", document, "html"},
		{"application/pdf", "", document, "html"},
		{"text/markdown", "a.md", document, "html"},
		{"text/xml", "", `<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"></html>`, "html"},
		{"text/html", "", "<html>\x00\x01<p>stray bytes</p>", "html"},
		{"text/html", "", "Warning: it broke\n<main>text</main>", "html"},
		{"", "", "<div>a fragment</div>", "html"},
		{"", "part.html", "<article>a fragment</article>", "html"},
		{"text/html", "", `{"html": "<b>bold</b>"}`, "text"},
		{"text/html", "", "if a < 3:\n    pass\n", "text"},
		{"text/html", "", `<?xml version="1.0"?><rss version="2.0"></rss>`, "feed"},
		{"text/plain", "", "<script>\nlet n = 0\n</script>", "text"},
		{"", "Counter.svelte", "<script>\nlet n = 0\n</script>", "text"},
		{"video/mp2t", "index.ts", "export const n = 1\n", "text"},
		{"text/plain", "", "MZ is how the file starts.\n", "text"},
		{"text/plain", "", "A PDF starts with %PDF-1.7, then objects.\n", "text"},
		{"text/plain", "", "a line of a log that ends in a stray byte\x00\n", "text"},
		{"application/json", "", "", "text"},
		{"text/plain", "README.md", `<p align="center">logo</p>` + "\n\n# Name\n", "markdown"},
		{"", "", "# Name\n\nText.\n", "markdown"},
		{"", "", "Text.\n\n## Usage\nMore.\n", "markdown"},
		{"", "", "# a comment\nx = 1\n", "text"},
		{"", "setup.py", "# A comment\n\nx = 1\n", "text"},
		{"text/x-markdown", "", "text", "markdown"},
		{"text/html", "", "%PDF-1.4\n", "pdf"},
		{"text/plain; charset=utf-8", "", "\x00\x01\x02\x03\xff", ""},
		{"text/html", "", "GIF89a\x01\x00\x01\x00", "image"},
	} {
		source := Source{Body: []byte(c.body), ContentType: c.contentType, Name: c.name}
		in := source.detectType()
		actual := ""
		in.text = in.Body
		if format := in.detectFormat(); format != nil {
			actual = string(format.name)
		}
		if actual != c.expected {
			t.Errorf("%q as %q named %q has format %q, expected %q", c.body, c.contentType, c.name, actual, c.expected)
		}
	}
}

func TestMarkdownTitleIsReadFromFrontMatterOrHeading(t *testing.T) {
	t.Parallel()
	for markdown, expected := range map[string]string{
		"\n# The guide\n\ntext":                  "The guide",
		"---\ntitle: \"Set up\"\n---\n# Other":   "Set up",
		"---\nlayout: page\n---\n\n# After it\n": "After it",
		"+++\ntitle = 'From TOML'\n+++\ntext":    "From TOML",
		"---\ntitle: Not: YAML\n---\ntext":       "Not: YAML",
		"```sh\n# a comment\n```":                "",
	} {
		if actual := mustConvert(t, Source{Body: []byte(markdown), Name: "a.md"}).Title; actual != expected {
			t.Errorf("%q has title %q, expected %q", markdown, actual, expected)
		}
	}
}

func FuzzConvertText(f *testing.F) {
	f.Add("text/html; charset=gbk", []byte("<html><p>\xc4\xe3</p>"))
	f.Add("", []byte("\xff\xfe<\x00p\x00>\x00"))
	f.Add("text/markdown", []byte("---\ntitle: x\n---\r\n\x1b"))
	f.Fuzz(func(t *testing.T, contentType string, body []byte) {
		source := Source{Body: body, ContentType: contentType}
		if isPDF(source.detectType()) {
			t.Skip()
		}
		p, err := File(t.Context(), source, "")
		if errcode.CodeOf(err) == errcode.Internal {
			t.Fatal(err)
		}
		if err == nil &&
			(!utf8.ValidString(p.Content) || p.Genre == page.Verbatim && strings.ContainsAny(p.Content, "\r\x1b\x00")) {
			t.Fatalf("got %q", p.Content)
		}
	})
}
