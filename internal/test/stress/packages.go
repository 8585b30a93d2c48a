package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"webagentd/internal/test/samples"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// publishedPackageCount is small, so that clients often download and index the same package concurrently.
const publishedPackageCount = 40

// newRegistryHandler returns an npm registry in which the package kit-N is about topic N.
func newRegistryHandler(t testkit.T) http.HandlerFunc {
	return func(out http.ResponseWriter, r *http.Request) {
		var topic int
		if _, err := fmt.Sscanf(r.URL.Path, "/kit-%d", &topic); err != nil {
			http.NotFound(out, r)
			return
		}
		name := fmt.Sprint("kit-", topic)
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			_, _ = out.Write(samples.BuildTarball(t, samples.GeneratePackage(name, formatTopicMarker(topic), 3)))
			return
		}
		const metadata = `{"versions": {%q: {"dist": {"tarball": "http://%s/%s.tgz"}}}}`
		fmt.Fprintf(out, metadata, samples.PackageVersion, r.Host, name)
	}
}

// newPackageJobs returns jobs that query a downloaded package, and a package in config.ProjectDir that they edit before
// each call.
func newPackageJobs(config clientConfig) []clientJob {
	variables := api.Variables{"npm_config_registry": config.Network.RegistryURL}
	daemon := &client.Client{Name: "stress", Executable: config.Executable, Variables: variables}
	common := api.Common{Project: config.ProjectDir, Timeout: 60}
	queryDownloaded := func(ctx context.Context, topic int) (any, error) {
		packageTopic := topic % publishedPackageCount
		url := fmt.Sprintf("npm:kit-%d@%s", packageTopic, samples.PackageVersion)
		reply, err := daemon.Fetch(ctx, api.FetchRequest{Common: common, URL: url, View: api.View{Query: "retry budget"}})
		if err != nil {
			return nil, err
		}
		if !strings.Contains(reply.Content, samples.FormatAnswer(formatTopicMarker(packageTopic))) {
			return nil, newWrongReplyError("%s lacks its answer: %.300s", url, reply.Content)
		}
		return formatTopicMarker(topic), nil
	}
	queryEdited := func(ctx context.Context, topic int) (any, error) {
		if err := installPackage(config.ProjectDir, topic); err != nil {
			return nil, newWrongReplyError("installing the package: %v", err)
		}
		request := api.ExploreRequest{Common: common, Query: "Which setting controls the retry budget of a workerkit worker?"}
		return daemon.Explore(ctx, request)
	}
	return []clientJob{
		{"downloaded package", 6, queryDownloaded, []api.Code{""}},
		{"edited package", 6, queryEdited, []api.Code{""}},
	}
}

// installPackage overwrites the dependency workerkit of projectDir with one about topic. Its version does not change.
func installPackage(projectDir string, topic int) error {
	packageDir := filepath.Join(projectDir, "node_modules", "workerkit")
	manifest := []byte(`{"dependencies": {"workerkit": "*"}}`)
	err := errors.Join(
		os.MkdirAll(filepath.Join(packageDir, "src"), 0o700),
		os.WriteFile(filepath.Join(projectDir, "package.json"), manifest, 0o600),
	)
	for path, content := range samples.GeneratePackage("workerkit", formatTopicMarker(topic), 1) {
		err = errors.Join(err, os.WriteFile(filepath.Join(packageDir, path), content, 0o600))
	}
	return err
}
