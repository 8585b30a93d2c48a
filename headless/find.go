package headless

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"webagentd/internal/base/errcode"
)

// ErrNoBrowser reports that no browser is installed.
var ErrNoBrowser = errcode.Errorf(errcode.NoBackend, "no browser is installed").
	WithHint("run `webagentd install browser` (on Ubuntu, `sudo snap install chromium`), install Chrome, " +
		"Chromium, Edge or Brave, or set backends.headless.path")

// findExecutables returns path if it is set, and otherwise the browsers in cacheDir and on the system, in order of
// preference. A headless shell is first, because it uses half the CPU time and memory of a full browser.
func findExecutables(path, cacheDir string) ([]string, error) {
	if path != "" {
		program, err := exec.LookPath(path)
		if err != nil {
			return nil, errcode.Errorf(errcode.InvalidConfig, "backends.headless.path is %s, which does not exist or is not executable", path).
				WithHint("correct it, or run `webagentd unset backends.headless.path` to use an installed browser")
		}
		return []string{program}, nil
	}
	var programs []string
	for _, name := range listCandidatePaths(cacheDir) {
		if program, err := exec.LookPath(name); err == nil && !slices.Contains(programs, program) {
			programs = append(programs, program)
		}
	}
	if programs == nil {
		return nil, ErrNoBrowser
	}
	return programs, nil
}

func listCandidatePaths(cacheDir string) []string {
	names := []string{
		getInstalledPath(cacheDir), "chrome-headless-shell", "chromium-headless-shell", "headless_shell",
		"google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "chrome",
		"microsoft-edge-stable", "microsoft-edge", "brave-browser", "brave",
	}
	home, _ := os.UserHomeDir()
	// The PATH of a system service usually omits the Nix profiles.
	nixProfiles := []string{
		filepath.Join(home, ".nix-profile"),
		filepath.Join(home, ".local/state/nix/profile"),
		filepath.Join("/etc/profiles/per-user", os.Getenv("USER")),
		"/run/current-system/sw",
		"/nix/var/nix/profiles/default",
	}
	for _, name := range names[1:] {
		for _, profile := range nixProfiles {
			names = append(names, filepath.Join(profile, "bin", name))
		}
	}
	if runtime.GOOS != "darwin" {
		names = append(names, "/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/opt/brave.com/brave/brave",
			"/snap/bin/chromium", "/snap/bin/brave")
		return append(names, listFlatpakLaunchers(home)...)
	}
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
		bundle := filepath.Join("/Applications", app+".app", "Contents", "MacOS", app)
		names = append(names, bundle, filepath.Join(home, bundle))
	}
	return names
}

// listFlatpakLaunchers returns the candidate paths of browser launchers in the system's Flatpak installation and in
// that of the user whose home directory is home.
func listFlatpakLaunchers(home string) (launchers []string) {
	userDataDir := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local/share"))
	for _, appID := range []string{
		"org.chromium.Chromium", "com.google.Chrome", "io.github.ungoogled_software.ungoogled_chromium",
		"com.microsoft.Edge", "com.brave.Browser",
	} {
		for _, dataDir := range []string{userDataDir, "/var/lib"} {
			launchers = append(launchers, filepath.Join(dataDir, "flatpak/exports/bin", appID))
		}
	}
	return launchers
}
