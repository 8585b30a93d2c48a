package page

import (
	"bytes"
	"encoding/json"
)

// Encode returns p's stored form: one line of JSON, followed by Content unescaped.
func (p *Page) Encode() ([]byte, error) {
	metadata := *p
	metadata.Content = ""
	line, err := json.Marshal(metadata)
	body := make([]byte, 0, len(line)+1+len(p.Content))
	return append(append(append(body, line...), '\n'), p.Content...), err
}

// Decode parses body, the output of Encode, into a frozen page.
func Decode(body []byte) (*Page, error) {
	line, content, _ := bytes.Cut(body, []byte{'\n'})
	var p Page
	if err := json.Unmarshal(line, &p); err != nil {
		return nil, err
	}
	p.Content = string(content)
	return p.Freeze(), nil
}
