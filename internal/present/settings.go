package present

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// FormatConfig formats the effective settings in config, each with its source.
func FormatConfig(config *api.ConfigReply) string {
	var builder strings.Builder
	fmt.Fprintf(&builder, "user file:    %s\n", textutil.SanitizeLine(cmp.Or(config.UserFile, "none")))
	fmt.Fprintf(&builder, "project file: %s", textutil.SanitizeLine(cmp.Or(config.ProjectFile, "none")))
	if config.Trust != api.TrustNotNeeded {
		fmt.Fprintf(&builder, " (%s)", config.Trust)
	}
	builder.WriteString("\n")
	if len(config.Settings) > 0 {
		rows := [][]string{{"SETTING", "FROM", "VALUE"}}
		for _, setting := range config.Settings {
			rows = append(rows, []string{setting.Path, string(setting.Source), setting.Text()})
		}
		builder.WriteString("\n" + formatTable(rows))
	}
	if len(config.Variables) > 0 {
		builder.WriteString("\n" + FormatVariables(config.Variables))
	}
	if len(config.Problems) > 0 {
		builder.WriteString("\n")
	}
	for _, problem := range config.Problems {
		fmt.Fprintf(&builder, "problem: %s\n", textutil.SanitizeLine(problem.Message))
		if problem.Hint != "" {
			fmt.Fprintf(&builder, "  fix: %s\n", textutil.SanitizeLine(problem.Hint))
		}
	}
	return builder.String()
}

// FormatVariables formats variables as a table. The caller must mask their values.
func FormatVariables(variables []api.Variable) string {
	rows := [][]string{{"VARIABLE", "FROM", "VALUE"}}
	for _, variable := range variables {
		rows = append(rows, []string{variable.Name, variable.Source, variable.Value})
	}
	return formatTable(rows)
}

func formatTable(rows [][]string) string {
	var builder strings.Builder
	table := tabwriter.NewWriter(&builder, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = textutil.SanitizeLine(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	return builder.String()
}

// FormatEdit formats the changes and notes in edit.
func FormatEdit(edit *api.EditReply) string {
	var builder strings.Builder
	if len(edit.Changes) == 0 {
		fmt.Fprintf(&builder, "nothing to change in %s\n", textutil.SanitizeLine(edit.File))
	} else {
		fmt.Fprintf(&builder, "saved %s\n", textutil.SanitizeLine(edit.File))
	}
	for _, change := range edit.Changes {
		fmt.Fprintf(&builder, "  %s\n", textutil.SanitizeLine(change))
	}
	for _, note := range edit.Notes {
		fmt.Fprintf(&builder, "note: %s\n", textutil.SanitizeLine(note))
	}
	return builder.String()
}

// FormatDoctor formats one line for each of checks, with its fix on the next line.
func FormatDoctor(checks []api.DoctorCheck) string {
	var builder strings.Builder
	for _, check := range checks {
		fmt.Fprintf(&builder, "%s: %s\n", check.Name, textutil.SanitizeLine(check.Message))
		if check.Fix != "" {
			fmt.Fprintf(&builder, "  fix: %s\n", textutil.SanitizeLine(check.Fix))
		}
	}
	return builder.String()
}
