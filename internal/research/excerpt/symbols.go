package excerpt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/rank"
	"webagentd/internal/text/sourcecode"
	"webagentd/ipc/api"
)

// A symbolTable contains the declarations of a source file, which serve as its outline and sections.
type symbolTable struct {
	sourcecode.File
	lineStarts []int // the byte offset of each line
}

func getSymbolTable(p *page.Page) *symbolTable {
	return page.Derive(p, func(p *page.Page) *symbolTable {
		table := &symbolTable{}
		path, _, _ := strings.Cut(strings.ReplaceAll(p.URL, "#", "?"), "?")
		language := sourcecode.DetectLanguage(path)
		if language == "" {
			return table
		}
		table.File = sourcecode.Parse(p.Content, language)
		offset := 0
		for line := range strings.Lines(p.Content) {
			table.lineStarts = append(table.lineStarts, offset)
			offset += len(line)
		}
		return table
	})
}

// findLine returns the number, from 1, of the line that contains the byte at offset.
func (t *symbolTable) findLine(offset int) int { return sort.SearchInts(t.lineStarts, offset+1) }

// selectsBySymbol reports whether view selects by declaration, and p has declarations.
func selectsBySymbol(p *page.Page, view api.View) bool {
	return p.Genre == page.Verbatim && (view.Section != "" || view.Outline || view.Find != "") &&
		len(getSymbolTable(p).Declarations) > 0
}

func (l *pageLayout) applyBySymbols(
	ctx context.Context, ranker rank.Ranker, p *page.Page, view api.View,
) (result viewResult, err error) {
	table := getSymbolTable(p)
	limit := ResolveLimit(view.MaxChars)
	within := span{0, len(l.Text)}
	var caveats []string
	if view.Section != "" {
		if within, caveats, err = table.findSymbolSpan(view.Section); err != nil {
			return viewResult{}, err
		}
	}
	switch {
	case view.Outline:
		result, err = readText(table.formatOutline(within, limit), view.Offset, limit)
	case strings.TrimSpace(view.Query) != "":
		result = l.selectPassages(ctx, ranker, p, within, NewQuery(view.Query, view.Terms), limit)
	case view.Find != "":
		result, err = l.findText(within, view.Find, view.Offset, limit, table.formatLocations)
	default:
		result, err = l.readSpan(within, view.Offset, limit)
	}
	result.caveats = append(result.caveats, caveats...)
	return result, err
}

// findSymbolSpan returns the lines of the best declaration of symbol, with the adjacent ones of the same path, such as
// overloads. A caveat lists the other matches.
func (t *symbolTable) findSymbolSpan(symbol string) (within span, caveats []string, err error) {
	const maxListed = 8
	indexes := t.FindSymbol(symbol)
	// A finding's section may end with a parameter.
	if end := strings.LastIndex(symbol, pathSeparator); len(indexes) == 0 && end > 0 {
		if indexes = t.FindSymbol(symbol[:end]); len(indexes) > 0 {
			caveats = []string{fmt.Sprintf("This is all of %q.", textutil.Truncate(symbol[:end], 100))}
		}
	}
	if len(indexes) == 0 {
		var names []string
		for _, d := range t.Declarations {
			names = append(names, d.Name)
		}
		hint := "outline lists its declarations"
		if closest := textutil.FindClosest(textutil.Truncate(symbol, 100), names); closest != "" {
			hint = fmt.Sprintf("the closest is %q; %s", closest, hint)
		}
		return span{}, nil, errcode.Errorf(errcode.InvalidRequest, "the file does not declare %q", textutil.Truncate(symbol, 100)).
			WithHint("%s", hint)
	}
	first := t.Declarations[indexes[0]]
	within = span{t.lineStarts[t.findLine(first.Start)-1], first.End}
	var otherMatches []string
	for _, index := range indexes[1:] {
		d := t.Declarations[index]
		next := sort.Search(len(t.Declarations), func(i int) bool { return t.Declarations[i].Start >= within.end })
		if index == next && d.Name == first.Name && d.Parent == first.Parent {
			within.end = d.End
		} else if len(otherMatches) < maxListed {
			otherMatches = append(otherMatches, fmt.Sprintf("%s (%s)", strings.Join(t.Path(index), "."), t.formatLines(d)))
		}
	}
	if len(otherMatches) > 0 {
		caveats = append(caveats, "Other declarations also match: "+textutil.SanitizeLine(strings.Join(otherMatches, ", "))+".")
	}
	return within, caveats, nil
}

func (t *symbolTable) formatLines(d sourcecode.Declaration) string {
	first, last := t.findLine(d.Start), t.findLine(max(d.End-1, d.Start))
	if first == last {
		return fmt.Sprintf("L%d", first)
	}
	return fmt.Sprintf("L%d-L%d", first, last)
}

// formatOutline lists the declarations in within with their lines: by signature, or by name if that exceeds limit.
func (t *symbolTable) formatOutline(within span, limit int) string {
	var bySignature, byName []string
	for i, d := range t.Declarations {
		if d.Start >= within.start && d.End <= within.end {
			indent := strings.Repeat("  ", len(t.Path(i))-1)
			bySignature = append(bySignature, fmt.Sprintf("%s- %s (%s)", indent, cmp.Or(d.Signature, d.Name), t.formatLines(d)))
			byName = append(byName, fmt.Sprintf("%s- %s (%s)", indent, d.Name, t.formatLines(d)))
		}
	}
	if outline := strings.Join(bySignature, "\n"); countChars(outline) <= limit {
		return outline
	}
	return strings.Join(byName, "\n")
}

// formatLocations returns the enclosing declaration and the line of each of offsets.
func (t *symbolTable) formatLocations(offsets []int) []string {
	locations := make([]string, len(offsets))
	for i, offset := range offsets {
		parts := []string{strings.Join(t.Path(t.FindEnclosing(offset)), pathSeparator),
			fmt.Sprintf("line %d", t.findLine(offset))}
		locations[i] = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
	}
	return locations
}

// GetSectionPath returns all headings that lead to the section of p at sectionIndex.
func GetSectionPath(p *page.Page, sectionIndex int) string {
	return strings.Join(getLayout(p).Path(sectionIndex), pathSeparator)
}
