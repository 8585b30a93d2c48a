package freshness

import (
	"maps"
	"net/http"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	t.Parallel()
	const date, hourLater = "Mon, 02 Jan 2006 12:00:00 GMT", "Mon, 02 Jan 2006 13:00:00 GMT"
	withLifetime := func(lifetime time.Duration) Policy { return Policy{HasLifetime: true, Lifetime: lifetime} }
	noCache := Policy{HasLifetime: true, MustRevalidate: true}
	for _, c := range []struct {
		cacheControl string
		header       http.Header
		expected     Policy
	}{
		{"public, s-maxage=60", nil, Policy{}},
		{"Private", nil, Policy{Private: true}},
		{`Max-Age="60"`, nil, withLifetime(time.Minute)},
		{"max-age=60", http.Header{"Age": {"45"}}, withLifetime(15 * time.Second)},
		{"max-age=60, max-age=5", nil, withLifetime(5 * time.Second)},
		{"max-age=-1", nil, withLifetime(0)},
		{"max-age=99999999999999999999", nil, withLifetime(MaxLifetime)},
		{"max-age=60, no-cache", nil, noCache},
		{`max-age=60, no-cache="Set-Cookie"`, nil, withLifetime(time.Minute)},
		{"max-age=60,NO-STORE", nil, Policy{NoStore: true, HasLifetime: true}},
		{"max-age=60", http.Header{"Expires": {"0"}, "Pragma": {"no-cache"}}, withLifetime(time.Minute)},
		{"max-age=60", http.Header{"Vary": {"*"}}, noCache},
		{"", http.Header{"Expires": {hourLater}, "Date": {date}}, withLifetime(time.Hour)},
		{"", http.Header{"Expires": {"-1"}}, withLifetime(0)},
		{"", http.Header{"Pragma": {"no-cache"}}, noCache},
	} {
		header := http.Header{}
		maps.Copy(header, c.header)
		if c.cacheControl != "" {
			header.Set("Cache-Control", c.cacheControl)
		}
		if actual := Parse(header); actual != c.expected {
			t.Errorf("Parse(%v) = %+v, expected %+v", header, actual, c.expected)
		}
	}
}
