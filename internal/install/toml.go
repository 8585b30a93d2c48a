package install

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/pelletier/go-toml/v2"
)

// tomlServers is the serverListFormat of a TOML file. Its value is the name of the servers table.
type tomlServers string

func (table tomlServers) readEntry(text []byte) (serverEntry, error) {
	entry, _, err := table.splitEntry(text)
	return entry, err
}

// splitEntry returns the webagentd entry in text, and the rest of the document in a canonical form for comparison.
func (table tomlServers) splitEntry(text []byte) (entry serverEntry, rest []byte, err error) {
	document := map[string]any{}
	if err := toml.Unmarshal(text, &document); err != nil {
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := decodeErr.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, nil, err
	}
	servers, _ := document[string(table)].(map[string]any)
	entry, _ = servers[serverName].(map[string]any)
	delete(servers, serverName)
	if len(servers) == 0 {
		delete(document, string(table))
	}
	rest, err = toml.Marshal(document)
	return entry, rest, err
}

// writeEntry edits text line by line, because the TOML parser drops comments. It then parses the result to verify that
// nothing else changed.
func (table tomlServers) writeEntry(text []byte, entry serverEntry) ([]byte, error) {
	_, originalRest, err := table.splitEntry(text)
	if err != nil {
		return nil, err
	}
	updatedText := table.removeEntryTables(text)
	if entry != nil {
		if updatedText, err = table.appendEntry(updatedText, entry); err != nil {
			return nil, err
		}
	}
	writtenEntry, updatedRest, err := table.splitEntry(updatedText)
	if err != nil || !bytes.Equal(originalRest, updatedRest) || (writtenEntry == nil) != (entry == nil) {
		return nil, fmt.Errorf("%s is not written as one [%[1]s.NAME] table per server", table)
	}
	return updatedText, nil
}

// removeEntryTables removes the webagentd tables from text, with the blank line before each. Comments are preserved,
// because they may belong to the next table.
func (table tomlServers) removeEntryTables(text []byte) (output []byte) {
	entryHeader := regexp.MustCompile(`^\[\s*` + string(table) + `\s*\.\s*["']?` + serverName + `["']?\s*[.\]]`)
	isInEntry := false
	for line := range bytes.Lines(text) {
		content := bytes.TrimSpace(line)
		if entryHeader.Match(content) {
			isInEntry = true
			if bytes.HasSuffix(output, []byte("\n\n")) || string(output) == "\n" {
				output = output[:len(output)-1]
			}
		} else if bytes.HasPrefix(content, []byte("[")) {
			isInEntry = false
		}
		if !isInEntry || len(content) == 0 || content[0] == '#' {
			output = append(output, line...)
		}
	}
	return output
}

func (table tomlServers) appendEntry(text []byte, entry serverEntry) ([]byte, error) {
	tables, err := toml.Marshal(map[string]any{string(table): map[string]any{serverName: entry}})
	if err != nil {
		return nil, err
	}
	if len(text) > 0 {
		text = append(bytes.TrimSuffix(text, []byte("\n")), "\n\n"...)
	}
	// text may already declare the parent table, which TOML allows only once.
	return append(text, bytes.TrimPrefix(tables, []byte("["+table+"]\n"))...), nil
}
