package search_test

import (
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/search"
)

var tableSeeds = flag.Uint64("seeds", 0, "print the simulation's table for every plan, over this many seeds")

// The simulation runs one day of searches through the real Service and adapters, in virtual time.
const (
	simulatedQueries = 4200
	simulatedDay     = 24 * time.Hour
	failureRate      = 0.032 // per provider: half from outages, half from isolated errors
	outagesPerDay    = 6
	outageLength     = simulatedDay / outagesPerDay * 16 / 1000
	slowTailRate     = 0.03 // the fraction of responses that take 3 to 12 times as long
)

var simulatedProviders = []struct {
	name          string
	medianLatency time.Duration
}{{"tavily", 700 * time.Millisecond}, {"brave", 600 * time.Millisecond}, {"serper", 900 * time.Millisecond}}

var (
	outageKinds = []fakeResponse{
		unavailableResponse,
		hangingResponse,
		{err: errcode.Errorf(errcode.ConnectFailed, "connection refused")},
	}
	errorKinds = []fakeResponse{
		unavailableResponse,
		hangingResponse,
		{err: errcode.Errorf(errcode.ConnectFailed, "%w", io.EOF)},
		{body: "<html>"},
		newRateLimitResponse("2"),
	}
)

// newUnreliableHandler returns a fake provider with the given median latency. Providers fail independently, and the
// outages are identical for every plan.
func newUnreliableHandler(random *rand.Rand, median time.Duration) func(providerCall) fakeResponse {
	const outageInterval = simulatedDay / outagesPerDay
	var outageStarts [outagesPerDay]time.Duration
	for i := range outageStarts {
		outageStarts[i] = time.Duration(i)*outageInterval + time.Duration(random.Int64N(int64(outageInterval-outageLength)))
	}
	return func(c providerCall) fakeResponse {
		latency := float64(sampleLogNormal(random, median))
		var r fakeResponse
		if i := int(c.startOffset/outageInterval) % outagesPerDay; c.startOffset >= outageStarts[i] &&
			c.startOffset < outageStarts[i]+outageLength {
			r = outageKinds[i%len(outageKinds)]
			latency = latency / 4
		} else if random.Float64() < failureRate/2/(1-failureRate/2) {
			r = errorKinds[random.IntN(len(errorKinds))]
		} else if random.Float64() < slowTailRate {
			latency *= 3 + 9*random.Float64()
		}
		r.delay += time.Duration(latency)
		return r
	}
}

func generateArrivalTimes(seed uint64) []time.Duration {
	random := rand.New(rand.NewPCG(seed, 0))
	arrivalTimes := make([]time.Duration, simulatedQueries)
	for i := range arrivalTimes {
		arrivalTimes[i] = time.Duration(random.Int64N(int64(simulatedDay)))
	}
	slices.Sort(arrivalTimes)
	return arrivalTimes
}

type simulationStats struct {
	failedCount, callCount int
	latencies              []time.Duration // the latency of every query, including failed ones
}

func (t simulationStats) failurePercent() float64 {
	return 100 * float64(t.failedCount) / float64(len(t.latencies))
}
func (t simulationStats) callsPerQuery() float64 {
	return float64(t.callCount) / float64(len(t.latencies))
}

func (t simulationStats) computePercentile(p int) time.Duration {
	return slices.Sorted(slices.Values(t.latencies))[len(t.latencies)*p/100].Round(10 * time.Millisecond)
}

// simulateDay runs plan for one day. Every request counts as a paid call, including failed, retried and cancelled ones.
func simulateDay(t *testing.T, plan options, seed uint64) (result simulationStats) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, plan)
		for i, p := range simulatedProviders {
			f.setHandler(p.name, newUnreliableHandler(rand.New(rand.NewPCG(seed, uint64(i+1))), p.medianLatency))
			f.Priority = append(f.Priority, p.name)
			f.FanoutProviders = append(f.FanoutProviders, p.name)
		}
		var mu sync.Mutex
		var group sync.WaitGroup
		for _, at := range generateArrivalTimes(seed) {
			time.Sleep(at - time.Since(f.startTime))
			group.Go(func() {
				startTime := time.Now()
				reply, err := f.runSearch(request{})
				mu.Lock()
				defer mu.Unlock()
				result.latencies = append(result.latencies, time.Since(startTime))
				if err != nil || len(reply.Results) == 0 {
					result.failedCount++
				}
			})
		}
		group.Wait()
		result.callCount = len(f.calls)
	})
	return result
}

func TestSimulatedHedgingFailureRateAndCost(t *testing.T) {
	t.Parallel()
	actual := simulateDay(t, options{Provider: search.PlanHedged}, 1)
	if actual.failurePercent() > 0.05 || actual.callsPerQuery() > 1.10 {
		t.Errorf("%.3f%% of searches failed, with %.3f calls per query", actual.failurePercent(), actual.callsPerQuery())
	}
}

func TestSimulatedProviderFailureRate(t *testing.T) {
	const sampleCount = 200_000
	handler := newUnreliableHandler(rand.New(rand.NewPCG(1, 1)), time.Second)
	failedCount := 0
	for i := range sampleCount {
		r := handler(providerCall{startOffset: simulatedDay / sampleCount * time.Duration(i)})
		if r.status != 0 || r.err != nil || r.body != "" || r.delay >= hangingResponse.delay {
			failedCount++
		}
	}
	if rate := float64(failedCount) / sampleCount; math.Abs(rate-failureRate) > 0.001 {
		t.Errorf("the simulated failure rate is %.4f", rate)
	}
}

func TestSimulationTable(t *testing.T) {
	if *tableSeeds == 0 {
		t.Skip("scripts/bench/run search prints it")
	}
	fmt.Println("| Plan | Queries lost | Most lost with one seed | Paid calls a query | Most with one seed | p50 | p95 | p99 |")
	fmt.Println("|---|---|---|---|---|---|---|---|")
	for _, plan := range []options{{Provider: "tavily"}, {Provider: "tavily", Fallback: "brave"}, {Provider: search.PlanAuto}, {Provider: search.PlanHedged}, {Provider: search.PlanRace}, {Provider: search.PlanParallel}} {
		var totalStats simulationStats
		maxFailurePercent, maxCallsPerQuery := 0.0, 0.0
		for seed := range *tableSeeds {
			actual := simulateDay(t, plan, seed+1)
			totalStats = simulationStats{
				totalStats.failedCount + actual.failedCount,
				totalStats.callCount + actual.callCount,
				append(totalStats.latencies, actual.latencies...),
			}
			maxFailurePercent = max(maxFailurePercent, actual.failurePercent())
			maxCallsPerQuery = max(maxCallsPerQuery, actual.callsPerQuery())
		}
		name := "`" + plan.Provider + "`"
		if plan.Fallback != "" {
			name = "one provider and a fallback"
		} else if !slices.Contains(search.ListPlans(), plan.Provider) {
			name = "one provider"
		}
		fmt.Printf(
			"| %s | %d of %d (%.3f%%) | %.3f%% | %.3f | %.3f | %s | %s | %s |\n",
			name,
			totalStats.failedCount,
			len(totalStats.latencies),
			totalStats.failurePercent(),
			maxFailurePercent,
			totalStats.callsPerQuery(),
			maxCallsPerQuery,
			totalStats.computePercentile(50),
			totalStats.computePercentile(95),
			totalStats.computePercentile(99),
		)
	}
}
