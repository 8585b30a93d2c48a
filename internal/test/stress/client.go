package main

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

const (
	maxCallsPerClient = 200_000
	topicCount        = 5000
	// hangTimeout is the duration after which a call fails the run as hung. It exceeds the longest timeout that a call
	// sets.
	hangTimeout = 90 * time.Second
)

// clientConfig is the configuration of a client process.
type clientConfig struct {
	Network    *testNetwork
	Seed       uint64
	Executable string
	ProjectDir string // used by this client alone
	// DaemonIsKilled is set while the daemon is being killed. Any call may then fail, but none may return a wrong
	// reply.
	DaemonIsKilled bool
}

// clientReport is the result that a client process prints when it exits.
type clientReport struct {
	Outcomes map[string]int // by job and outcome
	Failures []string
}

// clientJob is one kind of API call. The reply of run must contain the marker of topic n, and no other marker.
type clientJob struct {
	name         string
	weight       int
	run          func(ctx context.Context, n int) (reply any, err error)
	allowedCodes []api.Code // "" is success
}

// childKilledCodes are the allowed outcomes of a job that needs the browser or the PDF worker.
var childKilledCodes = []api.Code{"", api.BackendFailed, api.Timeout}

// runClient runs random jobs until standard input closes. encoded is a clientConfig in JSON.
func runClient(encoded string) error {
	var config clientConfig
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		return err
	}
	clientContext, stop := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	var weightedJobs []clientJob
	daemon := &client.Client{Name: "stress", Executable: config.Executable}
	jobs := slices.Concat(
		newNetworkJobs(config.Network, daemon),
		newContentJobs(config.Network, config.Executable),
		newDocumentJobs(config.Network, daemon),
		newSessionJobs(config.Network, daemon),
		newPackageJobs(config),
		newSandboxJobs(config),
	)
	for _, j := range jobs {
		weightedJobs = append(weightedJobs, slices.Repeat([]clientJob{j}, j.weight)...)
	}
	random := rand.New(rand.NewPCG(config.Seed, 0))
	result := clientReport{Outcomes: map[string]int{}}
	for calls := 0; calls < maxCallsPerClient && clientContext.Err() == nil; calls++ {
		j := weightedJobs[random.IntN(len(weightedJobs))]
		outcome, failure := runJob(j, 1+random.IntN(1+random.IntN(topicCount)), config.DaemonIsKilled)
		result.Outcomes[j.name+": "+outcome]++
		if failure != "" && len(result.Failures) < 5 {
			result.Failures = append(result.Failures, j.name+": "+failure)
		}
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

var markerPattern = regexp.MustCompile(`zq\d+qz`)

func runJob(j clientJob, n int, daemonIsKilled bool) (outcome, failure string) {
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	reply, err := j.run(ctx, n)
	code := api.CodeOf(err)
	outcome = "ok"
	if err != nil {
		reply = api.AsError(err)
		outcome = string(code)
	}
	encoded, _ := json.Marshal(reply)
	text := string(encoded)
	switch markers := slices.Compact(markerPattern.FindAllString(text, -1)); {
	case ctx.Err() != nil:
		return outcome, "hung"
	case errors.Is(err, errWrongReply):
		return outcome, err.Error()
	case findLeakedKey(text) != "":
		return outcome, "leaked " + findLeakedKey(text)
	case !slices.Contains(j.allowedCodes, code) && (err == nil || !daemonIsKilled):
		return outcome, fmt.Sprintf("unexpected outcome: %.300s", text)
	case err == nil && !slices.Equal(markers, []string{formatTopicMarker(n)}):
		return outcome, fmt.Sprintf("expected the marker %s, got %v: %.300s", formatTopicMarker(n), markers, text)
	}
	return outcome, ""
}

func findLeakedKey(text string) string {
	if strings.Contains(text, wikiToken) {
		return "the saved header"
	}
	for name, key := range apiKeys {
		if strings.Contains(text, key) {
			return name
		}
	}
	return ""
}

func newNetworkJobs(w *testNetwork, daemon *client.Client) []clientJob {
	fetch := func(url func(n int) string, timeout float64) func(context.Context, int) (any, error) {
		return func(ctx context.Context, n int) (any, error) {
			return daemon.Fetch(ctx, api.FetchRequest{Common: api.Common{Timeout: timeout}, URL: url(n)})
		}
	}
	healthyURL := func(kind string) func(int) string { return func(n int) string { return w.buildPageURL(kind, n) } }
	faultyURL := func(site, kind string) func(int) string {
		return func(n int) string { return fmt.Sprintf("%s/%s/%d", site, kind, n) }
	}
	providerOutageCodes := []api.Code{"", api.NoBackend, api.BackendFailed, api.Timeout}
	return []clientJob{
		{"fetch", 200, fetch(healthyURL("page"), 60), []api.Code{""}},
		{"search", 80, func(ctx context.Context, n int) (any, error) {
			return daemon.Search(ctx, api.SearchRequest{Query: formatTopicMarker(n)})
		}, providerOutageCodes},
		{
			"explore",
			20,
			func(ctx context.Context, n int) (any, error) { return callExplore(ctx, daemon, n) },
			providerOutageCodes,
		},
		{"tunnel", 60, func(ctx context.Context, n int) (any, error) {
			return fetchThroughTunnel(ctx, daemon, w.buildPageURL("page", n))
		}, []api.Code{""}},
		{
			"tunnel to a private address",
			10,
			func(ctx context.Context, _ int) (any, error) { return fetchThroughTunnel(ctx, daemon, w.ForbiddenURL) },
			[]api.Code{api.AddressRefused},
		},
		{"cancel", 20, func(ctx context.Context, n int) (any, error) {
			ctx, cancel := context.WithTimeout(ctx, time.Duration(n%40)*time.Millisecond)
			defer cancel()
			return fetch(healthyURL("page"), 60)(ctx, n)
		}, []api.Code{"", api.Timeout}},
		{"browser", 1, fetch(healthyURL("app"), 30), childKilledCodes},
		{"stall", 4, fetch(faultyURL(w.StallingURL, "stall"), 1), []api.Code{api.Timeout}},
		{"slow", 4, fetch(faultyURL(w.StallingURL, "slow"), 1), []api.Code{api.Timeout}},
		{"reset", 6, fetch(faultyURL(w.FaultyURL, "reset"), 60), []api.Code{api.ConnectFailed}},
		{"bomb", 2, fetch(faultyURL(w.FaultyURL, "bomb"), 60), []api.Code{api.TooLarge}},
		{"redirect to a private address", 6, fetch(faultyURL(w.FaultyURL, "private"), 60), []api.Code{api.AddressRefused}},
	}
}

// callExplore returns the reply for topic n. If every provider failed, so that the findings come from recall, it
// returns NoBackend.
func callExplore(ctx context.Context, daemon *client.Client, n int) (any, error) {
	reply, err := daemon.Explore(ctx, api.ExploreRequest{Query: "What does " + formatTopicMarker(n) + " control?"})
	if err == nil && slices.ContainsFunc(reply.Caveats, func(caveat string) bool { return strings.Contains(caveat, "recall") }) {
		return nil, api.Errorf(api.NoBackend, "answered from recall: %v", reply.Caveats)
	}
	return reply, err
}

// fetchThroughTunnel requests the URL target through a CONNECT tunnel of the guard's proxy.
func fetchThroughTunnel(ctx context.Context, daemon *client.Client, target string) (any, error) {
	address, err := client.Call(ctx, daemon, api.Proxy, api.Common{})
	if err != nil {
		return nil, err
	}
	proxy, proxyErr := url.Parse(address.URL)
	page, pageErr := url.Parse(target)
	if err := errors.Join(proxyErr, pageErr); err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", proxy.Host)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	password, _ := proxy.User.Password()
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\nProxy-Authorization: Basic %s\r\n\r\nGET %s HTTP/1.0\r\n\r\n",
		page.Host, base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)), page.RequestURI())
	response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: http.MethodConnect})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode == http.StatusForbidden:
		return nil, api.Errorf(api.AddressRefused, "%s", body)
	case err != nil || !strings.HasSuffix(string(body), "</main>"):
		return nil, api.Errorf(api.ConnectFailed, "%s: %.100s was truncated (%v)", response.Status, body, err)
	}
	return string(body), nil
}
