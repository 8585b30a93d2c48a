package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"webagentd/internal/test/testkit"
)

const maxReadAttempts = 40

// outputReader returns a tool's output for the page, its console or its requests, without adding to the character
// count.
type outputReader func() (string, error)

// snapshotToolDriver drives a tool that addresses controls by the references in a snapshot. It reads the page only if the previous
// replies lack the expected text, and counts only the read that contains it, so polling adds no characters.
type snapshotToolDriver struct {
	tool
	referencePattern *regexp.Regexp // matches the reference in a line of a snapshot
	readControls     outputReader
	readersBySource  map[outputSource]outputReader
	// runStep runs s on the control with reference.
	runStep func(s taskStep, reference string) (string, error)

	homeDir          string
	snapshot         string // the most recent list of the page's controls
	lastReplies      string // the replies to the last group of steps
	snapshotStepsKey string // the last group of steps that was resolved with snapshot
}

func (p *snapshotToolDriver) newCommand(program string, args ...string) *exec.Cmd {
	if p.homeDir == "" {
		p.homeDir = testkit.TempDir(p.t)
	}
	command := exec.Command(program, args...)
	command.Dir = p.homeDir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.homeDir, p.getMarkerVariable(), "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1",
	}
	return command
}

// recordOpenReply counts reply, the result of opening a page, resets the snapshot state, and returns err.
func (p *snapshotToolDriver) recordOpenReply(reply string, err error) error {
	p.countReply(reply)
	p.lastReplies = reply
	p.snapshotStepsKey = ""
	return err
}

// findReferences returns the reference of each step's target in snapshot, or nil if one is missing.
func (p *snapshotToolDriver) findReferences(snapshot string, steps []taskStep) (references []string) {
	for _, s := range steps {
		label := regexp.QuoteMeta(s.Target)
		line := regexp.MustCompile(fmt.Sprintf(`(?im)^.*\b(%s) "%s:?( Open)? ?".*$`, s.rolePattern, label)).
			FindString(snapshot)
		match := p.referencePattern.FindStringSubmatch(line)
		if match == nil {
			return nil
		}
		references = append(references, match[1])
	}
	return references
}

// readUntil returns p.lastReplies if hasExpectedText is true for it, and otherwise polls read until hasExpectedText is
// true for its result.
func (p *snapshotToolDriver) readUntil(read outputReader, hasExpectedText func(string) bool) (string, error) {
	if hasExpectedText(p.lastReplies) {
		return p.lastReplies, nil
	}
	var text string
	var err error
	for range maxReadAttempts {
		if text, err = read(); err == nil && hasExpectedText(text) {
			p.countReply(text)
			return text, nil
		}
		time.Sleep(250 * time.Millisecond)
	}
	return "", errors.Join(fmt.Errorf("no read contained the expected text; the last returned %.600q", text), err)
}

func (p *snapshotToolDriver) runSteps(steps []taskStep) (err error) {
	if key := fmt.Sprint(steps); key != p.snapshotStepsKey {
		p.snapshot, err = p.readUntil(p.readControls,
			func(text string) bool { return p.findReferences(text, steps) != nil })
		if err != nil {
			return err
		}
		p.snapshotStepsKey = key
	}
	for i, reference := range p.findReferences(p.snapshot, steps) {
		if p.lastReplies, err = p.runStep(steps[i], reference); err != nil {
			return err
		}
		p.countReply(p.lastReplies)
	}
	return nil
}

func (p *snapshotToolDriver) findExpectedOutput(source outputSource, expectedOutput string) error {
	_, err := p.readUntil(p.readersBySource[source], func(text string) bool { return strings.Contains(text, expectedOutput) })
	return err
}

// readFailedRequest returns the result of listRequests, followed by that of getRequest for the ID that the group of
// idPattern finds in the list.
func readFailedRequest(listRequests outputReader, idPattern string, getRequest func(id string) (string, error)) (string, error) {
	list, err := listRequests()
	match := regexp.MustCompile(idPattern).FindStringSubmatch(list)
	if err != nil || match == nil {
		return list, err
	}
	details, err := getRequest(match[1])
	return list + details, err
}
