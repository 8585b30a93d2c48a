package reader

import (
	"slices"
	"strings"
	"time"

	"webagentd/internal/base/textutil"
)

const fieldSeparator = " · "

// joinFields joins the fields that are not empty into one line of metadata.
func joinFields(fields ...string) string {
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), fieldSeparator)
}

// formatField returns "label: value", or "" if value is empty.
func formatField(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + value
}

// formatDate returns the date part of timestamp, which is in RFC 3339 format.
func formatDate(timestamp string) string {
	date, _, _ := strings.Cut(textutil.SanitizeLine(timestamp), "T")
	return date
}

// formatUnixDate returns the UTC date of the Unix time seconds, or "" if seconds is 0.
func formatUnixDate(seconds int64) string {
	if seconds == 0 {
		return ""
	}
	return time.Unix(seconds, 0).UTC().Format(time.DateOnly)
}

// formatCount returns "1 point" or "3 points", or "" if count is 0.
func formatCount(count int, noun string) string {
	if count == 0 {
		return ""
	}
	return textutil.FormatCount(count, noun)
}

// formatIf returns text if condition is true, and otherwise "".
func formatIf(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}
