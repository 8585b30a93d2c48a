package guard

import (
	"context"
	"net/url"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

// The values of LogEntry.Method for an Activity. Any other value is the method of a network request.
const (
	MethodSearch = "SEARCH"
	MethodRead   = "READ"
	MethodAct    = "ACT"
)

const maxLoggedDetailChars = 500

// Activity is a search, read or page action that has no network request entry in the log.
type Activity struct {
	Method    string
	URL       string   // the page URL, not normalized
	ParsedURL *url.URL // the result of weburl.Parse for URL, if the caller already has it
	Provider  string   // the name of the search provider
	Query     string   // the search query, with secrets already removed
	Source    string   // the source of the result, such as cache or index
	Action    string   // the page action, without any typed value
	ErrorCode string   // the error code, or empty on success
}

// RecordActivity logs activity for the Caller in ctx. It does not change the result of Counts.
func (l *Log) RecordActivity(ctx context.Context, activity Activity) {
	caller := getCaller(ctx)
	mask := caller.CredentialMask
	entry := LogEntry{
		Time: time.Now(), Verdict: VerdictAllowed, Method: activity.Method, Reason: activity.ErrorCode,
		Project: caller.Project, Client: caller.Client, Provider: activity.Provider, Source: activity.Source,
		Query:  textutil.Truncate(mask.Apply(activity.Query), maxLoggedDetailChars),
		Action: textutil.Truncate(mask.Apply(activity.Action), maxLoggedDetailChars),
	}
	if activity.ErrorCode == string(errcode.AddressRefused) {
		entry.Verdict = VerdictRefused
	} else if activity.ErrorCode != "" {
		entry.Verdict = VerdictFailed
	}
	u := activity.ParsedURL
	if u == nil {
		u, _ = weburl.Parse(activity.URL, nil)
	}
	if u != nil {
		t, _ := parseURLTarget(u) // weburl.Parse accepts only URLs for which parseURLTarget succeeds
		entry.URL = formatLogURL(t, u, mask)
		entry.Host = mask.Apply(t.name)
		entry.Port = t.port
	} else {
		entry.URL = textutil.Truncate(mask.Apply(weburl.Redact(activity.URL)),
			maxLoggedPathChars) // activity.URL is a package URL
	}
	l.writeEntry(entry)
}
