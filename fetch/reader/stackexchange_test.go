package reader

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// pagingStackAPI serves question N with N answers. It sorts and paginates them across questions, as the real API does.
// Larger threads have higher scores, and each thread's accepted answer has its lowest score.
type pagingStackAPI struct{}

func (pagingStackAPI) RoundTrip(request *http.Request) (*http.Response, error) {
	segments := splitPath(request.URL)
	items := []map[string]any{}
	for idText := range strings.SplitSeq(segments[2], ";") {
		id, _ := strconv.Atoi(idText)
		switch {
		case segments[1] == "answers":
			items = append(items, newStubAnswer(id/1000, id%1000))
		case len(segments) == 3:
			items = append(items, map[string]any{"question_id": id, "answer_count": id, "accepted_answer_id": id * 1000})
		case segments[3] == "answers":
			for index := range id {
				items = append(items, newStubAnswer(id, index))
			}
		default:
			items = append(items, map[string]any{"post_id": id, "score": id, "body": "A comment."})
		}
	}
	getScore := func(item map[string]any) int {
		score, _ := item["score"].(int)
		return score
	}
	slices.SortStableFunc(items, func(a, b map[string]any) int { return cmp.Compare(getScore(b), getScore(a)) })
	pageNumber, _ := strconv.Atoi(request.URL.Query().Get("page"))
	start := min((pageNumber-1)*stackPageSize, len(items))
	end := min(pageNumber*stackPageSize, len(items))
	recorder := httptest.NewRecorder()
	err := json.NewEncoder(recorder).Encode(map[string]any{"items": items[start:end], "has_more": end < len(items)})
	return recorder.Result(), err
}

func newStubAnswer(questionID, index int) map[string]any {
	id := questionID*1000 + index
	return map[string]any{"question_id": questionID, "answer_id": id, "score": id, "is_accepted": index == 0,
		"body": "A fix."}
}

func TestLargeThreadDoesNotDisplaceOthersInBatch(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		env := newTestEnv(pagingStackAPI{})
		var readers sync.WaitGroup
		for questionID, expected := range map[int]struct{ answerCount, commentCount, caveatCount int }{
			2: {2, 3, 0}, 60: {60, 61, 0}, 70: {70, 71, 0}, 600: {maxAnswers + 1, stackPageSize, 2},
		} {
			readers.Go(func() {
				u, _ := url.Parse(fmt.Sprint("https://stackoverflow.com/q/", questionID))
				p, err := stackExchangeSite.Read(t.Context(), env, u)
				if err != nil {
					t.Error(err)
					return
				}
				answerCount := strings.Count(p.Content, "A fix.")
				commentCount := strings.Count(p.Content, "A comment.")
				if answerCount != expected.answerCount || commentCount != expected.commentCount || len(p.AcceptedOffsets) != 1 ||
					len(p.Caveats) != expected.caveatCount ||
					!strings.Contains(p.Content, fmt.Sprint(questionID, " answers")) {
					t.Errorf("question %d: %d answers, %d accepted, %d comments and the caveats %v, expected %+v",
						questionID, answerCount, len(p.AcceptedOffsets), commentCount, p.Caveats, expected)
				}
			})
		}
		readers.Wait()
	})
}
