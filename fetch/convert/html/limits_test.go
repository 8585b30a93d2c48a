package html_test

import (
	"runtime"
	"strings"
	"testing"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/errcode"
)

// measureAllocatedBytes returns the number of bytes that run allocates. It reads process-wide counters, so callers must
// not use t.Parallel.
func measureAllocatedBytes(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestTooManyNodesAreRefusedBeforeParsing(t *testing.T) {
	for name, page := range map[string]string{
		"elements":       strings.Repeat("<p>", dom.MaxNodes+1),
		"texts":          strings.Repeat("<p>x", dom.MaxNodes/2+1),
		"stray end tags": strings.Repeat("</p>", dom.MaxNodes+1),
		"comments":       strings.Repeat("<?>", dom.MaxNodes+1),
		"brackets":       strings.Repeat("<", 30*dom.MaxNodes),
		"a title's tags": "<math><title>" + strings.Repeat("<p>", 5*dom.MaxNodes),
		"a script's":     `<math><script type="math/tex">` + strings.Repeat("<p>", dom.MaxNodes+1),
		"attributes":     strings.Repeat("<p a b c d e f g h i j k l m n o p q r s t>", dom.MaxNodes/5),
	} {
		var err error
		allocatedBytes := measureAllocatedBytes(func() { _, err = html.Extract([]byte(page), nil) })
		if errcode.CodeOf(err) != errcode.TooLarge || allocatedBytes > 8*uint64(len(page)) {
			t.Errorf("%s: %v, after %d bytes for a page of %d", name, err, allocatedBytes, len(page))
		}
	}
}

func TestScriptDataOverLimitIsNotDecoded(t *testing.T) {
	page := []byte(`<script type="application/json">[` + strings.Repeat("{},", 1_000_000) + `0]</script>`)
	if allocatedBytes := measureAllocatedBytes(func() { _, _ = html.Extract(page, nil) }); allocatedBytes > 4*uint64(len(page)) {
		t.Errorf("%d bytes for a page of %d", allocatedBytes, len(page))
	}
}

func TestSpansAddABoundedNumberOfCells(t *testing.T) {
	t.Parallel()
	head := "<table><tr>" + strings.Repeat("<th rowspan=99999>"+strings.Repeat("x", 40), 40)
	if actual := len(extractPage(t, head+strings.Repeat("<tr>", 50_000)).Content); actual > 12<<20 {
		t.Errorf("the table took %d bytes", actual)
	}
}
