package crawl

import (
	"net/url"
	"slices"

	"webagentd/internal/research/site/edition"
)

// maxBuckets is the maximum number of buckets. Further editions share one bucket with the lowest priority.
const maxBuckets = 512

// A queue is a priority queue of targets, ordered by language rank, then version rank, and then isLowPriority. Each
// bucket is FIFO.
type targetQueue struct {
	preference    edition.Preference
	editions      *edition.Set
	buckets       map[bucketKey]*bucket
	sortedBuckets []*bucket // in ascending order of priority value
	needsSort     bool
}

type bucketKey struct {
	edition                   edition.Edition
	isLowPriority, isOverflow bool
}

type bucket struct {
	bucketKey
	targets       []*crawlTarget
	priority      int // a bucket with a lower value is requested first
	inFlightCount int
}

func newQueue(preference edition.Preference) *targetQueue {
	return &targetQueue{preference: preference, editions: edition.NewSet(), buckets: map[bucketKey]*bucket{}}
}

// recordEdition records the edition of u, and returns it.
func (q *targetQueue) recordEdition(u *url.URL) edition.Edition {
	location := edition.ParseLocation(u)
	if len(q.buckets) < maxBuckets && q.editions.Add(location) {
		q.needsSort = true
	}
	return location.Edition
}

// push appends t, whose URL is u, to the bucket for its edition and isLowPriority. t may be pushed more than once; pop
// returns it only while its state is urlStateQueued.
func (q *targetQueue) push(t *crawlTarget, u *url.URL, isLowPriority bool) {
	key := bucketKey{edition: q.recordEdition(u), isLowPriority: isLowPriority}
	if q.buckets[key] == nil && len(q.buckets) >= maxBuckets {
		key = bucketKey{isOverflow: true}
	}
	b := q.buckets[key]
	if b == nil {
		b = &bucket{bucketKey: key}
		q.buckets[key] = b
		q.sortedBuckets = append(q.sortedBuckets, b)
		q.needsSort = true
	}
	b.targets = append(b.targets, t)
}

// pop returns the next target and its bucket. It returns nil if the queue is empty, or if an in-flight request has a
// higher priority than every queued target, because its links may also have that priority.
func (q *targetQueue) pop() (*crawlTarget, *bucket) {
	if q.needsSort {
		q.sort()
	}
	var inFlight *bucket
	for _, b := range q.sortedBuckets {
		if inFlight != nil && b.priority > inFlight.priority {
			break
		}
		for len(b.targets) > 0 {
			t := b.targets[0]
			b.targets = b.targets[1:]
			if t.state == urlStateQueued && !t.isInFlight {
				return t, b
			}
		}
		if b.inFlightCount > 0 {
			inFlight = b
		}
	}
	return nil, nil
}

func (q *targetQueue) sort() {
	ranker := q.editions.NewRanker(q.preference)
	for _, b := range q.sortedBuckets {
		var rank edition.Rank
		if b.edition != (edition.Edition{}) {
			rank = ranker.Rank(edition.Location{Edition: b.edition})
		}
		if b.isOverflow {
			rank.Language = edition.OtherLanguage + 1
		}
		b.priority = 2 * (rank.Language*maxBuckets + rank.Version)
		if b.isLowPriority {
			b.priority++
		}
	}
	slices.SortStableFunc(q.sortedBuckets, func(a, b *bucket) int { return a.priority - b.priority })
	q.needsSort = false
}
