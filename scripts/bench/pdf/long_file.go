package main

import (
	"fmt"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

func buildProsePDF(pageCount int) []byte {
	const linesPerPage = 45
	var file testkit.PDFFile
	for page := range pageCount {
		drawing := testkit.FormatPDFText(300, 30, fmt.Sprint(page+1))
		for line := range linesPerPage {
			text := fmt.Sprintf(
				"On day %d the tide turns at hour %d, and the birds follow the water out across the flats.", page, line)
			drawing += testkit.FormatPDFText(72, 680-12*line, text)
		}
		file.Pages = append(file.Pages, drawing)
	}
	return file.Bytes()
}

// timeLongFile times the first reply and the complete text of a short and a long uncached file.
func timeLongFile(t testkit.T, h *testkit.Home) {
	measure.PrintTableHeader("An uncached PDF", "Pages", "First reply", "Complete text")
	for _, pageCount := range []int{10, 1000} {
		site := testkit.ServeSite(t, testkit.NewStaticHandler("application/pdf", string(buildProsePDF(pageCount))))
		var firstTimes, completeTimes []time.Duration
		for round := range roundCount {
			request := api.FetchRequest{URL: fmt.Sprint(site, "/", round)}
			start := time.Now()
			request.Offset = testkit.MustCall(h, api.Fetch, request).NextOffset
			firstTimes = append(firstTimes, time.Since(start))
			testkit.MustCall(h, api.Fetch, request)
			completeTimes = append(completeTimes, time.Since(start))
		}
		measure.PrintRow(pageCount, measure.Median(firstTimes), measure.Median(completeTimes))
	}
}
