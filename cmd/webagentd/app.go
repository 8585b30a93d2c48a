package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// app contains the flag values and the client that all commands share.
type app struct {
	outputJSON          bool
	project             string // an absolute path after initializeClient
	hasProjectFlag      bool   // true if --project was set
	timeout             secondsFlag
	isClientInitialized bool // true once initializeClient has run, after which an error is not a usage error
	client              *client.Client
}

func (a *app) initializeClient(command *cobra.Command, _ []string) error {
	if err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
		return err
	}
	// If the working directory was deleted, there is no project.
	a.project, _ = filepath.Abs(a.project)
	a.hasProjectFlag = command.Flags().Changed("project")
	// The mcp command ignores an invalid directory from an editor, and log also accepts a deleted project.
	if a.hasProjectFlag && command.Name() != "mcp" && command.Name() != "log" {
		if info, err := os.Stat(a.project); err != nil || !info.IsDir() {
			return fmt.Errorf("--project %s is not a directory", a.project)
		}
	}
	executablePath, _ := os.Executable()
	a.client = &client.Client{Name: "cli", Executable: executablePath, Warn: func(message string) { a.printNotef("%s", message) }}
	a.isClientInitialized = true
	return checkSandboxAllows(command)
}

// buildCommonFields returns the request fields that --project and --timeout set.
func (a *app) buildCommonFields() api.Common {
	return api.Common{Project: a.project, Timeout: float64(a.timeout)}
}

// callAndPrint sends request to endpoint, and prints the reply as JSON with --json, or else the result of formatText.
func callAndPrint[Req api.Request, Reply any](
	ctx context.Context, a *app, endpoint api.Endpoint[Req, Reply], request Req, formatText func(*Reply) string,
) error {
	reply, err := callWithProgress(ctx, a, endpoint, request)
	if err != nil {
		return err
	}
	return a.printReply(reply, func() string { return formatText(reply) })
}

// callWithProgress sends request to endpoint, and shows progress messages if stderr is a terminal.
func callWithProgress[Req api.Request, Reply any](
	ctx context.Context, a *app, endpoint api.Endpoint[Req, Reply], request Req,
) (*Reply, error) {
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 && os.Getenv("TERM") != "dumb" {
		const clearLine = "\r\x1b[K"
		defer fmt.Fprint(os.Stderr, clearLine)
		ctx = client.WithProgress(ctx, func(message string) {
			fmt.Fprint(os.Stderr, clearLine+textutil.Truncate(textutil.SanitizeLine(message), width-1))
		})
	}
	return client.Call(ctx, a.client, endpoint, request)
}

// printReply writes reply as JSON to stdout with --json, and otherwise the result of formatText.
func (a *app) printReply(reply any, formatText func() string) error {
	if a.outputJSON {
		return a.printJSON(reply)
	}
	sanitizedText := textutil.Sanitize(formatText())
	if sanitizedText != "" && !strings.HasSuffix(sanitizedText, "\n") {
		sanitizedText += "\n"
	}
	_, err := io.WriteString(os.Stdout, sanitizedText)
	return err
}

func (a *app) printJSON(reply any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(reply); err != nil {
		return err
	}
	_, err := os.Stdout.Write(textutil.EscapeJSON(encoded.Bytes()))
	return err
}

// secondsFlag is a pflag.Value that accepts a number of seconds or a duration.
type secondsFlag float64

func (s *secondsFlag) String() string { return strconv.FormatFloat(float64(*s), 'f', -1, 64) }
func (s *secondsFlag) Type() string   { return "seconds" }

func (s *secondsFlag) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil {
		duration, err = time.ParseDuration(text + "s")
	}
	if err != nil || duration < 0 || duration > api.MaxTimeoutSeconds*time.Second {
		return fmt.Errorf("expected up to %d seconds, such as 20 or 1m30s", api.MaxTimeoutSeconds)
	}
	*s = secondsFlag(duration.Seconds())
	return nil
}
