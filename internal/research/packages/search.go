package packages

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/packages/docpage"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/tree"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/site/index"
)

const (
	// indexFormat is part of an index's key. Increment it when page building or term extraction changes.
	indexFormat   = "3"
	indexFileName = "index.db"

	maxIndexedFileBytes = 4 << 20
	maxIndexedBytes     = 200 << 20
	// pagesPerLookup is the number of pages that one lookup returns, each with its best sections.
	pagesPerLookup = 12
	// internalWeight multiplies the score of a page of non-public declarations.
	internalWeight = 0.85
)

// weightsByRole multiply a page's index score. Hit.PriorOdds is the weight to the power of oddsExponent.
var weightsByRole = [...]float64{
	tree.RoleDocumentation: 1,
	tree.RoleSource:        1,
	tree.RoleExample:       0.85,
	tree.RoleChangelog:     0.8,
	tree.RoleInternal:      0.85,
	tree.RoleLegacy:        0.7,
}

const oddsExponent = 5

// Hit is a page of a package that may answer a question.
type Hit struct {
	Page       *page.Page
	Sections   []page.Span // the parts that match
	SearchRank int         // the page's best zero-based position in a lookup's results
	PriorOdds  float64     // the prior odds from the file's role and the declarations' visibility
	URL        pkgurl.URL  // the URL of the page's file
	Path       string      // the file's absolute path

	key string
}

// BuildCitation returns the URL of the source lines of e, and e's section path in the syntax of fetch's section parameter.
func (h *Hit) BuildCitation(e rank.Excerpt) (url, section string) {
	u := h.URL
	u.Fragment = docpage.FormatLines(h.Page, e.Start, e.End)
	return u.String(), h.FormatSection(e.Section)
}

// FormatSection returns the path of headings or declarations that leads to the section at sectionIndex.
func (h *Hit) FormatSection(sectionIndex int) string {
	path := excerpt.GetSectionPath(h.Page, sectionIndex)
	return strings.TrimPrefix(path, docpage.TopLevelHeading)
}

// listIndexedFiles returns the elements of files to index, sorted by role, and the number that exceed a size limit.
func listIndexedFiles(files *tree.Tree) (indexedFiles []tree.File, omittedCount int) {
	var byteCount int64
	for _, f := range sortByRole(files.Files) {
		switch {
		case !f.Role.IsIndexed():
		case f.Size > maxIndexedFileBytes || byteCount+f.Size > maxIndexedBytes:
			omittedCount++
		default:
			indexedFiles = append(indexedFiles, f)
			byteCount += f.Size
		}
	}
	return indexedFiles, omittedCount
}

// computeIndexKey returns a hash of p's URL and the content of files, so that identical installs share an index and a
// patched one does not.
func (s *Store) computeIndexKey(ctx context.Context, p *openPackage, files []tree.File) (key digest.Sum, err error) {
	identity := p.URL.Root().String() + " " + p.files.Fingerprint
	if key, isCached := s.indexKeys.Get(identity); isCached {
		return key, nil
	}
	hash := sha256.New()
	fmt.Fprintln(hash, indexFormat, p.URL.Root())
	for _, f := range files {
		if ctx.Err() != nil {
			return key, ctx.Err()
		}
		content, _ := p.files.ReadBytes(f) // writeIndex skips an unreadable file too
		fmt.Fprintln(hash, f.Path, len(content))
		hash.Write(content)
	}
	hash.Sum(key[:0])
	s.indexKeys.Add(identity, key)
	return key, nil
}

func (s *Store) writeIndex(ctx context.Context, p *openPackage, files []tree.File, path string) error {
	s.buildSlots <- struct{}{}
	defer func() { <-s.buildSlots }()
	x, err := index.OpenOrCreate(path)
	if err != nil {
		return err
	}
	defer x.Close()
	writer, err := x.NewWriter()
	if err != nil {
		return err
	}
	for _, f := range files {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		text, err := p.files.ReadText(f)
		if err != nil {
			continue // f is binary, or was deleted after the listing
		}
		for i, part := range docpage.BuildPages(p.URL.WithPath(f.Path), text) {
			meta := index.PageMeta{Key: formatPageKey(f.Path, i, part.IsInternal), URL: part.URL}
			err := writer.AddPage(meta, part.Page, nil)
			if err == nil && writer.IsFull() {
				err = writer.Commit(index.Info{}, false)
			}
			if err != nil {
				return err
			}
		}
	}
	return writer.Commit(index.Info{}, true)
}

// formatPageKey encodes path, pageIndex and isInternal as a page key. path must not contain a newline.
func formatPageKey(path string, pageIndex int, isInternal bool) string {
	return fmt.Sprintf("%s\n%d %t", path, pageIndex, isInternal)
}

func parsePageKey(key string) (path string, isInternal bool) {
	path, rest, _ := strings.Cut(key, "\n")
	return path, strings.HasSuffix(rest, "true")
}

// search returns the pages of p that match query, from the file or directory at p.URL.Path if that is set.
func (s *Store) search(ctx context.Context, p *openPackage, query rank.Query) (hits []*Hit, caveats []string, err error) {
	p.resolveModulePath()
	if !p.files.Contains(p.URL.Path) {
		return nil, nil, p.newMissingPathError()
	}
	files, omittedCount := listIndexedFiles(p.files)
	key, err := s.computeIndexKey(ctx, p, files)
	if err != nil {
		return nil, nil, err
	}
	progress.Report(ctx, "Searching %s", p.URL.Root())
	for range 2 {
		var entry string
		entry, err = s.getOrBuild(ctx, key, func(ctx context.Context, dir string) error {
			return s.writeIndex(ctx, p, files, filepath.Join(dir, indexFileName))
		})
		if err != nil {
			return nil, nil, err
		}
		if hits, err = s.searchIndex(ctx, p, filepath.Join(entry, indexFileName), query); err == nil || ctx.Err() != nil {
			break
		}
		_ = os.RemoveAll(entry) // the entry is corrupt, and the next iteration rebuilds it
		err = errcode.Errorf(errcode.Internal, "cannot read the index of %s: %w", p.URL.Root(), err)
	}
	if omittedCount > 0 {
		caveats = []string{fmt.Sprintf("The index of %s leaves out %s over the size limit; fetch with find searches more.",
			p.URL.Root(), textutil.FormatCount(omittedCount, "file"))}
	}
	return hits, caveats, err
}

// searchIndex searches p's index at indexPath for query.Text and for query.CombinedText(), and merges the results.
func (s *Store) searchIndex(ctx context.Context, p *openPackage, indexPath string, query rank.Query) (hits []*Hit, err error) {
	x, err := index.Open(indexPath)
	if err != nil {
		return nil, err
	}
	defer x.Close()
	for _, text := range slices.Compact([]string{query.Text, query.CombinedText()}) {
		lookup := index.Query{Terms: p.listLookupTerms(text), Limit: pagesPerLookup, GetWeight: p.computeWeight}
		matches, _, err := x.Search(ctx, lookup)
		if err != nil {
			return nil, err
		}
		for matchRank, match := range matches {
			if i := slices.IndexFunc(hits, func(h *Hit) bool { return h.key == match.Key }); i >= 0 {
				hits[i].SearchRank = min(hits[i].SearchRank, matchRank)
				hits[i].Sections = append(hits[i].Sections, match.Sections...)
			} else if match.Score > 0 {
				hit := p.newHit(match, matchRank)
				if hit.Page, err = s.readPage(x, indexPath, match.PageMeta); err != nil {
					return nil, err
				}
				hits = append(hits, hit)
			}
		}
	}
	for _, hit := range hits {
		hit.boostErrorMessage(query.CombinedText())
	}
	return hits, nil
}

// listLookupTerms returns the index terms of text, without a one-word package name unless that is the only term.
// Every page's title contains the name, so it would only favor the sections that repeat it.
func (p *openPackage) listLookupTerms(text string) []rank.IndexTerm {
	terms := rank.ListIndexTerms(text)
	nameTerms := rank.ListIndexTerms(path.Base(p.URL.Name))
	if len(nameTerms) != 1 || len(terms) < 2 {
		return terms
	}
	return slices.DeleteFunc(terms, func(term rank.IndexTerm) bool { return term.Stem == nameTerms[0].Stem })
}

func (s *Store) readPage(x *index.Index, indexPath string, meta index.PageMeta) (*page.Page, error) {
	if cached, isCached := s.pages.Get(indexPath + meta.Key); isCached {
		return cached, nil
	}
	p, err := x.ReadPage(&meta)
	if err != nil {
		return nil, err
	}
	p.Freeze()
	if len(p.Content) <= maxCachedPageBytes {
		s.pages.Add(indexPath+meta.Key, p)
	}
	return p, nil
}

func (p *openPackage) newHit(match index.Match, matchRank int) *Hit {
	path, _ := parsePageKey(match.Key)
	return &Hit{
		Sections: match.Sections, SearchRank: matchRank, PriorOdds: math.Pow(p.computeWeight(match.PageMeta), oddsExponent),
		URL: p.URL.WithPath(path), Path: filepath.Join(p.Dir, path), key: match.Key,
	}

}

// computeWeight returns the score multiplier for the role and visibility of meta, or 0 if it is outside p.URL.Path.
func (p *openPackage) computeWeight(meta index.PageMeta) float64 {
	path, isInternal := parsePageKey(meta.Key)
	f, _ := p.files.Find(path)
	switch {
	case !f.Role.IsIndexed(), p.URL.Path != "" && !strings.HasPrefix(path+"/", p.URL.Path+"/"):
		return 0
	case isInternal:
		return weightsByRole[f.Role] * internalWeight
	}
	return weightsByRole[f.Role]
}
