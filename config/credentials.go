package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"webagentd/config/internal/format"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/jsonedit"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
	"webagentd/search"
)

const credentialsHeader = "# webagentd's keys: one NAME=value a line."

// BuildCredentialsPath returns the path of the file in p.Config that stores API keys.
func BuildCredentialsPath(p paths.Paths) string { return filepath.Join(p.Config, "credentials") }

// parseCredentials parses the NAME=value lines in data with shell quoting but without expansion. Its messages never
// quote a line, which may contain a key.
func parseCredentials(file string, data []byte) format.ParseResult[api.Variables] {
	text, err := jsonedit.DecodeText(data)
	if err != nil {
		return format.NewFailedResult[api.Variables](file, err)
	}
	variables := api.Variables{}
	problems := format.ProblemList{File: file}
	for i, line := range strings.Split(string(text), "\n") {
		name, remainder := splitVariableName(line)
		switch {
		case name == "" && (remainder == "" || remainder[0] == '#'):
		case api.IsVariable(name):
			if value, err := parseAssignedValue(remainder); err != nil {
				problems.Add(i+1, false, name+": "+err.Error())
			} else {
				variables[name] = value
			}
		case !problems.IsFull(true):
			problems.Add(i+1, true, describeInvalidLine(name, remainder))
		}
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	return format.ParseResult[api.Variables]{
		Content:      variables,
		SettingCount: len(variables),
		IsBlank:      len(bytes.TrimSpace(text)) == 0,
		Problems:     problems.Problems,
	}
}

// splitVariableName splits line into its leading variable name and the remainder, skipping an "export" prefix.
func splitVariableName(line string) (name, remainder string) {
	line = strings.TrimSpace(line)
	nameEnd := strings.IndexFunc(line+"=", func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	name = line[:nameEnd]
	remainder = strings.TrimSpace(line[nameEnd:])
	if name == "export" {
		return splitVariableName(remainder)
	}
	return name, remainder
}

func describeInvalidLine(name, remainder string) string {
	suggestion := textutil.FindClosest(name, api.VariableNames())
	switch {
	case !strings.HasPrefix(remainder, "="):
		return "a line that is not NAME=value"
	case suggestion != "":
		return fmt.Sprintf("%s: unknown variable; did you mean %s?", name, suggestion)
	case strings.Contains(name, "_") && name == strings.ToUpper(name):
		return textutil.Truncate(name, 60) + ": not a variable that webagentd reads"
	}
	return "a name that webagentd does not read" // the message omits name, which may be a key that ends in "="
}

// parseAssignedValue parses remainder as "=value", where the value may be quoted and followed by a comment.
func parseAssignedValue(remainder string) (string, error) {
	remainder, hasEquals := strings.CutPrefix(remainder, "=")
	if !hasEquals {
		return "", errors.New("expected = after the name")
	}
	value := strings.TrimSpace(remainder)
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		return unquoteValue(value)
	}
	value, _, _ = strings.Cut(strings.ReplaceAll(remainder, "\t#", " #"), " #")
	value = strings.TrimSpace(value)
	return value, format.CheckSingleLine(value)
}

func unquoteValue(text string) (string, error) {
	var value strings.Builder
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == quote:
			if trailingText := strings.TrimLeft(text[i+1:], " \t;"); trailingText != "" && trailingText[0] != '#' {
				return "", errors.New("expected nothing but a comment after the closing quote")
			}
			return value.String(), format.CheckSingleLine(value.String())
		case quote == '"' && text[i] == '\\' && i+1 < len(text) && strings.ContainsRune("\"\\$`", rune(text[i+1])):
			i++
		}
		value.WriteByte(text[i])
	}
	return "", errors.New("expected a closing quote")
}

func formatAssignment(name, value string) string {
	const shellMetacharacters = "\"'\\$`#;&|<>()~"
	if strings.ContainsFunc(value, unicode.IsSpace) || strings.ContainsAny(value, shellMetacharacters) {
		value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value) + `"`
	}
	return name + "=" + value
}

// ReadSavedVariables reads the credentials file in p.Config. A missing file has no variables.
func ReadSavedVariables(p paths.Paths) (api.Variables, []api.Problem) {
	savedSource := newCredentialsSource(p)
	savedSource.refresh()
	return savedSource.lastValid, savedSource.problems
}

// FindUnsavedVariables returns the variables in environ, a list of NAME=value entries, that are missing from the
// credentials file or differ from it. It skips proxy variables that refer to the guard's proxy, and package manager
// variables, which are specific to one shell.
func FindUnsavedVariables(p paths.Paths, environ []string) api.Variables {
	savedSource, _ := ReadSavedVariables(p)
	environment := api.VariablesIn(environ)
	unsavedVariables := api.Variables{}
	usesGuardProxy := slices.ContainsFunc(api.ProxyVariables,
		func(name string) bool { return isGuardProxyURL(environment[name]) })
	for name, value := range environment {
		// Saving a variable replaces its aliases, so they are saved together.
		isChanged := slices.ContainsFunc(ListAliases(name),
			func(name string) bool { return environment[name] != "" && environment[name] != savedSource[name] })
		if isChanged && !slices.Contains(api.PackageVariables, name) &&
			(!usesGuardProxy || !slices.Contains(api.ProxyVariables, name)) {
			unsavedVariables[name] = value
		}
	}
	return unsavedVariables
}

func isGuardProxyURL(proxy string) bool {
	u, err := url.Parse(proxy)
	return err == nil && u.User.Username() == guard.DefaultUser && net.ParseIP(u.Hostname()).IsLoopback()
}

// SaveVariables writes changes to the credentials file. An empty value removes the variable. A line that sets an alias
// of a changed variable is replaced, and other lines are preserved.
func SaveVariables(p paths.Paths, changes api.Variables) error {
	for name, value := range changes {
		if !api.IsVariable(name) || !isVariableName(name) {
			return newUnknownVariableError(name)
		}
		if err := format.CheckSingleLine(value); err != nil {
			return errcode.Errorf(errcode.InvalidRequest, "%s: %w", name, err)
		}
		if search.HasTooManyKeys(name, value) {
			return errcode.Errorf(errcode.TooLarge, "%s may list at most %d keys", name, search.MaxKeys)
		}
	}
	return rewriteSecretFile(BuildCredentialsPath(p), func(oldContent []byte) ([]byte, error) {
		text, err := jsonedit.DecodeText(oldContent)
		return []byte(applyVariableChanges(string(text), changes)), err
	})
}

// rewriteSecretFile replaces the content of file with the result of transform, sets mode 0600, and calls AwaitRecheck.
func rewriteSecretFile(file string, transform func(oldContent []byte) ([]byte, error)) error {
	// Rewrite preserves the mode, so it is restricted before a new key is written.
	if err := os.Chmod(file, 0o600); err != nil && !format.IsNotExist(err) {
		return err
	}
	_, err := jsonedit.Rewrite(file, 0o600, transform)
	AwaitRecheck()
	return err
}

func isVariableName(text string) bool {
	name, _ := splitVariableName(text)
	return name == text
}

func applyVariableChanges(text string, changes api.Variables) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	pendingChanges := maps.Clone(changes)
	replacedNames := map[string]bool{}
	for name, value := range changes {
		for _, alias := range ListAliases(name) {
			replacedNames[alias] = replacedNames[alias] || alias == name || value != ""
		}
	}
	var lines []string
	for line := range strings.Lines(text) {
		name, _ := splitVariableName(line)
		if !replacedNames[name] {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		} else if value := pendingChanges[name]; value != "" {
			lines = append(lines, line[:strings.Index(line, name)]+formatAssignment(name, value))
			delete(pendingChanges, name)
		}
	}
	// The daemon treats an empty file as an interrupted save, so a comment is written if no variable remains.
	if strings.TrimSpace(strings.Join(lines, "")) == "" {
		lines = []string{credentialsHeader}
	}
	for _, name := range slices.Sorted(maps.Keys(pendingChanges)) {
		if pendingChanges[name] != "" {
			lines = append(lines, formatAssignment(name, pendingChanges[name]))
		}
	}
	return strings.Join(lines, newline) + newline
}
