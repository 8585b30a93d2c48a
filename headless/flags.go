package headless

import (
	"os"
	"slices"
	"strings"
)

// proxyLoopbackRule removes Chromium's implicit proxy bypass for loopback addresses. It must also be set on each
// browser context.
const proxyLoopbackRule = "<-loopback>"

// maxTempDirBytes is the maximum length of TMPDIR. Chromium creates a Unix socket under it, whose path is limited to
// 103 bytes.
const maxTempDirBytes = 50

// buildFlags returns the arguments of a Chromium that uses profileDir, and that loads images and fonts if loadImages is
// true. Chromium ignores unknown flags, so TestBrowserIsConfined verifies the network flags.
func buildFlags(profileDir string, loadImages bool) []string {
	flags := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profileDir, "--no-startup-window",

		// No host name resolves, so the browser-wide proxy is unreachable. Only a context's own proxy can connect.
		"--proxy-server=http://nowhere.invalid", "--proxy-bypass-list=" + proxyLoopbackRule,
		"--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1",
		// Chrome recognizes only the first flag, and the headless shell only the second.
		"--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-quic", "--site-per-process", "--deny-permission-prompts",

		"--mute-audio", "--hide-scrollbars",
		"--disable-gpu", "--window-size=1280,1024", "--js-flags=--max-old-space-size=1024",

		// Tabs run concurrently and are never visible, so they must not be throttled.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding",

		"--no-first-run", "--no-default-browser-check", "--disable-background-networking", "--disable-component-update",
		"--disable-sync",
		"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-default-apps",
		"--disable-breakpad", "--disable-dev-shm-usage", "--password-store=basic", "--use-mock-keychain",
		"--disable-features=Translate,MediaRouter,OptimizationHints,HttpsUpgrades," +
			"HttpsFirstBalancedModeAutoEnable,BackForwardCache," +
			// MacAppCodeSignClone copies the application bundle at each launch, and SIGKILL leaks the copy.
			"MacAppCodeSignClone," +
			// These features preallocate processes and UI for interactive use, and double the CPU time of a page in
			// Chrome.
			"SpareRendererForSitePerProcess,RenderDocument,PaintHolding," +
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI",
	}
	if loadImages {
		flags = append(flags, "--blink-settings=lazyLoadEnabled=false")
	} else {
		flags = append(flags, "--blink-settings=imagesEnabled=false,lazyLoadEnabled=false", "--disable-remote-fonts")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // as root, Chromium exits unless this flag is set
	}
	return flags
}

// buildEnvironment returns the variables that program needs to start, which excludes API keys. XDG_CONFIG_HOME is set
// to profileDir, so that nothing is written to the user's directories.
func buildEnvironment(program, profileDir string) []string {
	allowedNames := []string{
		"PATH", "HOME", "USER", "LANG", "TZ",
		"LD_LIBRARY_PATH", "FONTCONFIG_FILE", "FONTCONFIG_PATH", "CHROME_DEVEL_SANDBOX",
	}
	if findConfinedDataDir(program) != "" { // snap and Flatpak use the session bus to set up their sandboxes
		allowedNames = append(allowedNames, "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "XDG_DATA_HOME")
	}
	// Without TMPDIR, Chromium uses the system's default directory.
	if info, err := os.Stat(os.TempDir()); err == nil && info.IsDir() && len(os.TempDir()) <= maxTempDirBytes {
		allowedNames = append(allowedNames, "TMPDIR")
	}
	variables := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(allowedNames, name)
	})
	return append(variables, "XDG_CONFIG_HOME="+profileDir)
}
