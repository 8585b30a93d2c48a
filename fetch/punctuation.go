package fetch

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/weburl"
)

// retryWithoutPunctuation retries r without trailing punctuation, which may have been copied from a sentence. It
// returns notFoundErr, the original 404, if the URL has none or the retry fails.
func (s *Service) retryWithoutPunctuation(ctx context.Context, r resolvedRequest, notFoundErr error) (readResult, error) {
	r.link.URL = trimPunctuation(r.link.URL)
	if r.link.URL == nil {
		return readResult{}, notFoundErr
	}
	result, err := s.readFromSources(ctx, r)
	if err != nil {
		return readResult{}, notFoundErr
	}
	const caveat = "there is no page at that URL, so it was read without its trailing punctuation"
	result.caveats = slices.Concat([]string{caveat}, result.caveats)
	return result, nil
}

// trimPunctuation returns u without trailing punctuation and an unbalanced closing bracket, or nil if it has neither.
func trimPunctuation(u *url.URL) *url.URL {
	original := u.String()
	trimmed := strings.TrimRight(original, ".,;:!?'*")
	for _, brackets := range [...]struct{ opening, closing string }{{"(", ")"}, {"[", "]"}} {
		if strings.Count(trimmed, brackets.closing) > strings.Count(trimmed, brackets.opening) {
			trimmed = strings.TrimRight(strings.TrimSuffix(trimmed, brackets.closing), ".,;:!?")
		}
	}
	parsed, err := weburl.Parse(trimmed, nil)
	if err != nil || trimmed == original || !weburl.IsSameOrigin(parsed, u) {
		return nil
	}
	return parsed
}
