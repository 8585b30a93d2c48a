package index

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/sqlitedb"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/site/access"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func openWriter(t *testing.T, path string) *Writer {
	x, err := OpenOrCreate(path)
	testkit.RequireNoError(t, err)
	t.Cleanup(func() { x.Close() })
	w, err := x.NewWriter()
	testkit.RequireNoError(t, err)
	return w
}

func addPage(t *testing.T, w *Writer, key, title, content string) {
	meta := PageMeta{Key: key, URL: "https://" + key, Title: title}
	testkit.RequireNoError(t, w.AddPage(meta, &page.Page{URL: meta.URL, Title: title, Content: content}, nil))
}

// searchText returns each of the best three matches as its URL followed by the text of its sections.
func searchText(t *testing.T, x *Index, question string, q Query) (results []string) {
	t.Helper()
	q.Terms = rank.ListIndexTerms(question)
	q.Limit = 3
	matches, _, err := x.Search(t.Context(), q)
	testkit.RequireNoError(t, err)
	for _, match := range matches {
		p, err := x.ReadMatch(&match)
		testkit.RequireNoError(t, err)
		text := p.URL
		for _, span := range match.Sections {
			text += " " + strings.Join(strings.Fields(p.Content[span.Start:span.End]), " ")
		}
		results = append(results, text)
	}
	return results
}

func TestSearchRanksBySection(t *testing.T) {
	w := openWriter(t, sqlitedb.InMemory)
	filler := strings.Repeat("Nothing of note happens in this paragraph at all.\n\n", 60)
	addPage(t, w, "s.test/changes", "Changes", "## 1\n\nDelete it.\n\n"+filler+"## 2\n\nA folder.\n\n"+filler+"## 3\n\nA tree.\n")
	addPage(t, w, "s.test/contents", "Contents", "- [Remove a directory tree](https://s.test/api/files)\n")
	addPage(t, w, "s.test/api/files", "Files", "## copy\n\n"+filler+"## rmtree\n\nRemove a directory tree.\n")
	addPage(t, w, "s.test/api-old", "Old", "# Sockets\n\n## Timeouts\n\nThe default is none.\n")
	addPage(t, w, "s.test/api", "API", "The default timeouts are listed elsewhere.\n")
	testkit.RequireNoError(t, w.Commit(Info{}, true))
	const rmtree = "https://s.test/api/files ## rmtree Remove a directory tree."
	for _, c := range []struct{ name, question, prefix, expected string }{
		{"terms in one section outrank scattered terms and links", "remove a directory tree", "", rmtree},
		{"synonyms match", "erase a folder tree", "s.test/api", rmtree},
		{
			"ancestor headings match", "default timeout of sockets", "",
			"https://s.test/api-old # Sockets ## Timeouts The default is none.",
		},
		{
			"a prefix includes its own page and no sibling", "default timeout of sockets", "s.test/api",
			"https://s.test/api The default timeouts are listed elsewhere.",
		},
	} {
		if results := searchText(t, w.index, c.question, Query{Prefix: c.prefix}); len(results) == 0 || results[0] != c.expected {
			t.Errorf("%s: got %q", c.name, results)
		}
	}
	if results := searchText(t, w.index, "penguin", Query{}); results != nil {
		t.Errorf("an unknown term matched %q", results)
	}
}

func TestResultsAreIndependentOfInterruptions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomWords := func(count int) (text string) {
		for range count {
			text += fmt.Sprintf("w%d ", random.IntN(1+random.IntN(400)))
		}
		return text
	}
	var contents []string
	for range 300 {
		body := strings.Repeat(randomWords(20)+"\n\n", random.IntN(40))
		contents = append(contents, randomWords(random.IntN(30))+"\n\n## "+randomWords(2)+"\n\n"+body)
	}
	reference := openWriter(t, sqlitedb.InMemory)
	for i, content := range contents {
		addPage(t, reference, fmt.Sprint("s.test/", i), "", content)
	}
	testkit.RequireNoError(t, reference.Commit(Info{}, true))

	path := filepath.Join(t.TempDir(), "a.db")
	w := openWriter(t, path)
	for w.PageCount() < len(contents) {
		addPage(t, w, fmt.Sprint("s.test/", w.PageCount()), "", contents[w.PageCount()])
		switch random.IntN(40) {
		case 0:
			w.index.Close()
			w = openWriter(t, path)
		case 1, 2, 3:
			testkit.RequireNoError(t, w.Commit(Info{}, random.IntN(8) == 0 && w.PageCount() < 280))
		}
	}
	w.segmentDueAt = time.Now().Add(time.Hour)
	testkit.RequireNoError(t, w.Commit(Info{}, false)) // leaves the last pages without postings
	assertSameResults := func(q Query) {
		for range 25 {
			question := randomWords(3)
			actual := searchText(t, w.index, question, q)
			expected := searchText(t, reference.index, question, Query{})
			if len(expected) == 0 || !slices.Equal(actual, expected) {
				t.Fatalf("%s: got %.80q, expected %.80q", question, actual, expected)
			}
		}
	}
	assertSameResults(Query{ScanUnindexed: true})
	testkit.RequireNoError(t, w.index.RebuildPostings())
	assertSameResults(Query{})
}

func TestApplyIgnoresOlderUpdates(t *testing.T) {
	w := openWriter(t, sqlitedb.InMemory)
	addPage(t, w, "s.test/a", "", "plover")
	testkit.RequireNoError(t, w.Commit(Info{Pages: 1}, true))
	start := time.Now()
	newPage := func(content string) *page.Page { return &page.Page{URL: "https://s.test/a", Content: content} }
	for i, step := range []struct {
		update   Update
		minute   int
		expected string // the page's content afterwards
	}{
		{Update{Page: newPage("dunlin")}, 2, "dunlin"},
		{Update{Page: newPage("plover")}, 1, "dunlin"},
		{Update{}, 5, "dunlin"},
		{Update{IsGone: true}, 4, "dunlin"},
		{Update{IsGone: true}, 6, ""},
		{Update{Page: newPage("godwit")}, 7, "godwit"},
	} {
		step.update.Key = "s.test/a"
		step.update.CheckedAt = start.Add(time.Duration(step.minute) * time.Minute)
		info, err := w.index.Apply([]Update{step.update, {Key: "s.test/other", Page: newPage("plover"), CheckedAt: start}})
		testkit.RequireNoError(t, err)
		results := searchText(t, w.index, "plover dunlin godwit", Query{})
		if strings.TrimPrefix(strings.Join(results, "|"), "https://s.test/a ") != step.expected || info.Pages != len(results) {
			t.Errorf("step %d: got %q and %d pages, expected %q", i, results, info.Pages, step.expected)
		}
	}
}

func TestEdgesRoundTrip(t *testing.T) {
	w := openWriter(t, sqlitedb.InMemory)
	cases := [][]Edge{nil, {}, {{Target: 70000}, {Target: 2, IsSkipped: true}, {Target: 3}}}
	for i, edges := range cases {
		testkit.RequireNoError(t, w.AddPage(PageMeta{Key: fmt.Sprint(i)}, &page.Page{Content: "text"}, edges))
	}
	testkit.RequireNoError(t, w.Commit(Info{}, true))
	for i, expected := range cases {
		meta, err := w.index.FindPage(fmt.Sprint(i))
		testkit.RequireNoError(t, err)
		if actual, err := w.index.ReadEdges(meta); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("got %#v and %v, expected %#v", actual, err, expected)
		}
	}
}

func TestFormat1IsMigrated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	testkit.WriteFile(t, path, string(testkit.Gunzip(t, "testdata/format-1.db.gz")))
	x, err := Open(path)
	testkit.RequireNoError(t, err)
	defer x.Close()
	expectedInfo := Info{
		URL: "https://birds.test/", State: api.IndexDone, Pages: 2, MaxPages: 5000, Caveats: []string{"a caveat"},
		Identity: access.Identity{Route: "r"}, CredentialDigest: "c",
	}
	if info, err := x.Info(); err != nil || !reflect.DeepEqual(info, expectedInfo) {
		t.Errorf("got %+v, %v", info, err)
	}
	// If this assertion fails, term extraction has changed and stored indexes need a migration.
	for question, expected := range map[string]string{"following a tide": "Plover", "max_size": "Knot", "潮汐": "Knot", "gull": "boats"} {
		if results := searchText(t, x, question, Query{}); len(results) == 0 || !strings.Contains(results[0], expected) {
			t.Errorf("%s matched %q", question, results)
		}
	}
}

func FuzzSearchCorruptIndex(f *testing.F) {
	f.Add([]byte{1, 0, 200}, []byte{1}, []byte{6})
	f.Add([]byte{9, 255, 255, 255, 255, 255, 255, 255, 255, 255, 1, 7}, []byte{0, 2}, []byte{255, 255})
	f.Fuzz(func(t *testing.T, list, counts, sizes []byte) {
		w := openWriter(t, sqlitedb.InMemory)
		addPage(t, w, "s.test/a", "", "plover")
		testkit.RequireNoError(t, w.Commit(Info{}, true))
		const corrupt = `UPDATE postings SET list = ?1; UPDATE segments SET counts = ?2; UPDATE sections SET sizes = ?3`
		_, _ = w.index.db.Exec(corrupt, list, counts, sizes)
		matches, _, _ := w.index.Search(t.Context(), Query{Terms: rank.ListIndexTerms("plover"), Limit: 3, ScanUnindexed: true})
		for _, match := range matches {
			p, err := w.index.ReadMatch(&match)
			if err != nil || len(match.Sections) > 0 && match.Sections[len(match.Sections)-1].End > len(p.Content) {
				t.Errorf("got %+v, %v", match, err)
			}
		}
	})
}
