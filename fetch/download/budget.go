package download

import (
	"errors"
	"sync/atomic"

	"webagentd/internal/base/errcode"
)

// ErrBudgetExhausted is the cause of a request that was not sent because its RequestBudget was exhausted.
var ErrBudgetExhausted = errors.New("the request budget is exhausted")

// RequestBudget is a budget of requests that several downloads share, including their redirects and retries.
// A nil RequestBudget has no limit.
type RequestBudget struct{ remainingCount atomic.Int64 }

// NewRequestBudget returns a budget of requestCount requests.
func NewRequestBudget(requestCount int) *RequestBudget {
	a := new(RequestBudget)
	a.remainingCount.Store(int64(requestCount))
	return a
}

// Remaining returns the number of requests that may still be sent. The receiver must not be nil.
func (a *RequestBudget) Remaining() int { return int(max(a.remainingCount.Load(), 0)) }

// Consume subtracts requestCount from the budget. If fewer remain, it empties the budget and returns an error.
func (a *RequestBudget) Consume(requestCount int) error {
	if a != nil && a.remainingCount.Add(-int64(requestCount)) < 0 {
		return errcode.Errorf(errcode.Busy, "%w", ErrBudgetExhausted)
	}
	return nil
}
