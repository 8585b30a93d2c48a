package main

import (
	"slices"
	"strings"

	"charm.land/huh/v2"

	"webagentd/config/edit"
	"webagentd/ipc/api"
)

// modelDownloadPath identifies the menu row that requests a download. It is not a setting.
const modelDownloadPath = "ranking.download"

// menuSections maps the first key of a setting's short path to its heading in the menu.
var menuSections = map[string]string{
	"search": "Search", "fetch": "Fetch", "headless": "Browser", "proxy": "Network", "network": "Network",
	"ranking": "Ranking", "cache": "Cache", "presentation": "Display",
}

// menuRow is one setting in the menu. Its embedded Value is the saved value.
type menuRow struct {
	api.FormField
	editedValue string
}

// menuRows are the rows of one scope, in display order.
type menuRows []*menuRow

// newMenuRows returns a row for each of fields. If modelDownload is not nil, it follows the ranking.model row.
func newMenuRows(fields []api.FormField, modelDownload *api.FormField) (rows menuRows) {
	for _, field := range fields {
		rows = append(rows, &menuRow{FormField: field, editedValue: field.Value})
		if field.Path == "ranking.model" && modelDownload != nil {
			rows = append(rows, &menuRow{FormField: *modelDownload, editedValue: modelDownload.Value})
		}
	}
	return rows
}

// filterVisible returns the rows that have no condition, or whose condition is true for the edited values.
func (rows menuRows) filterVisible() menuRows {
	return slices.DeleteFunc(slices.Clone(rows), func(row *menuRow) bool {
		return row.When != nil && !slices.ContainsFunc(rows, func(otherRow *menuRow) bool {
			return otherRow.Path == row.When.Path && slices.Contains(row.When.Values, otherRow.editedValue)
		})
	})
}

// collectValues returns the edited value of each visible setting, by path.
func (rows menuRows) collectValues() map[string]string {
	values := map[string]string{}
	for _, row := range rows.filterVisible() {
		values[row.Path] = row.editedValue
	}
	delete(values, modelDownloadPath)
	return values
}

func (rows menuRows) hasChanges() bool {
	return slices.ContainsFunc(rows.filterVisible(), (*menuRow).isChanged)
}

func (rows menuRows) isModelDownloadRequested() bool {
	return slices.ContainsFunc(rows, func(row *menuRow) bool { return row.Path == modelDownloadPath && row.isChanged() })
}

func (row *menuRow) isChanged() bool { return row.editedValue != row.Value }

func (row *menuRow) getSection() string {
	key, _, _ := strings.Cut(strings.TrimPrefix(row.Path, "backends."), ".")
	return menuSections[key]
}

// newInput returns the input field that edits row, and a function that returns the field's current value.
func (row *menuRow) newInput() (input huh.Field, getValue func() string) {
	var options []huh.Option[string]
	for _, choice := range row.Choices {
		options = append(options, huh.NewOption(choice.Label, choice.Value))
	}
	value := row.editedValue
	getValue = func() string { return strings.TrimSpace(value) }
	switch {
	case row.Many:
		selectedValues := strings.Fields(strings.ReplaceAll(value, ",", " "))
		input = huh.NewMultiSelect[string]().Title(row.Title).Description(row.Help).Value(&selectedValues).Options(options...)
		return input, func() string { return strings.Join(selectedValues, ", ") }
	case len(options) > 0:
		return huh.NewSelect[string]().Title(row.Title).Description(row.Help).Value(&value).Options(options...), getValue
	}
	validate := func(text string) error {
		if text == row.Value { // row.Value may contain a masked secret, which must not be saved
			return nil
		}
		return edit.CheckFormValue(row.Path, text)
	}
	return huh.NewInput().Title(row.Title).Description(row.Help).Value(&value).Validate(validate), getValue
}
