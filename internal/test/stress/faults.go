package main

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// These constants limit the growth in resource use from before the load to after it.
const (
	maxGoroutineGrowth  = 10
	maxDescriptorGrowth = 12 // the cache, the log and the proxy's listener open lazily
	maxHeapGrowth       = 15 << 20
	// maxMemoryGrowth exceeds maxHeapGrowth because heap fragmentation keeps pages resident.
	maxMemoryGrowth = 50 << 20
	// idleWaitTimeout exceeds the idle timeouts of pooled connections and of the browser.
	idleWaitTimeout = 4 * time.Minute
	// modelIdleTime exceeds the model's idle timeout.
	modelIdleTime = 2 * time.Second
)

type resourceUsage struct {
	goroutineCount, descriptorCount, childCount int
	modelLoaded                                 bool
	heapBytes, residentBytes                    int64
	anonymousBytes                              int64 // excludes the mapped executable, whose resident part grows as more code runs
}

func (f resourceUsage) String() string {
	return fmt.Sprintf(
		"%d goroutines, %d descriptors, %d children, model loaded: %v, %.1f MB resident (%.1f MB anonymous, %.1f MB of heap)",
		f.goroutineCount, f.descriptorCount, f.childCount, f.modelLoaded, float64(f.residentBytes)/1e6,
		float64(f.anonymousBytes)/1e6, float64(f.heapBytes)/1e6)
}

func (r *stressRun) measureUsage() resourceUsage {
	daemon := testkit.Process(r.home.PID)
	resident := daemon.RSS()
	memory := daemon.AnonymousRSS()
	_, metrics := r.home.SendRaw("GET", "/metrics", "")
	_, after, _ := strings.Cut(metrics, "go_memstats_heap_alloc_bytes ")
	var heap int64
	_, err := fmt.Sscan(after, &heap)
	testkit.RequireNoError(r.t, err)
	return resourceUsage{
		testkit.MustCall(r.home, api.Status, api.Common{}).Goroutines,
		daemon.DescriptorCount(),
		len(daemon.Children()),
		daemon.HasMapping(".int8"),
		heap,
		resident,
		memory,
	}
}

func (r *stressRun) loadWithFaults(duration time.Duration) {
	fmt.Printf("%d clients for %s, with faults\n", r.clientCount, duration)
	r.home.Serve()
	daemon := testkit.Process(r.home.PID)
	before := r.measureUsage()
	finish := r.startLoad(false)
	finishCrawls := r.startCrawls()
	killed := 0
	for iteration, end := 1, time.Now().Add(duration); time.Now().Before(end); iteration++ {
		time.Sleep(250 * time.Millisecond)
		if iteration%3 == 0 {
			r.home.WriteConfig([]string{`{"backends": {`, "", `{"backends": {"nework": {}}}`}[iteration/3%3])
		} else {
			r.home.WriteConfig(r.network.buildConfig(r.t, iteration))
		}
		if iteration%40 == 0 {
			for _, child := range daemon.Children() {
				_ = syscall.Kill(int(child), syscall.SIGKILL)
				killed++
			}
			r.removePackedModel()
		}
	}
	r.home.WriteConfig(r.network.buildConfig(r.t, 0))
	outcomes := finish()
	if !daemon.IsAlive() {
		r.t.Fatalf("the daemon died:\n%s", r.home.Log())
	}
	finishCrawls()
	for _, name := range []string{"fetch", "search", "explore", "tunnel", "query", "edited package", "sandbox direct"} {
		if outcomes[name+": ok"] == 0 {
			r.t.Errorf("no %s succeeded", name)
		}
	}
	fmt.Printf("killed %d browsers and PDF workers; peak memory %.1f MB\n", killed, float64(daemon.PeakRSS())/1e6)
	r.checkRecovery()
	r.waitUntilIdle(before)
}

// checkRecovery checks that every document job and a page session succeed, and that the model is packed again after the
// faults.
func (r *stressRun) checkRecovery() {
	r.removePackedModel()
	time.Sleep(modelIdleTime)
	closingSessionJob := newSessionJobs(r.network, r.home.Client)[0]
	for _, j := range append(newDocumentJobs(r.network, r.home.Client), closingSessionJob) {
		j.allowedCodes = []api.Code{""}
		if _, failure := runJob(j, topicCount+199, false); failure != "" {
			r.t.Errorf("after the faults, %s: %s", j.name, failure)
		}
	}
	r.checkModel()
}

// waitUntilIdle fails the run unless the daemon's resource use returns to within the growth limits of before.
func (r *stressRun) waitUntilIdle(before resourceUsage) {
	startTime := time.Now()
	time.Sleep(r.idleTime) // a status request would reopen the cache, so none is sent meanwhile
	for {
		now := r.measureUsage()
		idle := now.goroutineCount <= before.goroutineCount+maxGoroutineGrowth &&
			now.descriptorCount <= before.descriptorCount+maxDescriptorGrowth &&
			now.childCount == 0 &&
			!now.modelLoaded &&
			now.heapBytes <= before.heapBytes+maxHeapGrowth &&
			now.anonymousBytes <= before.anonymousBytes+maxMemoryGrowth
		if idle || time.Since(startTime) > idleWaitTimeout {
			fmt.Printf("before: %s\nafter %s: %s\n", before, time.Since(startTime).Round(time.Second), now)
			if !idle {
				r.t.Errorf("the daemon did not return to idle")
			}
			return
		}
		time.Sleep(3 * time.Second) // the daemon frees memory after two idle seconds
	}
}

func (r *stressRun) killUnderLoad(kills int) {
	fmt.Printf("\nkill -9, %d times under load\n", kills)
	cachedURL := r.network.buildPageURL("page", 3*topicCount) // this page has max-age=3600, and no client requests it
	readStoredState := func() string { return r.home.MustRun("key", "list") + r.home.MustRun("show") + r.home.MustRun("proxy") }
	r.home.MustRun("cache", "clear")
	r.home.MustRun("fetch", cachedURL)
	before := readStoredState()
	finish := r.startLoad(true)
	finishCrawls := r.startCrawls()
	var orphans []testkit.Process
	for i := range kills {
		r.removePackedModel() // so that some kills interrupt the packing of the model
		time.Sleep(time.Duration(500+i*137%1000) * time.Millisecond)
		daemon := testkit.Process(testkit.MustCall(r.home, api.Health, api.Common{}).PID)
		orphans = append(orphans, daemon.Descendants()...)
		testkit.RequireNoError(r.t, syscall.Kill(int(daemon), syscall.SIGKILL))
		out := r.home.Run("fetch", "--json", cachedURL)
		isCached := strings.Contains(out.Stdout, `"cached":true`)
		if !isCached || !strings.Contains(out.Stdout, formatTopicMarker(3*topicCount)) || out.Stderr != "" {
			r.t.Errorf("after kill %d, a cached page reads as %.400s %s", i+1, out.Stdout, out.Stderr)
		}
	}
	finish()
	finishCrawls()
	if after := readStoredState(); after != before {
		r.t.Errorf("settings, keys, trust or the proxy's address changed from\n%s\nto\n%s", before, after)
	}
	testkit.WaitUntil(r.t, "the killed daemons' children to exit",
		func() bool { return !slices.ContainsFunc(orphans, testkit.Process.IsAlive) })
	r.checkRecovery()
	cache := testkit.MustCall(r.home, api.Cache, api.Common{})
	r.home.MustRun("stop")
	r.checkDatabase("the cache", cache.Path)
	r.checkIndexFiles()
}
