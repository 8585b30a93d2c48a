package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/excerpt"
	"webagentd/ipc/api"
)

// listQuestions validates request, and returns its questions with the request's terms added to each.
func listQuestions(request api.ExploreRequest) (questions []api.Question, caveats []string, err error) {
	switch {
	case len(request.Questions) > 0 && strings.TrimSpace(request.Query) != "":
		return nil, nil, errcode.Errorf(errcode.InvalidRequest, "query and questions cannot both be set").
			WithHint("put every question in questions")
	case len(request.Questions) > api.MaxQuestions:
		return nil, nil, errcode.Errorf(errcode.InvalidRequest, "questions has %d entries; the limit is %d",
			len(request.Questions), api.MaxQuestions).WithHint("send the rest in another request")
	case len(request.Questions) > 0:
		questions = slices.Clone(request.Questions)
	default:
		if err := validateQuery("the query", request.Query); err != nil {
			return nil, nil, err
		}
		for _, query := range splitQuestionList(request.Query) {
			questions = append(questions, api.Question{Query: query})
		}
	}
	if len(questions) > api.MaxQuestions {
		caveats = []string{fmt.Sprintf("The query lists %d questions, and only the first %d were researched: ask the rest again.",
			len(questions), api.MaxQuestions)}
		questions = questions[:api.MaxQuestions]
	}
	for i := range questions {
		q := &questions[i]
		q.Terms = slices.Concat(q.Terms, request.Terms)
		if err := validateQuery(fmt.Sprintf("questions[%d]", i), q.Query); err != nil {
			return nil, nil, err
		}
		if err := excerpt.ValidateTerms(q.Terms); err != nil {
			return nil, nil, err
		}
	}
	return questions, caveats, nil
}

// validateQuery checks the length of query. field names it in the error.
func validateQuery(field, query string) error {
	if strings.TrimSpace(query) == "" {
		return errcode.Errorf(errcode.InvalidRequest, "%s is empty", field).
			WithHint("ask a question, or give some words to look for")
	}
	if size := utf8.RuneCountInString(query); size > api.MaxQueryChars {
		return errcode.Errorf(errcode.InvalidRequest, "%s has %d characters; the limit is %d", field, size, api.MaxQueryChars).
			WithHint("keep the question and the line of the error that matters")
	}
	return nil
}

var (
	numberMarkerPattern  = textutil.LazyRegexp(`(?:^|\s)(?:\(?(\d{1,2})[.)]|Q(\d{1,2})[.):])\s+`)
	bulletMarkerPattern  = textutil.LazyRegexp(`(?m)^[ \t]*[-*•][ \t]+`)
	interrogativePattern = textutil.LazyRegexp(`(?i)[?？]|^(?:how|what|why|when|where|which|who|is|are|does|do|can|should)\b`)
	// reportPattern matches the context of a list that gives steps or a stack trace, not questions.
	reportPattern = textutil.LazyRegexp(`(?i)\b(?:steps?|reproduce|tried|did|traceback|backtrace|stack|caused|compare)\b`)
	// listIntroductionPattern matches the generic words of a list's introduction. Its first alternative matches a whole
	// URL or dotted name, so that no word inside one is matched.
	listIntroductionPattern = textutil.LazyRegexp(
		`(?i)\S+[./]\S+|\b(?:i have|please|answer|these|the following|(?:a few|some|several|two|three|four|` +
			`five|six|seven|eight|\d) (?:\w+ )?(?:questions|things)|questions?|things|about|regarding)\b|[:：]\s*$`,
	)
)

// splitQuestionList returns the items of a numbered or bulleted list of questions, each after the subject that the
// list's introduction names. It returns any other query, such as one that lists steps, as its only element.
func splitQuestionList(query string) []string {
	markers := findNumberMarkers(query)
	isNumbered := len(markers) > 1
	if !isNumbered {
		markers = bulletMarkerPattern().FindAllStringIndex(query, -1)
	}
	if len(markers) < 2 || strings.Contains(query, "```") {
		return []string{query}
	}
	introduction := query[:markers[0][0]]
	var items []string
	interrogativeCount := 0
	for i, marker := range markers {
		end := len(query)
		if i+1 < len(markers) {
			end = markers[i+1][0]
		}
		item := strings.Trim(query[marker[1]:end], " \t\r\n;,")
		if item == "" {
			return []string{query}
		}
		items = append(items, item)
		if interrogativePattern().MatchString(item) {
			interrogativeCount++
		}
	}
	isTopicList := isNumbered && interrogativeCount == 0 &&
		!matchesAnyPattern(introduction, interrogativePattern(), reportPattern())
	if interrogativeCount*2 <= len(items) && !isTopicList {
		return []string{query}
	}
	subject := strings.Join(strings.Fields(listIntroductionPattern().ReplaceAllStringFunc(introduction, blankUnlessName)), " ")
	for i := range items {
		items[i] = strings.TrimSpace(subject + " " + items[i])
	}
	return items
}

// blankUnlessName returns match if it is a URL or a dotted name, and a space otherwise.
func blankUnlessName(match string) string {
	if strings.ContainsAny(match, "./") {
		return match
	}
	return " "
}

// findNumberMarkers returns the byte ranges of the list markers in query that count up from 1.
func findNumberMarkers(query string) (markers [][]int) {
	for _, match := range numberMarkerPattern().FindAllStringIndex(query, -1) {
		number := strings.Trim(query[match[0]:match[1]], " \t\r\n().:Q")
		before := strings.TrimRight(query[:match[0]], " \t")
		// A first "1." in the middle of a sentence ends it, as in "exit code 1. Why?".
		canStartList := before == "" || strings.ContainsAny(before[len(before)-1:]+query[match[0]:match[0]+1], ":.?\n(") ||
			strings.Contains(query[match[0]:match[1]], ")")
		if number == strconv.Itoa(len(markers)+1) && (len(markers) > 0 || canStartList) {
			markers = append(markers, match)
		}
	}
	return markers
}

func matchesAnyPattern(text string, patterns ...*regexp.Regexp) bool {
	return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}
