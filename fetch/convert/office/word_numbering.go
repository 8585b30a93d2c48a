package office

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"webagentd/fetch/convert/numfmt"
	"webagentd/fetch/convert/symbols"
	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
)

const (
	listLevelCount       = 9
	maxListInstances     = 50_000
	maxLabelPatternChars = 60
	// defaultIndentTwips is the indentation per list level if the level specifies none.
	defaultIndentTwips = 720
)

// listNumbering computes the numbers that Word displays for list items.
type listNumbering struct {
	listsByID         map[string]*listInstance // by numId
	listsByName       map[string]*listInstance // by the lowercase name that a LISTNUM field refers to
	lastList          *listInstance            // the list of the last numbered paragraph or LISTNUM field
	lastLevelIndex    int                      // the level of the last numbered paragraph
	paragraphCounters paragraphCounters
}

// listInstance is an instance of an abstract numbering definition. The instances of one definition share their counters.
type listInstance struct {
	levels           [listLevelCount]listLevel
	isRestartPending [listLevelCount]bool
	counters         *[listLevelCount]int // the number of items since each level last restarted
}

type listLevel struct {
	format, labelPattern, styleID string
	startNumber, leftIndent       int
	symbolFont                    symbols.Font // set if the label has a symbol font
	isLegalNumbering              bool         // set if every number in the label is decimal
	// restartAfterLevel is the deepest level, counted from 1, whose items restart this level. If it is 0, the level never
	// restarts.
	restartAfterLevel int
}

func readListLevel(n *xmltree.Node) listLevel {
	format, fontName := n.Find("numFmt"), n.Child("rPr", "rFonts").Attr("ascii")
	level := listLevel{
		symbolFont:        symbols.LookupFont(fontName),
		format:            cmp.Or(format.Attr("format"), format.Attr("val"), "decimal"),
		labelPattern:      textutil.TakePrefix(n.Child("lvlText").Attr("val"), maxLabelPatternChars),
		styleID:           n.Child("pStyle").Attr("val"),
		startNumber:       n.Child("start").Int("val", 1),
		leftIndent:        readLeftIndent(n.Child("pPr"), 0),
		isLegalNumbering:  isToggleEnabled(n.Child("isLgl")),
		restartAfterLevel: n.Child("lvlRestart").Int("val", listLevelCount),
	}
	if level.format == "bullet" && level.labelPattern == " " { // pandoc marks the further paragraphs of an item this way
		level.format = "none"
	}
	if level.format == "bullet" {
		level.labelPattern = decodeBullet(level.labelPattern, fontName)
	}
	if isToggleEnabled(n.Child("rPr", "vanish")) {
		level.labelPattern = ""
	}
	return level
}

// decodeBullet returns the Unicode character for bullet in the font fontName if it is a check box, a check mark or a
// cross. It returns "" for a decorative bullet.
func decodeBullet(bullet, fontName string) string {
	bullet = symbols.LookupFont(fontName).Decode(bullet)
	if utf8.RuneCountInString(bullet) == 1 && strings.Contains("☐☑☒✓✔✗✘✕✖", bullet) {
		return bullet
	}
	return ""
}

func clampListLevel(level int) int { return min(max(level, 0), listLevelCount-1) }

func readNumbering(root *xmltree.Node) *listNumbering {
	definitionsByID, definitionsByStyle := map[string]*listInstance{}, map[string]*listInstance{}
	linkedStyles := map[string]string{} // the numbering style that each definition refers to, by definition ID
	listsByName := map[string]*listInstance{}
	for n := range root.All("abstractNum") {
		if len(definitionsByID) == maxListInstances {
			break
		}
		definition := &listInstance{counters: new([listLevelCount]int)}
		for level := range n.All("lvl") {
			definition.levels[clampListLevel(level.Int("ilvl", 0))] = readListLevel(level)
		}
		id := n.Attr("abstractNumId")
		definitionsByID[id] = definition
		listsByName[strings.ToLower(n.Child("name").Attr("val"))] = definition
		linkedStyles[id] = n.Child("numStyleLink").Attr("val")
		if name := n.Child("styleLink").Attr("val"); name != "" {
			definitionsByStyle[name] = definition
		}
	}
	lists := map[string]*listInstance{}
	for n := range root.All("num") {
		id := n.Child("abstractNumId").Attr("val")
		definition := cmp.Or(definitionsByStyle[linkedStyles[id]], definitionsByID[id])
		if definition == nil || len(lists) == maxListInstances {
			continue
		}
		instance := *definition
		for override := range n.All("lvlOverride") {
			i := clampListLevel(override.Int("ilvl", 0))
			if level := override.Child("lvl"); level != nil {
				instance.levels[i] = readListLevel(level)
			}
			if start := override.Child("startOverride"); start != nil {
				instance.levels[i].startNumber = start.Int("val", 1)
				instance.isRestartPending[i] = true
			}
		}
		lists[n.Attr("numId")] = &instance
	}
	return &listNumbering{listsByID: lists, listsByName: listsByName}
}

// listLabel is the number or bullet of a paragraph.
type listLabel struct {
	isListItem bool
	text       string // the displayed number; empty for a bullet
	indent     int    // increases with the nesting depth
}

// generateNextLabel increments the list counter for a paragraph of style s, and returns the paragraph's label.
func (n *listNumbering) generateNextLabel(s wordStyle) listLabel {
	if s.numberingID == "" || s.numberingID == "0" {
		return listLabel{}
	}
	index, l := clampListLevel(s.listLevel), n.listsByID[s.numberingID]
	if l == nil {
		return listLabel{isListItem: true, indent: index}
	}
	for i, level := range l.levels {
		if s.listLevel < 0 && s.id != "" && level.styleID == s.id {
			index = i
		}
	}
	l.incrementCounter(index)
	level := l.levels[index]
	label := listLabel{isListItem: true, indent: cmp.Or(s.leftIndent, level.leftIndent, defaultIndentTwips*(index+1)) + index}
	switch {
	case level.format == "bullet" || level.format == "":
		label.text = level.labelPattern
	case level.format == "none" && strings.Trim(level.labelPattern, "%123456789. ") == "":
		return listLabel{}
	default:
		n.lastList, n.lastLevelIndex = l, index
		label.text = l.formatLabel(index)
		if strings.HasSuffix(level.format, "Letter") {
			label.text = level.symbolFont.Decode(label.text)
		}
	}
	return label
}

// incrementCounter counts an item at the level with index, and restarts the deeper levels.
func (l *listInstance) incrementCounter(index int) {
	if l.isRestartPending[index] {
		l.counters[index] = 0
		l.isRestartPending[index] = false
	}
	l.counters[index]++
	for deeperLevel := index + 1; deeperLevel < listLevelCount; deeperLevel++ {
		if index < l.levels[deeperLevel].restartAfterLevel {
			l.counters[deeperLevel] = 0
		}
	}
}

func (l *listInstance) formatLabel(index int) string {
	label := l.levels[index].labelPattern
	for i := range index + 1 {
		if i < index {
			l.counters[i] = max(l.counters[i], 1)
		}
		format := l.levels[i].format
		if l.levels[index].isLegalNumbering {
			format = "decimal"
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1),
			numfmt.FormatListNumber(l.levels[i].startNumber+l.counters[i]-1, format))
	}
	return textutil.SanitizeLine(label)
}
