package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// Snapshot is the state of one directory's settings at one time, valid or not.
type Snapshot struct {
	snapshotInputs
	settings     *Settings // the effective settings, without the project's untrusted values
	mergedConfig *format.MergedConfig
	requestErr   *errcode.Error
	problems     []api.Problem

	userLayer, projectLayer format.Layer // projectLayer includes untrusted values
	userFile, projectFile   string
	savedVariables          api.Variables
	storedVariables         api.Variables // the daemon's environment, overridden by savedVariables
}

func (f *sourceSet) buildSnapshot(in snapshotInputs) *Snapshot {
	s := &Snapshot{
		snapshotInputs: in,
		userLayer:      format.Layer{Scope: api.ScopeUser, BaseDir: f.paths.Config, Values: f.userSource.lastValid},
		projectLayer:   format.Layer{Scope: api.ScopeProject, BaseDir: in.dir},
		userFile:       f.userSource.file,
		savedVariables: f.credentialsSource.lastValid,
	}
	s.addProblems(f.userSource.problems, f.userSource.isUnusable)
	s.addProblems(f.credentialsSource.problems, f.credentialsSource.isUnusable)
	s.addProblems(f.headersSource.problems, f.headersSource.isUnusable)
	if in.project != nil {
		s.projectFile = in.project.file
		s.projectLayer.Values = in.project.lastValid
		s.addProblems(in.project.problems, in.project.isUnusable)
		s.addTrustProblems()
	}
	s.mergedConfig = s.mergeWithTrust(in.trust)
	s.settings = buildSettings(s.mergedConfig)
	s.settings.Project = in.dir
	s.settings.Credentials, s.settings.CredentialProjects = selectCredentials(f.headersSource.lastValid, in.dir)
	s.settings.LogMask = secret.NewLogMask(slices.Collect(maps.Values(s.settings.Credentials))...)
	s.storedVariables = mergeVariables(f.environment, s.savedVariables)
	s.settings.Variables = s.resolveVariables(nil)
	s.settings.Headless.Path = cmp.Or(s.settings.Headless.Path, s.storedVariables[api.BrowserPathVariable])
	s.settings.savedSecrets = s.listSavedSecrets(f.headersSource.lastValid)
	return s
}

func (s *Snapshot) mergeWithTrust(decision api.Trust) *format.MergedConfig {
	project := s.projectLayer
	project.Values = project.Values.FilterByTrust(decision)
	return format.MergeLayers(s.userLayer, project)
}

func (s *Snapshot) addProblems(problems []api.Problem, isUnusable bool) {
	s.problems = append(s.problems, problems...)
	if isUnusable && s.requestErr == nil {
		s.requestErr = format.NewInvalidConfigError(problems).WithHint("fix the file; it is read again as soon as you save it")
	}
}

func (s *Snapshot) addTrustProblems() {
	file := textutil.SanitizeLine(s.projectFile)
	for _, f := range format.ListFields() {
		if f.UserOnlyReason != "" && s.projectLayer.Values[f.Path] != nil {
			s.problems = append(s.problems, api.Problem{
				Message: file + ": ignored " + f.Path + ": " + f.UserOnlyReason,
				Hint:    "set it in your user config",
				Warning: true,
			})
		}
	}
	if s.trust != api.TrustUndecided {
		return
	}
	sensitiveValues := s.projectLayer.Values.FilterSensitive()
	delete(sensitiveValues, format.PathRoots)
	sensitivePaths := format.ShortenPaths(slices.Sorted(maps.Keys(sensitiveValues)))
	untrustedErr := errcode.Errorf(errcode.UntrustedProject, "%s sets %s, which you have not trusted", file, strings.Join(sensitivePaths, ", ")).
		WithHint("the user decides, not an agent: `webagentd trust` in %s shows what "+
			"it changes, and `webagentd trust --ignore` continues without it",
			textutil.SanitizeLine(s.dir))
	s.problems = append(s.problems, api.Problem{Message: untrustedErr.Message, Hint: untrustedErr.Hint})
	if s.requestErr == nil {
		s.requestErr = untrustedErr
	}
}

// Settings returns the settings with the variables in request applied, or the error that requests must fail with.
func (s *Snapshot) Settings(request api.Variables) (*Settings, error) {
	if s.requestErr != nil {
		return nil, s.requestErr
	}
	return s.applyRequestVariables(request), nil
}

func (s *Snapshot) applyRequestVariables(request api.Variables) *Settings {
	if len(request) == 0 {
		return s.settings
	}
	settings := *s.settings
	settings.Variables = s.resolveVariables(request)
	return &settings
}

// ProjectDir returns the directory that contains the project's file, or the requested directory if there is no such
// file.
func (s *Snapshot) ProjectDir() string { return s.dir }

// UserLayer returns the values of the user's file, which an edit of the project's file inherits from.
func (s *Snapshot) UserLayer() format.Layer { return s.userLayer }

// MergeUpToScope merges the files up to scope regardless of trust, for display in a form. The result must not be used
// to serve a request.
func (s *Snapshot) MergeUpToScope(scope api.Scope, request api.Variables) (*Settings, *format.MergedConfig) {
	m := format.MergeLayers(s.userLayer)
	if scope == api.ScopeProject {
		m = s.mergeWithTrust(api.TrustGranted)
	}
	settings := buildSettings(m)
	settings.Variables = s.applyRequestVariables(request).Variables
	return settings, m
}

// Describe returns the effective settings and variables, including those in request, with their sources. Secrets are
// masked.
func (s *Snapshot) Describe(request api.Variables) *api.ConfigReply {
	reply := &api.ConfigReply{
		Project: s.dir, UserFile: s.userFile, ProjectFile: s.projectFile, Trust: s.trust, Problems: s.problems,
	}
	if s.requestErr == nil || s.requestErr.Code != errcode.InvalidConfig {
		reply.Settings = s.mergedConfig.ListSettings()
	}
	variables := s.applyRequestVariables(request).Variables
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		source := "daemon"
		if request[name] == variables[name] {
			source = "request"
		} else if s.savedVariables[name] != "" {
			source = "credentials"
		}
		reply.Variables = append(reply.Variables,
			api.Variable{Name: name, Value: MaskVariable(name, variables[name]), Source: source})
	}
	return reply
}

// buildSettings converts m to Settings by encoding its values as a nested JSON object and decoding that.
func buildSettings(m *format.MergedConfig) *Settings {
	tree := map[string]any{}
	for _, f := range format.ListFields() {
		if value := m.GetValue(f.Path); value != nil {
			setNestedValue(tree, strings.Split(f.Path, "."), value)
		}
	}
	s := &Settings{}
	text, err := json.Marshal(tree)
	if err = cmp.Or(err, json.Unmarshal(text, s)); err != nil {
		panic("config: the table of fields disagrees with Settings: " + err.Error())
	}
	s.Network.RootCertificates = m.Values.GetText(format.PathRoots)
	_, s.Search.IsProviderSet = m.Values[format.PathSearchProvider]
	for _, l := range m.HostListLayers {
		s.Network.HostListLayers = append(s.Network.HostListLayers,
			HostLists{l.Values.GetList(format.PathDenyHosts), l.Values.GetList(format.PathOnlyHosts)})
	}
	return s
}

func setNestedValue(tree map[string]any, path []string, value any) {
	for _, key := range path[:len(path)-1] {
		if tree[key] == nil {
			tree[key] = map[string]any{}
		}
		tree = tree[key].(map[string]any)
	}
	tree[path[len(path)-1]] = value
}
