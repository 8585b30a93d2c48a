package reader

import (
	"encoding/json"
	"errors"
	"reflect"
)

var errMalformed = errors.New("malformed JSON response")

// unmarshalLenient is json.Unmarshal for a response whose format may have changed. A value of an unexpected type is
// skipped and sets incomplete, and list items without any known field are removed. It returns errMalformed if body is
// not JSON or has no known field at all. An empty list is valid.
func unmarshalLenient(body []byte, target any) (incomplete bool, err error) {
	err = json.Unmarshal(body, target)
	_, incomplete = errors.AsType[*json.UnmarshalTypeError](err) // json.Unmarshal continues after an UnmarshalTypeError
	value := reflect.ValueOf(target).Elem()
	if err != nil && !incomplete || value.IsZero() {
		return false, errMalformed
	}
	removeZeroItems(value)
	return incomplete, nil
}

// removeZeroItems removes the zero structs and empty strings from each slice in value.
func removeZeroItems(value reflect.Value) {
	switch {
	case !value.CanSet():
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			removeZeroItems(value.Field(i))
		}
	case value.Kind() == reflect.Slice && value.Type().Elem().Kind() != reflect.Uint8:
		length := 0
		for i := range value.Len() {
			if item := value.Index(i); !item.IsZero() {
				removeZeroItems(item)
				value.Index(length).Set(item)
				length++
			}
		}
		value.SetLen(length)
	}
}

// decodeResponse unmarshals body into target, and adds a caveat if a part of it was skipped.
func (s *apiSession) decodeResponse(body []byte, target any) error {
	incomplete, err := unmarshalLenient(body, target)
	if err != nil {
		return s.newMalformedError()
	}
	if incomplete {
		s.addCaveat("a part of %s's API response had an unexpected format and is left out", s.serviceName)
	}
	return nil
}
