package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"webagentd/internal/base/fileutil"
	"webagentd/internal/base/jsonedit"
)

// serviceDirectories contain the sockets of services that run programs or resolve names for their clients. Each is
// replaced by an empty directory, which also hides a socket that a restarted service binds later.
var serviceDirectories = []string{
	"avahi-daemon", "containerd", "crio", "cups", "dbus", "dbus-1", "docker", "libvirt", "nscd", "podman", "screen",
	"systemd", "tailscale",
}

// identitySockets serve user and group lookups. They remain reachable, since ssh and git fail for an unknown user.
var identitySockets = []string{
	"/run/systemd/userdb", "/run/nslcd", "/run/samba/winbindd", "/var/lib/sss/pipes/nss",
}

// sshConfigPatterns match the files that ssh includes and rejects unless root or the user owns them. Inside the
// sandbox, root's files appear to belong to nobody.
var sshConfigPatterns = []string{"/etc/ssh/ssh_config.d/*.conf", "/etc/crypto-policies/back-ends/openssh.config"}

// mountSpec describes the sandbox's view of the file system. Except in PinnedPaths, paths have no symbolic links.
type mountSpec struct {
	// PinnedPaths and their parent directories cannot be renamed or removed in the sandbox's mount namespace.
	PinnedPaths []string
	// policyPaths are the PinnedPaths that the daemon reads the policy from, or that the supervisor connects to.
	policyPaths []string
	// Overlays are applied in order, parents before their subdirectories.
	Overlays      []overlay
	ReadOnlyPaths []string
	ReplacedFiles map[string][]byte // maps the path of a read-only file to its content inside the sandbox
	MaskedPaths   []string          // files and sockets that are replaced by /dev/null
	// APISocket is the path that clients connect to. Its directory must be in Overlays.
	APISocket string
}

// overlay replaces a directory with a tmpfs. Unlike a mount on a single file, it remains in effect when a process
// outside the sandbox replaces that file.
type overlay struct {
	Directory    string
	VisiblePaths []string // paths relative to Directory that remain visible
	IsReadOnly   bool
}

// planMounts returns the mounts that hide or write-protect the files in options. It runs outside the sandbox.
func planMounts(options Options) (mountSpec, error) {
	daemonPaths := options.Paths
	spec := mountSpec{ReplacedFiles: map[string][]byte{}, APISocket: jsonedit.ResolveSymlinks(daemonPaths.Socket)}
	for _, directory := range []string{daemonPaths.Config, daemonPaths.State, daemonPaths.Cache, filepath.Dir(daemonPaths.Socket)} {
		if err := os.MkdirAll(directory, 0o700); err != nil {
			return spec, err
		}
	}
	spec.PinnedPaths = []string{daemonPaths.Cache}
	spec.policyPaths = []string{daemonPaths.Config, daemonPaths.State, filepath.Dir(daemonPaths.Socket)}
	spec.hideDaemonFiles(options)
	if err := spec.protectProjectConfig(options); err != nil {
		return spec, err
	}
	// The supervisor starts the next daemon from this file, outside the sandbox.
	if executable, err := os.Executable(); err == nil {
		spec.addReadOnly(executable)
		spec.PinnedPaths = append(spec.PinnedPaths, executable)
	}
	spec.PinnedPaths = append(spec.PinnedPaths, spec.policyPaths...)
	spec.hideHostSockets(options.AllowedSockets)
	spec.replaceSystemFiles()
	slices.SortStableFunc(spec.Overlays, func(a, b overlay) int { return strings.Compare(a.Directory, b.Directory) })
	spec.Overlays = slices.CompactFunc(spec.Overlays, func(a, b overlay) bool { return a.Directory == b.Directory })
	return spec, nil
}

// listReplaceablePaths returns the directory entries that s.policyPaths traverse, except those in a directory that is
// covered or read-only. The command can replace them from a nested mount namespace.
func (s *mountSpec) listReplaceablePaths() []string {
	return slices.DeleteFunc(listComponents(s.policyPaths), func(path string) bool {
		parent := filepath.Dir(path)
		return slices.Contains(s.ReadOnlyPaths, parent) ||
			slices.ContainsFunc(s.Overlays, func(o overlay) bool { return o.Directory == parent })
	})
}

// isHidden reports whether a later mount replaces the file at path.
func (s *mountSpec) isHidden(path string) bool {
	_, isReplaced := s.ReplacedFiles[path]
	return isReplaced || slices.Contains(s.MaskedPaths, path)
}

func (s *mountSpec) addReadOnly(path string) {
	if _, err := os.Stat(path); err == nil {
		s.ReadOnlyPaths = append(s.ReadOnlyPaths, jsonedit.ResolveSymlinks(path))
	}
}

// addOverlay adds an overlay for directory, if it exists, with the entries for which isVisible returns true. isVisible
// may be nil.
func (s *mountSpec) addOverlay(directory string, isReadOnly bool, isVisible func(entry os.DirEntry) bool) {
	entries, err := os.ReadDir(directory)
	if err != nil && (isVisible != nil || !errors.Is(err, os.ErrPermission)) {
		return
	}
	newOverlay := overlay{Directory: jsonedit.ResolveSymlinks(directory), IsReadOnly: isReadOnly}
	for _, entry := range entries {
		if isVisible != nil && entry.Type()&os.ModeSocket == 0 && isVisible(entry) {
			newOverlay.VisiblePaths = append(newOverlay.VisiblePaths, entry.Name())
		}
	}
	s.Overlays = append(s.Overlays, newOverlay)
}

// hideDaemonFiles hides the keys, saved headers, tokens, logs, cache and indexes in options.Paths, and makes the other
// files there read-only.
func (s *mountSpec) hideDaemonFiles(options Options) {
	daemonPaths := options.Paths
	s.addOverlay(daemonPaths.Config, true, func(entry os.DirEntry) bool {
		// The name of a backup or temporary copy contains that of the original.
		isCopyOf := func(file string) bool { return strings.Contains(entry.Name(), filepath.Base(file)) }
		isConfigCopy := isCopyOf(options.UserConfigFiles[0]) && entry.Name() != filepath.Base(options.UserConfigFiles[0])
		return !isConfigCopy && !slices.ContainsFunc(options.SecretFiles, isCopyOf)
	})
	s.addOverlay(daemonPaths.State, true, func(entry os.DirEntry) bool { return entry.Name() == "trust" })
	s.addReadOnly(filepath.Join(daemonPaths.State, "trust"))
	s.addOverlay(daemonPaths.Cache, false, nil)
	s.addOverlay(filepath.Dir(daemonPaths.Socket), true, nil)
	for _, file := range options.SecretFiles {
		s.overlayLinkTarget(file, options.Request.Directory)
		// file may be a symbolic link to another directory.
		s.MaskedPaths = append(s.MaskedPaths, jsonedit.ResolveSymlinks(file))
	}
	for _, file := range options.UserConfigFiles {
		content, err := os.ReadFile(file)
		if err != nil {
			continue
		}
		s.addOverlay(filepath.Dir(file), true, includeAllEntries)
		s.overlayLinkTarget(file, options.Request.Directory)
		s.policyPaths = append(s.policyPaths, file)
		s.ReplacedFiles[jsonedit.ResolveSymlinks(file)] = redactConfig(content)
	}
}

func includeAllEntries(os.DirEntry) bool { return true }

// overlayLinkTarget adds a read-only overlay for the directory of the target of file, if file is a symbolic link. A mount
// on the target alone would be removed when the user rewrites it. A directory that contains workingDirectory or the
// home directory is not covered, because the command must be able to create files there.
func (s *mountSpec) overlayLinkTarget(file, workingDirectory string) {
	directory := filepath.Dir(jsonedit.ResolveSymlinks(file))
	home, _ := os.UserHomeDir()
	isInDirectory := func(path string) bool { return fileutil.IsWithin(jsonedit.ResolveSymlinks(path), directory) }
	_, err := os.Readlink(file)
	if err == nil && isWritable(directory) && !isInDirectory(workingDirectory) && !isInDirectory(home) {
		s.addOverlay(directory, true, includeAllEntries)
	}
}

// redactConfig returns content, the text of a config file, with empty keys and passwords.
func redactConfig(content []byte) []byte {
	secretField := regexp.MustCompile(`("(?:apiKey|password)"\s*:\s*)"(?:[^"\\]|\\.)*"`)
	urlCredentials := regexp.MustCompile(`(://)[^/"\s]*@`)
	return urlCredentials.ReplaceAll(secretField.ReplaceAll(content, []byte(`$1""`)), []byte("$1"))
}

// protectProjectConfig makes the active file in options.ProjectConfigFiles read-only, so that the command cannot remove
// its denyHosts and onlyHosts. A new config file needs no protection, because it can only restrict the policy until the
// user trusts it.
func (s *mountSpec) protectProjectConfig(options Options) error {
	if options.Request.Project != "" {
		s.policyPaths = append(s.policyPaths, options.Request.Project)
	}
	activeFile := findFirstExisting(options.ProjectConfigFiles)
	if activeFile == "" {
		return nil
	}
	// A file of higher precedence would replace the active one, so its directory must exist to be read-only.
	for _, file := range options.ProjectConfigFiles[:slices.Index(options.ProjectConfigFiles, activeFile)+1] {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return fmt.Errorf("protecting the project's config: %w", err)
		}
		s.addReadOnly(filepath.Dir(file))
		s.policyPaths = append(s.policyPaths, filepath.Dir(file))
	}
	s.addReadOnly(activeFile)
	s.policyPaths = append(s.policyPaths, activeFile)
	for _, file := range options.ProjectConfigFiles {
		// A file without secrets is not replaced, so that Git inside the sandbox sees the user's later edits.
		content, _ := os.ReadFile(file)
		if redacted := redactConfig(content); !bytes.Equal(redacted, content) {
			s.addOverlay(filepath.Dir(file), true, includeAllEntries)
			s.ReplacedFiles[jsonedit.ResolveSymlinks(file)] = redacted
		}
	}
	return nil
}

// hideHostSockets hides the host's pathname Unix sockets, except allowedSockets. A network namespace does not isolate
// them.
func (s *mountSpec) hideHostSockets(allowedSockets []string) {
	var allowedPaths []string
	for _, path := range slices.Concat(allowedSockets, identitySockets) {
		if _, err := os.Stat(path); err == nil {
			allowedPaths = append(allowedPaths, jsonedit.ResolveSymlinks(path))
		}
	}
	runtimeDirectories := []string{"/run", "/var/run", fmt.Sprintf("/run/user/%d", os.Geteuid())}
	for _, directory := range runtimeDirectories {
		s.addOverlay(directory, false, includeAllEntries)
		for _, name := range serviceDirectories {
			s.addOverlay(filepath.Join(directory, name), false, nil)
		}
	}
	socketTable, _ := os.ReadFile("/proc/net/unix")
	for _, path := range slices.Concat(parseSocketPaths(string(socketTable)), listWellKnownSockets()) {
		if info, err := os.Stat(path); err != nil || info.Mode()&os.ModeSocket == 0 {
			continue
		}
		path = jsonedit.ResolveSymlinks(path)
		isAllowed := slices.ContainsFunc(allowedPaths, func(prefix string) bool { return fileutil.IsWithin(path, prefix) })
		if !isAllowed && path != s.APISocket {
			s.MaskedPaths = append(s.MaskedPaths, path)
		}
	}
	for i := range s.Overlays {
		for _, path := range allowedPaths {
			if relative, isBelow := strings.CutPrefix(path, s.Overlays[i].Directory+"/"); isBelow && isRuntimePath(path) {
				s.Overlays[i].VisiblePaths = append(s.Overlays[i].VisiblePaths, relative)
			}
		}
	}
}

func isRuntimePath(path string) bool {
	return fileutil.IsWithin(path, "/run") || fileutil.IsWithin(path, "/var/run")
}

// listWellKnownSockets returns sockets that may have been bound in another network namespace, and so may be missing
// from /proc/net/unix.
func listWellKnownSockets() []string {
	home, _ := os.UserHomeDir()
	runtimeDirectory := os.Getenv("XDG_RUNTIME_DIR")
	return []string{
		strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://"),
		filepath.Join(home, ".docker/desktop/docker.sock"),
		filepath.Join(home, ".docker/run/docker.sock"),
		filepath.Join(runtimeDirectory, "bus"),
		filepath.Join(runtimeDirectory, "docker.sock"),
		filepath.Join(runtimeDirectory, "systemd/private"),
	}
}

// parseSocketPaths returns the distinct absolute paths in table, the content of /proc/net/unix.
func parseSocketPaths(table string) (paths []string) {
	for line := range strings.Lines(table) {
		if _, path, hasPath := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); hasPath {
			paths = append(paths, "/"+path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// replaceSystemFiles adds to s.ReplacedFiles an /etc/resolv.conf that uses the sandbox's DNS server, a filtered /etc/hosts
// and, unless the user is root, user-owned copies of the files matching sshConfigPatterns.
func (s *mountSpec) replaceSystemFiles() {
	// With a search domain, the resolver would accept the first name that it tries, since every name has an address.
	s.ReplacedFiles[jsonedit.ResolveSymlinks("/etc/resolv.conf")] = []byte("nameserver 127.0.0.53\nsearch .\n")
	hosts, _ := os.ReadFile("/etc/hosts")
	hostname, _ := os.Hostname()
	s.ReplacedFiles[jsonedit.ResolveSymlinks("/etc/hosts")] = filterHosts(string(hosts), hostname)
	if os.Geteuid() == 0 {
		return
	}
	for _, pattern := range sshConfigPatterns {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			if content, err := os.ReadFile(file); err == nil {
				s.ReplacedFiles[jsonedit.ResolveSymlinks(file)] = content
			}
		}
	}
}

// filterHosts returns the loopback entries in hosts, the content of /etc/hosts, and one for hostname. The guard
// resolves the other names, so that allowHosts can match them.
func filterHosts(hosts, hostname string) []byte {
	filtered := []byte("127.0.0.1 localhost " + hostname + "\n")
	for line := range strings.Lines(hosts) {
		if fields := strings.Fields(line); len(fields) > 1 && (fields[0] == "127.0.0.1" || fields[0] == "::1") {
			filtered = append(filtered, strings.Join(fields, " ")+"\n"...)
		}
	}
	return filtered
}
