package install

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"webagentd/internal/base/jsonedit"
)

// jsonServers is the serverListFormat of a JSON file, which may have comments. Its value is the list's key path.
type jsonServers []string

func newJSONConfig(path string, keyPath ...string) clientConfig {
	return clientConfig{path: path, format: jsonServers(keyPath)}
}

// buildEntryPath returns the key path of the webagentd entry, followed by subkeys.
func (keyPath jsonServers) buildEntryPath(subkeys ...string) []string {
	return slices.Concat(keyPath, []string{serverName}, subkeys)
}

func (keyPath jsonServers) readEntry(text []byte) (entry serverEntry, err error) {
	document, err := jsonedit.Parse(text)
	if err != nil {
		return nil, err
	}
	if value := document.Get(keyPath.buildEntryPath()...); value != nil {
		err = json.Unmarshal(value, &entry)
	}
	return entry, err
}

func (keyPath jsonServers) writeEntry(text []byte, entry serverEntry) ([]byte, error) {
	currentEntry, err := keyPath.readEntry(text)
	if err != nil {
		return nil, err
	}
	document, _ := jsonedit.Parse(text)
	if entry == nil {
		document.Remove(keyPath.buildEntryPath()...)
		document.Prune(keyPath...)
	}
	// Only the fields that differ are set, which preserves the comments inside the entry.
	for _, field := range slices.Sorted(maps.Keys(entry)) {
		if reflect.DeepEqual(currentEntry[field], entry[field]) {
			continue
		}
		if err := document.Set(entry[field], keyPath.buildEntryPath(field)...); err != nil {
			return nil, err
		}
	}
	return document.Bytes(), nil
}
