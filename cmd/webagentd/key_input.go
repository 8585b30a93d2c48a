package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"webagentd/internal/base/jsonedit"
	"webagentd/ipc/api"
)

const maxKeyBytes = 64 << 10

func readSecret(name string) (string, error) {
	var data []byte
	var err error
	if isTerminal(os.Stdin) {
		err = withHiddenInput(func(readLine func(prompt string) (string, error)) error {
			line, err := readLine(name + " (hidden): ")
			data = []byte(line)
			return err
		})
	} else {
		data, err = io.ReadAll(io.LimitReader(os.Stdin, maxKeyBytes+1))
	}
	if err != nil {
		return "", err
	}
	if len(data) > maxKeyBytes {
		return "", api.Errorf(api.TooLarge, "the key exceeds the limit of %d bytes", maxKeyBytes)
	}
	data, err = jsonedit.DecodeText(data)
	return strings.TrimSpace(string(data)), err
}

// withHiddenInput calls callback with a function that reads a line without echo. It restores the terminal afterwards,
// also after Ctrl-C.
func withHiddenInput(callback func(readLine func(prompt string) (string, error)) error) error {
	stdin := int(os.Stdin.Fd())
	state, err := term.MakeRaw(stdin)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(stdin, state) }()
	err = callback(term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "").ReadPassword)
	if errors.Is(err, io.EOF) {
		fmt.Fprint(os.Stderr, "\r\n")
		return exitCode(1)
	}
	return err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
