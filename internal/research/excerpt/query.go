package excerpt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
)

// NewQuery returns the query for text and a request's terms, without empty and duplicate terms.
func NewQuery(text string, terms []string) rank.Query {
	query := rank.Query{Text: text}
	for _, term := range terms {
		term = textutil.SanitizeLine(term)
		if term != "" && !slices.Contains(query.Hints, term) {
			query.Hints = append(query.Hints, term)
		}
	}
	return query
}

// ValidateTerms returns an error if terms has too many elements, or one that is too long.
func ValidateTerms(terms []string) error {
	if len(terms) > api.MaxTerms {
		return errcode.Errorf(errcode.InvalidRequest, "terms has %d entries; the limit is %d", len(terms), api.MaxTerms).
			WithHint("keep the few names that the answer most probably contains")
	}
	for i, term := range terms {
		if countChars(term) > api.MaxTermChars {
			return errcode.Errorf(errcode.InvalidRequest, "terms[%d] has %d characters; the limit is %d", i, countChars(term), api.MaxTermChars).
				WithHint("a term is a name, a phrase or a rewording of one sentence")
		}
	}
	return nil
}

// DescribeWeakMatch returns a caveat if no passage of match covers much of the query, unless the Scorer or the hints
// confirm ranking.
func DescribeWeakMatch(match *rank.MatchedDocument, ranking *rank.Ranking) []string {
	const minConfidence = 0.5
	coverage := match.ComputeCoverage()
	if !coverage.IsWeak() || ranking.HasSemanticAnswer() || ranking.MatchesHints() && ranking.Confidence >= minConfidence {
		return nil
	}
	caveat := "No passage contains much of the query, so these are only the nearest."
	if len(coverage.MissingWords) > 0 {
		caveat += " Not on the page: " + textutil.Truncate(strings.Join(coverage.MissingWords, ", "), 200) + "."
	}
	return []string{caveat}
}

// DescribeMissingTerms returns a caveat that starts with subject, if ranking's documents lack any of its query's terms.
func DescribeMissingTerms(ranking *rank.Ranking, subject string) []string {
	return formatMissing(subject+" these terms", ranking.FindMissingHints())
}

// DescribeMissingLiterals returns a caveat if text lacks an error message, quoted phrase or identifier of question.
func DescribeMissingLiterals(question, text string) []string {
	return formatMissing("The passages do not contain", rank.FindMissingLiterals(question, text))
}

// DescribeMissingNames returns a caveat if text lacks a proper name of ranking's query that is rare in its documents.
func DescribeMissingNames(ranking *rank.Ranking, text string) []string {
	return formatMissing("The passages do not mention", ranking.FindMissingNames(text))
}

func formatMissing(label string, missing []string) []string {
	if len(missing) == 0 {
		return nil
	}
	return []string{label + ": " + textutil.Truncate(`"`+strings.Join(missing, `", "`)+`"`, 400) + "."}
}

// DescribeRemainder returns the caveat for a requested section of p that the passages contain only part of.
func DescribeRemainder(p *page.Page, remainder *rank.OmittedParts) string {
	url, path := BuildCitation(p, remainder.Section)
	instruction := "fetch " + url
	if path != "" {
		instruction += fmt.Sprintf(" with section=%q", path)
	}
	return fmt.Sprintf("This is only part of %q: %d of its %d parts are cut or left out; %s to read all of it.",
		cmp.Or(path, p.Title), remainder.IncompleteCount, remainder.PartCount, instruction)
}
