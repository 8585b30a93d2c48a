package epub

import (
	"bytes"

	"webagentd/internal/base/textutil"
)

var (
	// switchTagPattern matches a comment, a CDATA section, or a switch, case or default tag. The groups of a tag are the
	// slash of an end tag and the local name.
	switchTagPattern = textutil.LazyRegexp(
		`(?s)<!--.*?(?:-->|\z)|<!\[CDATA\[.*?(?:\]\]>|\z)|<(/?)(?:[\w.-]+:)?(switch|case|default)(?:\s[^<>]*)?>`,
	)
	// supportedNamespacePattern matches the attribute of a case element whose content is XHTML or MathML.
	supportedNamespacePattern = textutil.LazyRegexp(
		`required-namespace\s*=\s*["']http://www\.w3\.org/(?:1999/xhtml|1998/Math/MathML)["']`,
	)
)

// selectSwitchBranches returns source with only one branch of each epub:switch element: its first supported case, or
// else its default.
func selectSwitchBranches(source []byte) []byte {
	if !bytes.Contains(source, []byte("required-")) {
		return source
	}
	var output []byte
	var hasSelectedBranch []bool // for each open switch element
	skippedDepth := 0            // the number of open elements in an unselected branch, including that branch
	for {
		match := switchTagPattern().FindSubmatchIndex(source)
		if match == nil {
			return append(output, source...)
		}
		tag := source[match[0]:match[1]]
		if skippedDepth == 0 {
			output = append(output, source[:match[1]]...)
		}
		name := ""
		if match[4] >= 0 {
			name = string(source[match[4]:match[5]])
		}
		source = source[match[1]:]
		isEndTag, last := tag[1] == '/', len(hasSelectedBranch)-1
		switch {
		case name == "" || bytes.HasSuffix(tag, []byte("/>")):
		case skippedDepth == 1 && isEndTag:
			skippedDepth = 0
			output = append(output, tag...)
		case skippedDepth > 0 && isEndTag:
			skippedDepth--
		case skippedDepth > 0:
			skippedDepth++
		case name == "switch" && isEndTag:
			hasSelectedBranch = hasSelectedBranch[:max(last, 0)]
		case name == "switch":
			hasSelectedBranch = append(hasSelectedBranch, false)
		case isEndTag || last < 0:
		case !hasSelectedBranch[last] && (name == "default" || supportedNamespacePattern().Match(tag)):
			hasSelectedBranch[last] = true
		default:
			skippedDepth = 1
		}
	}
}
