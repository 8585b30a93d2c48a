package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"webagentd/internal/base/backend"
)

// decodeBody unmarshals r.body into target, or returns the classified failure if r is not a 2xx response. A field of an
// unexpected type retains its zero value.
func (r httpResponse) decodeBody(target any) error {
	if !r.isSuccess() {
		return r.classifyFailure()
	}
	if unmarshalLenient(r.body, target) != nil {
		return backend.Failf(backend.BadResponse, "malformed response: the body is not valid JSON")
	}
	return nil
}

// unmarshalLenient unmarshals data into target, and skips each field of an unexpected type.
func unmarshalLenient(data []byte, target any) error {
	err := json.Unmarshal(data, target)
	if _, isTypeError := errors.AsType[*json.UnmarshalTypeError](err); isTypeError {
		return nil
	}
	return err
}

func (r httpResponse) isSuccess() bool { return r.status >= 200 && r.status < 300 }

// classifyFailure classifies a response without results by its error text, or else by its status.
func (r httpResponse) classifyFailure() *backend.Failure {
	switch {
	case r.status >= 500 && r.status < 600:
	case r.isHTML():
		// An API rejects a key in JSON. An HTML page comes from a firewall, and does not mean that the key is invalid.
		if r.status == http.StatusForbidden {
			return r.newFailure(backend.Blocked)
		}
	case r.errorTextContains("not enough credit", "insufficient credit", "no more credit", "no_more_credit", "out of credit",
		"insufficient balance", "insufficient_balance", "budget_exceeded", "spend_cap", "payment_required"):
		return r.newFailure(backend.QuotaExceeded)
	case r.status == http.StatusTooManyRequests, r.errorTextContains("rate limit", "too many requests"):
		return r.newFailure(backend.RateLimited)
	case r.errorTextContains("unauthorized", "invalid api key", "invalid_api_key", "invalid token", "invalid api token"):
		return r.newFailure(backend.InvalidKey)
	}
	return cmp.Or(backend.NewStatusFailure(r.status, r.header),
		backend.Failf(backend.BadResponse, "malformed response: the body has no list of results"))
}

func (r httpResponse) newFailure(kind backend.Kind) *backend.Failure {
	return backend.NewResponseFailure(kind, r.status, r.header)
}

func (r httpResponse) isHTML() bool { return bytes.HasPrefix(bytes.TrimSpace(r.body), []byte("<")) }

// errorTextContains reports whether r's error text contains one of the lower-case phrases.
func (r httpResponse) errorTextContains(phrases ...string) bool {
	errorText := strings.ToLower(r.extractErrorText())
	for _, phrase := range phrases {
		if strings.Contains(errorText, phrase) {
			return true
		}
	}
	return false
}

// extractErrorText returns the text of the error fields in r.body. Other fields and lists of validation errors are
// skipped because they may echo the query: a search for "invalid API key" must not start a cooldown.
func (r httpResponse) extractErrorText() string {
	var body any
	if json.Unmarshal(r.body, &body) != nil {
		return string(r.body)
	}
	return collectErrorText(body)
}

func collectErrorText(value any) string {
	fields, isObject := value.(map[string]any)
	if !isObject {
		text, _ := value.(string)
		return text
	}
	var parts []string
	for _, name := range []string{"error", "detail", "message", "msg", "code", "tag"} {
		if part := collectErrorText(fields[name]); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

// rawResult is one decoded result. It has every field name that any service uses.
type rawResult struct {
	Title, URL, Link                    string
	Snippet, Description, Content, Text string
	Highlights, Snippets, Excerpts      []string

	// The breadcrumb that Google shows for the result.
	DisplayedLink, DisplayLink string
	DisplayedLinkSnakeCase     string `json:"displayed_link"`
	DisplayLinkSnakeCase       string `json:"display_link"`
}

func (result rawResult) displayedLink() string {
	return cmp.Or(result.DisplayedLink, result.DisplayLink, result.DisplayedLinkSnakeCase, result.DisplayLinkSnakeCase)
}

// rawResultList is a JSON array of results. Decoding fails for a value that is not an array or null, but not for a
// malformed element.
type rawResultList []rawResult

func (result *rawResultList) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*[]rawResult)(result))
	if err != nil && data[0] != '[' {
		return errors.New("results are not a JSON array")
	}
	if *result == nil {
		*result = rawResultList{} // JSON null decodes to an empty list; the list is nil only if the field is absent
	}
	return nil
}

func (r httpResponse) hasError() bool {
	var body struct{ Error any }
	return json.Unmarshal(r.body, &body) == nil && collectErrorText(body.Error) != ""
}

// buildPage converts list to a resultPage. A nil list is an empty result only if isValid reports that r has the
// service's other expected fields.
func (r httpResponse) buildPage(list rawResultList, isValid bool) (resultPage, error) {
	if list == nil && !isValid || len(list) == 0 && r.hasError() {
		return resultPage{}, r.classifyFailure()
	}
	hits := make([]rawHit, len(list))
	for i, result := range list {
		passages := strings.Join(slices.Concat(result.Highlights, result.Snippets, result.Excerpts), " … ")
		hits[i].Hit = Hit{
			Title:   result.Title,
			URL:     cmp.Or(result.Link, result.URL),
			Snippet: cmp.Or(result.Snippet, result.Description, result.Content, passages, result.Text),
		}
	}
	return resultPage{hits: hits}, nil
}

// parseResultsField parses a JSON response that lists its results in a top-level "results" field.
func (r httpResponse) parseResultsField() (resultPage, error) {
	var body struct{ Results rawResultList }
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	return r.buildPage(body.Results, false)
}
