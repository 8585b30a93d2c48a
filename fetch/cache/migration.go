package cache

import (
	"database/sql"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/sqlitedb"
	"webagentd/ipc/api"
)

// This file contains all handling of the entries that release 0.1.0 stored, in format 1. Their keys contain a digest
// of the whole network policy, and they have no ConnectionLog, so they cannot be rekeyed when the file is opened. Each
// one is replaced by a current entry when its URL is next read.

// maxAllowListVariants limits the narrower allow lists that are looked up after a cache miss.
const maxAllowListVariants = 32

// formatOneLifetime is format 1's default lifetime, for a page whose header specified none.
const formatOneLifetime = 5 * time.Minute

// FindFormatOne returns the format 1 entry for u that g's policy could have read, or nil, and its key. buildKey
// returns the entry's key for a policy digest.
func (c *Cache) FindFormatOne(g *guard.Guard, u *url.URL, buildKey func(policyKey string) Key) (*Entry, Key) {
	c.mu.Lock()
	hasFormatOne := c.hasFormatOne
	c.mu.Unlock()
	if !hasFormatOne || !IsVisible(g, u.String(), nil) {
		return nil, Key{}
	}
	for _, policyKey := range c.listPolicyKeys(g) {
		key := buildKey(policyKey)
		if entry := c.Get(key); entry != nil && IsVisible(g, entry.Page.URL, entry.ConnectionLog) {
			return entry, key
		}
	}
	return nil, Key{}
}

// ListFormatOneNamespaces returns the format 1 search namespaces under g for the sources with these identities.
func (c *Cache) ListFormatOneNamespaces(g *guard.Guard, identities []string) []Key {
	var namespaces []Key
	for _, policyKey := range c.listPolicyKeys(g) {
		for _, identity := range identities {
			namespaces = append(namespaces, digest.Of(policyKey, identity))
		}
	}
	return namespaces
}

// allowsFormatOneHost reports whether g allows the host name in pageURL. A format 1 key implies which addresses were
// allowed, so they are not checked.
func allowsFormatOneHost(g *guard.Guard, pageURL string) bool {
	u, err := url.Parse(pageURL)
	return err == nil && g.AllowsAllConnected(guard.ConnectionLog{Connected: []guard.Endpoint{guard.NewEndpoint(u)}})
}

// policyKeySet is the result of listPolicyKeys for the guard whose Key is guardKey.
type policyKeySet struct {
	guardKey string
	keys     []string
}

// listPolicyKeys returns the digests of the policies whose format 1 entries g may use. It caches the last result.
func (c *Cache) listPolicyKeys(g *guard.Guard) []string {
	if last := c.lastPolicyKeys.Load(); last != nil && last.guardKey == g.Key() {
		return last.keys
	}
	var keys []string
	for _, policy := range listNarrowerPolicies(g.Policy()) {
		// The entry may predate denyHosts and onlyHosts, which IsVisible checks.
		for _, layers := range [][]guard.HostLists{policy.Layers, nil} {
			policy.Layers = layers
			if key, err := g.ComputeKey(policy); err == nil && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	c.lastPolicyKeys.Store(&policyKeySet{guardKey: g.Key(), keys: keys})
	return keys
}

// listNarrowerPolicies returns policy, and copies of it with a subset of AllowHosts and AllowRanges.
func listNarrowerPolicies(policy guard.Policy) []guard.Policy {
	withoutAllowLists := policy
	withoutAllowLists.AllowHosts = nil
	withoutAllowLists.AllowRanges = nil
	variants := []guard.Policy{policy, withoutAllowLists}
	for _, hosts := range removeSubslices(policy.AllowHosts) {
		variant := policy
		variant.AllowHosts = hosts
		variants = append(variants, variant)
	}
	for _, ranges := range removeSubslices(policy.AllowRanges) {
		variant := policy
		variant.AllowRanges = ranges
		variants = append(variants, variant)
	}
	return variants[:min(len(variants), maxAllowListVariants+1)]
}

// removeSubslices returns copies of list that each lack one contiguous subslice, the shortest and last subslices first.
func removeSubslices(list []string) (variants [][]string) {
	for length := 1; length <= len(list); length++ {
		for start := len(list) - length; start >= 0 && len(variants) < maxAllowListVariants; start-- {
			variants = append(variants, slices.Concat(list[:start], list[start+length:]))
		}
	}
	return variants
}

// getFormat returns the value of the format column for entry. Only format 1 has no ConnectionLog.
func getFormat(entry *Entry) int {
	if entry.ConnectionLog == nil {
		return 1
	}
	return len(migrations)
}

// migrateFormatOne corrects the format 1 entries that are not yet upgraded, and reports whether the file has any.
func (s *store) migrateFormatOne() (hasFormatOne bool, err error) {
	if err := s.upgradePages(); err != nil {
		return false, err
	}
	err = s.db.QueryRow(`SELECT EXISTS (SELECT 1 FROM pages WHERE format = 1)`).Scan(&hasFormatOne)
	return hasFormatOne, err
}

// upgradePages corrects lifetimes and removes secrets in one transaction, which runs again if it is interrupted.
func (s *store) upgradePages() error {
	keys, err := s.queryKeys(`SELECT key FROM pages WHERE format = 1 AND url IS NULL`)
	if len(keys) == 0 {
		return err
	}
	var hadSecrets bool
	err = sqlitedb.Transact(s.db, func(tx *sql.Tx) error {
		// Without this, a secret would remain in the file's free pages.
		if _, err := tx.Exec(`PRAGMA secure_delete = ON`); err != nil {
			return err
		}
		for _, key := range keys {
			hadSecret, err := upgradePage(tx, key)
			if err != nil {
				return err
			}
			hadSecrets = hadSecrets || hadSecret
		}
		if !hadSecrets {
			return nil
		}
		_, err := tx.Exec(`INSERT INTO terms (terms) VALUES ('optimize')`) // the index only marks a row as deleted
		return err
	})
	if err == nil && hadSecrets {
		// Free pages may also contain earlier copies. VACUUM needs free disk space, and the entries are usable without
		// it.
		_, _ = s.db.Exec(`VACUUM`)
	}
	if err == nil {
		_, err = s.db.Exec(`PRAGMA secure_delete = OFF`)
	}
	return err
}

// upgradePage corrects the entry under key, and reports whether it contained a secret.
func upgradePage(tx *sql.Tx, key Key) (hadSecret bool, err error) {
	entry, err := loadEntry(tx, key)
	if entry == nil {
		return false, err
	}
	redirected := entry.FinalKey != Key{} && entry.FinalKey != key
	hasDefaultLifetime := entry.ExpiresAt.Sub(entry.ValidatedAt) == formatOneLifetime
	if !hasDefaultLifetime && !redirected && !strings.Contains(entry.CacheControl, "max-age") {
		entry.ExpiresHeader = entry.ExpiresAt.UTC().Format(http.TimeFormat)
	}
	// In format 1, a rendered page has the lifetime of its app shell, and a redirect has that of its target.
	if redirected || entry.Page.Method == api.MethodHeadless {
		entry.ExpiresAt = entry.ValidatedAt
	}
	redacted := entry.Page.Redact()
	hadSecret = redacted != entry.Page
	if hadSecret || entry.IsUserSpecific("") {
		// Format 1 did not record the project, so the entry is excluded from searches and found only by its exact URL.
		entry.Page = redacted
		entry.Namespace = Key{}
		if err := deleteEntry(tx, `key = ?`, key[:]); err != nil {
			return false, err
		}
		return hadSecret, insertEntry(tx, key, entry)
	}
	fields, err := json.Marshal(entry)
	if err == nil {
		_, err = tx.Exec(`UPDATE pages SET url = ?, entry = ? WHERE key = ?`, entry.Page.URL, fields, key[:])
	}
	return false, err
}
