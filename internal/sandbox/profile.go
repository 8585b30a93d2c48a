package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"

	"webagentd/internal/base/jsonedit"
)

// seatbeltProfile is a macOS sandbox-exec profile. Paths are passed as parameters, so they need no quoting.
type seatbeltProfile struct {
	rules      []string
	parameters []string // NAME=value
}

// newSeatbeltProfile returns a profile that allows connections only to proxyPort, apiSocket, options.PublishedPorts and
// options.AllowedSockets, and makes executable read-only. A later rule overrides an earlier one.
func newSeatbeltProfile(options Options, proxyPort uint16, apiSocket, executable string) *seatbeltProfile {
	p := &seatbeltProfile{rules: []string{
		"(version 1)",
		"(allow default)",
		"(deny network*)",
		`(allow network-bind network-inbound (local ip "localhost:*"))`,
		// These operations and services start programs outside the sandbox, or resolve names.
		"(deny appleevent-send lsopen job-creation)",
		`(deny mach-lookup (global-name "com.apple.dnssd.service") (global-name "com.apple.nsurlsessiond"))`,
	}}
	for _, port := range append([]uint16{proxyPort}, options.PublishedPorts...) {
		p.rules = append(p.rules, fmt.Sprintf(`(allow network-outbound (remote ip "localhost:%d"))`, port))
	}
	for _, path := range append([]string{apiSocket}, options.AllowedSockets...) {
		p.addPathRule("(allow network-outbound (remote unix-socket (path-literal %s)))", path)
	}
	daemonPaths := options.Paths
	hiddenPaths := slices.Concat([]string{daemonPaths.Config, daemonPaths.State, daemonPaths.Cache}, options.SecretFiles,
		options.UserConfigFiles)
	readOnlyPaths := append(slices.Clone(hiddenPaths), filepath.Dir(daemonPaths.Socket), executable)
	for _, file := range options.ProjectConfigFiles {
		readOnlyPaths = append(readOnlyPaths, file, filepath.Dir(file))
	}
	for _, path := range hiddenPaths {
		p.addPathRule("(deny file-read-data (subpath %s))", path)
	}
	var parents []string
	for _, path := range readOnlyPaths {
		p.addPathRule("(deny file-write* (subpath %s))", path)
		for parent := filepath.Dir(path); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
			parents = append(parents, parent)
		}
	}
	slices.Sort(parents)
	for _, parent := range slices.Compact(parents) {
		p.addPathRule("(deny file-write-unlink (literal %s))", parent)
	}
	return p
}

// addPathRule adds format, with a parameter for path in place of %s. Rules match paths without symbolic links.
func (p *seatbeltProfile) addPathRule(format, path string) {
	name := fmt.Sprintf("PATH_%d", len(p.parameters))
	p.parameters = append(p.parameters, name+"="+jsonedit.ResolveSymlinks(path))
	p.rules = append(p.rules, fmt.Sprintf(format, `(param "`+name+`")`))
}

// verifyConfinement returns an error unless dial succeeds for proxyAddress and fails for probeAddress. Both addresses
// must have a listener.
func verifyConfinement(dial func(address string) error, proxyAddress, probeAddress string) error {
	if dial(probeAddress) == nil {
		return fmt.Errorf("the profile does not block connections: %s was reached", probeAddress)
	}
	if err := dial(proxyAddress); err != nil {
		return fmt.Errorf("the profile blocks the guard's proxy at %s: %w", proxyAddress, err)
	}
	return nil
}
