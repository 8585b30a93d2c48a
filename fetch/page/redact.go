package page

import (
	"net/url"
	"reflect"
	"slices"

	"webagentd/internal/base/secret"
	"webagentd/internal/base/weburl"
)

// Redact returns p with values and the secrets in its URL masked. If there are any, the result is a frozen copy.
func (p *Page) Redact(values ...string) *Page {
	if u, err := url.Parse(p.URL); err == nil {
		values = append(slices.Clip(values), secret.FindInURL(u)...)
	}
	if len(values) == 0 {
		return p
	}
	redacted := *p
	redacted.URL = weburl.Redact(p.URL)
	maskStrings(reflect.ValueOf(&redacted).Elem(), secret.NewMask(values...))
	if redacted.Content != p.Content {
		redacted.Caveats = redacted.Caveats.With(CaveatRedacted,
			"the page repeats a secret from the request, which was replaced with asterisks")
	}
	return redacted.Freeze()
}

// maskStrings applies mask to every string in v, so that a field added later cannot leak a secret. It copies each slice
// before it modifies it.
func maskStrings(v reflect.Value, mask secret.Mask) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(mask.Apply(v.String()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			maskStrings(v.Field(i), mask)
		}
	case v.Kind() == reflect.Slice && v.Len() > 0 && v.Type() != reflect.TypeFor[[]byte]():
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			maskStrings(v.Index(i), mask)
		}
	}
}
