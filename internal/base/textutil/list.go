package textutil

import (
	"fmt"
	"strings"
)

// FormatList joins the results of formatItem for the first maxItems elements of items with separator. If there are
// other elements, it appends their count, as in "a, b, and 3 more".
func FormatList[T any](items []T, maxItems int, separator string, formatItem func(T) string) string {
	var texts []string
	for _, item := range items[:min(len(items), maxItems)] {
		texts = append(texts, formatItem(item))
	}
	if omittedCount := len(items) - len(texts); omittedCount > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", omittedCount))
	}
	return strings.Join(texts, separator)
}
