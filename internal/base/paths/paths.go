// Package paths locates the daemon's files.
package paths

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// HomeVariable names a directory that replaces all of the user's default directories.
const HomeVariable = "WEBAGENTD_HOME"

// Paths locates one daemon's files. The directories may not exist yet; create them with mode 0700.
type Paths struct {
	Home   string // the value of WEBAGENTD_HOME, or empty
	Config string // directory of config.json and credentials
	Cache  string // directory of data that can be downloaded or computed again
	State  string // directory of logs, trust decisions, and the proxy's port and secret
	Socket string
	// Variables are the NAME=value entries that select these paths. install records them, because editors and service
	// managers do not inherit the shell's environment.
	Variables []string
}

// Find reads the paths from the environment.
func Find() (Paths, error) { return Resolve("") }

// Resolve is like Find, but uses home in place of WEBAGENTD_HOME if it is not empty.
func Resolve(home string) (Paths, error) {
	home = cmp.Or(home, os.Getenv(HomeVariable))
	if home != "" {
		home, err := filepath.Abs(home)
		return ForHome(home), err
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return Paths{}, fmt.Errorf("finding the config directory: %w", err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Paths{}, fmt.Errorf("finding the cache directory: %w", err)
	}
	return Paths{
		Config: filepath.Join(config, "webagentd"),
		Cache:  filepath.Join(cache, "webagentd"),
		State:  resolveStateDir(config),
		// Editors remove XDG_RUNTIME_DIR and TMPDIR, so the path depends only on the uid.
		Socket:    fmt.Sprintf("/tmp/webagentd-%d/webagentd.sock", os.Getuid()),
		Variables: listXDGOverrides(),
	}, nil
}

// ForHome returns the paths that WEBAGENTD_HOME=home selects.
func ForHome(home string) Paths {
	return Paths{
		Home:      home,
		Config:    home,
		Cache:     filepath.Join(home, "cache"),
		State:     filepath.Join(home, "state"),
		Socket:    filepath.Join(home, "webagentd.sock"),
		Variables: []string{HomeVariable + "=" + home},
	}
}

// listXDGOverrides returns the XDG variables that differ from their defaults, as NAME=value entries.
func listXDGOverrides() (variables []string) {
	for _, dir := range []struct{ variable, defaultDir string }{
		{"XDG_CONFIG_HOME", ".config"}, {"XDG_CACHE_HOME", ".cache"}, {"XDG_STATE_HOME", ".local/state"},
	} {
		override := os.Getenv(dir.variable)
		if filepath.IsAbs(override) && filepath.Clean(override) != filepath.Join(os.Getenv("HOME"), dir.defaultDir) {
			variables = append(variables, dir.variable+"="+override)
		}
	}
	return variables
}

func resolveStateDir(config string) string {
	// As with the other directories, XDG variables are ignored on macOS, where only programs started from a shell
	// inherit them.
	if runtime.GOOS != "darwin" {
		if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
			return filepath.Join(state, "webagentd")
		}
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, ".local", "state", "webagentd")
		}
	}
	return filepath.Join(config, "webagentd", "state")
}

// Log returns the path of the log file of a daemon that a client started.
func (p Paths) Log() string { return filepath.Join(p.State, "daemon.log") }
