package page

import (
	"encoding/json"
	"slices"

	"webagentd/internal/base/sliceutil"
)

// CaveatCode classifies a caveat. Code that depends on a caveat tests its code, never its text. Codes are stored.
type CaveatCode string

// These constants are the values of CaveatCode.
const (
	CaveatUnknown       CaveatCode = ""               // stored before caveats had codes
	CaveatCharset       CaveatCode = "charset"        // the character encoding is missing or wrong
	CaveatDamaged       CaveatCode = "damaged"        // the file is malformed
	CaveatDeprecated    CaveatCode = "deprecated"     // the author has deprecated or retracted what the page documents
	CaveatEmpty         CaveatCode = "empty"          // the document has no text
	CaveatEmptyRender   CaveatCode = "empty_render"   // the page has little or no text after rendering
	CaveatHiddenText    CaveatCode = "hidden_text"    // invisible text was omitted
	CaveatInaccurate    CaveatCode = "inaccurate"     // the source itself may contain errors
	CaveatNotApplicable CaveatCode = "not_applicable" // a request option does not apply to the format
	CaveatNotLoaded     CaveatCode = "not_loaded"     // the main content is loaded by a script
	CaveatPagination    CaveatCode = "pagination"     // the document continues on another page
	CaveatPartial       CaveatCode = "partial"        // a part of the document was not read
	CaveatRedacted      CaveatCode = "redacted"       // a secret in the content was masked
	CaveatRender        CaveatCode = "render"         // the browser reported a problem
	CaveatTransport     CaveatCode = "transport"      // the request differed from the URL, such as by its scheme
	CaveatUnopened      CaveatCode = "unopened"       // a part loads only on a click, a scroll or a later request
)

// Caveat is a limitation of a page that the reply must report.
type Caveat struct {
	Code CaveatCode `json:"code"`
	Text string     `json:"text"`
}

// UnmarshalJSON decodes data, which is an object or a string. pages.db formats 1 and 2 and site index format 1 store a
// caveat as a string.
func (c *Caveat) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &c.Text)
	}
	type fields Caveat
	return json.Unmarshal(data, (*fields)(c))
}

// Caveats is a list of caveats. Its methods never modify the receiver, since pages are shared between requests.
type Caveats []Caveat

// NewCaveats returns one caveat with code for each of texts.
func NewCaveats(code CaveatCode, texts ...string) Caveats {
	return Caveats(nil).With(code, texts...)
}

// With returns c followed by one caveat with code for each of texts.
func (c Caveats) With(code CaveatCode, texts ...string) Caveats {
	extended := slices.Clip(c)
	for _, text := range texts {
		extended = append(extended, Caveat{Code: code, Text: text})
	}
	return extended
}

// Without returns c without the caveats that have code.
func (c Caveats) Without(code CaveatCode) Caveats {
	return slices.DeleteFunc(slices.Clone(c), func(caveat Caveat) bool { return caveat.Code == code })
}

// Texts returns the text of each caveat, for a reply.
func (c Caveats) Texts() []string {
	var texts []string
	for _, caveat := range c {
		texts = append(texts, caveat.Text)
	}
	return texts
}

// Merge returns c followed by the caveats of other that c does not contain.
func (c Caveats) Merge(other Caveats) Caveats {
	return sliceutil.AppendUnique(slices.Clip(c), other...)
}
