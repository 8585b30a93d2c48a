package e2e

import (
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/internal/test/golden"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// buildColumnsPDF returns a page with a title above three columns of four lines. order maps each of the twelve drawing
// steps to a column and a row.
func buildColumnsPDF(order func(step int) (column, row int)) []byte {
	drawing := testkit.FormatPDFText(72, 750, "A title that runs right across the top of all three of the columns on this page")
	for step := range 12 {
		column, row := order(step)
		drawing += testkit.FormatPDFText(72+160*column, 720-12*row,
			fmt.Sprintf("column %d has line %d of its prose", column, row))
	}
	return testkit.PDFFile{Pages: []string{drawing + testkit.FormatPDFText(72, 100, "A footnote.")}}.Bytes()
}

// buildNestedFormsPDF returns a small file whose nested form XObjects draw a billion lines.
func buildNestedFormsPDF() []byte {
	file := testkit.PDFFile{Pages: []string{"/X Do"}, Resources: "/XObject << /X 1 0 R >>"}
	for next := 2; next <= 10; next++ {
		entries := fmt.Sprintf("/Subtype /Form /BBox [0 0 612 792] /Resources << /XObject << /X %d 0 R >> >>", next)
		file.Objects = append(file.Objects, testkit.FormatPDFStream(entries, strings.Repeat("/X Do ", 10)))
	}
	file.Objects = append(file.Objects, testkit.FormatPDFStream("/Subtype /Form /BBox [0 0 612 792]", "0 0 m 9 9 l S"))
	return file.Bytes()
}

// buildBitmapFontPDF returns a page with text in a Type 3 font that has no Unicode mapping, like TeX's bitmap fonts.
func buildBitmapFontPDF(text string) []byte {
	var names, drawings string
	for code := range 128 {
		names += fmt.Sprintf("/a%d", code)
		drawings += fmt.Sprintf("/a%d 2 0 R ", code)
	}
	font := fmt.Sprintf(
		"<< /Type /Font /Subtype /Type3 /FontBBox [0 0 5 7] /FontMatrix [.1 0 0 .1 0 0] /FirstChar 0 /LastChar 127 "+
			"/Widths [%s] /Encoding << /Differences [0 %s] >> /CharProcs << %s >> >>",
		strings.Repeat("5 ", 128),
		names,
		drawings,
	)
	return testkit.PDFFile{
		Pages: []string{"/X Do"}, Resources: "/XObject << /X 1 0 R >>",
		Objects: []string{
			testkit.FormatPDFStream("/Subtype /Form /BBox [0 0 612 792] /Resources << /Font << /T "+font+" >> >>",
				"BT /T 10 Tf 72 700 Td ("+text+") Tj ET"),
			testkit.FormatPDFStream("", "5 0 0 0 5 7 d1 0 0 5 7 re f"),
		},
	}.Bytes()
}

// The cases share one daemon, since each home compiles the PDF engine once.
func TestPDF(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := newBrowserSite(t)
	servePDF := func(name string, file []byte) string {
		return site.handle("/"+name, testkit.NewStaticHandler("application/pdf", string(file)))
	}
	fetchPDF := func(t *testing.T, file []byte) string {
		return fetchFullPage(t, h, api.MethodPDF, servePDF(t.Name(), file))
	}
	// startFetch requests file, and returns once a child process is reading it.
	startFetch := func(ctx context.Context, name string, file []byte) (children []testkit.Process, result chan error) {
		result = make(chan error, 1)
		go func() {
			_, err := client.Call(ctx, h.Client, api.Fetch, api.FetchRequest{URL: servePDF(name, file)})
			result <- err
		}()
		testkit.WaitUntil(t, "a child", func() bool {
			children = testkit.Process(h.PID).Children()
			return slices.ContainsFunc(children, func(p testkit.Process) bool { return strings.Contains(p.CommandLine(), "pdf") })
		})
		return children, result
	}

	t.Run("the first file fills the compilation cache", func(t *testing.T) {
		assertContainsAll(t, fetchPDF(t, testkit.BuildPDF("Before compiling.")), "Before compiling.")
		testkit.WaitUntil(t, "the compiled engine", func() bool { return engine.IsCompiled(h.Paths.Cache) })
	})
	t.Run("golden files", func(t *testing.T) {
		inputs, err := filepath.Glob(filepath.Join(testkit.FindRepositoryRoot(), "fetch/convert/testdata/pdf/*.pdf"))
		testkit.RequireNoError(t, err)
		for _, input := range inputs {
			file, err := os.ReadFile(input)
			testkit.RequireNoError(t, err)
			reply := fetchFullPage(t, h, api.MethodPDF, servePDF(filepath.Base(input), file))
			_, withoutURL, _ := strings.Cut(reply, "\n")
			golden.Assert(t, input+".golden", withoutURL+"\n")
		}
	})
	t.Run("visibility", func(t *testing.T) { testPDFVisibility(t, fetchPDF) })
	t.Run("markup", func(t *testing.T) { testPDFMarkup(t, fetchPDF) })
	t.Run("a screenshot shows form fields", func(t *testing.T) {
		file := testkit.PDFFile{
			Pages: []string{""}, PageEntries: "/Annots [1 0 R]", Catalog: "/AcroForm << /Fields [1 0 R] >>",
			Objects: []string{"<< /Subtype /Widget /Rect [0 700 300 792] /FT /Tx /T (state) /MK << /BG [0 0 1] >> >>"},
		}
		request := api.FetchRequest{URL: servePDF("form", file.Bytes()), Screenshot: true}
		request.Timeout = testkit.Timeout.Seconds()
		assertImage(t, testkit.MustCall(h, api.Fetch, request).Images, image.Pt(1212, 1568), blueColor)
	})
	t.Run("line numbers", func(t *testing.T) { testPDFLineNumbers(t, fetchPDF) })
	t.Run("pages", func(t *testing.T) {
		assertContainsAll(t, fetchPDF(t, testkit.BuildPDF("First words", "# not a heading")),
			"title: First words\n## Page 1\n\nFirst words\n\n## Page 2\n\n\\# not a heading")
		if n := strings.Count(site.formatRequests(), t.Name()); n != 1 {
			t.Errorf("the browser was downloaded %d times", n)
		}
		assertContainsNone(t, mustFetch(h, site.url+"/"+t.Name()+"#page=2").Content, "First words")
	})
	t.Run("columns", func(t *testing.T) {
		expected := []string{"A title"}
		for step := range 12 {
			expected = append(expected, fmt.Sprintf("column %d has line %d of its prose\n", step/4, step%4))
		}
		for _, order := range []func(int) (int, int){
			func(step int) (int, int) { return step / 4, step % 4 },
			func(step int) (int, int) { return step % 3, step / 3 },
			func(step int) (int, int) { return 2 - step/4, step % 4 },
		} {
			assertContainsInOrder(t, fetchPDF(t, buildColumnsPDF(order)), append(expected, "A footnote.")...)
		}
	})
	t.Run("words", func(t *testing.T) {
		drawing := testkit.FormatPDFText(72, 700, "A word is bro-") + testkit.FormatPDFText(72, 688, "ken, but non-") +
			testkit.FormatPDFText(72, 676, "ASCII is not.")
		assertContainsAll(t, fetchPDF(t, testkit.PDFFile{Pages: []string{drawing}}.Bytes()),
			"A word is broken,\nbut non-ASCII\nis not.")
	})
	t.Run("separately drawn accents", func(t *testing.T) {
		// In the standard encoding, 310 is a diaeresis and 302 an acute accent.
		const drawing = `BT /F1 10 Tf 72 700 Td [(Gr) -110 (\310) 443 (obner, caf) -110 (\302) 443 (e and \302 alone)] TJ ET`
		assertContainsAll(t, fetchPDF(t, testkit.PDFFile{Pages: []string{drawing}}.Bytes()), "Gröbner, café and ´ alone")
	})
	t.Run("ligatures in a bitmap font", func(t *testing.T) {
		assertContainsAll(t,
			fetchPDF(t, buildBitmapFontPDF(`con\034gure a bu\013er of \015oats in a \014le, then a stack`)),
			"configure a buffer of floats in a file")
	})
	t.Run("symbols as Word saves them", func(t *testing.T) {
		const font = `<< /Type /Font /Subtype /Type1 /BaseFont /Symbol /ToUnicode 2 0 R >>`
		assertContainsAll(t, fetchPDF(t, testkit.PDFFile{
			Pages: []string{"/X Do"}, Resources: "/XObject << /X 1 0 R >>",
			Objects: []string{
				testkit.FormatPDFStream("/Subtype /Form /BBox [0 0 612 792] /Resources << /Font << /S "+font+" >> >>",
					`BT /S 10 Tf 72 700 Td (\24310m) Tj ET`),
				testkit.FormatPDFStream("", "begincmap 2 beginbfchar <6D> <F06D> <A3> <F0A3> endbfchar endcmap"),
			},
		}.Bytes()), "≤10μ")
	})
	t.Run("exponents", func(t *testing.T) {
		formatSuperscript := func(text string) string { return "/F1 7 Tf 4 Ts (" + text + ") Tj /F1 10 Tf 0 Ts " }
		drawing := "BT /F1 10 Tf 72 700 Td (From 2) Tj " + formatSuperscript("32") + "( to 2) Tj " + formatSuperscript("n-1") +
			"( on the 1) Tj " + formatSuperscript("st") + "( try.) Tj ET"
		assertContainsAll(t,
			strings.Join(strings.Fields(fetchPDF(t, testkit.PDFFile{Pages: []string{drawing}}.Bytes())), " "),
			"From 2^32 to 2^(n-1) on the 1st try.")
	})
	t.Run("table rows are not split into columns", func(t *testing.T) {
		var drawing string
		for row := range 4 {
			y := 720 - 12*row
			drawing += testkit.FormatPDFText(72, y, fmt.Sprint("--flag", row))
			drawing += testkit.FormatPDFText(200, y, "what this flag does, in some words")
		}
		assertContainsAll(t, fetchPDF(t, testkit.PDFFile{Pages: []string{drawing}}.Bytes()), "--flag2 what this flag does")
	})
	t.Run("partly scanned, with a cyclic outline", func(t *testing.T) {
		assertContainsAll(t, fetchPDF(t, testkit.PDFFile{
			Pages: []string{testkit.FormatPDFText(72, 720, "Typed."), testkit.PDFImage}, Catalog: "/Outlines 1 0 R",
			Objects: []string{"<< /First 2 0 R >>", "<< /Title (A) /Next 3 0 R >>", "<< /Title (B) /Next 2 0 R >>"},
		}.Bytes()), "Typed.", "scanned images with no text layer: page 2")
	})
	t.Run("real manuals", func(t *testing.T) {
		for name, expectedTexts := range map[string][]string{
			"bashref.pdf": {"title: Bash Reference Manual", "[Page 100]", "\n#### 3.1.2 Quoting\n", "Bourne-Again SHell", "caveats: []"},
			"bash.pdf":    {"[Page 50]", "\n## SHELL GRAMMAR\n", "By default, bash reads these files"}, // Ghostscript's spacing
		} {
			file, err := os.ReadFile("/usr/share/doc/bash/" + name)
			if err != nil {
				testkit.SkipOrFailMissing(t, "bash-doc")
			}
			text := fetchPDF(t, file)
			for _, expected := range expectedTexts {
				if !strings.Contains(text, expected) {
					t.Errorf("expected %q in the %d bytes of %s", expected, len(text), name)
				}
			}
		}
	})
	t.Run("a long file returns a prefix, which the next request continues", func(t *testing.T) {
		const pageCount = 300
		// The second bookmark refers to page 290, and its child to page 291.
		file := testkit.PDFFile{Catalog: "/Outlines 1 0 R", Objects: []string{
			"<< /First 2 0 R >>", "<< /Title (Spring) /Dest [0 /Fit] /Next 3 0 R >>",
			"<< /Title (Autumn) /Dest [289 /Fit] /First 4 0 R >>", "<< /Title (October) /Dest [290 /Fit] >>",
		}}
		for i := range pageCount {
			drawing := testkit.FormatPDFText(72, 760, "Tide tables") + testkit.FormatPDFText(300, 30, fmt.Sprint(i+1))
			for line := range 8 {
				drawing += testkit.FormatPDFText(72, 600-12*line,
					fmt.Sprintf("The tide of day %d turns at hour %d, as it did before.", i+1, line))
			}
			file.Pages = append(file.Pages, drawing)
		}
		url := servePDF("prefix", file.Bytes())
		prefixReply := mustFetch(h, url)
		assertContainsAll(
			t,
			prefixReply.Content+fmt.Sprint(prefixReply.Caveats),
			"## Spring",
			"of more than",
			"of the PDF's 300 pages",
		)
		remainderReply := testkit.MustCall(h, api.Fetch,
			api.FetchRequest{URL: url, View: api.View{Offset: prefixReply.NextOffset, MaxChars: new(0)}})
		if count := strings.Count(site.formatRequests(), "/prefix"); count != 1 {
			t.Errorf("the file was downloaded %d times", count)
		}
		fullReply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: url, View: api.View{MaxChars: new(0)}})
		assertContainsAll(t, fullReply.Content, "## Autumn", "### October", "day 300 turns")
		if prefixReply.Content[:prefixReply.NextOffset]+remainderReply.Content != fullReply.Content ||
			len(remainderReply.Caveats)+len(fullReply.Caveats) > 0 {
			t.Errorf("the parts differ from the whole, or have the caveats %q and %q", remainderReply.Caveats, fullReply.Caveats)
		}
		findReply := testkit.MustCall(h, api.Fetch,
			api.FetchRequest{URL: servePDF("find", file.Bytes()), View: api.View{Find: "day 300 "}})
		assertContainsAll(t, findReply.Content, "day 300 turns")
	})
	t.Run("errors name the cause", func(t *testing.T) {
		hash := "<" + strings.Repeat("ab", 32) + ">"
		for expected, file := range map[string][]byte{
			"is scanned": testkit.PDFFile{Pages: []string{testkit.PDFImage}}.Bytes(),
			"is broken":  testkit.BuildPDF("truncated")[:60],
			"no text":    testkit.BuildPDF(""),
			"is encrypted": testkit.PDFFile{
				Pages: []string{""}, Trailer: "/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O " + hash + " /U " + hash + " >>",
			}.Bytes(),
		} {
			assertContainsAll(t, mustFailFetch(h, servePDF(expected, file), api.UnsupportedContent).Message, expected)
		}
		assertContainsAll(t,
			mustFailFetch(h, servePDF("long", testkit.BuildPDF(make([]string, 5001)...)), api.TooLarge).Message,
			"5001 pages")
	})
	t.Run("a worker is reused, replaced if it was killed, and stopped when idle", func(t *testing.T) {
		listWorkers := func() []testkit.Process { return testkit.Process(h.PID).Children() }
		readText := func(text string) {
			assertContainsAll(t, mustFetch(h, servePDF(text, testkit.BuildPDF(text))).Content, text)
		}
		readText("first")
		workers := listWorkers()
		readText("second")
		// The idle workers of earlier subtests may still be running, and may exit at any time.
		current := listWorkers()
		isNew := func(worker testkit.Process) bool { return !slices.Contains(workers, worker) }
		if len(current) == 0 || slices.ContainsFunc(current, isNew) {
			t.Fatalf("the workers were %v after the first file and %v after the second", workers, current)
		}
		for _, worker := range current {
			_ = syscall.Kill(int(worker), syscall.SIGKILL) // fails if it has exited
		}
		waitForExit(t, current)
		readText("third")
		testkit.WaitUntil(t, "no worker", func() bool { return len(listWorkers()) == 0 })
	})
	t.Run("a malicious file fails only its request", func(t *testing.T) {
		testkit.RequireProgram(t, "/proc/self/exe")
		children, result := startFetch(t.Context(), "killed", buildNestedFormsPDF())
		testkit.RequireNoError(t, syscall.Kill(int(children[0]), syscall.SIGKILL))
		if err := <-result; api.CodeOf(err) != api.BackendFailed {
			t.Errorf("killing the child returned %v", err)
		}
		assertContainsAll(t, mustFailFetch(h, servePDF("forms", buildNestedFormsPDF()), api.TooLarge).Message, "memory")
		children, _ = startFetch(t.Context(), "orphaned", buildNestedFormsPDF())
		h.Signal(syscall.SIGKILL)
		waitForExit(t, children)
	})
}
