// Package packages answers questions from the files of a project's dependencies, at the version that the project uses.
//
// To open a package, a View calls locate to find the installed copy or registry to download one, and tree to list its
// files. For a question, docpage converts the files to pages, which are indexed once per content hash (search.go).
// fetch.go and find.go implement navigation. A Store contains the indexes and downloads of all projects.
package packages

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/research/packages/locate"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/registry"
	"webagentd/internal/research/packages/tree"
)

// View is a Store bound to one request's project and network policy. It is safe for concurrent use. The context passed
// to its methods must be canceled when the request ends, which releases the Store's entries.
type View struct {
	store      *Store
	guard      *guard.Guard
	getProject func() *locate.Project
}

// NewView returns the View for a request in workingDir, which may be empty. getenv returns the caller's variables.
func (s *Store) NewView(workingDir string, getenv func(string) string, g *guard.Guard) *View {
	getProject := sync.OnceValue(func() *locate.Project { return locate.OpenProject(workingDir, getenv) })
	return &View{store: s, guard: g, getProject: getProject}
}

// An openPackage is a package whose files are on disk. URL.Version is empty only for an unversioned local directory.
type openPackage struct {
	locate.Package
	files *tree.Tree
}

// openPackage downloads or extracts pkg if necessary, and lists its files.
func (v *View) openPackage(ctx context.Context, pkg locate.Package) (*openPackage, error) {
	var err error
	switch {
	case pkg.ArchivePath != "":
		err = v.extractArchive(ctx, &pkg)
	case pkg.Dir == "":
		err = v.download(ctx, &pkg)
	}
	if err != nil {
		return nil, err
	}
	files, err := v.store.listFiles(ctx, pkg)
	return &openPackage{pkg, files}, err
}

// These are the file names in the Store entry of an extracted archive.
const (
	filesDirName          = "files"
	connectionLogFileName = "reach.json"
)

// extractArchive sets pkg.Dir to a copy of the content of pkg.ArchivePath.
func (v *View) extractArchive(ctx context.Context, pkg *locate.Package) error {
	info, err := os.Lstat(pkg.ArchivePath)
	if err != nil || !info.Mode().IsRegular() {
		return errcode.Errorf(errcode.UnsupportedContent, "the cached archive of %s is not a regular file", pkg.URL.Root())
	}
	path := pkg.ArchivePath
	stripCount := pkg.GetArchiveDepth()
	key := digest.Of("archive", path, info.ModTime().String())
	entry, err := v.store.getOrBuild(ctx, key, func(ctx context.Context, entry string) error {
		archive, err := os.Open(path)
		if err != nil {
			return err
		}
		defer archive.Close()
		return tree.ExtractArchive(ctx, archive, filepath.Join(entry, filesDirName), stripCount)
	})
	pkg.Dir = filepath.Join(entry, filesDirName)
	pkg.IsImmutable = true
	return err
}

// download sets pkg.Dir to a copy from the package's registry. It also sets pkg.URL.Version if that was empty or a tag.
func (v *View) download(ctx context.Context, pkg *locate.Package) error {
	client, err := registry.NewClient(*pkg, v.getProject().Config, v.guard)
	if err != nil {
		return err
	}
	resolve := client.Resolve
	if u := pkg.URL; u.Version == "" || u.Version == "latest" || u.Scheme == pkgurl.NPM && u.Version[0] > '9' {
		artifact, err := client.Resolve(ctx)
		if err != nil {
			return err
		}
		if u.Version == "" && u.Scheme != pkgurl.GitHub {
			pkg.Caveats = append(pkg.Caveats,
				fmt.Sprintf("The project pins no version of %s, so its latest, %s, was read.", u.Name, artifact.Version))
		}
		pkg.URL.Version = artifact.Version
		resolve = func(context.Context) (registry.Artifact, error) { return artifact, nil }
	}
	root := pkg.URL.Root()
	build := func(ctx context.Context, entry string) error {
		ctx, recorder := guard.WithRecorder(ctx)
		artifact, err := resolve(ctx)
		if err != nil {
			return err
		}
		if err := client.Download(ctx, artifact, filepath.Join(entry, filesDirName), entry); err != nil {
			return err
		}
		encodedLog, _ := json.Marshal(recorder.Snapshot()) // a ConnectionLog contains only strings and numbers
		return os.WriteFile(filepath.Join(entry, connectionLogFileName), encodedLog, 0o600)
	}
	progress.Report(ctx, "Opening %s", root)
	keyParts := []string{"download", root.String(), pkg.GetIntegrity(), client.DescribeSource(), getRefEpoch(root)}
	entry, err := v.store.getOrBuild(ctx, digest.Of(keyParts...), build)
	if err == nil && !v.isEntryAllowed(entry) { // the entry was downloaded under a different network policy
		entry, err = v.store.getOrBuild(ctx, digest.Of(append(keyParts, v.guard.Key())...), build)
	}
	pkg.Dir = filepath.Join(entry, filesDirName)
	pkg.IsImmutable = true
	return err
}

// getRefEpoch returns a cache key component that changes every hour if u.Version is a Git branch or tag, or else "".
func getRefEpoch(u pkgurl.URL) string {
	const commitHashLength = 40
	if u.Scheme != pkgurl.GitHub || len(u.Version) == commitHashLength {
		return ""
	}
	return strconv.FormatInt(time.Now().Truncate(time.Hour).Unix(), 10)
}

// isEntryAllowed reports whether the View's guard allows the endpoints that entry came from.
func (v *View) isEntryAllowed(entry string) bool {
	var encodedLog guard.ConnectionLog
	encoded, err := os.ReadFile(filepath.Join(entry, connectionLogFileName))
	return err == nil && json.Unmarshal(encoded, &encodedLog) == nil && v.guard.AllowsAllConnected(encodedLog)
}
