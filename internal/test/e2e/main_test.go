// Package e2e tests the built program through its socket and its commands.
package e2e

import (
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m.Run) }

func assertContainsAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected %q in:\n%s", part, text)
		}
	}
}

func assertContainsNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("expected no %q in:\n%s", part, text)
		}
	}
}
