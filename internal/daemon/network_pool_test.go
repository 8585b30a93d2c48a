package daemon

import (
	"fmt"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/config"
	"webagentd/guard"
	"webagentd/internal/test/testkit"
)

func newTestGuardPool(t *testing.T) (pool *guardPool, getGuard func(*config.Settings) *guard.Guard) {
	pool = newGuardPool(func(*config.Settings) (*guard.Guard, error) { return guard.New(guard.Options{}) }, func() {})
	t.Cleanup(pool.close)
	return pool, func(settings *config.Settings) *guard.Guard {
		entry, err := pool.get(settings, settingsSelector{})
		testkit.RequireNoError(t, err)
		return entry.guard
	}
}

func newSettingsWithAllowHost(host string) *config.Settings {
	settings := &config.Settings{}
	settings.Network.AllowHosts = []string{host}
	return settings
}

func TestIdleGuardsAreEvicted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, getGuard := newTestGuardPool(t)
		countEntries := func() int {
			pool.mu.Lock()
			defer pool.mu.Unlock()
			return pool.entries.Len()
		}
		for i := range 2 * maxGuards {
			getGuard(newSettingsWithAllowHost(fmt.Sprint("host", i)))
		}
		if countEntries() != maxGuards {
			t.Errorf("%d guards are cached", countEntries())
		}
		activeGuard := getGuard(newSettingsWithAllowHost("busy"))
		for range 5 {
			time.Sleep(guardIdleTimeout / 2)
			if getGuard(newSettingsWithAllowHost("busy")) != activeGuard {
				t.Fatal("a guard in use was replaced")
			}
		}
		if countEntries() != 1 {
			t.Errorf("%d guards are cached", countEntries())
		}
		time.Sleep(3 * guardIdleTimeout)
		if countEntries() != 0 || pool.sweepTimer != nil {
			t.Errorf("an idle pool keeps %d guards, or its timer", countEntries())
		}
		settings := newSettingsWithAllowHost("same")
		evictedGuard := getGuard(settings)
		time.Sleep(3 * guardIdleTimeout)
		if getGuard(settings) == evictedGuard {
			t.Error("a guard that was dropped, and that no reload would close, came back")
		}
	})
}

// If computeNetworkKey omitted a setting, two different policies would share one guard.
func TestNetworkKeyIncludesEverySetting(t *testing.T) {
	_, getGuard := newTestGuardPool(t)
	seenKeys := map[*guard.Guard]bool{getGuard(&config.Settings{}): true}
	values := map[reflect.Type]any{
		reflect.TypeFor[string](): "x", reflect.TypeFor[bool](): true, reflect.TypeFor[[]string](): []string{"x"},
		reflect.TypeFor[[]config.HostLists](): []config.HostLists{{DenyHosts: []string{"x"}}},
	}
	for section, sectionType := range map[string]reflect.Type{
		"Network": reflect.TypeFor[config.Network](), "Proxy": reflect.TypeFor[config.Proxy](),
	} {
		for field := range sectionType.Fields() {
			if field.Name == "CAFile" {
				continue // Roots contains the content of CAFile
			}
			settings := &config.Settings{}
			reflect.ValueOf(settings).
				Elem().
				FieldByName(section).
				FieldByIndex(field.Index).
				Set(reflect.ValueOf(values[field.Type]))
			if seenKeys[getGuard(settings)] {
				t.Errorf("%s.%s makes no difference", section, field.Name)
			}
			seenKeys[getGuard(settings)] = true
		}
	}
}
