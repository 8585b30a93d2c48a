package doctor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"webagentd/fetch"
	"webagentd/fetch/reader"
	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/version"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// LiveTimeout is the timeout of each live check. The checks run concurrently.
const LiveTimeout = 40 * time.Second

// Both sites are intended for automated clients. The second renders scriptPageText with JavaScript.
const (
	staticPageURL  = "https://example.com/"
	scriptPageURL  = "https://quotes.toscrape.com/js/"
	scriptPageText = "Albert Einstein"
)

// LiveDependencies contains the inputs of the checks against the real services.
type LiveDependencies struct {
	Engines          []api.Engine
	KeylessProviders []string // the providers whose free tier is a fallback for DuckDuckGo
	Probe            func(ctx context.Context, provider string, isKeyless bool) (caveats []string, err error)
	Fetcher          *fetch.Service
	FetchOptions     fetch.Options
}

// RunLive sends well-known requests to each permitted provider, each reader and the browser in l. The report contains
// no secrets, so it can be pasted into a bug report.
func RunLive(ctx context.Context, l LiveDependencies) *api.DoctorReply {
	ctx, cancel := context.WithTimeout(ctx, LiveTimeout)
	defer cancel()
	versionResult := newResult("webagentd", api.CheckInfo, "%s on %s/%s, %s", version.Current, runtime.GOOS,
		runtime.GOARCH, time.Now().UTC().Format(time.DateOnly))
	reply := &api.DoctorReply{OK: true}
	for _, f := range slices.Concat(newResultList(versionResult), runConcurrently(ctx, slices.Concat(l.buildSearchChecks(), l.buildFetchChecks()))) {
		f.Message = l.redactSecrets(f.Message)
		f.Fix = l.redactSecrets(f.Fix)
		reply.Checks = append(reply.Checks, f.DoctorCheck)
		reply.OK = reply.OK && f.Status != api.CheckFailed
	}
	return reply
}

func (l LiveDependencies) buildSearchChecks() (checks []checkFunc) {
	for _, engine := range l.Engines {
		switch engine.State {
		case api.EngineUnconfigured:
		case api.EngineExcluded:
			checks = append(checks, newSkippedCheck("search", engine.Name, "the config excludes it"))
		default:
			index := len(checks)
			if engine.Name == provider.DuckDuckGo { // the default provider is reported first
				index = 0
			}
			checks = slices.Insert(checks, index, newTimedCheck("search", engine.Name, l.newSearchProbe(engine.Name, false)))
		}
	}
	for _, name := range l.KeylessProviders {
		checks = append(checks, newTimedCheck("search", "keyless "+name, l.newSearchProbe(name, true)))
	}
	return checks
}

// newSearchProbe returns a function that runs l.Probe for providerName, and returns any caveats as its error.
func (l LiveDependencies) newSearchProbe(providerName string, isKeyless bool) func(context.Context) error {
	return func(ctx context.Context) error {
		messages, err := l.Probe(ctx, providerName, isKeyless)
		if err == nil && len(messages) > 0 {
			return caveatsError(messages)
		}
		return err
	}
}

func (l LiveDependencies) buildFetchChecks() (checks []checkFunc) {
	if firecrawl := l.FetchOptions.Firecrawl; firecrawl != nil {
		checks = append(checks,
			newTimedCheck("fetch", "firecrawl", l.newFetchProbe(staticPageURL, api.RenderNever, api.MethodFirecrawl, "")))
		if !firecrawl.HasFallback {
			return append(checks, newSkippedCheck("fetch", "sites and readers", "only Firecrawl may contact them"))
		}
		l.FetchOptions.Firecrawl = nil
	}
	checks = append(checks,
		newTimedCheck("fetch", "a plain page", l.newFetchProbe(staticPageURL, api.RenderNever, api.MethodHTTP, "")))
	for _, site := range reader.Sites {
		checks = append(checks,
			newTimedCheck("reader", site.Name, l.newFetchProbe(site.ExampleURL, api.RenderNever, site.Method, "")))
		for _, check := range site.LiveChecks {
			probe := l.newFetchProbe(check.URL, api.RenderNever, site.Method, check.ExpectedText)
			checks = append(checks, newTimedCheck("reader", site.Name+" "+check.Name, probe))
		}
	}
	const scriptPageLabel = "a script-built page"
	if l.FetchOptions.Browser == nil {
		return append(checks, newSkippedCheck("browser", scriptPageLabel, "the browser is disabled"))
	}
	return append(checks, newTimedCheck("browser", scriptPageLabel,
		l.newFetchProbe(scriptPageURL, api.RenderAlways, api.MethodHeadless, scriptPageText)))
}

// newFetchProbe returns a function that fetches pageURL, and fails unless it is read by method and contains
// expectedText. The page is not written to disk.
func (l LiveDependencies) newFetchProbe(
	pageURL string, render api.Render, method api.Method, expectedText string,
) func(context.Context) error {
	l.FetchOptions.Transient = true
	return func(ctx context.Context) error {
		result, err := l.Fetcher.Fetch(ctx, l.FetchOptions, fetch.Request{URL: pageURL, Render: render, Fresh: true})
		switch {
		case err != nil:
			return err
		case result.Page.Method != method:
			return errcode.Errorf(errcode.BackendFailed, "%s",
				cmp.Or(strings.Join(result.Caveats, "; "), pageURL+" was read only as a web page"))
		case strings.TrimSpace(result.Page.Content) == "" || !strings.Contains(result.Page.Content, expectedText):
			return errcode.Errorf(errcode.BackendFailed, "%s does not contain the expected text", pageURL)
		case len(result.Page.Caveats) > 0:
			return caveatsError(result.Page.Caveats.Texts())
		}
		return nil
	}
}

// caveatsError is the result of a probe that succeeded with caveats.
type caveatsError []string

func (c caveatsError) Error() string { return strings.Join(c, "; ") }

func newTimedCheck(name, backendName string, probe func(context.Context) error) checkFunc {
	return func(ctx context.Context) []checkResult {
		startTime := time.Now()
		err := probe(ctx)
		elapsedSeconds := time.Since(startTime).Seconds()
		switch {
		case err == nil:
			return newResultList(newResult(name, api.CheckOK, "%s ok (%.1f s)", backendName, elapsedSeconds))
		case errors.As(err, new(caveatsError)):
			return newResultList(newResult(name, api.CheckOK, "%s ok (%.1f s), but %v", backendName, elapsedSeconds, err))
		case errors.Is(err, headless.ErrNoBrowser), errcode.CodeOf(err) == errcode.AddressRefused:
			// These errors result from the user's settings, not from a service.
			return newResultList(newErrorResult(name, backendName, api.CheckWarning, err))
		}
		return newResultList(newErrorResult(name, backendName, api.CheckFailed, err))
	}
}

func newSkippedCheck(name, backendName, reason string) checkFunc {
	return func(context.Context) []checkResult {
		return newResultList(newResult(name, api.CheckInfo, "%s not checked: %s", backendName, reason))
	}
}

// redactSecrets removes keys and the user's home directory from text, which may include output of a browser or a site.
func (l LiveDependencies) redactSecrets(text string) string {
	const minKeyLength = 6 // a shorter key could match ordinary words
	for name, value := range l.FetchOptions.APIKeysByVariable {
		for key := range strings.SplitSeq(value, ",") {
			key = strings.TrimSpace(key)
			if api.IsKey(name) && len(key) >= minKeyLength {
				text = strings.ReplaceAll(text, key, weburl.Redacted)
			}
		}
	}
	if home, err := os.UserHomeDir(); err == nil && len(home) > 1 {
		text = strings.ReplaceAll(text, home+"/", "~/")
	}
	return weburl.Redact(text)
}
