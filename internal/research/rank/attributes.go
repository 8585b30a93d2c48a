package rank

import (
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/text/document"
	"webagentd/internal/text/markdown"
	"webagentd/internal/text/terms"
)

// passageAttributes are the properties of a passage that do not depend on the query.
type passageAttributes struct {
	linkDensity                 float32
	isBackMatter, isInstruction bool
}

func (l *passageList) computeAttributes() []passageAttributes {
	backMatter := l.findBackMatter()
	attributes := make([]passageAttributes, len(l.passages))
	for i, p := range l.passages {
		text := l.Document.Text[p.Start:p.End]
		attributes[i] = passageAttributes{
			linkDensity:   computeLinkDensity(text),
			isBackMatter:  backMatter[p.SectionIndex],
			isInstruction: p.Kind == document.Prose && containsInstruction(text),
		}
	}
	return attributes
}

var (
	releaseNotesPattern = textutil.LazyRegexp(`(?i)\b(?:release[- ]notes?|release v?\d|change ?log|change history|` +
		`what.?s[- ]new|changes in)|^(?:changes|history|news)(?:$| [-—–|·] )`)
	releaseQueryPattern = textutil.LazyRegexp(`(?i)\b(?:releases?d?|change(?:s|d|log)|what.?s new|versions?|upgrad\w+|` +
		`introduced|since|v?\d+\.\d+)\b`)
)

func (m *MatchedDocument) addAttributeFeatures(features []Features) {
	const sectionStartWords = 12
	d := m.Document
	releaseNotes := boolToFloat(
		releaseNotesPattern().MatchString(d.PageTitle) && !releaseQueryPattern().MatchString(m.query.Text),
	)
	isTask := !slices.ContainsFunc(m.terms, func(t queryTerm) bool { return t.isName })
	logPassageCount := log1p(float32(len(features)))
	logSearchRank := log1p(float32(m.SearchRank))
	codeListing := boolToFloat(m.isCodeListing())
	wordsBefore := make([]int, len(d.Sections))
	for i, p := range m.passages {
		f := &features[i]
		a := m.attributes[i]
		isDefinition := d.Sections[p.SectionIndex].Level == document.TermLevel
		isAtStart := p.SectionIndex > 0 && wordsBefore[p.SectionIndex] < sectionStartWords
		f[startsSection] = boolToFloat(isAtStart)
		f[startsDefinition] = boolToFloat(isAtStart && isDefinition)
		f[inDefinition] = boolToFloat(isDefinition)
		f[startsParagraph] = boolToFloat(p.Kind == document.Prose && !p.IsContinuation)
		f[depthInSection] = boolToFloat(p.SectionIndex > 0) * log1p(float32(wordsBefore[p.SectionIndex])/(2*sectionStartWords))
		f[depthInPage] = float32(p.Start) / float32(len(d.Text))
		f[passageLength] = log1p(float32(min(m.wordCounts[i], 2*typicalPassageWords)))
		f[isCode] = boolToFloat(p.Kind == document.Code)
		f[isTableRow] = boolToFloat(p.Kind == document.TableRow)
		f[isListItem] = boolToFloat(p.IsItem)
		f[precedesCode] = boolToFloat(
			i+1 < len(features) && m.passages[i+1].ContextIndex == i && m.passages[i+1].Kind == document.Code,
		)
		f[linkDensity] = a.linkDensity * a.linkDensity
		f[isBackMatter] = boolToFloat(a.isBackMatter)
		f[hasAnswerType] = float32(m.answerTypeCounts[i])
		f[isInstruction] = boolToFloat(a.isInstruction)
		f[isInstructionForTask] = boolToFloat(a.isInstruction && isTask)
		f[startsWithAnaphor] = boolToFloat(document.StartsWithBackReference(d.Text[p.Start:]))
		f[sectionLength] = log1p(float32(m.sectionSizes[p.SectionIndex].bodyWords) / typicalPassageWords)
		f[pageLength] = logPassageCount
		f[searchRank] = logSearchRank
		f[isReleaseNotes] = releaseNotes
		f[isCodeListing] = codeListing
		wordsBefore[p.SectionIndex] += m.wordCounts[i]
	}
}

var instructionPhrases = []string{"ou can ", "ou may ", " use ", "Use ", "be used", "ou want", "ou need", "allows "}

func containsInstruction(text string) bool {
	return strings.HasPrefix(text, "To ") ||
		slices.ContainsFunc(instructionPhrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// isCodeListing reports whether more than minCodeFraction of the document is code blocks.
func (l *passageList) isCodeListing() bool {
	const minCodeFraction = 0.9
	return l.computeCodeFraction(0) > minCodeFraction
}

// computeCodeFraction returns the fraction of section, including its subsections, that is code blocks.
func (l *passageList) computeCodeFraction(section int) float32 {
	s := l.Document.Sections[section]
	first, end := l.findPassageRange(s)
	codeBytes := 0
	for _, p := range l.passages[first:end] {
		if p.Kind == document.Code {
			codeBytes += p.End - p.Start
		}
	}
	return float32(codeBytes) / float32(s.End-s.Start+1)
}

// computeLinkDensity returns the fraction of text, excluding link targets, that is link labels.
func computeLinkDensity(text string) float32 {
	var labelBytes, targetBytes int
	for rest := text; ; {
		labelEnd := strings.Index(rest, "](")
		if labelEnd < 0 {
			return float32(labelBytes) / float32(len(text)-targetBytes+1)
		}
		targetLength := markdown.MeasureTarget(rest[labelEnd+1:])
		labelBytes += labelEnd + 1 - max(strings.LastIndexByte(rest[:labelEnd], '['), 0)
		targetBytes += targetLength
		rest = rest[labelEnd+1+targetLength:]
	}
}

var backMatterTitles = terms.NewLazySet(`references bibliography footnotes citations contents acknowledgments acknowledgements
	seealso externallinks furtherreading tableofcontents`)

// findBackMatter reports, by section index, whether the section or an ancestor has one of backMatterTitles.
func (l *passageList) findBackMatter() []bool {
	const maxTitleBytes = 40
	backMatter := make([]bool, len(l.Document.Sections))
	for i, s := range l.Document.Sections {
		backMatter[i] = backMatter[s.Parent]
		if s.Level < document.TermLevel && s.BodyStart-s.Start < maxTitleBytes {
			title, _, _ := strings.Cut(l.Document.Text[s.Start:s.BodyStart], "(")
			backMatter[i] = backMatter[i] || backMatterTitles()[terms.Word{Text: title}.Normalize()]
		}
	}
	return backMatter
}

// isLabel reports whether passage i is a one-word callout label, such as "Example".
func (m *MatchedDocument) isLabel(i int) bool {
	p := m.passages[i]
	return m.wordCounts[i] == 1 && document.IsCalloutLabel(m.Document.Text[p.Start:p.End])
}

// bareParametersPattern matches list items that have only a name and a type, such as "- **url** (*str*)".
var bareParametersPattern = textutil.LazyRegexp("^(?:\\s*(?:\\*\\*(?:Parameters|Arguments|Return type):?\\*\\*:?|" +
	"[-*+] (?:\\*\\*[^*\n]+\\*\\*|`[^`\n]+`)(?: *(?:\\(.*\\)|\\\\?<.*>))[ –—:-]*)(?:\n|$))+$")

// isBareParameterList reports whether passage i lists parameters without descriptions, and none is a query term.
func (m *MatchedDocument) isBareParameterList(i int) bool {
	p := m.passages[i]
	return p.Kind == document.Prose && bareParametersPattern().MatchString(m.Document.FormatPassage(p)) && !m.containsName(i)
}

// containsName reports whether passage i contains one of the query's names.
func (m *MatchedDocument) containsName(i int) bool {
	for t, term := range m.terms {
		if term.isName && findStrength(m.stemPostings[t].bodyPostings, i) == 1 {
			return true
		}
	}
	return false
}
