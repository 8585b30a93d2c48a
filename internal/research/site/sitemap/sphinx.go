package sitemap

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
)

// Inventory is a Sphinx site's objects.inv: its pages, labels and documented names.
type Inventory struct {
	Entries        []Entry
	urlsByDocument map[string]string
}

// inventoryLinePattern matches "name domain:role priority uri title", where name may contain spaces.
var inventoryLinePattern = textutil.LazyRegexp(`^(.+?) (\S+:\S+) -?\d+ (\S*) (.*)$`)

// ParseSphinxInventory parses file, the content of objects.inv.
func ParseSphinxInventory(file []byte) Inventory {
	const headerLines = 4
	parts := bytes.SplitN(file, []byte("\n"), headerLines+1)
	if len(parts) <= headerLines || !bytes.HasPrefix(file, []byte("# Sphinx inventory version 2")) {
		return Inventory{}
	}
	decompressed, err := zlib.NewReader(bytes.NewReader(parts[headerLines]))
	if err != nil {
		return Inventory{}
	}
	inventory := Inventory{urlsByDocument: map[string]string{}}
	for lines := bufio.NewScanner(io.LimitReader(decompressed, maxFileBytes)); lines.Scan() && len(inventory.Entries) < maxEntries; {
		fields := inventoryLinePattern().FindStringSubmatch(lines.Text())
		if fields == nil {
			continue
		}
		name := fields[1]
		role := fields[2]
		rawURL := fields[3]
		title := fields[4]
		if start, abbreviated := strings.CutSuffix(rawURL, "$"); abbreviated {
			rawURL = start + name
		}
		if title == "-" {
			title = name
		}
		if role == "std:doc" {
			inventory.urlsByDocument[name] = rawURL
		}
		inventory.Entries = append(inventory.Entries, Entry{URL: rawURL, Title: title})
	}
	return inventory
}

// ParseSearchIndex parses file, the searchindex.js of inv's site. It returns one Entry per page, with the heading stems
// in Title and the text stems in Text.
func (inv Inventory) ParseSearchIndex(file []byte) []Entry {
	var index struct {
		DocNames          []string
		Terms, TitleTerms map[string]documentIDs
	}
	file = bytes.TrimSuffix(bytes.TrimPrefix(bytes.TrimRight(file, "; \r\n"), []byte("Search.setIndex(")), []byte(")"))
	if json.Unmarshal(quoteKeys(file), &index) != nil || len(index.DocNames) > maxEntries {
		return nil
	}
	headings := invertTermIndex(index.TitleTerms, len(index.DocNames))
	texts := invertTermIndex(index.Terms, len(index.DocNames))
	var entries []Entry
	for i, name := range index.DocNames {
		if rawURL, found := inv.urlsByDocument[name]; found {
			entries = append(entries, Entry{URL: rawURL, Title: string(headings[i]), Text: string(texts[i])})
		}
	}
	return entries
}

// quoteKeys converts script to JSON by quoting its object keys, which Sphinx omitted before version 5.
func quoteKeys(script []byte) []byte {
	if bytes.HasPrefix(script, []byte(`{"`)) {
		return script
	}
	quoted := make([]byte, 0, len(script)*5/4)
	keyLength := 0
	inString, escaped := false, false
	for _, c := range script {
		if c == ':' && !inString && keyLength > 0 {
			quoted = append(slices.Insert(quoted, len(quoted)-keyLength, '"'), '"')
		}
		keyLength++
		if inString || strings.IndexByte(`{}[],:" `, c) >= 0 {
			keyLength = 0
		}
		isQuote := c == '"' && !escaped
		escaped = inString && c == '\\' && !escaped
		inString = inString != isQuote
		quoted = append(quoted, c)
	}
	return quoted
}

// documentIDs is a list of document numbers, which Sphinx writes without brackets if there is only one.
type documentIDs []int32

func (d *documentIDs) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		*d = make(documentIDs, 1)
		return json.Unmarshal(text, &(*d)[0])
	}
	return json.Unmarshal(text, (*[]int32)(d))
}

// invertTermIndex converts terms, which maps a term to document IDs, to the space-separated terms of each of count
// documents.
func invertTermIndex(terms map[string]documentIDs, count int) [][]byte {
	const maxTermBytes = 40 // excludes encoded data, which could multiply memory use by count
	texts := make([][]byte, count)
	for term, ids := range terms {
		for _, i := range ids {
			if i >= 0 && int(i) < count && len(term) <= maxTermBytes {
				texts[i] = append(append(texts[i], term...), ' ')
			}
		}
	}
	return texts
}
