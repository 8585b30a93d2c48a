package headless

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

const (
	versionsURL = "https://googlechromelabs.github.io" +
		"/chrome-for-testing/last-known-good-versions-with-downloads.json"
	headlessShellName = "chrome-headless-shell"
	maxVersionsBytes  = 4 << 20
	maxArchiveBytes   = 512 << 20
	maxUnpackedBytes  = 2 << 30
)

func getInstallDir(cacheDir string) string { return filepath.Join(cacheDir, "browser") }
func getInstalledPath(cacheDir string) string {
	return filepath.Join(getInstallDir(cacheDir), headlessShellName)
}
func getVersionFilePath(dir string) string { return filepath.Join(dir, "webagentd-version") }

// getPlatformName returns Chrome for Testing's name for this operating system and architecture.
func getPlatformName() string {
	names := map[string]string{
		"linux/amd64":  "linux64",
		"linux/arm64":  "linux-arm64",
		"darwin/amd64": "mac-x64",
		"darwin/arm64": "mac-arm64",
	}
	return names[runtime.GOOS+"/"+runtime.GOARCH]
}

// Install downloads the current stable headless shell from Chrome for Testing through route, unless that version is
// installed. The previous version is replaced only after the new one has been unpacked and launched.
func (b *Browser) Install(ctx context.Context, route *upstream.Route) (*api.InstallBrowserReply, error) {
	if !b.installMu.TryLock() {
		return nil, errcode.Errorf(errcode.Busy, "another browser installation is in progress")
	}
	defer b.installMu.Unlock()
	version, rawURL, err := fetchStableRelease(ctx, route)
	if err != nil {
		return nil, err
	}
	dir := getInstallDir(b.options.CacheDir)
	reply := &api.InstallBrowserReply{Version: version, Path: getInstalledPath(b.options.CacheDir)}
	if installed, _ := os.ReadFile(getVersionFilePath(dir)); string(installed) == version {
		if _, err := os.Stat(reply.Path); err == nil {
			return reply, nil
		}
	}
	stagingDir := dir + ".new"
	defer os.RemoveAll(stagingDir)
	if err := errors.Join(os.RemoveAll(stagingDir), os.MkdirAll(stagingDir, 0o700)); err != nil {
		return nil, err
	}
	unpackedDir, err := downloadShell(ctx, route, rawURL, stagingDir)
	if err != nil {
		return nil, err
	}
	testProcess, err := launchProcess(ctx, filepath.Join(unpackedDir, headlessShellName), stagingDir, false)
	if err != nil {
		return nil, err
	}
	testProcess.close()
	b.removeAllInstances()
	if err := os.WriteFile(getVersionFilePath(unpackedDir), []byte(version), 0o600); err != nil {
		return nil, err
	}
	reply.Downloaded = true
	return reply, errors.Join(os.RemoveAll(dir), os.Rename(unpackedDir, dir))
}

func fetchStableRelease(ctx context.Context, route *upstream.Route) (version, rawURL string, err error) {
	response, err := openHTTPS(ctx, route, versionsURL)
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	var list struct {
		Channels map[string]struct {
			Version   string
			Downloads map[string][]struct{ Platform, URL string }
		}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxVersionsBytes)).Decode(&list); err != nil {
		return "", "", errcode.Errorf(errcode.BackendFailed, "Chrome for Testing's version list is not valid JSON").
			WithHint("try again later")
	}
	stable := list.Channels["Stable"]
	for _, download := range stable.Downloads[headlessShellName] {
		if download.Platform == getPlatformName() && stable.Version != "" {
			return textutil.SanitizeLine(stable.Version), download.URL, nil
		}
	}
	return "", "", errcode.Errorf(errcode.NoBackend, "Chrome for Testing has no headless shell for %s/%s", runtime.GOOS, runtime.GOARCH).
		WithHint("install Chromium with the system's package manager")
}

// openHTTPS requests rawURL, which must use HTTPS: the version list has no checksums, so only TLS authenticates a
// download.
func openHTTPS(ctx context.Context, route *upstream.Route, rawURL string) (*http.Response, error) {
	target, err := url.Parse(rawURL)
	if err != nil || target.Scheme != "https" {
		return nil, errcode.Errorf(errcode.BackendFailed, "the download URL %q is not over HTTPS", rawURL)
	}
	return backend.Download(ctx, route, target)
}

// downloadShell downloads the archive at rawURL through route, unpacks it under stagingDir, and returns the
// executable's directory.
func downloadShell(ctx context.Context, route *upstream.Route, rawURL, stagingDir string) (string, error) {
	response, err := openHTTPS(ctx, route, rawURL)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	archive, err := os.CreateTemp(stagingDir, "zip")
	if err != nil {
		return "", err
	}
	defer archive.Close()
	bar := progress.NewBar(ctx, "downloading the headless shell", response.ContentLength)
	size, err := io.CopyN(archive, bar.Track(response.Body), maxArchiveBytes)
	if err == nil {
		return "", errcode.Errorf(errcode.TooLarge, "the download is larger than %d MB", maxArchiveBytes>>20)
	}
	unpackedDir := filepath.Join(stagingDir, headlessShellName)
	if errors.Is(err, io.EOF) {
		progress.Report(ctx, "unpacking the headless shell")
		err = extractZipDir(archive, size, headlessShellName+"-"+getPlatformName(), unpackedDir)
	}
	if err != nil {
		return "", errcode.Errorf(errcode.BackendFailed, "the browser's download failed: %w", err).
			WithHint("nothing was changed; try again")
	}
	return unpackedDir, nil
}

// extractZipDir copies dir from archive, which has size bytes, to targetDir. zip.Reader rejects paths that escape the
// archive.
func extractZipDir(archive io.ReaderAt, size int64, dir, targetDir string) error {
	files, err := zip.NewReader(archive, size)
	if err != nil {
		return err
	}
	var total uint64
	for _, file := range files.File {
		total += min(file.UncompressedSize64, maxUnpackedBytes)
		if total >= maxUnpackedBytes {
			return fmt.Errorf("the archive unpacks to more than %d MB", maxUnpackedBytes>>20)
		}
		if file.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("the archive entry %q is a symbolic link", file.Name)
		}
	}
	contents, err := fs.Sub(files, dir)
	if err != nil {
		return err
	}
	if err := os.CopyFS(targetDir, contents); err != nil {
		return err
	}
	return os.Chmod(filepath.Join(targetDir, headlessShellName), 0o700)
}
