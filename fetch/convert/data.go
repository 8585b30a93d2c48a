package convert

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"webagentd/internal/text/keypath"
)

// detectSyntax returns the keypath syntax of in, or "" if it is not a data file.
func (in *input) detectSyntax() string {
	declaredType, name := in.parseDeclaredTypeAndName()
	isLabeled := func(syntax string, extensions ...string) bool {
		return strings.HasSuffix(declaredType, syntax) || slices.Contains(extensions, path.Ext(name))
	}
	start := bytes.TrimSpace(in.getHead())
	switch {
	case strings.HasSuffix(in.mediaType, "json") || isLabeled(keypath.JSON, ".json", ".jsonc", ".json5", ".jsonl", ".ndjson"):
		return keypath.JSON
	case isLabeled(keypath.YAML, ".yaml", ".yml") || path.Ext(name) == "" && (bytes.HasPrefix(start, []byte("openapi:")) || bytes.HasPrefix(start, []byte("apiVersion:"))):
		return keypath.YAML
	case isLabeled(keypath.TOML, ".toml") || path.Ext(name) == ".lock" && bytes.Contains(start, []byte("\n[[package]]")):
		return keypath.TOML
	case (bytes.HasPrefix(start, []byte("<?xml")) || isLabeled(keypath.XML, ".xml", ".xsd", ".pom", ".csproj", ".props")) && !startsHTMLDocument(start):
		return keypath.XML
	}
	return ""
}
