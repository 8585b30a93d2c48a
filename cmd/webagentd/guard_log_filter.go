package main

import (
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"webagentd/guard"
)

// logFilter selects log entries. Its zero value matches every entry.
type logFilter struct {
	refusedOnly     bool
	client, project string
	hosts           []string // patterns in the syntax of denyHosts
	since, until    timeFlag
}

// wrapHandler returns a function that calls handleEntry for each entry that matches f.
func (f logFilter) wrapHandler(handleEntry func(guard.LogEntry)) func(guard.LogEntry) {
	return func(entry guard.LogEntry) {
		if f.matches(entry) {
			handleEntry(entry)
		}
	}
}

func (f logFilter) matches(entry guard.LogEntry) bool {
	return (!f.refusedOnly || entry.Verdict == guard.VerdictRefused) &&
		(f.client == "" || matchesClient(entry.Client, f.client)) &&
		(f.project == "" || strings.HasPrefix(entry.Project+"/", strings.TrimSuffix(f.project, "/")+"/")) &&
		(len(f.hosts) == 0 || guard.MatchesHostList(f.hosts, getEntryOrigin(entry))) &&
		!entry.Time.Before(f.since.Time) &&
		(f.until.IsZero() || entry.Time.Before(f.until.Time))
}

// getEntryOrigin returns the host and port of entry as a URL. The URL is invalid for a search or a package.
func getEntryOrigin(entry guard.LogEntry) *url.URL {
	return &url.URL{Scheme: "http", Host: net.JoinHostPort(entry.Host, strconv.Itoa(int(entry.Port)))}
}

// matchesClient reports whether name equals client, or its command or program part with or without the version,
// ignoring case. For example, the client "sh (curl/8.5.0)" matches the names sh and curl.
func matchesClient(client, name string) bool {
	command, program, _ := strings.Cut(strings.TrimSuffix(client, ")"), " (")
	return strings.EqualFold(client, name) || slices.ContainsFunc([]string{command, program}, func(part string) bool {
		product, _, _ := strings.Cut(part, "/")
		return strings.EqualFold(part, name) || strings.EqualFold(product, name)
	})
}

var timeLayouts = []string{
	time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly,
}

// timeFlag is a flag value that accepts a duration before now, or a date and time in the local time zone.
type timeFlag struct{ time.Time }

func (*timeFlag) String() string { return "" }
func (*timeFlag) Type() string   { return "time" }

func (f *timeFlag) Set(text string) error {
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		f.Time = time.Now().Add(-age)
		return nil
	}
	if dayCountText, isDays := strings.CutSuffix(text, "d"); isDays {
		if dayCount, err := strconv.ParseUint(dayCountText, 10, 16); err == nil {
			f.Time = time.Now().AddDate(0, 0, -int(dayCount))
			return nil
		}
	}
	now := time.Now()
	switch {
	case text == "today":
		text = now.Format(time.DateOnly)
	case text == "yesterday":
		text = now.AddDate(0, 0, -1).Format(time.DateOnly)
	case strings.Contains(text, ":") && !strings.Contains(text, "-"):
		text = now.Format(time.DateOnly) + " " + text
	}
	for _, layout := range timeLayouts {
		if parsedTime, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			f.Time = parsedTime
			return nil
		}
	}
	return errors.New(`expected an age such as 30m or 7d, or a time such as today, 14:30 or "2027-01-08 14:30"`)
}
