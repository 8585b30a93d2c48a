package textutil

import (
	"fmt"
	"strings"
	"time"
)

// FormatByteSize formats size in bytes, KB or MB.
func FormatByteSize(size int64) string {
	switch {
	case size >= 1<<20:
		return strings.Replace(fmt.Sprintf("%.1f MB", float64(size)/(1<<20)), ".0", "", 1)
	case size >= 1<<10:
		return fmt.Sprintf("%d KB", size>>10)
	}
	return fmt.Sprintf("%d bytes", size)
}

// FormatDuration formats d in a single unit, such as "3 hours".
func FormatDuration(d time.Duration) string {
	unit := time.Second
	name := "second"
	switch {
	case d >= 48*time.Hour:
		unit = 24 * time.Hour
		name = "day"
	case d >= 2*time.Hour:
		unit = time.Hour
		name = "hour"
	case d >= 2*time.Minute:
		unit = time.Minute
		name = "minute"
	}
	return FormatCount(int(d.Round(unit)/unit), name)
}

// FormatCount formats count with noun, whose plural ends in s, as in "1 page" or "3 pages".
func FormatCount(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
