package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/convert/numfmt"
	"webagentd/internal/base/textutil"
)

// builtinListLabels maps the lowercase name of each built-in list to the label of the first item at each level.
var builtinListLabels = map[string]string{
	"numberdefault":  "1) a) i) (1) (a) (i) 1. a. i.",
	"outlinedefault": "I. A. 1. a) (1) (a) (i) (a) (i)",
	"legaldefault":   "1. 1. 1. 1. 1. 1. 1. 1. 1.",
}

// numberFormatsByName maps the first number of a format, and its name in a \* switch, to its numFmt value.
var numberFormatsByName = map[string]string{
	"1": "decimal", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman",
	"alphabetic": "lowerLetter", "ALPHABETIC": "upperLetter", "Alphabetic": "upperLetter",
	"roman": "lowerRoman", "ROMAN": "upperRoman", "Roman": "upperRoman",
	"ordinal": "ordinal", "ordtext": "ordinalText", "cardtext": "cardinalText",
}

// newBuiltinList returns the built-in list with the lowercase name, or nil if there is none.
func newBuiltinList(name string) *listInstance {
	if builtinListLabels[name] == "" {
		return nil
	}
	list := &listInstance{counters: new([listLevelCount]int)}
	for i, label := range strings.Fields(builtinListLabels[name]) {
		number := strings.Trim(label, "().")
		pattern := strings.Replace(label, number, "%"+strconv.Itoa(i+1), 1)
		if name == "legaldefault" && i > 0 {
			pattern = list.levels[i-1].labelPattern + pattern
		}
		list.levels[i] = listLevel{
			format: numberFormatsByName[number], labelPattern: pattern, startNumber: 1, restartAfterLevel: listLevelCount,
		}
	}
	return list
}

// findFieldSwitch returns the argument of the switch name, such as \l, in arguments, or "".
func findFieldSwitch(arguments, name string) string {
	_, rest, _ := strings.Cut(arguments, name)
	rest, _, _ = strings.Cut(rest, `\`)
	return parseFieldArgument(rest)
}

// generateListNumber increments the list counter for a LISTNUM field with arguments, and returns its number. It returns
// a placeholder and adds a caveat if the list or the level is unknown.
func (p *paragraphReader) generateListNumber(arguments string) string {
	arguments = strings.ToLower(arguments)
	numbering := p.numbering
	isInListItem := p.generateLabel().isListItem
	list := numbering.lastList
	nameArgument, _, _ := strings.Cut(arguments, `\`)
	if name := parseFieldArgument(nameArgument); name != "" || list == nil {
		name = cmp.Or(name, "numberdefault")
		list = cmp.Or(numbering.listsByName[name], newBuiltinList(name))
		numbering.listsByName[name] = list
	}
	level, err := strconv.Atoi(findFieldSwitch(arguments, `\l`))
	hasKnownLevel := err == nil || !p.hasListNumber && (!isInListItem || list == numbering.lastList)
	p.hasListNumber = true
	if list == nil || !hasKnownLevel {
		p.addCaveat("a LISTNUM field could not be computed, so it is written as [number] and later numbers may be wrong")
		return "[number]"
	}
	index := clampListLevel(level - 1)
	if err != nil && isInListItem {
		index = clampListLevel(numbering.lastLevelIndex + 1)
	}
	list.incrementCounter(index)
	if start, err := strconv.ParseInt(findFieldSwitch(arguments, `\s`), 10, 16); err == nil {
		list.counters[index] = int(start) - list.levels[index].startNumber + 1
	}
	numbering.lastList = list
	return list.formatLabel(index)
}

// paragraphCounters is the state that the AUTONUM, AUTONUMLGL and AUTONUMOUT fields of a document share.
type paragraphCounters struct {
	headingCounts    [listLevelCount]int // by level, since the last heading of a higher level
	bodyCount        int                 // the number of body paragraphs since the last heading
	lastHeadingLevel int
}

// incrementCount counts a paragraph with headingLevel, which is 0 for body text.
func (c *paragraphCounters) incrementCount(headingLevel int) {
	if headingLevel == 0 {
		c.bodyCount++
		return
	}
	index := clampListLevel(headingLevel - 1)
	c.headingCounts[index]++
	clear(c.headingCounts[index+1:])
	c.bodyCount = 0
	c.lastHeadingLevel = index + 1
}

// listCounts returns the counts of the enclosing headings of the last paragraph, followed by its own count.
func (c *paragraphCounters) listCounts() []int {
	counts := slices.Clone(c.headingCounts[:c.lastHeadingLevel])
	if c.bodyCount > 0 {
		counts = append(counts, c.bodyCount)
	}
	return counts
}

// generateParagraphNumber returns the number of p for the field name, which is AUTONUM, AUTONUMLGL or AUTONUMOUT, with
// arguments. Headings are counted by level, and the count of body text restarts after each numbered heading.
func (p *paragraphReader) generateParagraphNumber(name, arguments string) string {
	if !p.hasParagraphNumber {
		p.numbering.paragraphCounters.incrementCount(p.style.headingLevel)
	}
	p.hasParagraphNumber = true
	counts := p.numbering.paragraphCounters.listCounts()
	if name == "AUTONUMOUT" && p.style.headingLevel > 0 {
		list := newBuiltinList("outlinedefault")
		copy(list.counters[:], counts)
		return list.formatLabel(clampListLevel(len(counts) - 1))
	}
	if name != "AUTONUMLGL" {
		counts = counts[len(counts)-1:]
	}
	format := findNumberFormat(arguments)
	separator := cmp.Or(textutil.TakePrefix(findFieldSwitch(arguments, `\s`), 1), ".")
	label := ""
	for _, count := range counts {
		label += numfmt.FormatListNumber(max(count, 1), format) + separator
	}
	if strings.HasSuffix(format, "Text") { // a list capitalizes a number in words, but a field does not
		label = strings.ToLower(label)
	}
	if name == "AUTONUMLGL" && strings.Contains(arguments, `\e`) {
		return strings.TrimSuffix(label, separator)
	}
	return label
}

// findNumberFormat returns the numFmt value for the first \* switch in arguments that names a number format, or "decimal".
func findNumberFormat(arguments string) string {
	for _, argument := range strings.Split(arguments, `\*`)[1:] {
		name := findFieldSwitch(argument, "")
		if format := cmp.Or(numberFormatsByName[name], numberFormatsByName[strings.ToLower(name)]); format != "" {
			return format
		}
	}
	return "decimal"
}
