package e2e

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// waitForBrowserProcesses polls until h's daemon has descendants whose command line contains text, and returns them.
func waitForBrowserProcesses(t *testing.T, h *testkit.Home, text string) (processes []testkit.Process) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	testkit.WaitUntil(t, "a process with "+text, func() bool {
		processes = slices.DeleteFunc(testkit.Process(h.PID).Descendants(), func(p testkit.Process) bool {
			return !strings.Contains(p.CommandLine(), text)
		})
		return len(processes) > 0
	})
	return processes
}

func waitForExit(t *testing.T, processes []testkit.Process) {
	t.Helper()
	testkit.WaitUntil(t, "the processes to exit",
		func() bool { return !slices.ContainsFunc(processes, testkit.Process.IsAlive) })
}

// startInfiniteLoopRender makes h render a page of site that has an infinite loop, and returns when the loop starts. The
// returned channel receives the request's error.
func startInfiniteLoopRender(ctx context.Context, h *testkit.Home, site *browserSite) <-chan error {
	loopStarted := make(chan bool, 1)
	renderErr := make(chan error, 1)
	site.handle("/spinning", func(http.ResponseWriter, *http.Request) { loopStarted <- true })
	url := site.handleHTML("/spin", buildScriptPage(`setTimeout(() => {
		const call = new XMLHttpRequest(); call.open("GET", "/spinning", false); call.send(); for (;;); }, 100)`))
	go func() {
		_, err := client.Call(ctx, h.Client, api.Fetch, newRenderRequest(url))
		renderErr <- err
		close(loopStarted)
	}()
	<-loopStarted
	return renderErr
}

func TestBrowserCrashFailsOnlyOneRequest(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	validURL := site.handleHTML("/good", buildScriptPage(`show("Still here.")`))
	killProcesses := func(text string) {
		for _, p := range waitForBrowserProcesses(t, h, text) {
			_ = syscall.Kill(int(p), syscall.SIGKILL)
		}
	}
	const rendererFlag, browserFlag = "--type=renderer", "--no-startup-window"

	ctx, cancel := context.WithCancel(t.Context())
	renderErr := startInfiniteLoopRender(ctx, h, site)
	busyRenderers := waitForBrowserProcesses(t, h, rendererFlag)
	assertContainsAll(t, mustRender(t, h, validURL).Content, "Still here.")
	cancel()
	<-renderErr
	waitForExit(t, busyRenderers)

	for _, processFlag := range []string{rendererFlag, browserFlag} {
		renderErr = startInfiniteLoopRender(t.Context(), h, site)
		killProcesses(processFlag)
		if err := <-renderErr; api.CodeOf(err) != api.BackendFailed {
			t.Errorf("killing %s returned %v", processFlag, err)
		}
		assertContainsAll(t, mustRender(t, h, validURL).Content, "Still here.")
		killProcesses(processFlag) // a crash between requests must not fail the next one
		assertContainsAll(t, mustRender(t, h, validURL).Content, "Still here.")
	}
}

func TestBrowserDoesNotOutliveTheDaemon(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	if testkit.MustCall(h, api.Status, api.Common{}).Browser.Running {
		t.Error("the browser started before it was needed")
	}
	renderErr := startInfiniteLoopRender(t.Context(), h, site)
	processes := waitForBrowserProcesses(t, h, "")
	h.Signal(syscall.SIGKILL)
	<-renderErr
	waitForExit(t, processes)

	h.Env = append(h.Env, "EXA_API_KEY=secret")
	h.Serve()
	mustRender(t, h, site.handleHTML("/", buildScriptPage(`show("Back.")`)))
	status := testkit.MustCall(h, api.Status, api.Common{}).Browser
	if status != (api.BrowserStatus{Running: true, Renders: 1}) {
		t.Errorf("the browser status is %+v", status)
	}
	processes = waitForBrowserProcesses(t, h, "")
	assertContainsNone(t, fmt.Sprint(processes[0].Environment()), "secret")
	if isUnsandboxed := strings.Contains(processes[0].CommandLine(), "--no-sandbox"); isUnsandboxed != (os.Geteuid() == 0) {
		t.Errorf("as user %d, the browser's command line is %s", os.Geteuid(), processes[0].CommandLine())
	}
	h.Signal(syscall.SIGTERM)
	waitForExit(t, processes)
	if remainingProfiles, _ := filepath.Glob(filepath.Join(h.Paths.Cache, "profiles", "*")); remainingProfiles != nil {
		t.Errorf("these profile directories were not removed: %v", remainingProfiles)
	}
}

func TestBrowserRunsSandboxedForOtherUsers(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("every other browser test runs sandboxed already")
	}
	const nobodyUID = 65534
	asNobody := &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobodyUID, Gid: nobodyUID}}
	probe := exec.Command("unshare", "--user", "true")
	probe.SysProcAttr = asNobody
	if probe.Run() != nil {
		t.Skip("this system allows no user namespaces, which the sandbox needs")
	}
	h := testkit.NewHome(t,
		fmt.Sprintf(`{"backends": {"headless": {"path": %q}}}`, testkit.RequireProgram(t, "chromium-headless-shell")))
	testkit.RequireNoError(t, filepath.WalkDir(filepath.Dir(h.Project), func(path string, _ fs.DirEntry, _ error) error {
		return os.Chown(path, nobodyUID, nobodyUID)
	}))
	runAsNobody := func(args ...string) testkit.Output {
		command := h.Command(args...)
		command.SysProcAttr = asNobody
		return testkit.Run(t, command)
	}
	defer runAsNobody("stop")
	output := runAsNobody("fetch", "--render=always", "--timeout=60",
		newBrowserSite(t).handleHTML("/", buildScriptPage(`show("In the sandbox.")`)))
	assertContainsAll(t, output.Stdout+output.Stderr, "In the sandbox.")
	var status api.StatusReply
	testkit.RequireNoError(t, json.Unmarshal([]byte(runAsNobody("status", "--json").Stdout), &status))
	h.PID = status.PID
	for _, p := range waitForBrowserProcesses(t, h, "") {
		assertContainsNone(t, p.CommandLine(), "--no-sandbox")
	}
}

func TestInvalidBrowserPathIsReported(t *testing.T) {
	t.Parallel()
	program := filepath.Join(testkit.TempDir(t), "chrome")
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"headless": {"path": %q}}}`, program))
	request := newRenderRequest(newBrowserSite(t).handleHTML("/", buildScriptPage(`show("a")`)))
	assertContainsAll(t, testkit.MustFail(h, api.Fetch, request, api.InvalidConfig).Message, program)
	testkit.RequireNoError(t, os.Symlink(testkit.RequireProgram(t, "sh"), program))
	assertContainsAll(t, testkit.MustFail(h, api.Fetch, request, api.BackendFailed).Message, "did not start", "--")
}

func buildBrowserArchive(t *testing.T, program string) string {
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	for _, platform := range []string{"linux64", "linux-arm64", "mac-x64", "mac-arm64"} {
		file, err := files.Create("chrome-headless-shell-" + platform + "/chrome-headless-shell")
		testkit.RequireNoError(t, err)
		_, _ = io.WriteString(file, program)
	}
	testkit.RequireNoError(t, files.Close())
	return archive.String()
}

func TestInstallBrowserDownloadsAndVerifiesRelease(t *testing.T) {
	t.Parallel()
	site := newBrowserSite(t)
	h := startProxiedHome(t, site.serve, "googlechromelabs.github.io", "storage.googleapis.com")
	publishRelease := func(version, scheme, archive string) {
		var downloads []string
		for _, platform := range []string{"linux64", "linux-arm64", "mac-x64", "mac-arm64"} {
			downloads = append(downloads,
				fmt.Sprintf(`{"platform": %q, "url": "%s://storage.googleapis.com/%s.zip"}`, platform, scheme, version))
		}
		site.handle("/chrome-for-testing/last-known-good-versions-with-downloads.json",
			testkit.NewStaticHandler("application/json", fmt.Sprintf(
				`{"channels": {"Beta": {"version": "999"}, "Stable": {"version": %q, "downloads": {"chrome-headless-shell": [%s]}}}}`,
				version,
				strings.Join(downloads, ","),
			)))
		site.handle("/"+version+".zip", testkit.NewStaticHandler("application/zip", archive))
	}
	validArchive := buildBrowserArchive(t, "#!/bin/sh\n"+testkit.RequireProgram(t, "chromium-headless-shell")+` "$@"`)
	publishRelease("156.0.1", "https", validArchive)
	assertContainsAll(t, h.MustRun("install", "browser"), "Installed", "156.0.1")
	assertContainsAll(t, h.MustRun("install", "browser"), "up to date")
	if n := strings.Count(site.formatRequests(), ".zip"); n != 1 {
		t.Errorf("the browser was downloaded %d times", n)
	}
	for reason, release := range map[string][2]string{
		"not over HTTPS":  {"http", validArchive},
		"download failed": {"https", validArchive[:len(validArchive)/2]},
		"libnss3":         {"https", buildBrowserArchive(t, "#!/bin/sh\necho cannot load libnss3 >&2")},
	} {
		publishRelease("157.0.1", release[0], release[1])
		assertContainsAll(t, testkit.MustFail(h, api.InstallBrowser, api.Common{}, api.BackendFailed).Message, reason)
	}
	h.WriteConfig(testkit.BuildConfig(t))
	page := site.handleHTML("/", buildScriptPage(`show("From the download.")`))
	testkit.WaitUntil(t, "a page from the downloaded browser", func() bool {
		reply, err := client.Call(t.Context(), h.Client, api.Fetch, newRenderRequest(page))
		return err == nil && strings.Contains(reply.Content, "From the download.")
	})
	waitForBrowserProcesses(t, h, filepath.Join(h.Paths.Cache, "browser", "chrome-headless-shell"))
}

// TestSnapBrowserUsesItsDataDirectory simulates confinement with a script that fails unless --user-data-dir is in the snap's data
// directory.
func TestSnapBrowserUsesItsDataDirectory(t *testing.T) {
	t.Parallel()
	dir := testkit.TempDir(t)
	snap := filepath.Join(dir, "snap/bin/chromium")
	wrapper := filepath.Join(dir, "chromium-browser")
	testkit.WriteFile(t, snap, `#!/bin/sh
case "$*" in *"--user-data-dir=$HOME/snap/chromium/common/"*) ;; *) echo "SingletonLock: Permission denied" >&2; exit 21 ;; esac
exec `+testkit.RequireProgram(t, "chromium-headless-shell")+` "$@"`)
	testkit.WriteFile(t, wrapper, "#!/bin/sh\nexec "+snap+` "$@"`)
	for _, program := range []string{snap, wrapper} {
		testkit.RequireNoError(t, os.Chmod(program, 0o700))
		url := newBrowserSite(t).handleHTML("/", buildScriptPage(`show("Confined.")`))
		assertContainsAll(t, mustRender(t, startBrowserHome(t, program), url).Content, "Confined.")
	}
}

func TestSandboxFailureSuggestsPackagedBrowser(t *testing.T) {
	t.Parallel()
	program := filepath.Join(testkit.TempDir(t), "chrome")
	testkit.WriteFile(t, program, "#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2; exit 1")
	testkit.RequireNoError(t, os.Chmod(program, 0o700))
	failure := testkit.MustFail(startBrowserHome(t, program), api.Fetch, newRenderRequest(newBrowserSite(t).url),
		api.BackendFailed)
	assertContainsAll(t, failure.Hint, "snap install chromium", ".deb")
}

func TestBrowserStartsWithUnusableTempDir(t *testing.T) {
	t.Parallel()
	longDir := filepath.Join(testkit.TempDir(t), strings.Repeat("d", 120))
	testkit.RequireNoError(t, os.Mkdir(longDir, 0o700))
	h := testkit.NewHome(t, fmt.Sprintf(`{"backends": {"headless": {"path": %q}}}`, testkit.RequireProgram(t, "chromium")))
	h.Env = append(h.Env, "TMPDIR="+longDir)
	h.Serve()
	assertContainsAll(t,
		mustRender(t, h, newBrowserSite(t).handleHTML("/", buildScriptPage(`show("Started.")`))).Content, "Started.")
}

func TestBrowserIsFoundInNixProfileAndFlatpak(t *testing.T) {
	t.Parallel()
	for launcher, profilePrefix := range map[string]string{
		".nix-profile/bin/chromium":                              "",
		".local/share/flatpak/exports/bin/org.chromium.Chromium": "$HOME/.var/app/org.chromium.Chromium/",
	} {
		h := testkit.NewHome(t)
		home := testkit.TempDir(t)
		// Like a confined browser, the script fails unless its profile is under profilePrefix.
		testkit.WriteFile(t, filepath.Join(home, launcher), fmt.Sprintf(`#!/bin/sh
case "$*" in *"--user-data-dir=%s"*) ;; *) exit 21 ;; esac
PATH=%q exec %s "$@"`, profilePrefix, os.Getenv("PATH"), testkit.RequireProgram(t, "chromium-headless-shell")))
		testkit.RequireNoError(t, os.Chmod(filepath.Join(home, launcher), 0o700))
		h.Env = append(h.Env, "HOME="+home, "PATH="+home)
		h.Serve()
		assertContainsAll(t,
			mustRender(t, h, newBrowserSite(t).handleHTML("/", buildScriptPage(`show("Found.")`))).Content, "Found.")
	}
}

func TestBrowserBlocksPopups(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"chromium-headless-shell", "chromium"} {
		// --disable-popup-blocking simulates a user gesture, which bypasses Chromium's pop-up blocker.
		wrapper := filepath.Join(testkit.TempDir(t), program)
		testkit.WriteFile(t, wrapper, "#!/bin/sh\nexec "+testkit.RequireProgram(t, program)+` --disable-popup-blocking "$@"`)
		testkit.RequireNoError(t, os.Chmod(wrapper, 0o700))
		site := newBrowserSite(t)
		url := site.handleHTML("/",
			buildScriptPage(`open("/popup"); open("/popup", "", "noopener"); setTimeout(() => show("Opener."), 500)`))
		assertContainsAll(t, mustRender(t, startBrowserHome(t, wrapper), url).Content, "Opener.")
		assertContainsNone(t, site.formatRequests(), "/popup")
	}
}
