package packages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/tree"
	"webagentd/internal/research/rank"
	"webagentd/internal/text/sourcecode"
	"webagentd/ipc/api"
)

const (
	maxMatchingLines = 2000
	// maxLineContextBytes is the size of the context on each side of a match in a long line.
	maxLineContextBytes = 120
)

func sortByRole(files []tree.File) []tree.File {
	return slices.SortedStableFunc(slices.Values(files), func(a, b tree.File) int { return cmp.Compare(a.Role, b.Role) })
}

// findText lists the lines of files that contain view.Find, ordered by tree.Role. It ignores case if no line matches
// exactly, and searches duplicate builds only if no other file matches.
func (p *openPackage) findText(ctx context.Context, files []tree.File, view api.View) (*api.FetchReply, error) {
	var caveats []string
	files = sortByRole(files)
	lines, err := p.listMatchingLines(ctx, files, view.Find, false)
	if len(lines) == 0 && err == nil {
		lines, err = p.listMatchingLines(ctx, files, view.Find, true)
		caveats = []string{"No match is exact: these differ in case."}
	}
	switch {
	case err != nil:
		return nil, err
	case len(lines) == 0:
		message := fmt.Sprintf("No matches for %q.", textutil.Truncate(view.Find, 100))
		lines = []string{"[" + message + "]"}
		caveats = []string{message + " A query also finds related words."}
	case len(lines) >= maxMatchingLines:
		caveats = append(caveats, "Only the first matches are listed: find a longer text, or add a directory to the URL.")
	}
	isOversized := func(f tree.File) bool { return f.Size > tree.MaxFileBytes && f.Role != tree.RoleOther }
	if i := slices.IndexFunc(files, isOversized); i >= 0 {
		caveats = append(caveats, fmt.Sprintf("Files over %s were not searched, such as %s.",
			textutil.FormatByteSize(tree.MaxFileBytes), files[i].Path))
	}
	return p.paginate(strings.TrimSpace(strings.Join(lines, "\n")), view, caveats...)
}

// listMatchingLines returns the URL of each element of files that contains searchText, followed by its numbered
// matching lines.
func (p *openPackage) listMatchingLines(
	ctx context.Context, files []tree.File, searchText string, ignoresCase bool,
) (lines []string, err error) {
	foldCase := func(text string) string { return text }
	if ignoresCase {
		foldCase = strings.ToLower
	}
	searchText = foldCase(searchText)
	for i, f := range files {
		startsDuplicates := f.Role == tree.RoleDuplicate && i > 0 && files[i-1].Role != tree.RoleDuplicate
		if ctx.Err() != nil || len(lines) >= maxMatchingLines || startsDuplicates && len(lines) > 0 {
			break
		}
		text, _ := p.files.ReadText(f) // text is empty for a binary file
		folded := foldCase(text)
		if !strings.Contains(folded, searchText) {
			continue
		}
		lines = append(lines, "\n"+p.URL.WithPath(f.Path).String())
		sourceLines := strings.Split(text, "\n")
		offset := 0
		for lineIndex, line := range strings.Split(folded, "\n") {
			window := folded[offset:min(offset+len(line)+len(searchText), len(folded))] // searchText may span lines
			offset += len(line) + 1
			if column := strings.Index(window, searchText); column >= 0 && len(lines) < maxMatchingLines {
				lines = append(lines, fmt.Sprintf("L%d: %s", lineIndex+1,
					shortenLine(sourceLines[lineIndex], column, len(searchText))))
			}
		}
	}
	return lines, ctx.Err()
}

// shortenLine returns line[column:column+length] with up to maxLineContextBytes on each side.
func shortenLine(line string, column, length int) string {
	start := min(max(column-maxLineContextBytes, 0), len(line))
	end := min(column+length+maxLineContextBytes, len(line))
	text := strings.TrimSpace(strings.ToValidUTF8(line[start:end], ""))
	if start > 0 {
		text = rank.GapMarker + text
	}
	if end < len(line) {
		text += rank.GapMarker
	}
	return text
}

// A symbolMatch is a file that declares a symbol.
type symbolMatch struct {
	file        tree.File
	declaration sourcecode.Declaration
	depth       int
}

// fetchSymbol applies view to the element of files with the best declaration of view.Section. If there is none, it
// selects that heading in the README.
func (p *openPackage) fetchSymbol(
	ctx context.Context, ranker rank.Ranker, files []tree.File, view api.View,
) (*api.FetchReply, error) {
	const maxListed = 8
	matches := p.listDeclaringFiles(ctx, files, view.Section)
	// The first identifier may be a package or module name instead of a type, as in chi.NewRouter.
	qualifier, member, isQualified := strings.Cut(strings.Replace(view.Section, "::", ".", 1), ".")
	if len(matches) == 0 && isQualified {
		inModule := slices.DeleteFunc(slices.Clone(files), func(f tree.File) bool {
			return !strings.Contains(strings.ReplaceAll(p.URL.Name, "-", "_")+"/"+f.Path, qualifier)
		})
		if matches = p.listDeclaringFiles(ctx, inModule, member); len(matches) > 0 {
			view.Section = member
		}
	}
	if len(matches) == 0 {
		if readme, found := p.findReadme(files); found && ctx.Err() == nil {
			if reply, err := p.fetchFile(ctx, ranker, readme, view, false); err == nil {
				return reply, nil
			}
		}
		return nil, cmp.Or[error](ctx.Err(), errcode.Errorf(errcode.InvalidRequest, "%s has no symbol or README heading %q",
			p.URL.Root(), textutil.Truncate(view.Section, 100)).WithHint("use find or query to search its files"))
	}
	reply, err := p.fetchFile(ctx, ranker, matches[0].file, view, false)
	if err != nil || len(matches) == 1 {
		return reply, err
	}
	var otherURLs []string
	for _, match := range matches[1:min(len(matches), maxListed+1)] {
		otherURLs = append(otherURLs, match.file.Path)
	}
	reply.Caveats = append(reply.Caveats, "It is also declared in "+strings.Join(otherURLs, ", ")+".")
	return reply, nil
}

// listDeclaringFiles returns the elements of files that declare symbol, sorted by visibility, role, nesting depth and
// descending size.
func (p *openPackage) listDeclaringFiles(ctx context.Context, files []tree.File, symbol string) (matches []symbolMatch) {
	name := strings.TrimRight(symbol, "() ")
	name = name[strings.LastIndexAny(name, ".:#> ")+1:]
	for _, f := range files {
		language := sourcecode.DetectLanguage(f.Path)
		if language == "" || !f.Role.IsIndexed() || ctx.Err() != nil {
			continue
		}
		if text, _ := p.files.ReadText(f); strings.Contains(text, name) {
			parsed := sourcecode.Parse(text, language)
			if indexes := parsed.FindSymbol(symbol); len(indexes) > 0 &&
				strings.HasSuffix(parsed.Declarations[indexes[0]].Name, name) {
				matches = append(matches, symbolMatch{f, parsed.Declarations[indexes[0]], len(parsed.Path(indexes[0]))})
			}
		}
	}
	getSortKey := func(m symbolMatch) []int {
		key := []int{1, int(m.file.Role), m.depth, m.declaration.Start - m.declaration.End}
		if m.declaration.IsPublic {
			key[0] = 0
		}
		return key
	}
	slices.SortStableFunc(matches, func(a, b symbolMatch) int { return slices.Compare(getSortKey(a), getSortKey(b)) })
	return matches
}
