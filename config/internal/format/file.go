package format

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/fileutil"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// The limits on the size of a config file and on the number of its reported problems.
const (
	MaxFileBytes = 1 << 20
	MaxProblems  = 50 // the maximum number of errors, and of warnings, per file
)

// ParseResult is the parsed content of one version of a file.
type ParseResult[T any] struct {
	Content      T
	SettingCount int  // the number of settings in Content
	IsBlank      bool // the file has no content, not even an empty object
	Problems     []api.Problem
	IncludedFile FileState // the file that caFile names; its content is part of Content
}

func (r ParseResult[T]) IsRejected() bool { return slices.ContainsFunc(r.Problems, IsError) }

func IsError(p api.Problem) bool { return !p.Warning }

func NewFailedResult[T any](file string, err error) ParseResult[T] {
	return ParseResult[T]{
		Problems: []api.Problem{{Message: textutil.SanitizeLine(fmt.Sprintf("%s: %v", file, unwrapPathError(err)))}},
	}
}

func unwrapPathError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// FileState is the result of reading a file. The zero value means no file.
type FileState struct {
	File string
	Data []byte
	Err  error
}

func ReadFileState(file string) FileState {
	if file == "" {
		return FileState{}
	}
	data, err := ReadFile(file)
	return FileState{file, data, err}
}

// Equal compares a and b by content, because two versions of a file can have the same size and modification time.
func (a FileState) Equal(b FileState) bool {
	return a.File == b.File && bytes.Equal(a.Data, b.Data) && fmt.Sprint(a.Err) == fmt.Sprint(b.Err)
}

func IsNotExist(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Stat is os.Stat, except that its error does not satisfy IsNotExist when name or its directory is a dangling symlink,
// such as one to an unmounted disk.
func Stat(name string) (fs.FileInfo, error) {
	// The directory is checked first, since it is missing for most project files.
	if _, err := statTarget(filepath.Dir(name)); err != nil {
		return nil, err
	}
	return statTarget(name)
}

// statTarget is os.Stat, except that its error does not satisfy IsNotExist when name is a dangling symlink.
func statTarget(name string) (fs.FileInfo, error) {
	info, err := os.Lstat(name)
	if err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return info, err
	}
	if info, err = os.Stat(name); !IsNotExist(err) {
		return info, err
	}
	target, readlinkErr := os.Readlink(name)
	if readlinkErr != nil {
		return nil, err // the symlink was removed or replaced after Lstat
	}
	return nil, fmt.Errorf("the symlink %s points to %s, which does not exist; restore the target, or remove the symlink",
		filepath.Base(name), target)
}

// ReadFile reads name if it is a regular file of at most MaxFileBytes. A cloned project could link it to a pipe or a
// device.
func ReadFile(name string) ([]byte, error) {
	if _, err := Stat(name); err != nil {
		return nil, err
	}
	return fileutil.ReadRegular(name, MaxFileBytes)
}

// NewInvalidConfigError combines the errors in problems into one invalid_config error.
func NewInvalidConfigError(problems []api.Problem) *errcode.Error {
	const maxMessages = 5
	var messages []string
	for _, problem := range problems {
		if IsError(problem) {
			messages = append(messages, problem.Message)
		}
	}
	if omittedCount := len(messages) - maxMessages; omittedCount > 0 {
		messages = append(messages[:maxMessages], fmt.Sprintf("and %d more, which `webagentd doctor` lists", omittedCount))
	}
	return errcode.Errorf(errcode.InvalidConfig, "%s", strings.Join(messages, "; "))
}

// ListUserFiles returns the path of the config file in p.Config, followed by pi-web-agent's, which is a read-only
// fallback.
func ListUserFiles(p paths.Paths) []string {
	userFile := filepath.Join(p.Config, "config.json")
	home, err := os.UserHomeDir()
	if p.Home != "" || err != nil {
		return []string{userFile}
	}
	return []string{userFile, filepath.Join(home, ".pi/agent", piWebAgentConfigFile)}
}

// ListProjectFiles returns the path of the config file of the project in dir, followed by pi-web-agent's.
func ListProjectFiles(dir string) []string {
	return []string{
		filepath.Join(dir, ".webagentd/config.json"),
		filepath.Join(dir, ".pi", piWebAgentConfigFile),
	}
}
