package search_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
)

// The simulation runs eight agents without keys for a workday, against the limits that the services and their users
// report.
const (
	agentCount        = 8
	workdayDuration   = 8 * time.Hour
	meanBurstInterval = 5 * time.Minute // the mean time between two bursts of one agent
	maxBurstSize      = 5               // an agent sends between one and this many concurrent searches

	duckDuckGoMaxConcurrent = 4 // the limit on requests that are concurrent or within one second
	duckDuckGoPerMinute     = 30
	exaPerSecond            = 2
	exaPerDay               = 50
)

// keylessScenario contains the assumed values of the unpublished limits.
type keylessScenario struct {
	name             string
	tavilyPerDay     int
	blockDuration    time.Duration // how long DuckDuckGo blocks an IP address
	extendsBlock     bool          // each request during a block restarts it
	blockProbability float64       // the probability of a block for a request within the limits
}

var keylessScenarios = []keylessScenario{
	{"A block lasts 5 min, and Tavily allows 100 a day", 100, 5 * time.Minute, false, 0},
	{"A block lasts until an hour without requests", 100, time.Hour, true, 0},
	{"Tavily allows nothing", 0, 5 * time.Minute, false, 0},
	{"One request in 1,000 starts a block for no reason", 100, 5 * time.Minute, false, 0.001},
	{"DuckDuckGo blocks every request", 100, 5 * time.Minute, false, 1},
}

func sampleLogNormal(random *rand.Rand, median time.Duration) time.Duration {
	return time.Duration(float64(median) * math.Exp(0.3*random.NormFloat64()))
}

func countAfter(times []time.Duration, start time.Duration) (count int) {
	for _, at := range times {
		if at > start {
			count++
		}
	}
	return count
}

// newDuckDuckGoHandler returns a fake DuckDuckGo that blocks the client when it exceeds the limits.
func (d keylessScenario) newDuckDuckGoHandler(random *rand.Rand) func(providerCall) fakeResponse {
	var startTimes, endTimes []time.Duration
	var blockedUntil time.Duration
	return func(c providerCall) fakeResponse {
		latency := sampleLogNormal(random, 800*time.Millisecond)
		startTimes = append(startTimes, c.startOffset)
		endTimes = append(endTimes, c.startOffset+latency)
		triggersBlock := random.Float64() < d.blockProbability ||
			countAfter(startTimes, c.startOffset-time.Minute) > duckDuckGoPerMinute ||
			max(countAfter(endTimes, c.startOffset), countAfter(startTimes, c.startOffset-time.Second)) > duckDuckGoMaxConcurrent
		if isBlocked := c.startOffset < blockedUntil; isBlocked || triggersBlock {
			if !isBlocked || d.extendsBlock {
				blockedUntil = c.startOffset + d.blockDuration
			}
			return fakeResponse{delay: latency, status: botChallengeResponse.status, body: botChallengeResponse.body}
		}
		return fakeResponse{delay: latency}
	}
}

func newQuotaHandler(random *rand.Rand, perSecond, perDay int) func(providerCall) fakeResponse {
	var servedTimes []time.Duration
	return func(c providerCall) fakeResponse {
		r := fakeResponse{}
		switch {
		case len(servedTimes) >= perDay:
			r = newRateLimitResponse(fmt.Sprint((24*time.Hour - c.startOffset).Seconds()))
		case countAfter(servedTimes, c.startOffset-time.Second) >= perSecond:
			r = newRateLimitResponse("1")
		default:
			servedTimes = append(servedTimes, c.startOffset)
		}
		r.delay = sampleLogNormal(random, 700*time.Millisecond)
		return r
	}
}

// simulateDay runs one workday with the given seed. All agents send their first burst at the same time.
func (d keylessScenario) simulateDay(t *testing.T, seed uint64) (result simulationStats) {
	runWithFixture(t, options{}, func(f *searchFixture) {
		newRandom := func(n int) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(n))) }
		f.Variables = nil
		f.setHandler("duckduckgo", d.newDuckDuckGoHandler(newRandom(-1)))
		f.setHandler("tavily", newQuotaHandler(newRandom(-2), math.MaxInt, d.tavilyPerDay))
		f.setHandler("exa", newQuotaHandler(newRandom(-3), exaPerSecond, exaPerDay))
		var mu sync.Mutex
		var group sync.WaitGroup
		for agent := range agentCount {
			random := newRandom(agent)
			for at := time.Duration(0); at < workdayDuration; at += time.Duration(random.ExpFloat64() * float64(meanBurstInterval)) {
				for range 1 + random.IntN(maxBurstSize) {
					group.Go(func() {
						time.Sleep(at)
						_, err := f.runSearch(request{})
						mu.Lock()
						defer mu.Unlock()
						result.latencies = append(result.latencies, time.Since(f.startTime)-at)
						if err != nil {
							result.failedCount++
						}
					})
				}
			}
		}
		group.Wait()
		result.callCount = len(slices.DeleteFunc(f.calls, func(c providerCall) bool { return c.provider == "duckduckgo" }))
	})
	return result
}

func TestSimulatedKeylessFailureRate(t *testing.T) {
	t.Parallel()
	if actual := keylessScenarios[0].simulateDay(t, 1); actual.failurePercent() >= 1 {
		t.Errorf("%d of %d searches failed", actual.failedCount, len(actual.latencies))
	}
}

func TestSimulationTableWithNoKey(t *testing.T) {
	if *tableSeeds == 0 {
		t.Skip("scripts/bench/run search prints it")
	}
	fmt.Println("| With no key | Searches lost | Most lost with one seed | Calls a day to Tavily and Exa | p50 | p95 |")
	fmt.Println("|---|---|---|---|---|---|")
	for _, scenario := range keylessScenarios {
		var totalStats simulationStats
		maxFailurePercent := 0.0
		for seed := range *tableSeeds {
			actual := scenario.simulateDay(t, seed+1)
			totalStats = simulationStats{
				totalStats.failedCount + actual.failedCount,
				totalStats.callCount + actual.callCount,
				append(totalStats.latencies, actual.latencies...),
			}
			maxFailurePercent = max(maxFailurePercent, actual.failurePercent())
		}
		fmt.Printf("| %s | %d of %d (%.2f%%) | %.2f%% | %d | %s | %s |\n", scenario.name, totalStats.failedCount,
			len(totalStats.latencies), totalStats.failurePercent(), maxFailurePercent, totalStats.callCount/int(*tableSeeds),
			totalStats.computePercentile(50), totalStats.computePercentile(95))
	}
}
