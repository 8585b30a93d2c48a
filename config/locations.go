package config

import (
	"webagentd/config/internal/format"
	"webagentd/internal/base/paths"
)

// ListUserFiles returns the candidate paths of the user's config file for p, in order of precedence.
func ListUserFiles(p paths.Paths) []string { return format.ListUserFiles(p) }

// ListProjectFiles returns the files that the settings of the project in directory may come from, in order of
// precedence.
func ListProjectFiles(directory string) []string {
	if directory == "" {
		return nil
	}
	return format.ListProjectFiles(directory)
}

// ListSecretFiles returns the files in p.Config that store API keys and saved headers.
func ListSecretFiles(p paths.Paths) []string {
	return []string{BuildCredentialsPath(p), BuildHeadersPath(p)}
}
