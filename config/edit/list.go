package edit

import (
	"encoding/json"
	"slices"
	"strings"

	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
)

// emptyListEffects describes the list settings that become less restrictive when their last entry is removed.
var emptyListEffects = map[string]string{
	format.PathOnlyHosts:       "this file no longer limits which hosts are reached",
	format.PathFanoutProviders: "fanout now uses every usable provider",
	"backends.search.priority": "plans now use every usable provider that the config permits",
}

// addEntries appends the entries in text to the list setting at path.
func (d *configDraft) addEntries(path, text string) error {
	list, entries, err := d.readListEdit(path, text)
	if err != nil {
		return err
	}
	return d.assignJSON(path, format.EncodeValue(slices.Concat(list, entries)))
}

// removeEntries deletes the entries in text from the list setting at path. It fails if one is not in the list.
func (d *configDraft) removeEntries(path, text string) error {
	list, entries, err := d.readListEdit(path, text)
	if err != nil {
		return err
	}
	remainingEntries := append([]string{}, list...)
	for _, entry := range entries {
		matchesEntry := func(listedEntry string) bool {
			if path == format.PathCleared {
				return listedEntry == format.ExpandPath(entry)
			}
			return strings.EqualFold(listedEntry, strings.TrimSpace(entry))
		}
		if !slices.ContainsFunc(list, matchesEntry) {
			return errcode.Errorf(errcode.InvalidRequest, "%s is not in %s of the %s settings", format.QuoteTruncated(entry), format.ShortenPath(path), d.scope).
				WithHint("`webagentd show` lists the entries and the scope that sets them")
		}
		remainingEntries = slices.DeleteFunc(remainingEntries, matchesEntry)
	}
	if effect := emptyListEffects[path]; effect != "" && len(remainingEntries) == 0 {
		d.addNote("%s is empty: %s", format.ShortenPath(path), effect)
	}
	if path == format.PathCleared {
		remainingEntries = format.ShortenPaths(remainingEntries)
	}
	return d.assignJSON(path, format.EncodeValue(remainingEntries))
}

// readListEdit returns the current value of the list setting at path and the entries in text. The current value is
// the inherited list if the file has none, because the list that is written replaces it.
func (d *configDraft) readListEdit(path, text string) (list, entries []string, err error) {
	f, isField := format.LookupField(path)
	if !isField {
		return nil, nil, newUnknownSettingError(path)
	}
	if f.Kind != format.KindList {
		return nil, nil, errcode.Errorf(errcode.InvalidRequest, "%s is not a list", format.ShortenPath(path))
	}
	if json.Unmarshal(convertToJSON(f, text), &entries) != nil {
		return nil, nil, errcode.Errorf(errcode.InvalidRequest, "%s: expected a list of strings", format.ShortenPath(path))
	}
	list = d.parseOwnValues().GetList(path)
	if list == nil {
		list, _ = d.mergeLayers().GetValue(path).([]string)
	}
	return list, entries, nil
}
