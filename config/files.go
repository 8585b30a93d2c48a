package config

import (
	"errors"
	"path/filepath"
	"syscall"

	"webagentd/config/internal/format"
	"webagentd/internal/base/jsonedit"
	"webagentd/internal/base/paths"
	"webagentd/ipc/api"
)

// BuildUserFilePath returns the path of the user's config file in p.Config.
func BuildUserFilePath(p paths.Paths) string { return format.ListUserFiles(p)[0] }

func newConfigSource(p paths.Paths, dir string, candidates []string) *fileSource[format.Values] {
	parse := func(file string, data []byte) format.ParseResult[format.Values] {
		return format.ParseFile(dir, file, data)
	}
	return &fileSource[format.Values]{stateDir: p.State, candidatePaths: candidates, parse: parse, emptyContent: "{}"}
}

func newCredentialsSource(p paths.Paths) *fileSource[api.Variables] {
	return &fileSource[api.Variables]{
		stateDir:       p.State,
		candidatePaths: []string{BuildCredentialsPath(p)},
		parse:          parseCredentials,
		emptyContent:   "a # comment",
	}
}

// sourceSet contains a fileSource for each file that has been read.
type sourceSet struct {
	paths             paths.Paths
	environment       api.Variables
	userSource        *fileSource[format.Values]
	credentialsSource *fileSource[api.Variables]
	headersSource     *fileSource[[]SiteHeaders]
	projects          map[string]*projectFile // keyed by project directory, so that its subdirectories share the last valid settings
}

type projectFile struct {
	*fileSource[format.Values]
	dir    string
	digest string
	trust  api.Trust // the last decision that was read for digest
}

func newSourceSet(p paths.Paths, environment api.Variables) *sourceSet {
	return &sourceSet{
		paths:             p,
		environment:       environment,
		userSource:        newConfigSource(p, p.Config, format.ListUserFiles(p)),
		credentialsSource: newCredentialsSource(p),
		headersSource:     newHeadersSource(p),
		projects:          map[string]*projectFile{},
	}
}

// snapshotInputs identifies the file revisions and the trust decision that a Snapshot is built from.
type snapshotInputs struct {
	userRevision, credentialsRevision, headersRevision, projectRevision int

	dir     string
	project *projectFile // nil if there is no project file
	trust   api.Trust
}

// refreshAll rereads the files that apply in dir. An empty dir means no project.
func (f *sourceSet) refreshAll(dir string) snapshotInputs {
	f.userSource.refresh()
	f.credentialsSource.refresh()
	f.headersSource.refresh()
	in := snapshotInputs{
		userRevision:        f.userSource.revision,
		credentialsRevision: f.credentialsSource.revision,
		headersRevision:     f.headersSource.revision,
		trust:               api.TrustNotNeeded,
	}
	if dir == "" {
		return in
	}
	// Symlinks are resolved, so that a trust decision applies to the directory under every path to it.
	in.dir = jsonedit.ResolveSymlinks(filepath.Clean(dir))
	in.project = f.findProject(in.dir)
	if in.project == nil {
		return in
	}
	in.dir = in.project.dir
	// An edit by the user can replace the file and its trust decision between the two reads, so both are repeated until
	// the file is unchanged.
	for {
		in.trust = in.project.readDecision(f.paths)
		if in.trust != api.TrustUndecided {
			break
		}
		if hasChanged := in.project.refresh(); !hasChanged {
			break
		}
	}
	if in.trust == api.TrustUndecided && in.project.isContentMissing { // deleting an undecided file rejects its settings
		delete(f.projects, in.dir)
		return f.refreshAll(dir)
	}
	in.projectRevision = in.project.revision
	return in
}

func (f *sourceSet) findProject(dir string) *projectFile {
	for {
		if project := f.loadProjectAt(dir); project != nil {
			return project
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		dir = parent
	}
}

func (f *sourceSet) loadProjectAt(dir string) *projectFile {
	project := f.projects[dir]
	if project == nil {
		candidates := format.ListProjectFiles(dir)
		if !f.hasProjectFile(candidates) {
			return nil
		}
		project = &projectFile{fileSource: newConfigSource(f.paths, dir, candidates), dir: dir}
		f.projects[dir] = project
	}
	project.refresh()
	if project.file == "" {
		delete(f.projects, dir)
		return nil
	}
	return project
}

func (f *sourceSet) hasProjectFile(candidates []string) bool {
	for _, file := range candidates {
		// With WEBAGENTD_HOME=~/.webagentd, the user's file has the path of a project file.
		_, err := format.Stat(file)
		if !format.IsNotExist(err) && jsonedit.ResolveSymlinks(filepath.Dir(file)) != jsonedit.ResolveSymlinks(f.paths.Config) {
			return true
		}
	}
	return false
}

// refresh rereads the file, and reports whether it changed.
func (p *projectFile) refresh() bool {
	previousRevision := p.revision
	p.fileSource.refresh()
	if p.revision == previousRevision {
		return false
	}
	if digest := p.lastValid.ComputeDigest(); digest != p.digest {
		p.digest = digest
		p.trust = ""
	}
	return true
}

// Load reads the user's files under p and the project file for dir once, without watching them. It ignores environment
// variables.
func Load(p paths.Paths, dir string) *Snapshot {
	f := newSourceSet(p, nil)
	return f.buildSnapshot(f.refreshAll(dir))
}

// readDecision rereads the trust decision from dirs.State. It returns the previous decision if the process has no free
// file descriptors.
func (p *projectFile) readDecision(dirs paths.Paths) api.Trust {
	if p.trust == "" || !errors.Is(p.fileState.Err, syscall.EMFILE) {
		p.trust = format.LookupDecision(dirs, p.dir, p.digest)
	}
	return p.trust
}
