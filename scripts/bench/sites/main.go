// Command sites measures the answer rate and the cost of searching whole sites, from an index and by a walk. It uses no
// search provider.
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"webagentd/internal/test/docsites"
	"webagentd/internal/test/testkit"
)

type siteBenchmark struct {
	t          testkit.T
	settings   string
	questions  []docsites.Question
	sites      []*benchSite
	listMisses bool
}

func main() {
	root := flag.String("root", "/", "where Debian's documentation packages are installed or unpacked")
	set := flag.String("questions", "first", "first or second: the questions, and so the sites")
	model := flag.String("model", "off", "the ranking model's directory")
	pagefind := flag.String("pagefind", "", "Pagefind's program, to index the same pages beside ours")
	only := flag.String("only", "index,walk,scale", "the measurements to run")
	misses := flag.Bool("misses", false, "list the questions that were not answered")
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		b := &siteBenchmark{
			t:          t,
			settings:   fmt.Sprintf(`{"ranking": {"model": %q}}`, *model),
			questions:  docsites.LoadQuestions(t, *set),
			listMisses: *misses,
		}
		for _, p := range docsites.Packages {
			if slices.ContainsFunc(b.questions, func(q docsites.Question) bool { return q.Set == p.Site }) {
				b.sites = append(b.sites, serveSite(t, p, *root))
			}
		}
		if strings.Contains(*only, "index") {
			b.measureIndexing(*pagefind)
		}
		if strings.Contains(*only, "walk") {
			b.measureWalk()
		}
		if strings.Contains(*only, "scale") {
			b.measureLargeIndex()
		}
	})
}

// A benchSite is one package's documentation, served on loopback.
type benchSite struct {
	name, dir, url string
	requestCount   atomic.Int64
}

func serveSite(t testkit.T, p docsites.Package, root string) *benchSite {
	s := &benchSite{name: p.Site, dir: filepath.Join(root, "usr/share/doc", p.Dir)}
	if _, err := os.Stat(filepath.Join(s.dir, "index.html")); err != nil {
		testkit.SkipOrFailMissing(t, p.Name)
	}
	s.url = testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		s.requestCount.Add(1)
		if body, name := s.readFile(r.URL.Path); body == nil {
			http.NotFound(w, r)
		} else {
			testkit.NewStaticHandler(mime.TypeByExtension(path.Ext(name)), string(body))(w, r)
		}
	}) + "/"
	return s
}

// readFile returns the file for urlPath, or nil. Unlike http.FileServer, it produces no directory listings.
func (s *benchSite) readFile(urlPath string) (body []byte, name string) {
	name = strings.TrimPrefix(urlPath, "/")
	if name == "" || strings.HasSuffix(name, "/") {
		name += "index.html"
	}
	body, err := fs.ReadFile(os.DirFS(s.dir), name)
	if err != nil {
		return nil, name
	}
	return body, name
}
