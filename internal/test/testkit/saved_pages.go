package testkit

import (
	"path/filepath"
	"strings"
)

// SavedPage is a real web page from the corpus.
type SavedPage struct {
	Path string // the URL path on the site that ServeSavedPages starts
	HTML []byte
}

// LoadSavedPages returns up to count pages, sampled evenly from the corpus. It skips t if the corpus is absent.
func LoadSavedPages(t T, count int) []SavedPage {
	t.Helper()
	root := RequireSharedPath(t, "corpus/pages")
	files, err := filepath.Glob(filepath.Join(root, "*", "*.html.gz"))
	RequireNoError(t, err)
	pages := make([]SavedPage, min(count, len(files)))
	for i := range pages {
		name := files[i*len(files)/len(pages)]
		pages[i] = SavedPage{Path: strings.TrimSuffix(strings.TrimPrefix(name, root), ".gz"), HTML: Gunzip(t, name)}
	}
	return pages
}

// ServeSavedPages serves the corpus with nginx, and returns the site's URL. The pages are sent compressed only
// if their path is prefixed with /gzip.
func ServeSavedPages(t T) string {
	t.Helper()
	root := RequireSharedPath(t, "corpus/pages")
	site, _ := StartNginx(t, root, `gzip_static always; gunzip on; charset utf-8; expires 1h;
		location / { gzip_disable "."; } location /gzip/ { alias "`+root+`/"; }`)
	return site
}

// SavedPagesConfig restricts a daemon to PublicIP, since the saved pages refer to real hosts.
const SavedPagesConfig = `{"backends": {"network": {"onlyHosts": ["` + PublicIP + `"]}, "headless": {"provider": "off"}}}`
