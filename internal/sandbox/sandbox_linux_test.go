package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

func TestAppArmorProfilesCompile(t *testing.T) {
	parser := testkit.RequireProgram(t, "apparmor_parser")
	packagedProfile, err := os.ReadFile(filepath.Join(testkit.FindRepositoryRoot(), "scripts/packaging/apparmor/webagentd"))
	testkit.RequireNoError(t, err)
	_, abiErr := os.Stat("/etc/apparmor.d/abi/4.0")
	for _, profile := range []string{string(packagedProfile), formatAppArmorProfile(`/home/a b/[x]/"bin"/webagentd`)} {
		if !strings.Contains(profile, "userns,") {
			t.Errorf("the profile lacks the userns rule:\n%s", profile)
		}
		if abiErr != nil { // AppArmor 3 does not support the userns rule
			profile = strings.NewReplacer("abi/4.0", "abi/3.0", "userns,", "").Replace(profile)
		}
		command := exec.Command(parser, "--skip-kernel-load", "--skip-cache")
		command.Stdin = strings.NewReader(profile)
		if output := testkit.Run(t, command); output.Status != 0 {
			t.Errorf("%s\n%+v", profile, output)
		}
	}
}

func TestNamespaceHintContainsCommand(t *testing.T) {
	for setting, expected := range map[string]string{
		"kernel.apparmor_restrict_unprivileged_userns=1": `"/opt/webagentd" flags=(unconfined) { userns, }' | sudo tee`,
		"kernel.unprivileged_userns_clone=0":             "echo kernel.unprivileged_userns_clone=1 | sudo tee",
		"kernel.unprivileged_userns_clone=1":             "container",
	} {
		readSysctl := func(name string) string { return strings.TrimPrefix(setting, name+"=") }
		if hint := getNamespaceHint(readSysctl, "/opt/webagentd"); !strings.Contains(hint, expected) {
			t.Errorf("%s: %s", setting, hint)
		}
	}
}

func TestParseSocketPaths(t *testing.T) {
	table := `Num       RefCount Protocol Flags    Type St Inode Path
0000000000000000: 00000002 00000000 00010000 0001 01   123 /run/with space.sock
0000000000000000: 00000003 00000000 00000000 0001 03 12345 /run/with space.sock
0000000000000000: 00000002 00000000 00010000 0001 01 12346 @/tmp/.X11-unix/X0
0000000000000000: 00000002 00000000 00010000 0001 01 12347 /tmp/a @b.sock
0000000000000000: 00000003 00000000 00000000 0001 03 12348
`
	if paths := parseSocketPaths(table); !slices.Equal(paths, []string{"/run/with space.sock", "/tmp/a @b.sock"}) {
		t.Errorf("got %q", paths)
	}
}
