package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// These constants describe the pages on public hosts whose content changes every second while clients read them.
const (
	changingPageCount = 6
	partsPerPage      = 40
	wikiToken         = "stress-wiki-5e0d17c8"
)

// serveChanging writes the page that r names, whose revision changes every second. Each part contains the page's
// marker, the revision and the part's index.
func serveChanging(out http.ResponseWriter, r *http.Request) {
	var n int
	_, _ = fmt.Sscanf(r.URL.Path, "/%d.md", &n)
	revision := time.Now().Unix()
	out.Header().Set("Content-Type", "text/markdown")
	for part := range partsPerPage {
		fmt.Fprintf(out, "## Part %d\n\n%s e%d p%d. %s\n\n", part, formatTopicMarker(n), revision, part,
			strings.Repeat("It waits. ", 5+int(revision%3)))
	}
}

// serveWiki responds with 401 unless r has the saved header, and otherwise echoes wikiToken to out.
func serveWiki(out http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+wikiToken {
		http.Error(out, "sign in", http.StatusUnauthorized)
		return
	}
	out.Header().Set("Cache-Control", "max-age=2")
	fmt.Fprintln(out, "The setting", path.Base(r.URL.Path), "was shown to", wikiToken)
}

var partPattern = regexp.MustCompile(`(zq\d+qz) e(\d+) p(\d+)\.`)

// checkParts returns an error unless text contains exactly the parts first to last of one revision of page n.
func checkParts(text string, n, first, last int) error {
	parts := partPattern.FindAllStringSubmatch(text, -1)
	for i, part := range parts {
		if part[1] != formatTopicMarker(n) || part[2] != parts[0][2] || part[3] != strconv.Itoa(first+i) {
			return newWrongReplyError("got %q, expected part %d of %s, revision %s", part[0], first+i,
				formatTopicMarker(n), parts[0][2])
		}
	}
	if len(parts) != last-first+1 {
		return newWrongReplyError("got %d parts, expected parts %d to %d", len(parts), first, last)
	}
	return nil
}

// errWrongReply fails the run even while the daemon is being killed.
var errWrongReply = errors.New("wrong reply")

func newWrongReplyError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errWrongReply, fmt.Sprintf(format, args...))
}

// newContentJobs returns jobs that run executable's daemon against the sites of w and verify the content of replies.
// Each returns the marker of topic n on success.
func newContentJobs(w *testNetwork, executable string) []clientJob {
	daemon := &client.Client{Name: "stress", Executable: executable}
	public := &client.Client{Name: "stress", Executable: executable, Variables: api.Variables{"HTTP_PROXY": w.ProxyURL}}
	view := func(name string, change func(r *api.FetchRequest, part int), fullPage bool) clientJob {
		return clientJob{name, 20, func(ctx context.Context, n int) (any, error) {
			page := n % changingPageCount
			part := n % partsPerPage
			request := api.FetchRequest{URL: fmt.Sprintf("%s/%d.md", w.ChangingSiteURL, page)}
			change(&request, part)
			reply, err := public.Fetch(ctx, request)
			if err != nil {
				return nil, err
			}
			if fullPage {
				return formatTopicMarker(n), checkParts(reply.Content, page, 0, partsPerPage-1)
			}
			return formatTopicMarker(n), checkParts(reply.Content, page, part, part)
		}, []api.Code{""}}
	}
	return []clientJob{
		view("whole page", func(*api.FetchRequest, int) {}, true),
		view("refresh", func(r *api.FetchRequest, _ int) { r.Fresh = true }, true),
		view("section", func(r *api.FetchRequest, part int) { r.Section = fmt.Sprint("Part ", part) }, false),
		view("fragment", func(r *api.FetchRequest, part int) { r.URL += fmt.Sprint("#part-", part) }, false),
		{"offset", 20, func(ctx context.Context, n int) (any, error) {
			return formatTopicMarker(n), readWithOffsets(ctx, public, w, n%changingPageCount)
		}, []api.Code{""}},
		{"saved headers", 20, func(ctx context.Context, n int) (any, error) {
			return daemon.Fetch(ctx, api.FetchRequest{URL: w.WikiURL + "/" + formatTopicMarker(n)})
		}, []api.Code{""}},
	}
}

// readWithOffsets reads page by following nextOffset. The parts must be complete unless a caveat reports a change.
func readWithOffsets(ctx context.Context, daemon *client.Client, w *testNetwork, page int) error {
	request := api.FetchRequest{URL: fmt.Sprintf("%s/%d.md", w.ChangingSiteURL, page), View: api.View{MaxChars: new(1500)}}
	var text strings.Builder
	for range partsPerPage {
		reply, err := daemon.Fetch(ctx, request)
		if err != nil || strings.Contains(fmt.Sprint(reply.Caveats), "changed") {
			return err
		}
		text.WriteString(reply.Content)
		request.Offset = reply.NextOffset
		if request.Offset == 0 {
			break
		}
	}
	return checkParts(text.String(), page, 0, partsPerPage-1)
}
