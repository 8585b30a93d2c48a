package ipc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

func decodeRequest[Req api.Request](w http.ResponseWriter, r *http.Request) (*Req, Caller, error) {
	request := new(Req)
	// Parse the query on every route, since ignoring its project would skip that project's deny lists.
	err := decodeQuery(r.URL.RawQuery, any(request).(interface{ EditCommon() *api.Common }).EditCommon())
	if err == nil {
		err = decodeBody(w, r, request)
	}
	if err == nil {
		err = validateCommon((*request).CommonFields())
	}
	if err != nil {
		return nil, Caller{}, err
	}
	caller, err := parseCaller(r)
	return request, caller, err
}

func decodeQuery(rawQuery string, common *api.Common) error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return api.Errorf(api.InvalidRequest, "the query string is malformed: %w", err)
	}
	for name := range query {
		switch name {
		case "project":
			common.Project = query.Get(name)
		case "timeout":
			if common.Timeout, err = strconv.ParseFloat(query.Get(name), 64); err != nil {
				return api.Errorf(api.InvalidRequest, "timeout must be a number of seconds")
			}
		default:
			return api.Errorf(api.InvalidRequest, "unknown field %q", textutil.Truncate(name, 100)).
				WithHint("the query string accepts only project and timeout; send other fields in a POST's JSON body")
		}
	}
	return nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	// net/http clears the read deadline at the end of the body, when it starts to detect a disconnect.
	controller := http.NewResponseController(w)
	if r.ContentLength <= api.MaxRequestBytes {
		_ = controller.SetReadDeadline(time.Now().Add(stallTimeout))
		body, err := io.ReadAll(io.LimitReader(r.Body, api.MaxRequestBytes+1))
		if err != nil {
			return nil, api.Errorf(api.InvalidRequest, "the request's body is incomplete: %w", err)
		}
		if len(body) <= api.MaxRequestBytes {
			return body, nil
		}
	}
	// Discard the rest of the body. Most clients read only after sending it all, and would report a broken pipe instead
	// of this error.
	_ = controller.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = io.Copy(io.Discard, r.Body)
	return nil, api.RequestTooLarge()
}

func decodeBody(w http.ResponseWriter, r *http.Request, request any) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(request); err == nil {
		if _, err = decoder.Token(); err == nil {
			err = errors.New("unexpected data after the JSON object")
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if typeError, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := cmp.Or(typeError.Field[strings.LastIndex(typeError.Field, ".")+1:], "the request")
		return api.Errorf(api.InvalidRequest, "%s must be %s, not %s", field, describeJSONType(typeError.Type),
			textutil.Truncate(typeError.Value, 40))
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return newUnknownFieldError(name, request)
	}
	return api.Errorf(api.InvalidRequest, "the request is not valid JSON: %w", err).WithHint("send one JSON object")
}

func describeJSONType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

func newUnknownFieldError(quoted string, request any) error {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(request).Elem()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return api.Errorf(api.InvalidRequest, "unknown field %s", textutil.Truncate(quoted, 100)).
		WithHint("this route accepts %s", strings.Join(names, ", "))
}

func validateCommon(common api.Common) error {
	if common.Project != "" && !filepath.IsAbs(common.Project) {
		return api.Errorf(api.InvalidRequest, "project must be an absolute directory path, not %q",
			textutil.Truncate(common.Project, 100))
	}
	// The negated range check also rejects NaN.
	if inRange := common.Timeout >= 0 && common.Timeout <= api.MaxTimeoutSeconds; !inRange {
		return api.Errorf(api.InvalidRequest, "timeout must be between 0 and %d, not %g", api.MaxTimeoutSeconds, common.Timeout).
			WithHint("timeout counts seconds")
	}
	return nil
}

func parseCaller(r *http.Request) (Caller, error) {
	name := cmp.Or(r.Header.Get(api.HeaderClient), r.UserAgent(), "unnamed")
	caller := Caller{Name: textutil.SanitizeLine(textutil.Truncate(name, 60))}
	encoded := r.Header.Get(api.HeaderVariables)
	if encoded == "" {
		return caller, nil
	}
	// The error of url.ParseQuery is not returned, because it would quote the header, which contains API keys.
	values, err := url.ParseQuery(encoded)
	if err != nil {
		return caller, api.Errorf(api.InvalidRequest, "the %s header is not form-encoded", api.HeaderVariables)
	}
	caller.Variables = api.Variables{}
	for name := range values {
		if value := values.Get(name); value != "" && api.IsVariable(name) {
			caller.Variables[name] = value
		}
	}
	return caller, nil
}

func acceptsStream(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), api.StreamType)
}
