package edit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/jsonedit"
	"webagentd/ipc/api"
	"webagentd/search"
	"webagentd/upstream"
)

// configDraft is a config file during an edit.
type configDraft struct {
	doc         *jsonedit.Document
	scope       api.Scope
	dir         string // the base of relative file paths
	workingDir  string // the directory in which the edit was requested, or ""
	lowerLayers []format.Layer
	author      Author

	writtenPaths   map[string]bool
	changes, notes []string
}

func (d *configDraft) apply(req api.EditRequest) error {
	d.writtenPaths = map[string]bool{}
	for _, inputPath := range slices.SortedStableFunc(slices.Values(req.Unset), compareProvidersLast) {
		if err := d.applyOperation(d.unsetValue, inputPath, ""); err != nil {
			return err
		}
	}
	for _, section := range []struct {
		operation editOperation
		values    map[string]string
	}{{d.setValue, req.Set}, {d.addEntries, req.Add}, {d.removeEntries, req.Remove}, {d.applyFormValue, req.Answers}} {
		for _, inputPath := range slices.SortedFunc(maps.Keys(section.values), compareProvidersFirst) {
			if err := d.applyOperation(section.operation, inputPath, section.values[inputPath]); err != nil {
				return err
			}
		}
	}
	return nil
}

// editOperation changes the setting at the full path. text is the value as the user entered it.
type editOperation func(path, text string) error

func (d *configDraft) applyOperation(s editOperation, inputPath, text string) error {
	path := format.ExpandPath(inputPath)
	if d.author == AuthorSocket && !format.IsWithin(path, "presentation") {
		return newSocketForbiddenError("change " + format.QuoteTruncated(inputPath))
	}
	return s(path, strings.TrimSpace(text))
}

func newSocketForbiddenError(action string) error {
	return errcode.Errorf(errcode.InvalidRequest, "the socket may change only presentation, so it cannot %s", action).
		WithHint("the user can change it with `webagentd set` and `unset`; " +
			"a front end pipes this same body to `webagentd settings --apply`")
}

// compareProvidersFirst orders the paths a and b so that a provider is set before the settings that depend on it.
func compareProvidersFirst(a, b string) int {
	return cmp.Or(cmp.Compare(getDependencyRank(a), getDependencyRank(b)), cmp.Compare(a, b))
}

// compareProvidersLast is the order for removal, in which a provider is removed after the settings that depend on it.
func compareProvidersLast(a, b string) int {
	return cmp.Compare(getDependencyRank(b), getDependencyRank(a))
}

func getDependencyRank(inputPath string) int {
	if format.ProviderDependents[format.ExpandPath(inputPath)] != nil {
		return 0
	}
	return 1
}

func (d *configDraft) parseOwnValues() format.Values {
	return format.ParseFile(d.dir, "", d.doc.Bytes()).Content
}

func (d *configDraft) mergeLayers() *format.MergedConfig {
	return format.MergeLayers(
		append(slices.Clone(d.lowerLayers), format.Layer{Scope: d.scope, BaseDir: d.dir, Values: d.parseOwnValues()})...)
}

func (d *configDraft) addChange(format string, args ...any) {
	d.changes = append(d.changes, fmt.Sprintf(format, args...))
}

func (d *configDraft) addNote(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func (d *configDraft) setValue(path, text string) error {
	if text == "" {
		return d.unsetValue(path, "")
	}
	if provider, isEndpoint := format.ParseEndpointPath(path); isEndpoint {
		path = d.mergeLayers().FindEndpointPath(provider)
	}
	f, isField := format.LookupField(path)
	if !isField {
		return d.assignJSON(path, json.RawMessage(text))
	}
	return d.assignJSON(path, convertToJSON(f, text))
}

// assignJSON writes the JSON value raw at path. An object is written one member at a time.
func (d *configDraft) assignJSON(path string, raw json.RawMessage) error {
	f, isField := format.LookupField(path)
	if !isField {
		return d.assignSection(path, raw)
	}
	value, err := f.Decode(raw)
	if err != nil {
		return errcode.Errorf(errcode.InvalidRequest, "%s: %w", format.ShortenPath(path), err)
	}
	if value == nil {
		return d.unsetValue(path, "")
	}
	if err := d.checkWritable(f, value); err != nil {
		return err
	}
	if path == format.PathSearchProvider {
		if err := d.moveBaseURL(value.(string)); err != nil {
			return err
		}
	}
	if name, isText := value.(string); isText && format.IsRelativeFilePath(path, name) {
		value = d.rebaseFilePath(name)
	}
	return d.writeValue(f, value)
}

// rebaseFilePath returns the value to store for the relative path name. If name exists in d.workingDir but not in
// d.dir, the result refers to that file: relative to d.dir in a project's config, and otherwise absolute.
func (d *configDraft) rebaseFilePath(name string) string {
	if _, err := os.Stat(filepath.Join(d.dir, name)); err == nil || d.workingDir == "" {
		return name
	}
	absolutePath := filepath.Join(jsonedit.ResolveSymlinks(d.workingDir), name)
	if _, err := os.Stat(absolutePath); err != nil {
		return name
	}
	if relativePath, err := filepath.Rel(d.dir, absolutePath); err == nil && d.scope == api.ScopeProject {
		return relativePath
	}
	return absolutePath
}

func (d *configDraft) assignSection(path string, raw json.RawMessage) error {
	keys := format.ListKeys(path)
	if len(keys) == 0 {
		return newUnknownSettingError(path)
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil {
		return errcode.Errorf(errcode.InvalidRequest, "%s is a section, not one setting", format.ShortenPath(path)).
			WithHint("add %s to the path, or give a JSON object", format.FormatChoices(keys))
	}
	membersByPath := map[string]json.RawMessage{}
	for key, member := range members {
		membersByPath[format.ExpandPath(format.JoinPath(path, key))] = member
	}
	for _, path := range slices.SortedFunc(maps.Keys(membersByPath), compareProvidersFirst) {
		if err := d.assignJSON(path, membersByPath[path]); err != nil {
			return err
		}
	}
	return nil
}

func newUnknownSettingError(path string) error {
	shortPath := format.ShortenPath(path)
	suggestion := cmp.Or(format.SuggestKey(shortPath, ListPaths()),
		format.SuggestSection(shortPath[strings.LastIndex(shortPath, ".")+1:]))
	return errcode.Errorf(errcode.InvalidRequest, "%s is not a setting%s", format.QuoteTruncated(shortPath), suggestion).
		WithHint("`webagentd set --help` lists them")
}

// checkWritable rejects a value that is valid in a file but that a command must not write, such as a secret.
func (d *configDraft) checkWritable(f format.Field, value any) error {
	text, _ := value.(string)
	_, _, hasCredentials := format.CutCredentials(text)
	switch {
	case f.SecretVariable != "":
		return errcode.Errorf(errcode.InvalidRequest, "%s is a secret, and is not written to a config file", format.ShortenPath(f.Path)).
			WithHint("save it with `webagentd key set %s`", f.SecretVariable)
	case f.Path == format.PathProxyURL && hasCredentials:
		return errcode.Errorf(errcode.InvalidRequest, "proxy.url: credentials inside the URL are never sent").
			WithHint("omit them, then use `webagentd set proxy.username NAME` and `webagentd key set %s`", upstream.PasswordVariable)
	case f.UserOnlyReason != "" && d.scope == api.ScopeProject:
		return errcode.Errorf(errcode.InvalidRequest, "%s", f.UserOnlyReason).WithHint("set it with --scope user")
	case f.Path == format.PathCleared:
		for _, entry := range value.([]string) {
			if !slices.Contains(format.ListClearablePaths(), format.ExpandPath(entry)) {
				return errcode.Errorf(errcode.InvalidRequest, "cleared: %s", format.ExplainNotClearable(entry))
			}
		}
	}
	return nil
}

// moveBaseURL moves search.baseUrl to search.baseUrls if nextProvider would otherwise use that URL and send its key
// there.
func (d *configDraft) moveBaseURL(nextProvider string) error {
	ownValues := d.parseOwnValues()
	previousProvider := ownValues.GetText(format.PathSearchProvider)
	url := ownValues.GetText(format.PathSearchURL)
	baseURLProvider := search.GetBaseURLProvider(previousProvider)
	if previousProvider == "" || url == "" || baseURLProvider == search.GetBaseURLProvider(nextProvider) {
		return nil
	}
	d.removeKeys(d.resolveKeys(format.PathSearchURL))
	d.addChange("moved %s's endpoint from search.baseUrl to search.baseUrls.%s", baseURLProvider, baseURLProvider)
	return d.doc.Set(url, d.resolveKeys(format.PathSearchURLs+"."+baseURLProvider)...)
}

func (d *configDraft) writeValue(f format.Field, value any) error {
	oldValue, wasSet := d.parseOwnValues()[f.Path]
	d.writtenPaths[f.Path] = true
	provider, isEntry := strings.CutPrefix(f.Path, format.PathSearchURLs+".")
	if isEntry && d.mergeLayers().FindEndpointPath(provider) != f.Path {
		d.addNote("search.baseUrl takes precedence over it; `webagentd set "+
			"search.endpoints.%s URL` changes whichever is in effect", provider)
	}
	if wasSet && format.AreValuesEqual(oldValue, value) {
		return nil
	}
	if err := d.doc.Set(value, d.resolveKeys(f.Path)...); err != nil {
		return errcode.Errorf(errcode.InvalidConfig, "cannot set %s: %w", format.ShortenPath(f.Path), err).
			WithHint("unset that first")
	}
	if wasSet {
		d.addChange("%s = %s (was %s)", format.ShortenPath(f.Path), f.FormatValue(value), f.FormatValue(oldValue))
	} else {
		d.addChange("%s = %s", format.ShortenPath(f.Path), f.FormatValue(value))
	}
	if f.Path == format.PathProxyURL && wasSet && d.parseOwnValues()[format.PathProxyPassword] != nil {
		d.addNote("the proxy's username and password in this file are unchanged, and are now sent to the new proxy")
	}
	return nil
}

// resolveKeys splits path into keys, using the spelling of those that already exist in the file.
func (d *configDraft) resolveKeys(path string) []string {
	keys := strings.Split(path, ".")
	for i, key := range keys {
		for _, existingKey := range d.doc.Keys(keys[:i]...) {
			if format.CanonicalizeKey(strings.Join(keys[:i], "."), existingKey) == key {
				keys[i] = existingKey
			}
		}
	}
	return keys
}
