package api

import (
	"fmt"
	"strings"
)

// Config returns the effective settings. It succeeds even if they are invalid or untrusted.
var Config = newGetEndpoint[ConfigReply]("/v1/config", "Show the effective settings and where each came from, secrets masked")

// Doctor checks the settings, the network and each backend in use.
var Doctor = newGetEndpoint[DoctorReply]("/v1/doctor", "Check the settings, the network and the backends")

// DoctorLive sends test requests to each provider and each reader, and through the browser.
var DoctorLive = newPostEndpoint[Common, DoctorReply]("/v1/doctor/live",
	"Test the providers, the readers and the browser against the real services")

// SettingsForm lists the fields of the settings form.
var SettingsForm = newPostEndpoint[FormRequest, FormReply]("/v1/settings/form", "List the fields of the settings form")

// SettingsEdit changes the presentation settings only. For any other edit, a front end passes the same body to
// `webagentd settings --apply`.
var SettingsEdit = newPostEndpoint[EditRequest, EditReply]("/v1/settings/edit", "Change the presentation settings")

// Problem is an error or a warning about the settings or the machine, with a hint.
type Problem struct {
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	Warning bool   `json:"warning,omitempty" jsonschema:"only this setting was ignored; the rest of the file applies"`
}

// Scope names a layer of the settings.
type Scope string

// The values of Scope, lowest precedence first. Only ScopeUser and ScopeProject can be edited.
const (
	ScopeDefault Scope = "default"
	ScopeUser    Scope = "user"
	ScopeProject Scope = "project"
)

// Trust is the user's decision on a project's file.
type Trust string

// The values of Trust. A file that sets only presentation, denyHosts and onlyHosts needs no decision.
const (
	TrustNotNeeded Trust = "not needed"
	TrustUndecided Trust = "undecided"
	TrustGranted   Trust = "trusted"
	TrustIgnored   Trust = "ignored"
)

// ConfigReply contains the effective settings and variables of a project, with their sources and any problems.
type ConfigReply struct {
	Project     string         `json:"project,omitempty"`
	UserFile    string         `json:"userFile,omitempty" jsonschema:"absent when there is none"`
	ProjectFile string         `json:"projectFile,omitempty" jsonschema:"absent when there is none"`
	Trust       Trust          `json:"trust" jsonschema:"not needed, undecided, trusted or ignored"`
	Settings    List[Setting]  `json:"settings" jsonschema:"empty while there are no valid settings"`
	Variables   List[Variable] `json:"variables"`
	Problems    List[Problem]  `json:"problems"`
	Text        string         `json:"text" jsonschema:"this reply, as the show command prints it"`
}

// Setting is the effective value at one setting path, with the scope that sets it.
type Setting struct {
	Path   string `json:"path"`
	Value  any    `json:"value"`
	Source Scope  `json:"source" jsonschema:"default, user or project"`
}

// Text returns s.Value in the syntax of the set command.
func (s Setting) Text() string {
	if list, isList := s.Value.([]string); isList && len(list) > 0 {
		return strings.Join(list, ", ")
	}
	if s.Value == "" {
		return `""`
	}
	return fmt.Sprint(s.Value)
}

// Variable is one effective API key or other environment variable.
type Variable struct {
	Name   string `json:"name"`
	Value  string `json:"value" jsonschema:"masked if it is a secret"`
	Source string `json:"source" jsonschema:"request, credentials or daemon"`
}

// CheckStatus is the outcome of one of doctor's checks.
type CheckStatus string

// The values of CheckStatus. Only CheckFailed makes doctor exit with status 1.
const (
	CheckOK      CheckStatus = "ok"
	CheckInfo    CheckStatus = "info"
	CheckWarning CheckStatus = "warning"
	CheckFailed  CheckStatus = "failed"
	CheckSkipped CheckStatus = "skipped"
)

// DoctorReply contains the results of Doctor's checks. OK is false if any has the status CheckFailed.
type DoctorReply struct {
	OK     bool              `json:"ok" jsonschema:"no check failed"`
	Checks List[DoctorCheck] `json:"checks"`
	Text   string            `json:"text" jsonschema:"the checks, as the doctor command prints them"`
}

// DoctorCheck is one line of doctor's report.
type DoctorCheck struct {
	Name    string      `json:"name"`
	Status  CheckStatus `json:"status" jsonschema:"ok, info, warning, failed, or skipped because another check explains it"`
	Message string      `json:"message"`
	Fix     string      `json:"fix,omitempty"`
}

// FormRequest selects the Scope whose values SettingsForm returns.
type FormRequest struct {
	Common
	Scope Scope `json:"scope,omitempty" jsonschema:"user (the default) or project"`
}

// FormReply lists the fields of the settings form in display order.
type FormReply struct {
	Fields List[FormField] `json:"fields"`
}

// FormField is one input of the settings form. Its value is sent in EditRequest.Answers under Path.
type FormField struct {
	Path    string       `json:"path"`
	Title   string       `json:"title"`
	Help    string       `json:"help"`
	Value   string       `json:"value" jsonschema:"the current value; a list is comma-separated"`
	Choices List[Choice] `json:"choices" jsonschema:"empty for free text"`
	Many    bool         `json:"many,omitempty" jsonschema:"several choices may be selected"`
	When    *Condition   `json:"when,omitempty" jsonschema:"show the field only when another field has one of these values"`
}

// Choice is one allowed value of a FormField.
type Choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// Condition is true if the form's value for Path is one of Values.
type Condition struct {
	Path   string       `json:"path"`
	Values List[string] `json:"values"`
}

// EditRequest is the body of SettingsEdit. Its fields are applied atomically, in declaration order.
type EditRequest struct {
	Common
	Scope   Scope             `json:"scope,omitempty" jsonschema:"user (the default) or project"`
	Reset   bool              `json:"reset,omitempty" jsonschema:"empty the whole scope; not through the socket"`
	Unset   []string          `json:"unset,omitempty" jsonschema:"paths to remove; an inherited one is cleared"`
	Set     map[string]string `json:"set,omitempty" jsonschema:"values by path, as typed; an empty one unsets"`
	Add     map[string]string `json:"add,omitempty" jsonschema:"entries to add to lists, by path"`
	Remove  map[string]string `json:"remove,omitempty" jsonschema:"entries to remove from lists, by path"`
	Answers map[string]string `json:"answers,omitempty" jsonschema:"the form's values by path; only those that differ from the effective values are written"`
}

// EditReply describes the changes that an edit made to File, and the resulting trust decision.
type EditReply struct {
	File    string       `json:"file"`
	Changes List[string] `json:"changes" jsonschema:"a line for each change; empty if the file is unchanged"`
	Notes   List[string] `json:"notes" jsonschema:"what the user should know or do next"`
	Trust   Trust        `json:"trust" jsonschema:"undecided means that the user must run webagentd trust"`
	Text    string       `json:"text" jsonschema:"this reply, as the set command prints it"`
}
