package fetch

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"webagentd/internal/base/weburl"
)

// maxCachedLinks is the capacity of a linkCache.
const maxCachedLinks = 32

// linkCache memoizes weburl.ParseLink, because a client often requests several parts of one page in sequence.
type linkCache struct {
	linksByText *lru.Cache[string, weburl.Link]
}

func newLinkCache() linkCache {
	links, _ := lru.New[string, weburl.Link](maxCachedLinks) // lru.New fails only for size 0
	return linkCache{linksByText: links}
}

// parseLink returns weburl.ParseLink(text). The caller may modify the result's URL.
func (c linkCache) parseLink(text string) (link weburl.Link, err error) {
	link, isCached := c.linksByText.Get(text)
	if !isCached {
		if link, err = weburl.ParseLink(text); err != nil {
			return weburl.Link{}, err
		}
		c.linksByText.Add(text, link)
	}
	link.URL = new(*link.URL)
	return link, nil
}
