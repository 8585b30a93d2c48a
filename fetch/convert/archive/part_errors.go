package archive

import (
	"cmp"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

const (
	maxListedParts   = 5
	maxPartNameChars = 100
)

// PartErrors records the parts of a document that could not be read. The zero value is an empty record.
type PartErrors struct {
	partNames []string
	firstErr  error
}

// Add records that reading the part with partName failed with err.
func (d *PartErrors) Add(partName string, err error) {
	d.firstErr = cmp.Or(d.firstErr, err)
	partName = textutil.SanitizeLine(textutil.Truncate(partName, maxPartNameChars))
	switch {
	case slices.Contains(d.partNames, partName):
	case len(d.partNames) < maxListedParts:
		d.partNames = append(d.partNames, partName)
	case len(d.partNames) == maxListedParts:
		d.partNames = append(d.partNames, "and more")
	}
}

// Err returns the first error that was added, or nil.
func (d *PartErrors) Err() error { return d.firstErr }

// AppendCaveat appends to caveats a caveat that lists the parts in d, unless d is empty.
func (d *PartErrors) AppendCaveat(caveats page.Caveats) page.Caveats {
	if d.firstErr == nil {
		return caveats
	}
	return caveats.With(page.CaveatDamaged,
		"parts of the file are missing, damaged or unsupported, so their content is incomplete: "+strings.Join(d.partNames, ", "))
}
