package docpage

import (
	"slices"
	"strings"

	"webagentd/internal/text/terms"
)

// parameterLabels are the headings of a parameter list in a Google-style docstring.
var parameterLabels = terms.NewLazySet(`Args: Arguments: Parameters: Params: Attributes:`)

// A parameter is one entry of a docstring's parameter list. start and end are its half-open range of line indexes.
type parameter struct {
	name       string
	start, end int
}

// findParameters returns the entries of the parameter lists in lines, which are one docstring.
func findParameters(lines []sourceLine) (parameters []parameter) {
	labelIndent, entryIndent := -1, -1
	for i, line := range lines {
		text := strings.TrimSpace(line.text)
		indent := line.measureIndent()
		name := text[:max(strings.IndexAny(text, " (:"), 0)]
		switch {
		case text == "":
		case parameterLabels()[text]:
			labelIndent, entryIndent = indent, -1
		case indent <= labelIndent:
			labelIndent = -1
		case labelIndent < 0:
		case (entryIndent < 0 || indent == entryIndent) && name != "" && !slices.Contains([]string{"..", "-", "*"}, name):
			entryIndent = indent
			parameters = append(parameters, parameter{strings.TrimLeft(name, "*"), i, i + 1})
		case entryIndent >= 0:
			parameters[len(parameters)-1].end = i + 1
		}
	}
	return parameters
}
