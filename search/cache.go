package search

import (
	"encoding/json"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"webagentd/internal/base/digest"
	"webagentd/ipc/api"
)

// CacheTTL is the lifetime of a cached reply, and maxCacheEntries is the capacity of the cache.
const (
	CacheTTL        = 5 * time.Minute
	maxCacheEntries = 256
)

// responseCache stores the replies to recent searches.
type responseCache struct {
	initOnce   sync.Once
	entries    *lru.Cache[digest.Sum, cacheEntry]
	purgeTimer *time.Timer // empties entries when the newest one expires
}

type cacheEntry struct {
	storedAt time.Time
	// replyJSON is one allocation. The dozens of small objects of a decoded reply would each prevent an idle daemon from
	// releasing a heap span.
	replyJSON []byte
}

func (c *responseCache) getEntries() *lru.Cache[digest.Sum, cacheEntry] {
	c.initOnce.Do(func() {
		c.entries, _ = lru.New[digest.Sum, cacheEntry](maxCacheEntries) // fails only for a size of 0
		c.purgeTimer = time.AfterFunc(CacheTTL, c.entries.Purge)
	})
	return c.entries
}

// get returns the cached reply for id, or nil. Its attempts list only the providers that succeeded, with the outcome
// "cached".
func (c *responseCache) get(id digest.Sum) *api.SearchReply {
	entry, isCached := c.getEntries().Get(id)
	age := time.Since(entry.storedAt)
	var reply api.SearchReply
	if !isCached || age >= CacheTTL || json.Unmarshal(entry.replyJSON, &reply) != nil {
		return nil
	}
	attempts := reply.Attempts
	reply.Cached = true
	reply.Attempts = nil
	for _, attempt := range attempts {
		if attempt.Outcome == api.OutcomeOK || attempt.Outcome == api.OutcomeEmpty {
			detail := "cached " + age.Round(time.Second).String() + " ago"
			reply.Attempts = append(reply.Attempts,
				api.Attempt{Provider: attempt.Provider, Outcome: api.OutcomeCached, Detail: detail})
		}
	}
	return &reply
}

func (c *responseCache) put(id digest.Sum, reply *api.SearchReply) {
	replyJSON, _ := json.Marshal(reply) // after an error, replyJSON is nil and get reports a miss
	c.getEntries().Add(id, cacheEntry{time.Now(), replyJSON})
	c.purgeTimer.Reset(CacheTTL)
}
