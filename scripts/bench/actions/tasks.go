package main

import (
	"strings"

	"webagentd/ipc/api"
)

// outputSource identifies the output that contains a task's result.
type outputSource int

const (
	sourcePage outputSource = iota
	sourceConsole
	sourceNetwork
)

// taskStep is an api.Step, with the ARIA roles by which a peer's snapshot may list its target.
type taskStep struct {
	api.Step
	rolePattern string
}

// benchmarkTask succeeds if a tool's output from source contains expectedOutput after stepGroups have run.
type benchmarkTask struct {
	name, url      string
	stepGroups     [][]taskStep // the targets of each group appear only after the previous group has run
	source         outputSource
	expectedOutput string
}

func newClickStep(rolePattern, label string) taskStep {
	return taskStep{api.Step{Action: api.ActionClick, Target: label}, rolePattern}
}

func newFillStep(label, value string) taskStep {
	return taskStep{api.Step{Action: api.ActionFill, Target: label, Value: value}, "textbox|searchbox"}
}

// listTasks returns the tasks for apps. uniqueName is the name of the group that is added to Django's database, and
// must differ between tools.
func listTasks(apps appURLs, uniqueName string) []benchmarkTask {
	signInSteps := []taskStep{
		newFillStep("Email", "ada@example.com"),
		newFillStep("Password", adminPassword),
		newClickStep("button", "Sign in"),
	}
	logInSteps := []taskStep{
		newFillStep("Username", adminName),
		newFillStep("Password", adminPassword),
		newClickStep("button", "Log in"),
	}
	saveStep := newClickStep("button", "Save")
	weakPassword := strings.Repeat("x", 5)
	return []benchmarkTask{
		{"React: sign in", apps.react, [][]taskStep{signInSteps}, sourcePage, "Showing 40 orders"},
		{
			"React: search",
			apps.react,
			[][]taskStep{signInSteps, {newFillStep("Search", "Customer 12")}},
			sourcePage,
			"Showing 1 orders",
		},
		{
			"React: create in a dialog",
			apps.react,
			[][]taskStep{
				signInSteps,
				{newClickStep("button", "New order")},
				{newFillStep("Customer", "Zed"), newClickStep("combobox", "Status")},
				{newClickStep("option", "Paid")},
				{newClickStep("button", "Create")},
			},
			sourcePage,
			"Created a Paid order for Zed",
		},
		{
			"React: find an exception",
			apps.react,
			[][]taskStep{signInSteps, {newClickStep("button", "Export")}},
			sourceConsole,
			"reading 'city'",
		},
		{
			"React: find an API error",
			apps.react,
			[][]taskStep{signInSteps, {newClickStep("button", "Refund")}},
			sourceNetwork,
			"currency is required",
		},
		{
			"Vue: add",
			apps.vue,
			[][]taskStep{{newFillStep("Title", "Milk"), newClickStep("button", "Add")}},
			sourcePage,
			"16 of 21 open",
		},
		{
			"Vue: confirm",
			apps.vue,
			[][]taskStep{{newClickStep("button", "Clear done")}, {newClickStep("button", "OK")}},
			sourcePage,
			"15 of 15 open",
		},
		{
			"Django: add a group",
			apps.django + "auth/group/add/",
			[][]taskStep{logInSteps, {newFillStep("Name", uniqueName), saveStep}},
			sourcePage,
			"was added successfully",
		},
		{
			"Django: see a validation error",
			apps.django + "auth/user/add/",
			[][]taskStep{
				logInSteps,
				{
					newFillStep("Username", "bob"),
					newFillStep("Password", weakPassword),
					newFillStep("Password confirmation", weakPassword),
					saveStep,
				},
			},
			sourcePage,
			"This password is too short",
		},
		{
			"Django: search",
			apps.django + "auth/user/",
			[][]taskStep{logInSteps, {newFillStep("Search", "nobody"), newClickStep("button", "Search")}},
			sourcePage,
			"0 results",
		},
	}
}
