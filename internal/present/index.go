package present

import (
	"fmt"
	"strings"
	"time"

	"webagentd/internal/base/progress"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// FormatIndexLine formats status on one line.
func FormatIndexLine(status api.IndexStatus) string {
	line := fmt.Sprintf("%s: %s, %s", textutil.SanitizeLine(status.URL), status.State, textutil.FormatCount(status.Pages, "page"))
	if status.State == api.IndexRunning {
		return line + fmt.Sprintf(" so far, %d URLs queued", status.Queued)
	}
	age := textutil.FormatDuration(time.Duration(max(status.AgeSeconds, 1)) * time.Second)
	return line + fmt.Sprintf(", %s, %s old", textutil.FormatByteSize(status.Bytes), age)
}

// FormatIndex formats status with its caveats.
func FormatIndex(status *api.IndexStatus) string {
	lines := []string{FormatIndexLine(*status)}
	for _, caveat := range status.Caveats {
		lines = append(lines, "Caveat: "+textutil.SanitizeLine(caveat))
	}
	return strings.Join(lines, "\n") + "\n"
}

// FormatIndexRemoved formats removedStatus, the last status of a deleted index.
func FormatIndexRemoved(removedStatus *api.IndexStatus) string {
	return fmt.Sprintf("removed the index of %s (%s, %s)", textutil.SanitizeLine(removedStatus.URL),
		textutil.FormatCount(removedStatus.Pages, "page"), textutil.FormatByteSize(removedStatus.Bytes))
}

// FormatIndexProgress formats status as a progress bar. The total grows as more URLs are discovered.
func FormatIndexProgress(status api.IndexStatus) string {
	totalPages := status.Pages + status.Queued
	return fmt.Sprintf("%s %d of %s found at %s", progress.FormatBar(int64(status.Pages), int64(totalPages)), status.Pages,
		textutil.FormatCount(totalPages, "page"), status.URL)
}

// FormatIndexes formats reply with one line per index, followed by the disk usage.
func FormatIndexes(reply *api.IndexesReply) string {
	var lines []string
	for _, status := range reply.Sites {
		lines = append(lines, FormatIndexLine(status))
	}
	if len(lines) == 0 {
		lines = append(lines, "No site is indexed.")
	}
	if reply.Hidden > 0 {
		lines = append(lines, fmt.Sprintf("Indexes that this project cannot access: %d.", reply.Hidden))
	}
	for _, problem := range reply.Problems {
		lines = append(lines, textutil.SanitizeLine("Problem: "+problem.Message+"; "+problem.Hint))
	}
	if reply.Bytes > 0 {
		lines = append(lines,
			fmt.Sprintf("%s of %s used in %s", textutil.FormatByteSize(reply.Bytes), textutil.FormatByteSize(reply.MaxBytes),
				reply.Path))
	}
	return strings.Join(lines, "\n") + "\n"
}
