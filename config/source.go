package config

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"

	"webagentd/config/internal/format"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// fileSource tracks one file across edits, and retains its last valid content.
type fileSource[T any] struct {
	stateDir       string   // the directory of the marker files; see buildMarkerPath
	candidatePaths []string // the path of webagentd's file, then that of pi-web-agent's
	parse          func(file string, data []byte) format.ParseResult[T]
	emptyContent   string // the content that explicitly means "no settings"

	file             string // the last path in candidatePaths that existed, or "" if none has
	lastValid        T
	isLoaded         bool // true if lastValid was read from a file
	isUnusable       bool // the file is invalid and there is no lastValid
	isContentMissing bool // the file had settings, and is now empty or missing
	problems         []api.Problem
	revision         int // incremented on each change of the fields above

	fileState, includedFileState format.FileState
}

// refresh rereads the file, and updates s if it has changed.
func (s *fileSource[T]) refresh() {
	currentState := s.readFirstCandidate()
	if s.revision > 0 && currentState.Equal(s.fileState) &&
		format.ReadFileState(s.includedFileState.File).Equal(s.includedFileState) {
		return
	}
	s.fileState = currentState
	s.includedFileState = format.FileState{}
	s.isContentMissing = false
	s.revision++
	switch {
	case currentState.File == "":
		s.handleMissingContent("is missing")
	case currentState.Err != nil:
		s.applyParseResult(currentState.File, format.NewFailedResult[T](currentState.File, currentState.Err))
	default:
		s.applyParseResult(currentState.File, s.parse(currentState.File, currentState.Data))
	}
}

func (s *fileSource[T]) readFirstCandidate() format.FileState {
	for _, file := range s.candidatePaths {
		if state := format.ReadFileState(file); !format.IsNotExist(state.Err) {
			return state
		}
		if s.isLoaded && file == s.file {
			break // a file that is briefly missing during a save must not switch to the fallback
		}
	}
	return format.FileState{}
}

// listWatchedFiles returns the files that s depends on.
func (s *fileSource[T]) listWatchedFiles() []string {
	if s.includedFileState.File == "" {
		return s.candidatePaths
	}
	return append(slices.Clip(s.candidatePaths), s.includedFileState.File)
}

func (s *fileSource[T]) applyParseResult(file string, r format.ParseResult[T]) {
	s.file = file
	s.includedFileState = r.IncludedFile
	switch {
	case r.IsRejected():
		s.problems = r.Problems
		s.isUnusable = !s.isLoaded
		s.addHints("fix the file")
	case r.IsBlank && !s.isLoaded && s.hadSettings(file):
		s.problems = []api.Problem{
			{
				Message: textutil.SanitizeLine(
					file + " is empty, but it previously had settings; restore them, or write " + s.emptyContent + " in it to have none",
				),
			},
		}
		s.isUnusable, s.isContentMissing = true, true
		s.addHints("fix the file")
	case r.IsBlank && s.isUnusable: // the file is being saved, so the previous errors still apply
	case r.IsBlank:
		s.handleMissingContent("is empty")
	default:
		s.lastValid = r.Content
		s.isLoaded = true
		s.isUnusable = false
		s.problems = r.Problems
		s.updateMarker(file, r.SettingCount > 0)
	}
}

func (s *fileSource[T]) handleMissingContent(description string) {
	s.problems = nil
	s.isUnusable = false
	s.isContentMissing = s.isLoaded
	if s.isLoaded {
		s.problems = []api.Problem{{Message: textutil.SanitizeLine(s.file + " " + description)}}
		s.addHints("to reset it, write " + s.emptyContent + " in it")
	} else if s.fileState.File == "" {
		s.file = ""
		s.updateMarker(s.candidatePaths[0], false)
	}
}

// buildMarkerPath returns the path of the marker file which records, for later processes, that file had settings. A
// failed save can truncate file, and using the defaults then would silently drop a proxy or a host list.
func (s *fileSource[T]) buildMarkerPath(file string) string {
	sum := digest.Of(file)
	return filepath.Join(s.stateDir, "held-settings", hex.EncodeToString(sum[:16]))
}

func (s *fileSource[T]) hadSettings(file string) bool {
	_, err := os.Stat(s.buildMarkerPath(file))
	return err == nil
}

// updateMarker creates or removes the marker of file. It ignores errors, so that settings load when the state directory
// is read-only.
func (s *fileSource[T]) updateMarker(file string, hasSettings bool) {
	markerPath := s.buildMarkerPath(file)
	if !hasSettings {
		_ = os.Remove(markerPath)
	} else if !s.hadSettings(file) {
		_ = os.MkdirAll(filepath.Dir(markerPath), 0o700)
		_ = os.WriteFile(markerPath, []byte(file+"\n"), 0o600)
	}
}

// addHints sets the hint of each error in s.problems to fixHint, followed by the error's effect on requests.
func (s *fileSource[T]) addHints(fixHint string) {
	effectText := "requests fail"
	if s.isLoaded {
		effectText = "its last valid settings stay in use"
	}
	for i, problem := range s.problems {
		if format.IsError(problem) {
			s.problems[i].Hint = fixHint + "; until then " + effectText
		}
	}
}
