package render

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// texTranslator translates MathML to TeX. It also reads MathJax's HTML output, whose elements are MathML's with
// the prefix "mjx-".
type texTranslator struct{ strings.Builder }

var texSymbols = sync.OnceValue(func() map[rune]string {
	symbols := map[rune]string{'−': "-", '′': "'", '{': `\{`, '}': `\}`, '%': `\%`, '#': `\#`, '&': `\&`, '$': `\$`}
	for pair := range strings.FieldsSeq(`αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ιiota κkappa
		λlambda μmu νnu ξxi πpi ρrho σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi
		ΠPi ΣSigma ΦPhi ΨPsi ΩOmega ±pm ∓mp ×times ÷div ⋅cdot ·cdot ∘circ ≤leq ≥geq ≠neq ≈approx ≡equiv ∼sim ∝propto
		≪ll ≫gg ∞infty ∂partial ∇nabla ∑sum ∏prod ∫int ∮oint ∈in ∉notin ⊂subset ⊆subseteq ⊃supset ∪cup ∩cap ∅emptyset
		∀forall ∃exists ¬neg ∧land ∨lor →rightarrow ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇔Leftrightarrow ↦mapsto
		…ldots ⋯cdots ⋮vdots ⋱ddots ⋆star ⊕oplus ⊗otimes ⟨langle ⟩rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ℏhbar ℓell ⊥perp`) {
		symbol, width := utf8.DecodeRuneInString(pair)
		symbols[symbol] = `\` + pair[width:] + " "
	}
	return symbols
})

func getMathElementName(n *dom.Node) string { return strings.TrimPrefix(n.Data, "mjx-") }

// findOperands returns the MathML elements directly under n, skipping MathJax's layout elements.
func findOperands(n *dom.Node) (operands []*dom.Node) {
	n.Walk(func(c *dom.Node) bool {
		name := getMathElementName(c)
		isMathML := !c.IsText() && (strings.HasPrefix(name, "m") || name == "semantics" || name == "texatom") &&
			(c.Data == name || name != "munder" || n.Data != "mjx-munderover")
		if isMathML && !c.Hidden {
			operands = append(operands, c)
		}
		return !isMathML && !strings.HasPrefix(name, "annotation") && name != "surd"
	})
	return operands
}

func (t *texTranslator) writeChildren(n *dom.Node) { t.writeRow(findOperands(n)) }

func (t *texTranslator) writeRow(parts []*dom.Node) {
	if len(parts) > 2 && getMathElementName(parts[0]) == "mo" && getMathElementName(parts[len(parts)-1]) == "mo" &&
		t.writeBracketedRow(parts) {
		return
	}
	for i := 0; i < len(parts); i++ {
		if length := countScaledBracketParts(parts[i:]); length > 0 && t.writeBracketedRow(parts[i:i+length]) {
			i += length - 1
		} else {
			t.writeElement(parts[i])
		}
	}
}

// countScaledBracketParts returns the number of leading parts that form a bracketed fraction or root, which needs scaled
// brackets.
func countScaledBracketParts(parts []*dom.Node) int {
	if !isBracket(parts[0]) {
		return 0
	}
	needsScaling := false
	for i, part := range parts[1:] {
		if isBracket(part) {
			if needsScaling {
				return i + 2
			}
			break
		}
		needsScaling = needsScaling || getMathElementName(part) == "msqrt" || getMathElementName(part) == "mfrac"
	}
	return 0
}

// writeBracketedRow writes parts if its first and last are a pair of brackets, and reports whether they are.
func (t *texTranslator) writeBracketedRow(parts []*dom.Node) bool {
	innerParts := parts[1 : len(parts)-1]
	pair := readTokenText(parts[0]) + readTokenText(parts[len(parts)-1])
	matrix := map[string]string{"()": "pmatrix", "[]": "bmatrix", "||": "vmatrix", "{": "cases"}[pair]
	switch {
	case matrix != "" && len(innerParts) == 1 && getMathElementName(innerParts[0]) == "mtable":
		t.writeTable(innerParts[0], matrix)
	case (pair == "()" || pair == "[]") && !slices.ContainsFunc(innerParts, isBracket):
		t.WriteString(`\left` + pair[:1])
		t.writeRow(innerParts)
		t.WriteString(`\right` + pair[1:])
	default:
		return false
	}
	return true
}

func isBracket(n *dom.Node) bool {
	return n.IsSmall() && (getMathElementName(n) == "mo" || getMathElementName(n) == "mrow") &&
		slices.Contains([]string{"(", ")", "[", "]"}, readTokenText(n))
}

func (t *texTranslator) writeElement(n *dom.Node) {
	parts := findOperands(n)
	switch name := getMathElementName(n); name {
	case "mi", "mn", "mo":
		t.writeToken(n)
	case "mtext", "ms":
		if text := readTokenText(n); dom.NormalizeWords(text) == "" {
			t.writeToken(n)
		} else {
			t.WriteString(`\text{ ` + strings.NewReplacer("{", `\{`, "}", `\}`, "$", `\$`).Replace(text) + " }")
		}
	case "mfrac":
		if dom.IsNumberInRange(n.Attribute("linethickness"), 0, 0) {
			t.writeArguments(parts, `\genfrac{}{}{0pt}{}`, "")
		} else {
			t.writeArguments(parts, `\frac`, "")
		}
	case "msqrt":
		t.WriteString(`\sqrt{`)
		t.writeRow(parts)
		t.WriteString("}")
	case "mroot":
		if len(parts) == 2 {
			t.WriteString(`\sqrt[`)
			t.writeElement(parts[1])
			t.writeArguments(parts[:1], "]")
		}
	case "msub", "munder", "msup", "mover", "msubsup", "munderover":
		t.writeScripts(n, parts)
	case "mtable":
		t.writeTable(n, "aligned")
	case "mfenced":
		t.writeBracket(n, "open", "(")
		t.writeSeparatedElements(parts, ",")
		t.writeBracket(n, "close", ")")
	case "mphantom":
	default:
		t.writeRow(parts)
	}
}

// writeBracket writes the bracket that attribute of n names, or else fallback.
func (t *texTranslator) writeBracket(n *dom.Node, attribute, fallback string) {
	if attributeValue, ok := n.LookupAttribute(attribute); ok {
		fallback = attributeValue
	}
	t.writeSymbols(fallback)
}

// writeArguments writes each of parts in braces, preceded by the corresponding element of prefixes.
func (t *texTranslator) writeArguments(parts []*dom.Node, prefixes ...string) {
	for i, part := range parts[:min(len(parts), len(prefixes))] {
		t.WriteString(prefixes[i] + "{")
		t.writeElement(part)
		t.WriteString("}")
	}
}

func (t *texTranslator) writeScripts(n *dom.Node, parts []*dom.Node) {
	if len(parts) < 2 {
		t.writeRow(parts)
		return
	}
	name := getMathElementName(n)
	if n.Data == "mjx-munderover" && len(parts) == 3 && parts[0].Parent.Data == "mjx-over" {
		parts = []*dom.Node{parts[1], parts[2], parts[0]} // MathJax orders the parts from top to bottom
	} else if n.Data == "mjx-msubsup" && len(parts) == 3 {
		parts[1], parts[2] = parts[2], parts[1]
	} else if n.Data == "mjx-mover" {
		parts[0], parts[1] = parts[1], parts[0]
	}
	if name == "mover" && getMathElementName(parts[1]) == "mo" {
		accents := map[string]string{
			"^": `\hat`, "ˆ": `\hat`, "¯": `\bar`, "‾": `\bar`, "→": `\vec`, "⃗": `\vec`, "˙": `\dot`, "~": `\tilde`,
		}
		if accent := accents[readTokenText(parts[1])]; accent != "" {
			t.writeArguments(parts, accent)
			return
		}
	}
	t.writeElement(parts[0])
	if name == "msup" || name == "mover" {
		t.writeArguments(parts[1:], "^")
	} else {
		t.writeArguments(parts[1:], "_", "^")
	}
}

func (t *texTranslator) writeTable(n *dom.Node, environment string) {
	rows := findOperands(n)
	if len(rows) == 1 && getMathElementName(rows[0]) == "mlabeledtr" {
		if cells := findOperands(rows[0]); len(cells) > 0 {
			t.writeSeparatedElements(append(cells[1:], cells[0]), " ") // the equation label is written last
		}
		return
	}
	t.WriteString(`\begin{` + environment + "}")
	for i, row := range rows {
		if i > 0 {
			t.WriteString(` \\ `)
		}
		t.writeSeparatedElements(findOperands(row), " & ")
	}
	t.WriteString(`\end{` + environment + "}")
}

func (t *texTranslator) writeSeparatedElements(parts []*dom.Node, separator string) {
	for i, part := range parts {
		if i > 0 {
			t.WriteString(separator)
		}
		t.writeElement(part)
	}
}

func (t *texTranslator) writeToken(n *dom.Node) {
	text := readTokenText(n)
	switch text {
	case "sin", "cos", "tan", "log", "ln", "exp", "lim", "min", "max", "det":
		t.WriteString(`\` + text + " ")
		return
	}
	switch n.Attribute("mathvariant") {
	case "bold":
		t.writeStyledText(`\mathbf`, text)
	case "double-struck":
		t.writeStyledText(`\mathbb`, text)
	case "script":
		t.writeStyledText(`\mathcal`, text)
	default:
		t.writeSymbols(text)
	}
}

func (t *texTranslator) writeStyledText(command, text string) {
	t.WriteString(command + "{")
	t.writeSymbols(text)
	t.WriteString("}")
}

func (t *texTranslator) writeSymbols(text string) {
	const firstMathAlphanumeric = 0x1D400
	for _, r := range text {
		if r >= firstMathAlphanumeric { // MathJax uses mathematical alphanumeric symbols for styled letters
			r, _ = utf8.DecodeRuneInString(norm.NFKC.String(string(r)))
		}
		if symbol, ok := texSymbols()[r]; ok {
			t.WriteString(symbol)
		} else {
			t.WriteRune(r)
		}
	}
}

// readTokenText returns the characters of the token n. MathJax may give them only as code points in class names.
func readTokenText(n *dom.Node) string {
	text := markdown.CleanLine(n.RawText())
	if text != "" {
		return text
	}
	var codePoints []rune
	n.Walk(func(c *dom.Node) bool {
		firstClass, _, _ := strings.Cut(c.Class, " ")
		if code, err := strconv.ParseInt(strings.TrimPrefix(firstClass, "mjx-c"), 16, 32); err == nil {
			codePoints = append(codePoints, rune(code))
		}
		return true
	})
	return markdown.CleanLine(string(codePoints))
}
