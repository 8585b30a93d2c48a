// Package edit changes config files for `set`, `unset` and the settings form, preserving comments and layout.
package edit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"webagentd/config"
	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/fileutil"
	"webagentd/internal/base/jsonedit"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
	"webagentd/search"
	"webagentd/search/provider"
)

// Author identifies the origin of an edit.
type Author int

const (
	// AuthorSocket is any client of the daemon. It may change only presentation, because an agent with access to the socket
	// must not be able to allow hosts, change an endpoint or grant trust.
	AuthorSocket Author = iota
	// AuthorUser is a command that the user runs. Its edit of a trusted or new project file is trusted automatically.
	AuthorUser
)

// Apply applies req to the user's or a project's file, preserving all other content. The change is in effect when Apply
// returns.
func Apply(p paths.Paths, author Author, req api.EditRequest) (*api.EditReply, error) {
	if author == AuthorSocket && req.Reset {
		return nil, newSocketForbiddenError("reset a scope")
	}
	snapshot := config.Load(p, req.Project)
	e := &fileEditor{paths: p, author: author, req: req, scope: cmp.Or(req.Scope, api.ScopeUser), dir: snapshot.ProjectDir()}
	if err := e.locateFile(snapshot); err != nil {
		return nil, err
	}
	// The edit is first computed without writing, so that a rejected or no-op edit does not create a directory.
	oldText, err := format.ReadFile(e.file)
	if err != nil && !format.IsNotExist(err) {
		return nil, format.NewInvalidConfigError(format.NewFailedResult[format.Values](e.file, err).Problems)
	}
	updatedText, err := e.buildUpdatedText(oldText)
	if err == nil && !bytes.Equal(updatedText, oldText) {
		err = e.write()
	}
	if err != nil {
		return nil, err
	}
	return e.buildReply(config.Load(p, req.Project)), nil
}

type fileEditor struct {
	paths  paths.Paths
	author Author
	req    api.EditRequest
	scope  api.Scope
	dir    string

	file, piFile string
	baseDir      string // the base of relative file paths
	lowerLayers  []format.Layer

	draft                     *configDraft
	originalFile, updatedFile format.ParseResult[format.Values]
}

func (e *fileEditor) locateFile(snapshot *config.Snapshot) error {
	if err := checkScope(e.scope, e.dir); err != nil {
		return err
	}
	candidates := format.ListUserFiles(e.paths)
	e.baseDir = e.paths.Config
	if e.scope == api.ScopeProject {
		candidates = format.ListProjectFiles(e.dir)
		e.baseDir = e.dir
		e.lowerLayers = []format.Layer{snapshot.UserLayer()}
	}
	e.file = candidates[0]
	if len(candidates) > 1 {
		e.piFile = candidates[1]
	}
	if e.scope == api.ScopeUser {
		return nil
	}
	// In a cloned project, e.file could be a symlink to any of the user's files.
	if !fileutil.IsWithin(jsonedit.ResolveSymlinks(e.file), e.dir) {
		return errcode.Errorf(errcode.InvalidRequest, "%s is a symlink to a file outside the project", e.file).
			WithHint("edit the file that it points to yourself")
	}
	return nil
}

func checkScope(scope api.Scope, dir string) error {
	switch {
	case scope != api.ScopeUser && scope != api.ScopeProject:
		return errcode.Errorf(errcode.InvalidRequest, "the scope is user or project, not %s",
			format.QuoteTruncated(string(scope)))
	case scope == api.ScopeProject && dir == "":
		return errcode.Errorf(errcode.InvalidRequest, "the project scope requires a project directory")
	}
	return nil
}

// buildUpdatedText returns the file's text after the edit. oldText is its current text, or nil if it does not exist.
func (e *fileEditor) buildUpdatedText(oldText []byte) ([]byte, error) {
	sourceFile := e.file
	text := oldText
	if oldText == nil && e.piFile != "" {
		if piText, err := format.ReadFile(e.piFile); err == nil {
			sourceFile = e.piFile
			text = piText
		} else if !format.IsNotExist(err) && !e.req.Reset {
			return nil, format.NewInvalidConfigError(format.NewFailedResult[format.Values](e.piFile, err).Problems)
		}
	}
	var removedPaths []string
	if sourceFile != e.file {
		// openDraft reports a syntax error, so it is ignored here.
		if convertedText, paths, err := format.ConvertPiWebAgentFile(text); err == nil {
			text = convertedText
			removedPaths = paths
		}
	}
	if err := e.openDraft(sourceFile, text); err != nil {
		return nil, err
	}
	if err := e.draft.apply(e.req); err != nil {
		return nil, err
	}
	if len(e.draft.changes) == 0 {
		return oldText, nil
	}
	if sourceFile != e.file && !e.req.Reset {
		e.draft.addNote("started from %s, which is unchanged and is no longer read", sourceFile)
		if len(removedPaths) > 0 {
			e.draft.addNote("not copied, because webagentd does not support them: %s",
				textutil.SanitizeLine(strings.Join(removedPaths, ", ")))
		}
	}
	updatedText := e.draft.doc.Bytes()
	e.updatedFile = format.ParseFile(e.baseDir, e.file, updatedText)
	if e.updatedFile.IsRejected() && !e.originalFile.IsRejected() {
		return nil, format.NewInvalidConfigError(e.updatedFile.Problems).WithHint("nothing was written")
	}
	// An edit of an invalid file is accepted only if it reduces the number of errors. Any other edit would appear to
	// succeed but have no effect.
	if e.updatedFile.IsRejected() && countErrors(e.updatedFile.Problems) >= countErrors(e.originalFile.Problems) {
		return nil, format.NewInvalidConfigError(e.originalFile.Problems).
			WithHint("nothing was written; fix that first, in an editor or with set or unset")
	}
	return updatedText, nil
}

func (e *fileEditor) openDraft(sourceFile string, text []byte) error {
	if e.req.Reset {
		text = []byte("{}\n")
	}
	e.originalFile = format.ParseFile(e.baseDir, sourceFile, text)
	doc, err := jsonedit.Parse(text)
	if err != nil {
		return format.NewInvalidConfigError(e.originalFile.Problems).
			WithHint("edit the file, or empty it with `webagentd unset --all --scope %s`", e.scope)
	}
	e.draft = &configDraft{
		doc: doc, scope: e.scope, dir: e.baseDir, workingDir: e.req.Project, lowerLayers: e.lowerLayers, author: e.author,
	}
	if e.req.Reset {
		e.draft.addChange("reset the %s settings", e.scope)
	}
	return nil
}

func countErrors(problems []api.Problem) int {
	return len(slices.DeleteFunc(slices.Clone(problems), func(p api.Problem) bool { return p.Warning }))
}

func (e *fileEditor) write() error {
	defer config.AwaitRecheck()
	_, err := jsonedit.Rewrite(e.file, 0o600, func(oldText []byte) ([]byte, error) {
		updatedText, err := e.buildUpdatedText(oldText)
		if err != nil || bytes.Equal(updatedText, oldText) {
			return updatedText, err
		}
		if len(updatedText) > format.MaxFileBytes {
			return nil, errcode.Errorf(errcode.TooLarge, "%s would exceed the limit of %d bytes", e.file, format.MaxFileBytes)
		}
		return updatedText, e.transferTrust()
	})
	if err != nil {
		return err
	}
	return e.removeOldDecision()
}

// transferTrust stores a trust decision for the edited text before it is written. It retains the decision for the old
// text, so that the file is never undecided during the write.
func (e *fileEditor) transferTrust() error {
	originalDigest := e.originalFile.Content.ComputeDigest()
	updatedDigest := e.updatedFile.Content.ComputeDigest()
	if e.author != AuthorUser || e.scope != api.ScopeProject || updatedDigest == originalDigest || updatedDigest == "" ||
		e.updatedFile.IsRejected() {
		return nil
	}
	decision := format.LookupDecision(e.paths, e.dir, originalDigest)
	if decision != api.TrustGranted && (decision != api.TrustNotNeeded || e.originalFile.IsRejected()) {
		return nil
	}
	decisions := map[string]api.Trust{originalDigest: api.TrustGranted, updatedDigest: api.TrustGranted}
	delete(decisions, "")
	return format.SaveDecisions(e.paths, e.dir, decisions)
}

// removeOldDecision deletes the trust decision for the replaced settings, so that they require trust again if a git
// pull restores them. It locks and rereads the file, because another edit may have followed this one.
func (e *fileEditor) removeOldDecision() error {
	if e.scope != api.ScopeProject || e.updatedFile.IsRejected() ||
		e.originalFile.Content.ComputeDigest() == e.updatedFile.Content.ComputeDigest() {
		return nil
	}
	_, err := jsonedit.Rewrite(e.file, 0o600, func(text []byte) ([]byte, error) {
		digest := format.ParseFile(e.baseDir, e.file, text).Content.ComputeDigest()
		decisions := map[string]api.Trust{}
		decision := format.LookupDecision(e.paths, e.dir, digest)
		if decision == api.TrustGranted || decision == api.TrustIgnored {
			decisions[digest] = decision
		}
		return text, format.SaveDecisions(e.paths, e.dir, decisions)
	})
	return err
}

func (e *fileEditor) buildReply(updatedSnapshot *config.Snapshot) *api.EditReply {
	d := e.draft
	snapshot := updatedSnapshot.Describe(nil)
	for _, setting := range snapshot.Settings {
		isOverridden := setting.Source == api.ScopeProject && setting.Path != format.PathDenyHosts &&
			setting.Path != format.PathOnlyHosts
		if e.scope == api.ScopeUser && isOverridden && d.writtenPaths[setting.Path] {
			d.addNote("in this directory, %s overrides %s", snapshot.ProjectFile, format.ShortenPath(setting.Path))
		}
	}
	settings, m := updatedSnapshot.MergeUpToScope(e.scope, nil)
	selectedProvider := settings.Search.Provider
	hasEndpoint := m.GetEndpoint(selectedProvider) != "" ||
		selectedProvider == provider.SearXNG && settings.Variables[search.SearXNGVariable] != ""
	if d.writtenPaths[format.PathSearchProvider] && search.GetBaseURLProvider(selectedProvider) == selectedProvider &&
		!hasEndpoint {
		d.addNote("%s needs its endpoint: `webagentd set --scope %s search.baseUrl URL`", selectedProvider, e.scope)
	}
	if _, err := updatedSnapshot.Settings(nil); err != nil {
		codedErr := errcode.AsError(err)
		d.addNote("%s; %s", codedErr.Message, codedErr.Hint)
	}
	return &api.EditReply{File: e.file, Changes: d.changes, Notes: d.notes, Trust: snapshot.Trust}
}
