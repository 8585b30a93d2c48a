package guard

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/internal/test/testkit"
)

func TestLogRotatesAndReaderFollowsRotation(t *testing.T) {
	path := BuildLogPath(filepath.Join(t.TempDir(), "state"))
	log := NewLog(path)
	follower := NewLogReader(path)
	defer log.Close()
	defer follower.Close()
	newOrderChecker := func(nextStatus *int) func(LogEntry) {
		return func(entry LogEntry) {
			if *nextStatus != 0 && entry.Status != *nextStatus {
				t.Fatalf("read entry %d, expected %d", entry.Status, *nextStatus)
			}
			*nextStatus = entry.Status + 1
		}
	}
	const entryCount = 100
	nextFollowedStatus := 1
	nextReadStatus := 0
	for i := 1; i <= entryCount; i++ {
		log.recordRequest(Caller{Project: strings.Repeat("p", maxLogFileBytes/40)}, LogEntry{Status: i}, dialTarget{},
			netip.Addr{}, nil)
		if i%20 == 0 {
			testkit.RequireNoError(t, follower.Read(newOrderChecker(&nextFollowedStatus)))
		}
	}
	lateReader := NewLogReader(path)
	defer lateReader.Close()
	testkit.RequireNoError(t, lateReader.Read(newOrderChecker(&nextReadStatus)))
	if nextFollowedStatus != entryCount+1 || nextReadStatus != entryCount+1 {
		t.Errorf("the readers stopped before %d and %d", nextFollowedStatus, nextReadStatus)
	}
	for _, file := range []string{path, buildRotatedLogPath(path)} {
		if info, err := os.Stat(file); err != nil || info.Size() > maxLogFileBytes || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %+v, %v", file, info, err)
		}
	}
}

func TestDeletedLogIsRecreated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := BuildLogPath(t.TempDir())
		log := NewLog(path)
		defer log.Close()
		log.recordRequest(Caller{Client: "before"}, LogEntry{}, dialTarget{}, netip.Addr{}, nil)
		testkit.RequireNoError(t, os.Remove(path))
		time.Sleep(logStatInterval)
		log.recordRequest(Caller{Client: "after"}, LogEntry{}, dialTarget{}, netip.Addr{}, nil)
		if text, err := os.ReadFile(path); !strings.Contains(string(text), "after") {
			t.Errorf("the log contains %q, %v", text, err)
		}
	})
}
