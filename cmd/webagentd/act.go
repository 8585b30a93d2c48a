package main

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webagentd/internal/present"
	"webagentd/ipc/api"
)

func newActCommand(a *app) *cobra.Command {
	var request api.ActRequest
	var stepsJSON string
	command := &cobra.Command{
		Use:   "act [URL] [STEP...]",
		Short: "Click, fill and press keys on a dev server's page, and see what changed",
		Long: `Opens URL in a new browser session, or continues the one that --session names, and runs the steps in order. It stops
at the first step that fails, with exit status 1. The first reply is the page, with a reference such as e3 for each
control. Later replies contain only the changed lines, console messages and failed requests.

A TARGET is a reference, or a control's label or text. The steps are:

  click TARGET
  fill TARGET TEXT
  select TARGET OPTION
  press KEY              such as Enter, Tab or Control+A, in the focused element
  wait TARGET            until the control or text appears; or a duration, such as 2s

--steps takes the API's JSON instead, which has more options. With "-" it reads standard input, which keeps a password
out of the shell's history. Only allow-listed loopback hosts and those in backends.headless.actHosts can be opened.`,
		Example: `  webagentd act localhost:5173
  webagentd act localhost:5173 fill Email ada@example.com click "Sign in"
  webagentd act --session k3x7q2mbd4 click e12 wait Saved --screenshot
  webagentd act --session k3x7q2mbd4 --close`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if len(args) > 0 && !slices.Contains(api.Actions, api.Action(args[0])) {
				request.URL = args[0]
				args = args[1:]
			}
			switch {
			case request.URL == "" && request.Session == "":
				return newUsageErrorf("give a URL or --session")
			case stepsJSON != "" && len(args) > 0:
				return newUsageErrorf("give steps either as arguments or with --steps")
			case stepsJSON != "":
				request.Steps, err = decodeSteps(stepsJSON)
			default:
				request.Steps, err = parseStepArguments(args)
			}
			if err != nil {
				return err
			}
			request.Common = a.buildCommonFields()
			reply, err := callWithProgress(command.Context(), a, api.Act, request)
			if err != nil {
				return err
			}
			return a.printActReply(reply)
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Session, "session", "", "continue the session with this `id`")
	flags.StringVar(&stepsJSON, "steps", "", "the steps as a `JSON` array, or - to read that from standard input")
	flags.BoolVar(&request.Screenshot, "screenshot", false, "save a screenshot of the viewport, and print its path")
	flags.BoolVar(&request.Close, "close", false, "end the session after the steps")
	flags.IntVar(&request.Offset, "offset", 0, "print the full page from this character offset")
	request.MaxChars = flags.Int("max-chars", api.DefaultMaxChars, "maximum number of characters to print; 0 for no limit")
	return command
}

func (a *app) printActReply(reply *api.ActReply) (err error) {
	var imagePaths string
	if !a.outputJSON {
		if imagePaths, err = saveImages(reply.Images); err != nil {
			return err
		}
	}
	err = a.printReply(reply, func() string { return present.FormatAct(reply) + imagePaths })
	if err == nil && reply.FailedStep != 0 {
		return exitCode(1)
	}
	return err
}

// parseStepArguments parses args as a sequence of actions, each followed by its one or two arguments.
func parseStepArguments(args []string) (steps []api.Step, err error) {
	for len(args) > 0 {
		step := api.Step{Action: api.Action(args[0])}
		var fields []*string
		switch step.Action {
		case api.ActionClick:
			fields = []*string{&step.Target}
		case api.ActionFill, api.ActionSelect:
			fields = []*string{&step.Target, &step.Value}
		case api.ActionPress, api.ActionWait:
			fields = []*string{&step.Value}
		default: // the error omits args[0], which may be part of an unquoted password
			return nil, newUsageErrorf(
				"step %d does not start with click, fill, select, press or wait; quote a label with spaces",
				len(steps)+1)
		}
		if len(args) <= len(fields) {
			return nil, newUsageErrorf("step %d: %s needs %d arguments", len(steps)+1, step.Action, len(fields))
		}
		for i, field := range fields {
			*field = args[1+i]
		}
		steps = append(steps, step)
		args = args[1+len(fields):]
	}
	return steps, nil
}

// decodeSteps decodes source, or standard input if source is "-".
func decodeSteps(source string) (steps []api.Step, err error) {
	var input io.Reader = strings.NewReader(source)
	if source == "-" {
		input = io.LimitReader(os.Stdin, api.MaxRequestBytes)
	}
	decoder := json.NewDecoder(input)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&steps); err != nil {
		return nil, newUsageErrorf("--steps must be a JSON array of objects with action, target and value: %v", err)
	}
	return steps, nil
}
