//go:build packaging && linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"webagentd/internal/test/testkit"
)

// findReleaseFile returns the one file in dist/ that matches pattern.
func findReleaseFile(t *testing.T, pattern string) string {
	t.Helper()
	matches, _ := filepath.Glob(filepath.Join(testkit.FindRepositoryRoot(), "dist", pattern))
	if len(matches) != 1 {
		t.Fatalf("dist/%s matches %q; run scripts/release first", pattern, matches)
	}
	return matches[0]
}

// assertExploreWorks runs explore with program as a non-root user, outside the checkout.
func assertExploreWorks(t *testing.T, program string) {
	t.Helper()
	dir := testkit.TempDir(t)
	testkit.WriteFile(t, dir+"/config.json", testkit.BuildConfig(t, newEditorsFixture(t).configJSON))
	var user syscall.SysProcAttr
	if os.Getuid() == 0 {
		const nobodyUID = 65534
		user.Credential = &syscall.Credential{Uid: nobodyUID, Gid: nobodyUID}
		testkit.RequireNoError(t, os.Chown(dir, nobodyUID, nobodyUID))
		testkit.RequireNoError(t, os.Chown(dir+"/config.json", nobodyUID, nobodyUID))
	}
	runAsUser := func(args ...string) string {
		command := exec.Command(program, args...)
		command.Dir = dir
		command.Env = []string{"HOME=" + dir, "WEBAGENTD_HOME=" + dir}
		command.SysProcAttr = &user
		return mustRunCommand(t, command)
	}
	defer runAsUser("stop")
	assertContainsAll(t, runAsUser("explore", editorsQuestion), editorsAnswer)
}

func createWorldReadableDir(t *testing.T) string {
	dir := testkit.TempDir(t)
	testkit.RequireNoError(t, os.Chmod(dir, 0o755))
	return dir
}

func TestReleaseChecksums(t *testing.T) {
	check := exec.Command("sha256sum", "--check", "checksums.txt")
	check.Dir = filepath.Dir(findReleaseFile(t, "checksums.txt"))
	assertContainsAll(t, mustRunCommand(t, check), "linux_amd64.tar.gz: OK", "linux_arm64.tar.gz: OK", "darwin_amd64.tar.gz: OK",
		"darwin_arm64.tar.gz: OK", "amd64.deb: OK", "arm64.deb: OK")
}

func TestReleasePackage(t *testing.T) {
	root := createWorldReadableDir(t)
	deb := findReleaseFile(t, "*_"+runtime.GOARCH+".deb")
	mustRunCommand(t, exec.Command(testkit.RequireProgram(t, "dpkg-deb"), "--extract", deb, root))
	for path, part := range map[string]string{
		"lib/systemd/user/webagentd.service":             "ExecStart=/usr/bin/webagentd serve",
		"lib/systemd/user/webagentd.socket":              "%U",
		"share/bash-completion/completions/webagentd":    "webagentd",
		"share/zsh/vendor-completions/_webagentd":        "#compdef",
		"share/fish/vendor_completions.d/webagentd.fish": "complete",
		"share/man/man1/webagentd.1.gz":                  "\x1f\x8b",
		"share/doc/webagentd/THIRD_PARTY_NOTICES":        "The PDFium Authors",
	} {
		if content, err := os.ReadFile(filepath.Join(root, "usr", path)); !strings.Contains(string(content), part) {
			t.Errorf("no %q in %s (%v)", part, path, err)
		}
	}
	assertExploreWorks(t, root+"/usr/bin/webagentd")
}

func TestReleaseArchive(t *testing.T) {
	dir := createWorldReadableDir(t)
	archive := findReleaseFile(t, "*_linux_"+runtime.GOARCH+".tar.gz")
	listing := mustRunCommand(t, exec.Command("tar", "-xvzf", archive, "-C", dir, "--strip-components=1"))
	assertContainsAll(t, listing, "LICENSE", "THIRD_PARTY_NOTICES", "man/webagentd.1.gz", "completions/webagentd.zsh")
	assertExploreWorks(t, dir+"/webagentd")
}

func TestReleaseFromAClone(t *testing.T) {
	clone := testkit.TempDir(t)
	bin := createWorldReadableDir(t)
	mustRunCommand(t, exec.Command("git", "clone", "--quiet", "file://"+testkit.FindRepositoryRoot(), clone))
	build := exec.Command("go", "install", "-trimpath", "./cmd/webagentd")
	build.Dir = clone
	build.Env = append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
	mustRunCommand(t, build)
	assertExploreWorks(t, bin+"/webagentd")
}
