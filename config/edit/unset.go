package edit

import (
	"slices"
	"strings"

	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
	"webagentd/search"
)

// unsetValue removes the file's own value at path. If there is none, it clears the inherited value.
func (d *configDraft) unsetValue(path, _ string) error {
	if path == format.PathSearchProvider {
		if err := d.moveBaseURL(format.MergeLayers(d.lowerLayers...).Values.GetText(path)); err != nil {
			return err
		}
	}
	if d.removeOwnValue(path) {
		if len(d.listInheritedPaths(path)) > 0 {
			d.addNote("%s is now inherited from your user config", format.ShortenPath(path))
		}
		return nil
	}
	if _, isEndpoint := format.ParseEndpointPath(path); !isEndpoint && !isKnownPath(path) {
		return newUnknownSettingError(path)
	}
	return d.clearInherited(path)
}

func isKnownPath(path string) bool {
	return slices.ContainsFunc(format.ListFields(), func(f format.Field) bool { return format.IsWithin(f.Path, path) })
}

func (d *configDraft) removeOwnValue(path string) bool {
	paths := []string{path}
	if provider, isEndpoint := format.ParseEndpointPath(path); isEndpoint {
		paths = d.parseOwnValues().ListEndpointPaths(provider, d.mergeLayers().Values.GetText(format.PathSearchProvider))
	} else if !isKnownPath(path) {
		paths = append(paths, format.ShortenPath(path)) // an unknown top-level key
	}
	wasRemoved := false
	for _, path := range paths {
		if d.removeKeys(d.resolveKeys(path)) {
			d.addChange("removed %s", format.ShortenPath(path))
			wasRemoved = true
		}
	}
	return wasRemoved
}

// removeKeys removes the value at keys. A section is removed one value at a time, which preserves its comments.
func (d *configDraft) removeKeys(keys []string) bool {
	childKeys := d.doc.Keys(keys...)
	for _, key := range childKeys {
		d.removeKeys(append(slices.Clip(keys), key))
	}
	if len(childKeys) > 0 && isKnownPath(strings.Join(keys, ".")) {
		return true
	}
	wasRemoved := d.doc.Remove(keys...)
	if wasRemoved {
		d.doc.Prune(keys[:len(keys)-1]...)
	}
	return wasRemoved || len(childKeys) > 0
}

// listInheritedPaths returns the settings at or under path that this scope inherits from lower layers.
func (d *configDraft) listInheritedPaths(path string) []string {
	m := d.mergeLayers()
	var paths []string
	if _, isEndpoint := format.ParseEndpointPath(path); isEndpoint {
		paths = m.Values.ListClearedPaths(path)
	}
	for _, setting := range m.ListSettings() {
		if format.IsWithin(setting.Path, path) && setting.Source != api.ScopeDefault && setting.Source != d.scope {
			paths = append(paths, setting.Path)
		}
	}
	return paths
}

func (d *configDraft) clearInherited(path string) error {
	if len(d.listInheritedPaths(path)) == 0 {
		return nil
	}
	marker := path
	if provider, isEntry := strings.CutPrefix(path, format.PathSearchURLs+"."); isEntry {
		marker = format.PathEndpoints + "." + provider
	} else if path == format.PathSearchURL {
		marker = format.PathEndpoints + "." + search.GetBaseURLProvider(
			format.MergeLayers(d.lowerLayers...).Values.GetText(format.PathSearchProvider),
		)
	}
	if !slices.Contains(format.ListClearablePaths(), marker) {
		return errcode.Errorf(errcode.InvalidRequest, "%s comes from your user config, and a project cannot clear it", format.ShortenPath(path)).
			WithHint("give the project a value of its own, or unset it with --scope user")
	}
	var markers []string
	keys := strings.Split(format.PathCleared, ".")
	if raw := d.doc.Get(keys...); raw != nil {
		f, _ := format.LookupField(format.PathCleared)
		decoded, err := f.Decode(raw)
		if err != nil {
			return errcode.Errorf(errcode.InvalidConfig, "%s: %w", format.PathCleared, err)
		}
		markers, _ = decoded.([]string)
	}
	d.addChange("cleared the inherited %s", format.ShortenPath(marker))
	return d.doc.Set(append(markers, format.ShortenPath(marker)), keys...)
}
