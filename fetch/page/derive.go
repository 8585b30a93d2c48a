package page

import (
	"reflect"
	"sync"
)

// derivedCache caches the values that Derive computed for one page.
type derivedCache struct {
	owner        *Page
	valuesByType sync.Map
}

// Freeze marks p as immutable, so that Derive may cache its results. Call it before p is shared. A copy of a frozen
// page is not frozen, and may be modified.
func (p *Page) Freeze() *Page {
	p.derived = &derivedCache{owner: p}
	return p
}

// Derive returns build(p). For a frozen page, it computes the value once per type T and caches it for the lifetime of
// p, so that a request for a cached page does not reprocess it.
func Derive[T any](p *Page, build func(*Page) T) T {
	if p.derived == nil || p.derived.owner != p {
		return build(p)
	}
	key := reflect.TypeFor[T]()
	once, isCached := p.derived.valuesByType.Load(key)
	if !isCached {
		once, _ = p.derived.valuesByType.LoadOrStore(key, sync.OnceValue(func() T { return build(p) }))
	}
	return once.(func() T)()
}
