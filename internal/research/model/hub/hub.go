// Package hub downloads a model from the Hugging Face hub, or from a mirror of it.
package hub

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/research/model"
	"webagentd/upstream"
)

// EndpointVariable is the environment variable with a mirror's URL, as in the hub's own clients.
const EndpointVariable = "HF_ENDPOINT"

const defaultEndpoint = "https://huggingface.co"

// Source is a hub's endpoint and the route to it.
type Source struct {
	Endpoint string // empty for the public hub
	Route    *upstream.Route
}

// Install downloads the files of release that are missing or corrupt in dir. A new dir is created atomically when it is
// complete. Calls for one dir must not overlap.
func (s Source) Install(ctx context.Context, release model.Release, dir string) (downloaded bool, err error) {
	endpoint, err := url.Parse(cmp.Or(s.Endpoint, defaultEndpoint))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return false, errcode.Errorf(errcode.InvalidConfig, "%s is not an http or https URL", EndpointVariable).
			WithHint("correct it, or unset it to use %s", defaultEndpoint)
	}
	endpoint.Path = cmp.Or(endpoint.Path, "/") // JoinPath returns a relative path for an empty one
	target := dir
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		target += ".new"
	}
	if err := os.MkdirAll(target, 0o700); err != nil {
		return false, newWriteError(err)
	}
	missing := model.Release{}
	for _, file := range release.Files {
		if file.Verify(target) != nil {
			missing.Files = append(missing.Files, file)
		}
	}
	bar := progress.NewBar(ctx, "downloading the ranking model", missing.Size())
	for _, file := range missing.Files {
		fileURL := endpoint.JoinPath(release.Name, "resolve", release.Revision, file.Name)
		if err := s.download(ctx, fileURL, file, target, bar); err != nil {
			return false, err
		}
	}
	if target != dir {
		return true, os.Rename(target, dir)
	}
	return len(missing.Files) > 0, nil
}

func (s Source) download(ctx context.Context, fileURL *url.URL, file model.File, dir string, bar *progress.Bar) error {
	response, err := backend.Download(ctx, s.Route, fileURL)
	if errcode.CodeOf(err) == errcode.HTTPStatus {
		return errcode.Errorf(errcode.HTTPStatus, "downloading the model's %s: %w", file.Name, err).
			WithHint("try again later, or name a mirror of the hub in %s", EndpointVariable)
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	path := filepath.Join(dir, file.Name)
	partFile, err := os.Create(path + ".part") // the name is fixed, so that at most one partial file remains after a crash
	if err != nil {
		return newWriteError(err)
	}
	defer os.Remove(partFile.Name())
	err = errors.Join(file.Copy(partFile, bar.Track(response.Body)), partFile.Close())
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, new(*fs.PathError)):
		return newWriteError(err)
	case errors.As(err, new(*errcode.Error)):
		return err
	case err != nil:
		return errcode.Errorf(errcode.BackendFailed, "the model's %s from %s is damaged: %w", file.Name, fileURL.Host, err).
			WithHint("it was not installed; try again, and check any proxy or mirror on the way")
	}
	return os.Rename(partFile.Name(), path)
}

func newWriteError(cause error) error {
	return errcode.Errorf(errcode.BackendFailed, "the model could not be saved: %w", cause).
		WithHint("check the space and the owner of the cache directory")
}
