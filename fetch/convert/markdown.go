package convert

import (
	"cmp"
	"context"
	"path"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const (
	// maxHeadingSearchBytes is the length of the prefix that is searched for a heading or for front matter.
	maxHeadingSearchBytes = 64 << 10
	maxMetadataChars      = 300
)

func isMarkdown(in *input) bool {
	declaredType, name := in.parseDeclaredTypeAndName()
	return strings.HasSuffix(declaredType, "markdown") || isMarkdownName(name) ||
		in.isUnlabeled() && in.mediaType == "text/plain" &&
			headingPattern().Match(in.text[:min(len(in.text), maxHeadingSearchBytes)])
}

func isMarkdownName(name string) bool {
	return markdown.IsFileName(name) || path.Base(name) == "llms.txt" || path.Base(name) == "llms-full.txt"
}

// isNegotiatedMarkdown reports whether in is a Markdown response to a request for a web page.
func (in *input) isNegotiatedMarkdown() bool {
	declaredType, _ := in.parseDeclaredTypeAndName()
	requestedURL := cmp.Or(in.RequestedURL, in.URL)
	return strings.HasSuffix(declaredType, "markdown") && requestedURL != nil && in.Name == "" &&
		!isMarkdownName(strings.ToLower(requestedURL.Path))
}

// convertMarkdown removes the comments and the inline image data of in. For negotiated Markdown, it also removes the
// front matter and makes links absolute.
func convertMarkdown(_ context.Context, in *input, _ *Converter) (doc Document, err error) {
	rewrite := markdown.RewriteOptions{MapTarget: markdown.RemoveDataURL, DropComments: true, OnComment: func(comment string) {
		if markdown.ContainsSentence(comment) {
			doc.Caveats = markdown.AppendHiddenTextCaveat(doc.Caveats)
		}
	}}
	text := cleanText(in.text)
	metadata, body := splitFrontMatter(text)
	if !in.isNegotiatedMarkdown() {
		body = strings.TrimLeft(body, "\n")
		frontMatter := text[:len(text)-len(body)]
		body = rewrite.Apply(body)
		doc.Content = frontMatter + body
	} else {
		rewrite.MapTarget = markdown.NewTargetResolver(in.URL)
		body = strings.TrimLeft(rewrite.Apply(body), "\n")
		doc.Content = body
		doc.Author = cleanMetadata(metadata["author"])
		doc.Date = cleanMetadata(metadata["date"])
		if directive := findBuildDirective(body); directive != "" {
			doc.HasUnexpandedDirectives = true
			doc.Caveats = doc.Caveats.With(page.CaveatPartial,
				"this is the page's unbuilt source, so what it includes is missing, as at: "+directive)
		}
	}
	doc.Title = cleanMetadata(cmp.Or(metadata["title"], markdown.FindLeadingTitle(body)))
	return doc, nil
}

// headingPattern matches a first-level heading above a blank line, or a second-level heading. Comments in source code
// rarely match it.
var headingPattern = textutil.LazyRegexp(`\A# \S.*\n\r?\n|(?m:^)## \S`)

// buildDirectivePattern matches, at the start of a text, a directive that a site generator expands: an MDX component
// without children, a Liquid, Jinja or Markdoc include, a Hugo shortcode, an mkdocstrings identifier, a JSX loop, or a
// snippet of MkDocs, VitePress, mdBook or DocFX.
var buildDirectivePattern = textutil.LazyRegexp(
	`\A(?:<[A-Z][a-z\d]*[A-Za-z][\w.]*(?:\s(?:[^<>]|=>)*)?(?:/>|>\s*</)|\{%-? *(?:include|partial|data )` +
		`|\{\{[<%] *(?:include|read|code|[\w-]*table|\S+ [^\n]*/[>%]\}\})|::: \w+\.\w|--8<-- |<<< @?[./]` +
		`|\{\{#(?:rustdoc_)?include |\{!\s?[\w./]|\[!(?i:include|code)[ \[-]|:::code |\{[\w.]+\.map\(|<[a-z]+-[\w-]+\s[^<>]*/>)`,
)

// selfContainedComponentPattern matches an MDX component whose content is in its attributes, or that has no content.
var selfContainedComponentPattern = textutil.LazyRegexp(
	`\A<(?:\w*(?:Icon|Badge|Image|Video|Divider|Spacer|Feedback)\b|[^>]*\s(?:title|href|alt|label)=)`,
)

// dataPropertyPattern matches an MDX component that takes its content from a variable, even if it has a title.
var dataPropertyPattern = textutil.LazyRegexp(`\A<[^>]*\s(?:data|rows|items|props|schema|of|code|source)=\{[A-Za-z]`)

// findBuildDirective returns the start of the first build directive in source that is outside code, or "".
func findBuildDirective(source string) string {
	const maxDirectiveBytes, maxQuotedChars = 1000, 60
	var blocks []page.Block // parsed at the first line that matches buildDirectivePattern
	end := 0
	for line := range strings.Lines(source) {
		start := end + findDirectiveOffset(line)
		end += len(line)
		candidate := source[start:min(start+maxDirectiveBytes, len(source))]
		if strings.IndexAny(candidate[:min(len(candidate), 1)], "<{:-[") != 0 ||
			!buildDirectivePattern().MatchString(candidate) ||
			selfContainedComponentPattern().MatchString(candidate) && !dataPropertyPattern().MatchString(candidate) {
			continue
		}
		if blocks == nil {
			blocks = markdown.Parse(source)
		}
		for len(blocks) > 0 && int(blocks[0].End) <= start {
			blocks = blocks[1:]
		}
		if len(blocks) == 0 || blocks[0].Kind != page.Code {
			return textutil.Truncate(textutil.SanitizeLine(line), maxQuotedChars)
		}
	}
	return ""
}

// findDirectiveOffset returns the offset in line at which a build directive could start: that of its first component if
// that is outside a code span, and otherwise that of its first character other than white space.
func findDirectiveOffset(line string) int {
	indentLength := len(line) - len(strings.TrimLeft(line, " \t"))
	text, tag, hasTag := strings.Cut(line[indentLength:], " <")
	isComponent := hasTag && tag != "" && unicode.IsUpper(rune(tag[0]))
	if isComponent && strings.IndexAny(text, "<{") != 0 && strings.Count(text, "`")%2 == 0 {
		return len(line) - len(tag) - len("<")
	}
	return indentLength
}

// frontMatterPattern matches a delimited block of YAML or TOML. It requires a leading key, to exclude text between two
// thematic breaks.
var frontMatterPattern = textutil.LazyRegexp(`(?s)\A(?:---|\+\+\+) *\n((?:#[^\n]*\n|\n)*["']?[\w-]+["']? *[:=].*?)` +
	`\n(?:---|\+\+\+|\.\.\.) *(?:\n|\z)`)

// splitFrontMatter returns the scalar values of the top-level keys in the front matter of text, and the rest of text.
// Each line is parsed separately, since much front matter is not valid YAML as a whole.
func splitFrontMatter(text string) (values map[string]string, body string) {
	match := frontMatterPattern().FindStringSubmatch(text[:min(len(text), maxHeadingSearchBytes)])
	if match == nil {
		return nil, text
	}
	values = map[string]string{}
	for line := range strings.Lines(match[1]) {
		end := strings.IndexAny(line, ":=")
		if end < 0 {
			continue
		}
		key, source := strings.TrimRight(line[:end], " "), strings.TrimSpace(line[end+1:])
		var value string
		if yaml.Unmarshal([]byte(source), &value) != nil && strings.IndexAny(source, "[{") != 0 {
			value = source
		}
		values[key] = value
	}
	return values, text[len(match[0]):]
}

func cleanMetadata(text string) string {
	return textutil.SanitizeLine(textutil.Truncate(text, maxMetadataChars))
}
