package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// executable is the webagentd binary that clients and the service will start.
type executable struct {
	path string // an absolute path, because editors often do not inherit the shell's PATH
	// temporaryPath is the running binary if `go run` built it. Go deletes that file, so it is copied to path.
	temporaryPath string
}

func findExecutable(homeDir string) (executable, error) {
	runningPath, err := os.Executable()
	if err != nil {
		return executable{}, err
	}
	if strings.Contains(runningPath, string(filepath.Separator)+"go-build") {
		return executable{path: filepath.Join(homeDir, ".local", "bin", "webagentd"), temporaryPath: runningPath}, nil
	}
	// A package manager's symlink on PATH stays valid after an upgrade, unlike the versioned path that it points to.
	if pathOnPATH, err := exec.LookPath("webagentd"); err == nil && isSameFile(pathOnPATH, runningPath) {
		return executable{path: pathOnPATH}, nil
	}
	return executable{path: runningPath}, nil
}

func isSameFile(pathA, pathB string) bool {
	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// planCopy returns the plan that copies e.temporaryPath to e.path, or nil if the executable is not temporary.
func (e executable) planCopy() []Plan {
	if e.temporaryPath == "" {
		return nil
	}
	content, err := os.ReadFile(e.temporaryPath)
	plan := Plan{Changes: planWriteFile(e.path, content, 0o755, "")}
	if err != nil {
		plan = newFailedPlan(err)
	}
	plan.Target = "program"
	return []Plan{plan}
}
