package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"webagentd/internal/test/testkit"
)

// manualPath is installed by Debian's bash-doc.
const manualPath = "/usr/share/doc/bash/bashref.html"

// writeLargeFiles uses LibreOffice to write the Bash manual as a Word file and an EPUB, a sheet of 10,000 rows, and 100
// slides.
func writeLargeFiles(t testkit.T) (files []string) {
	dir := testkit.TempDir(t)
	soffice := testkit.RequireProgram(t, "soffice")
	text, err := os.ReadFile(manualPath)
	testkit.RequireNoError(t, err)
	for _, conversion := range []struct{ name, content, format string }{
		{"manual.html", string(text), "docx:MS Word 2007 XML"}, {"manual.docx", "", "epub"}, {"orders.csv", generateOrdersCSV(), "xlsx"}, {"talk.fodp", generateSlides(), "pptx"},
	} {
		source := filepath.Join(dir, conversion.name)
		if conversion.content != "" {
			testkit.WriteFile(t, source, conversion.content)
		}
		out := testkit.Run(
			t,
			exec.Command(soffice, "-env:UserInstallation=file://"+dir, "--headless", "--convert-to", conversion.format,
				"--outdir", dir, source),
		)
		extension, _, _ := strings.Cut(conversion.format, ":")
		file := strings.TrimSuffix(source, filepath.Ext(source)) + "." + extension
		if _, err := os.Stat(file); err != nil {
			t.Fatalf("LibreOffice did not write %s: %s", file, out.Stderr)
		}
		files = append(files, file)
	}
	return files
}

func generateOrdersCSV() string {
	var rows strings.Builder
	rows.WriteString("Order,Day,Model,Quantity,Price,Remark\n")
	for i := range 10_000 {
		fmt.Fprintf(&rows, "%d,2024-%02d-%02d,K%d,%d,%d.25,sent to depot %d\n", 50_000+i, 1+i%12, 1+i%28, i%40, 1+i%9,
			20+i%300, i%700)
	}
	return rows.String()
}

func generateSlides() string {
	var slides strings.Builder
	for i := range 100 {
		fmt.Fprintf(
			&slides,
			`<draw:page><draw:frame presentation:class="title"><draw:text-box><text:p>Topic t%d</text:p></draw:text-box></draw:frame>`,
			i,
		)
		slides.WriteString(`<draw:frame presentation:class="outline"><draw:text-box><text:list>`)
		for point := range 6 {
			fmt.Fprintf(&slides,
				`<text:list-item><text:p>Point p%d%d says what the kettle does next</text:p></text:list-item>`, i,
				point)
		}
		slides.WriteString(`</text:list></draw:text-box></draw:frame></draw:page>`)
	}
	namespaces := ""
	for prefix, name := range map[string]string{"office": "office", "draw": "drawing", "text": "text", "presentation": "presentation"} {
		namespaces += fmt.Sprintf(` xmlns:%s="urn:oasis:names:tc:opendocument:xmlns:%s:1.0"`, prefix, name)
	}
	return `<?xml version="1.0"?><office:document` + namespaces + ` office:mimetype="application/vnd.oasis.opendocument.presentation">` +
		`<office:body><office:presentation>` + slides.String() + `</office:presentation></office:body></office:document>`
}
