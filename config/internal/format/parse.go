package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"webagentd/internal/base/jsonedit"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

// strictSections are the sections in which an unknown key rejects the file, because a typo there could disable a
// protection.
var strictSections = []string{"", "backends", "backends.proxy", "backends.network"}

// ParseFile parses data, the content of the config file at file. Relative paths in it are resolved against dir.
func ParseFile(dir, file string, data []byte) ParseResult[Values] {
	doc, err := jsonedit.Parse(data)
	if err != nil {
		return NewFailedResult[Values](file, err)
	}
	p := newParser(file, doc)
	p.parseSection("", doc.Root())
	p.checkProxyCredentials()
	p.checkMarkers()
	includedFile := p.readRoots(dir)
	return ParseResult[Values]{
		Content:      p.values,
		SettingCount: len(p.values),
		IsBlank:      doc.IsBlank(),
		Problems:     p.Problems,
		IncludedFile: includedFile,
	}
}

type configParser struct {
	ProblemList
	text         []byte
	values       Values
	offsetByPath map[string]int // the byte offset in text of each path

	isPiWebAgentFile bool
	skippedKeys      [][]string // the key paths that are skipped only because this is pi-web-agent's file
}

func newParser(file string, doc *jsonedit.Document) *configParser {
	return &configParser{
		ProblemList: ProblemList{File: file}, text: doc.Bytes(), values: Values{}, offsetByPath: map[string]int{},
		isPiWebAgentFile: isPiWebAgentFile(file),
	}
}

func (p *configParser) parseSection(section string, value *hujson.Value) {
	object, isObject := value.Value.(*hujson.Object)
	if !isObject {
		if value.Value.Kind() != 'n' {
			isLenient := strings.HasSuffix(section, ".options") || IsWithin(section, "presentation")
			p.reportProblem(section, isLenient, fmt.Sprintf("expected an object with %s, not %s",
				strings.Join(ListKeys(section), ", "), describeJSON(jsonedit.Minimize(*value), false)))
		}
		return
	}
	knownKeys := ListKeys(section)
	if p.isPiWebAgentFile && p.skipUnsupportedFetchProvider(section, object) {
		return
	}
	hasPresentation := findMember(object, "presentation") != nil
	for i := range object.Members {
		member := &object.Members[i]
		if p.isPiWebAgentFile && !hasPresentation && isLegacyPresentationKey(section, jsonedit.GetMemberName(*member)) {
			p.parseMember("presentation", ListKeys("presentation"), member)
		} else {
			p.parseMember(section, knownKeys, member)
		}
	}
}

// findMember returns the first member of object that is named key, or nil.
func findMember(object *hujson.Object, key string) *hujson.ObjectMember {
	for i, member := range object.Members {
		if jsonedit.GetMemberName(member) == key {
			return &object.Members[i]
		}
	}
	return nil
}

func (p *configParser) parseMember(section string, knownKeys []string, member *hujson.ObjectMember) {
	key := CanonicalizeKey(section, jsonedit.GetMemberName(*member))
	path := JoinPath(section, key)
	_, isDuplicate := p.offsetByPath[path]
	p.offsetByPath[path] = member.Name.StartOffset

	f, isField := LookupField(path)
	switch {
	case path == PathSchema:
	case !slices.Contains(knownKeys, key):
		p.reportUnknownKey(section, key, knownKeys)
	case isDuplicate:
		p.reportProblem(path, false, "duplicate key")
	case isField && p.isPiWebAgentFile && isUnsupportedChoice(f, member.Value):
		p.skipKey(section, key, describeUnsupportedChoice(member.Value))
	case isField:
		value, err := p.decodeField(f, jsonedit.Minimize(member.Value))
		if err != nil {
			p.reportProblem(path, f.IsLenient, err.Error())
		} else if value != nil {
			p.values[path] = value
		}
	default:
		p.parseSection(path, &member.Value)
	}
}

func (p *configParser) decodeField(f Field, raw json.RawMessage) (any, error) {
	if p.isPiWebAgentFile && slices.Contains(providerPaths, f.Path) {
		return p.decodePiProviders(f, raw)
	}
	return f.Decode(raw)
}

// CanonicalizeKey converts an accepted alternative spelling of key in section to the canonical one.
func CanonicalizeKey(section, key string) string {
	switch {
	case section == PathSearchURLs:
		return strings.ToLower(key)
	case section == "backends.headless" && key == "executablePath": // executablePath is pi-web-agent's name for this setting
		return "path"
	}
	return key
}

func (p *configParser) reportUnknownKey(section, key string, knownKeys []string) {
	isLenient := !slices.Contains(strictSections, section)
	if p.isPiWebAgentFile && isUnsupportedSetting(section, key, isLenient) {
		p.skipKey(section, key, "a pi-web-agent setting that webagentd does not support")
		return
	}
	if p.IsFull(isLenient) {
		return
	}
	suggestion := SuggestKey(key, knownKeys)
	if suggestion == "" {
		suggestion = cmp.Or(SuggestSection(key), "; expected "+FormatChoices(knownKeys))
	}
	p.reportProblem(JoinPath(section, key), isLenient, "unknown key"+suggestion)
}

// SuggestSection returns a "did you mean" suffix if key is valid in exactly one section, and "" otherwise.
func SuggestSection(key string) string {
	candidatePaths := map[string]bool{}
	for _, f := range ListFields() {
		if sectionPrefix, _, found := strings.Cut("."+f.Path+".", "."+key+"."); found {
			candidatePaths[JoinPath(strings.TrimPrefix(sectionPrefix, "."), key)] = true
		}
	}
	for candidatePath := range candidatePaths {
		if len(candidatePaths) == 1 && !strings.Contains(key, ".") {
			return "; did you mean " + QuoteTruncated(candidatePath) + "?"
		}
	}
	return ""
}

func (p *configParser) checkProxyCredentials() {
	if scheme, rest, found := CutCredentials(p.values.GetText(PathProxyURL)); found {
		p.values[PathProxyURL] = scheme + rest
		p.reportProblem(PathProxyURL, true,
			"the credentials in the URL, which are never sent; move them to backends.proxy.username and "+
				"backends.proxy.password, or "+upstream.UsernameVariable+" and "+upstream.PasswordVariable)
	}
}

// checkMarkers expands the entries of backends.cleared to full paths, and reports and removes those that are not
// clearable.
func (p *configParser) checkMarkers() {
	var markers []string
	for _, entry := range p.values.GetList(PathCleared) {
		if marker := ExpandPath(entry); slices.Contains(ListClearablePaths(), marker) {
			markers = append(markers, marker)
		} else if !p.IsFull(true) {
			p.reportProblem(PathCleared, true, ExplainNotClearable(entry))
		}
	}
	delete(p.values, PathCleared)
	if len(markers) > 0 {
		slices.Sort(markers)
		p.values[PathCleared] = slices.Compact(markers)
	}
}

func (p *configParser) reportProblem(path string, isLenient bool, reason string) {
	if p.IsFull(isLenient) {
		return
	}
	line := 1 + bytes.Count(p.text[:p.offsetByPath[path]], []byte("\n"))
	p.Add(line, isLenient, textutil.Truncate(textutil.SanitizeLine(path), 100)+": "+textutil.Truncate(reason, 400))
}

// ProblemList collects the errors and warnings of one file.
type ProblemList struct {
	File                     string
	Problems                 []api.Problem
	warningCount, errorCount int
}

// IsFull reports whether the list has MaxProblems warnings or errors, as isWarning selects. They are counted
// separately, so that warnings cannot displace an error.
func (r *ProblemList) IsFull(isWarning bool) bool {
	return isWarning && r.warningCount >= MaxProblems || !isWarning && r.errorCount >= MaxProblems
}

func (r *ProblemList) Add(line int, isWarning bool, message string) {
	if r.IsFull(isWarning) {
		return
	}
	if isWarning {
		r.warningCount++
		message = "ignored " + message
	} else {
		r.errorCount++
	}
	r.Problems = append(r.Problems, api.Problem{
		Message: textutil.SanitizeLine(fmt.Sprintf("%s:%d: %s", r.File, line, message)), Warning: isWarning,
	})
}
