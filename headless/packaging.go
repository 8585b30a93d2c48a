package headless

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"webagentd/internal/base/digest"
)

const maxScriptPrefixBytes = 8 << 10

// confinedPackageFormats lists the package formats whose sandbox permits writes only to a per-application directory.
var confinedPackageFormats = []struct {
	launcherPattern string // a regular expression whose first group is the application's name
	dataDirFormat   string // relative to the home directory
}{
	{`/snap/bin/([a-z0-9_-]+)`, "snap/%s/common"},
	{`/flatpak/exports/bin/(\w[\w.-]+)`, ".var/app/%s/cache"},
	{`\bflatpak run (?:--\S+ +)*(\w[\w.-]+)`, ".var/app/%s/cache"},
}

// findConfinedDataDir returns the writable directory, relative to the home directory, of the snap or Flatpak that
// program starts, or "" if it starts neither. program may be the launcher, a symbolic link to it, or a wrapper script.
func findConfinedDataDir(program string) string {
	linkTarget, _ := os.Readlink(program)
	for _, text := range []string{program, linkTarget, readScriptPrefix(program)} {
		for _, format := range confinedPackageFormats {
			if match := regexp.MustCompile(format.launcherPattern).FindStringSubmatch(text); match != nil {
				return fmt.Sprintf(format.dataDirFormat, match[1])
			}
		}
	}
	return ""
}

// readScriptPrefix returns the first maxScriptPrefixBytes of program if it starts with a shebang, and "" otherwise.
func readScriptPrefix(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	prefix, _ := io.ReadAll(io.LimitReader(file, maxScriptPrefixBytes))
	if !strings.HasPrefix(string(prefix), "#!") {
		return ""
	}
	return string(prefix)
}

// resolveProfilesDir returns the parent directory of program's profiles. A snap or Flatpak cannot write to cacheDir, so
// it uses a subdirectory of its data directory, whose name contains the digest of cacheDir and is therefore unique per
// daemon.
func resolveProfilesDir(program, cacheDir string) string {
	home, err := os.UserHomeDir()
	dataDir := findConfinedDataDir(program)
	if dataDir == "" || err != nil {
		return filepath.Join(cacheDir, "profiles")
	}
	return filepath.Join(home, dataDir, fmt.Sprintf("webagentd-%.4x", digest.Of(cacheDir)))
}
