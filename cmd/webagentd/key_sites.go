package main

import (
	"maps"
	"os"
	"slices"
	"strings"

	"webagentd/config"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// isSiteArgument reports whether input is an origin. Variable and service names contain no dot or colon.
func isSiteArgument(input string) bool {
	return strings.ContainsAny(input, ".:") || input == "localhost"
}

// resolveHeadersProject loads the config under dirs and returns the project directory that saved headers are limited
// to, or "" without --project.
func (a *app) resolveHeadersProject(dirs paths.Paths) string {
	if !a.hasProjectFlag {
		return ""
	}
	return config.Load(dirs, a.project).ProjectDir()
}

func (a *app) setHeaders(dirs paths.Paths, input string) error {
	origin, err := config.ParseOrigin(input)
	if err != nil {
		return err
	}
	text, err := readHeaderLines()
	if err != nil {
		return err
	}
	site := config.SiteHeaders{Origin: origin, Project: a.resolveHeadersProject(dirs)}
	if site.Headers, err = config.ParseHeaders(text); err != nil {
		return err
	}
	if len(site.Headers) == 0 {
		return api.Errorf(api.InvalidRequest, "no header was given for %s", origin).
			WithHint("to remove them: webagentd key remove %s", textutil.QuoteShellWord(origin))
	}
	err = config.EditHeaders(dirs, func(sites []config.SiteHeaders) ([]config.SiteHeaders, error) {
		return append(
			slices.DeleteFunc(sites, func(s config.SiteHeaders) bool { return s.Origin == origin && s.Project == site.Project }),
			site,
		), nil
	})
	if err != nil {
		return err
	}
	reply := &api.EditReply{
		File:    config.BuildHeadersPath(dirs),
		Trust:   api.TrustNotNeeded,
		Changes: []string{describeHeaders(site)},
	}
	if strings.HasPrefix(origin, "http:") {
		reply.Notes = []string{"over http they are sent only if allowHosts or allowRanges permits this host"}
	}
	return a.printEdit(reply)
}

// readHeaderLines reads all of stdin. On a terminal it reads lines without echo until an empty one.
func readHeaderLines() (string, error) {
	if !isTerminal(os.Stdin) {
		return readSecret("")
	}
	var lines []string
	err := withHiddenInput(func(readLine func(prompt string) (string, error)) error {
		for {
			line, err := readLine("Name: value, or Enter to finish (hidden): ")
			if err != nil || strings.TrimSpace(line) == "" {
				return err
			}
			lines = append(lines, line)
		}
	})
	return strings.Join(lines, "\n"), err
}

// removeHeaders removes the headers saved for the origin input: those of one project with --project, and otherwise all.
func (a *app) removeHeaders(dirs paths.Paths, input string) error {
	origin, err := config.ParseOrigin(input)
	if err != nil {
		return err
	}
	project := a.resolveHeadersProject(dirs)
	err = config.EditHeaders(dirs, func(sites []config.SiteHeaders) ([]config.SiteHeaders, error) {
		remainingSites := slices.DeleteFunc(slices.Clone(sites),
			func(s config.SiteHeaders) bool { return s.Origin == origin && (project == "" || s.Project == project) })
		if len(remainingSites) == len(sites) {
			return nil, api.Errorf(api.InvalidRequest, "no headers are saved for %s", origin).WithHint("see: webagentd key list")
		}
		return remainingSites, nil
	})
	if err != nil {
		return err
	}
	return a.printEdit(&api.EditReply{
		File:    config.BuildHeadersPath(dirs),
		Trust:   api.TrustNotNeeded,
		Changes: []string{"removed the headers for " + origin},
	})
}

// describeHeaders lists the header names of site without their values.
func describeHeaders(site config.SiteHeaders) string {
	text := site.Origin + " gets " + strings.Join(slices.Sorted(maps.Keys(site.Headers)), ", ")
	if site.Project != "" {
		text += " in " + textutil.SanitizeLine(site.Project)
	}
	return text
}
