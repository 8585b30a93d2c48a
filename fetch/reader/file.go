package reader

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

var lineRangePattern = textutil.LazyRegexp(`^L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?$`)

// newFilePage converts body, the repository file at fileURL. title is used unless a converted document has its own.
func (s *apiSession) newFilePage(ctx context.Context, body []byte, fileURL *url.URL, title string) (*page.Page, error) {
	file, err := s.Convert(ctx, body, fileURL)
	if err != nil {
		return nil, err
	}
	file.URL = ""
	isMarkdown := markdown.IsFileName(fileURL.Path)
	if file.Title == "" || isMarkdown {
		file.Title = textutil.SanitizeLine(title)
	}
	if isMarkdown && file.Genre != page.Verbatim {
		file.Genre = page.Documentation
		removeComments(file)
	}
	if markdown.ContainsSentence(markdown.DecodeTagCharacters(string(body))) {
		file.Caveats = markdown.AppendHiddenTextCaveat(file.Caveats)
	}
	if strings.HasPrefix(file.Content, "version https://git-lfs.github.com/spec/") {
		s.addCaveat("this is a Git LFS pointer, not the file's content")
	}
	return file, nil
}

// removeComments removes the HTML comments from file, a Markdown page, since the site does not display them.
func removeComments(file *page.Page) {
	content := markdown.RewriteOptions{
		MapTarget:    func(target string) string { return target },
		DropComments: true,
		OnComment: func(text string) {
			if markdown.ContainsSentence(text) {
				file.Caveats = markdown.AppendHiddenTextCaveat(file.Caveats)
			}
		},
	}.Apply(file.Content)
	if content != file.Content {
		file.SetContent(content)
	}
}

// IsFileURL reports whether address, a URL or its path on a site with a reader, displays one repository file.
func IsFileURL(address string) bool { return strings.Contains(address, "/blob/") }

// isLineRange reports whether p is a repository file and fragment is a line range in it.
func isLineRange(p *page.Page, fragment string) bool {
	hasLineFragments := func(site Site) bool { return site.Method == p.Method && site.hasLineFragments }
	return slices.ContainsFunc(Sites, hasLineFragments) && IsFileURL(p.URL) && lineRangePattern().MatchString(fragment)
}

// NeedsSource reports whether fragment is a line range in the source that p was converted from.
func NeedsSource(p *page.Page, fragment string) bool {
	return p.Genre != page.Verbatim && isLineRange(p, fragment)
}

// SelectLines returns the lines of file that a fragment such as L10-L20 refers to, or nil for any other fragment.
func SelectLines(file *page.Page, fragment string) (*page.Page, error) {
	if !isLineRange(file, fragment) {
		return nil, nil
	}
	bounds := lineRangePattern().FindStringSubmatch(fragment)
	first, _ := strconv.Atoi(bounds[1])
	last, err := strconv.Atoi(bounds[2])
	if err != nil {
		last = first
	}
	lines := slices.Collect(strings.Lines(file.Content))
	if first > last {
		first, last = last, first
	}
	first = max(first, 1)
	last = min(last, len(lines))
	if first > last {
		return nil, errcode.Errorf(errcode.InvalidRequest, "#%s is outside the file, which has %d lines", fragment, len(lines)).
			WithHint("omit the fragment to read the whole file")
	}
	selection := *file
	selection.URL += "#" + fragment
	selection.SetContent(strings.Join(lines[first-1:last], ""))
	selection.Genre = page.Verbatim
	selection.Syntax = ""
	selection.Caveats = file.Caveats.With(page.CaveatPartial,
		fmt.Sprintf("lines %d to %d of %d; omit #%s to read the whole file", first, last, len(lines), fragment))
	return &selection, nil
}
