package main

import (
	"cmp"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

const (
	menuKeyHelp     = "↑↓ move · enter edit · tab user/project · s save · esc quit"
	editorKeyHelp   = "esc cancel"
	menuRowFormat   = "%s %-8s %-27s%s %s" // the verbs are the cursor, section, title, change mark and value
	defaultMenuRows = 24
	defaultMenuCols = 80
)

// settingsMenu is the Bubble Tea model of the settings command. It shows either the list of rows or one row's editor.
type settingsMenu struct {
	rowsByScope map[api.Scope]menuRows
	applyEdit   func(api.EditRequest) (*api.EditReply, error)

	scope         api.Scope
	cursorIndex   int        // index into the visible rows
	editor        *rowEditor // nil while the list is shown
	message       string     // shown in place of the selected row's help until the next key press
	isConfirming  bool       // the last key press was a quit with unsaved changes
	width, height int

	reply *api.EditReply // set once the changes are saved
}

// rowEditor edits a copy of row's value.
type rowEditor struct {
	row      *menuRow
	form     *huh.Form
	getValue func() string
}

func newSettingsMenu(
	rowsByScope map[api.Scope]menuRows, scope api.Scope, applyEdit func(api.EditRequest) (*api.EditReply, error),
) *settingsMenu {
	return &settingsMenu{
		rowsByScope: rowsByScope, applyEdit: applyEdit, scope: cmp.Or(scope, api.ScopeUser),
		width: defaultMenuCols, height: defaultMenuRows,
	}
}

func (m *settingsMenu) getCurrentRows() menuRows { return m.rowsByScope[m.scope] }

func (m *settingsMenu) Init() tea.Cmd { return nil }

func (m *settingsMenu) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if size, isResize := msg.(tea.WindowSizeMsg); isResize {
		m.width = cmp.Or(size.Width, defaultMenuCols)
		m.height = cmp.Or(size.Height, defaultMenuRows)
	}
	var key string
	if keyPress, isKey := msg.(tea.KeyPressMsg); isKey {
		key = keyPress.String()
	}
	switch {
	case key == "ctrl+c":
		return m, tea.Quit
	case m.editor != nil:
		return m, m.updateEditor(msg, key)
	case key != "":
		return m, m.handleListKey(key)
	}
	return m, nil
}

func (m *settingsMenu) handleListKey(key string) tea.Cmd {
	rows := m.getCurrentRows().filterVisible()
	wasConfirming := m.isConfirming
	m.isConfirming = false
	m.message = ""
	switch key {
	case "up", "k":
		m.cursorIndex = (m.cursorIndex + len(rows) - 1) % len(rows)
	case "down", "j":
		m.cursorIndex = (m.cursorIndex + 1) % len(rows)
	case "home":
		m.cursorIndex = 0
	case "end":
		m.cursorIndex = len(rows) - 1
	case "enter":
		return m.openEditor(rows[m.cursorIndex])
	case "tab":
		m.switchScope()
	case "s":
		return m.saveChanges()
	case "esc", "q":
		if wasConfirming || !rows.hasChanges() {
			return tea.Quit
		}
		m.isConfirming = true
		m.message = "There are unsaved changes. Press s to save them, or Esc again to discard them."
	}
	return nil
}

// switchScope toggles between the user and project scopes. It does nothing while there are unsaved changes, because the
// project's rows inherit from the saved user settings.
func (m *settingsMenu) switchScope() {
	if m.getCurrentRows().hasChanges() {
		m.message = "Save or discard these changes before switching the scope."
		return
	}
	m.cursorIndex = 0
	if m.scope == api.ScopeUser {
		m.scope = api.ScopeProject
	} else {
		m.scope = api.ScopeUser
	}
}

// saveChanges writes the edited values and quits. After a failure the menu stays open, so that the edits are not lost.
func (m *settingsMenu) saveChanges() tea.Cmd {
	reply, err := m.applyEdit(api.EditRequest{Scope: m.scope, Answers: m.getCurrentRows().collectValues()})
	if err != nil {
		m.message = "Not saved: " + api.AsError(err).Message
		return nil
	}
	m.reply = reply
	return tea.Quit
}

func (m *settingsMenu) openEditor(row *menuRow) tea.Cmd {
	keyMap := huh.NewDefaultKeyMap()
	// Esc closes the editor, so it is not available to close a filter.
	keyMap.Select.Filter.Unbind()
	keyMap.MultiSelect.Filter.Unbind()
	input, getValue := row.newInput()
	form := huh.NewForm(huh.NewGroup(input)).WithKeyMap(keyMap)
	m.editor = &rowEditor{row: row, form: form, getValue: getValue}
	initCmd := form.Init()
	form.Update(tea.WindowSizeMsg{Width: m.width, Height: m.height - lipgloss.Height(editorKeyHelp)})
	return initCmd
}

// updateEditor passes msg to m.editor. If key is Enter or Esc, it closes the editor synchronously, so that the list
// receives the next key press.
func (m *settingsMenu) updateEditor(msg tea.Msg, key string) tea.Cmd {
	if key == "esc" {
		m.editor = nil
		return nil
	}
	_, cmd := m.editor.form.Update(msg)
	if key != "enter" || len(m.editor.form.Errors()) > 0 {
		return cmd
	}
	m.editor.row.editedValue = m.editor.getValue()
	m.editor = nil
	return nil
}

func (m *settingsMenu) View() tea.View {
	var view tea.View
	if m.editor != nil {
		view = tea.NewView(m.editor.form.View() + "\n" + lipgloss.NewStyle().Faint(true).Render(editorKeyHelp))
	} else {
		view = tea.NewView(m.renderList())
	}
	view.AltScreen = true
	return view
}

func (m *settingsMenu) renderList() string {
	boldStyle := lipgloss.NewStyle().Bold(true)
	dimStyle := lipgloss.NewStyle().Faint(true)
	rows := m.getCurrentRows().filterVisible()
	header := boldStyle.Render(fmt.Sprintf("webagentd: %s settings", m.scope))
	const minHelpLines = 2 // a constant footer height prevents the list from shifting when the cursor moves
	help := lipgloss.NewStyle().
		Width(m.width).
		Height(minHelpLines).
		Render(textutil.SanitizeLine(cmp.Or(m.message, rows[m.cursorIndex].Help)))
	footer := help + "\n" + dimStyle.Render(menuKeyHelp)

	pageSize := max(m.height-lipgloss.Height(footer)-2, 1) // the header and the scroll line take two rows
	firstIndex := max(min(m.cursorIndex-pageSize/2, len(rows)-pageSize), 0)
	endIndex := min(firstIndex+pageSize, len(rows))
	lines := []string{header}
	for i := firstIndex; i < endIndex; i++ {
		startsSection := i == firstIndex || rows[i].getSection() != rows[i-1].getSection()
		line := textutil.Truncate(formatMenuRow(rows[i], i == m.cursorIndex, startsSection), m.width)
		if i == m.cursorIndex {
			line = boldStyle.Render(line)
		}
		lines = append(lines, line)
	}
	scrollLine := ""
	if endIndex < len(rows) {
		scrollLine = dimStyle.Render(fmt.Sprintf("  ↓ %d more", len(rows)-endIndex))
	}
	return strings.Join(append(lines, scrollLine, footer), "\n")
}

func formatMenuRow(row *menuRow, isSelected, startsSection bool) string {
	cursor, section, changeMark := " ", "", " "
	if isSelected {
		cursor = ">"
	}
	if startsSection {
		section = row.getSection()
	}
	if row.isChanged() {
		changeMark = "*"
	}
	return fmt.Sprintf(menuRowFormat, cursor, section, row.Title, changeMark, cmp.Or(textutil.SanitizeLine(row.editedValue), "-"))
}
