package testkit

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver that writes the SQLite index for searx
)

// SearxPage is one page in the index that StartSearx serves.
type SearxPage struct{ URL, Title, Content string }

// searxSettings match any word of the query, rank by BM25, and return ten results per page.
const searxSettings = `
general: {debug: false, instance_name: test, contact_url: false}
brand: {git_url: "", git_branch: "", issue_url: "", docs_url: "", public_instances: "", wiki_url: "", twitter_url: ""}
search: {safe_search: 0, autocomplete: "", default_lang: "", ban_time_on_fail: 0, max_ban_time_on_fail: 0}
server: {bind_address: %q, port: %s, secret_key: test, base_url: false, image_proxy: false, http_protocol_version: "1.0", method: POST}
ui:
  static_path: /usr/share/python3-searx/static
  templates_path: /usr/share/python3-searx/templates
  default_theme: oscar
  default_locale: ""
  theme_args: {oscar_style: logicodev}
outgoing: {request_timeout: 30.0, useragent_suffix: ""}
locales: {en: English}
doi_resolvers: {none: "http://127.0.0.1:9/"}
default_doi_resolver: none
engines:
  - name: pages
    engine: sqlite
    shortcut: p
    categories: general
    database: %q
    query_str: >-
      SELECT url, title, snippet(pages, 2, '', '', '…', 30) AS content FROM pages
      WHERE pages MATCH '"' || replace(replace(:query, '"', ''), ' ', '" OR "') || '"' ORDER BY rank
`

// StartSearx starts Debian's searx, the origin of SearXNG, with an index of pages, and returns its base URL.
func StartSearx(t T, pages []SearxPage) string {
	t.Helper()
	program := RequireProgram(t, "searx-run")
	dir := TempDir(t)
	addr := ReserveAddr(t, EndpointIP)
	index := filepath.Join(dir, "pages.db")
	settings := filepath.Join(dir, "settings.yml")
	writeSearxIndex(t, index, pages)
	host, port, _ := strings.Cut(addr, ":")
	WriteFile(t, settings, fmt.Sprintf(searxSettings, host, port, index))
	command := exec.Command(program)
	command.Env = append(os.Environ(), "SEARX_SETTINGS_PATH="+settings)
	StartServer(t, addr, command)
	return "http://" + addr
}

func writeSearxIndex(t T, path string, pages []SearxPage) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	RequireNoError(t, err)
	defer db.Close()
	_, err = db.Exec(
		`PRAGMA synchronous = OFF; CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, title, content, tokenize = 'porter')`,
	)
	RequireNoError(t, err)
	for _, page := range pages {
		_, err = db.Exec(`INSERT INTO pages VALUES (?, ?, ?)`, page.URL, page.Title, page.Content)
		RequireNoError(t, err)
	}
}
