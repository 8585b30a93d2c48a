package main

import (
	"bytes"
	"context"
	"os/exec"
	"strings"

	"webagentd/ipc/api"
)

// newSandboxJobs returns jobs that run curl under the `run` command of config.Executable, with and without the proxy
// variables.
func newSandboxJobs(config clientConfig) []clientJob {
	newCurlJob := func(name string, buildURL func(topic int) string, noProxy string, expected api.Code) clientJob {
		run := func(ctx context.Context, topic int) (any, error) {
			return runSandboxedCurl(ctx, config, "--noproxy", noProxy, buildURL(topic))
		}
		return clientJob{name, 2, run, []api.Code{expected}}
	}
	pageURL := func(topic int) string { return config.Network.buildPageURL("page", topic) }
	forbiddenURL := func(int) string { return config.Network.ForbiddenURL }
	return []clientJob{
		newCurlJob("sandbox through the proxy", pageURL, "", ""),
		newCurlJob("sandbox direct", pageURL, "*", ""),
		newCurlJob("sandbox to a private address", forbiddenURL, "*", api.AddressRefused),
	}
}

// runSandboxedCurl runs curl with args in the sandbox, and returns its output. The error's code is AddressRefused if
// `run` reported a refusal.
func runSandboxedCurl(ctx context.Context, config clientConfig, args ...string) (string, error) {
	command := exec.CommandContext(ctx, config.Executable, "run", "--", "curl", "--silent", "--show-error", "--fail")
	command.Args = append(command.Args, args...)
	command.Dir = config.ProjectDir
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	switch {
	case strings.Contains(stderr.String(), "the guard refused"):
		return "", api.Errorf(api.AddressRefused, "%s", &stderr)
	case err != nil:
		return "", api.Errorf(api.ConnectFailed, "%v: %s", err, &stderr)
	}
	return string(output), nil
}
