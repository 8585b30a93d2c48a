// Package office converts Word, Excel and PowerPoint files (Office Open XML) to Markdown. It writes what they display,
// and omits deleted and invisible content. It never opens another file or a URL.
package office

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/convert/archive"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const (
	maxTitleChars  = 300
	maxAuthorChars = 100
)

// Read converts the Office file in a. An error that is not a *errcode.Error means that the file is malformed.
func Read(ctx context.Context, a *archive.Archive) (*page.Page, error) {
	c := &converter{ctx: ctx}
	root := c.openPart(a, "")
	mainPart := root.findMainPart()
	output := &blockList{converter: c, isTopLevel: true}
	switch name := path.Base(mainPart.name); {
	case isWordPart(mainPart.name):
		newWordDocument(mainPart).readBody(output)
	case name == "workbook.xml":
		readWorkbook(mainPart, output)
	case name == "presentation.xml":
		readPresentation(mainPart, output)
	default:
		c.setError(errcode.Errorf(errcode.UnsupportedContent, "it is a zip archive, but no .docx, .xlsx or .pptx"))
	}
	output.flush()
	if !c.hasContent {
		c.setError(c.partErrors.Err())
	}
	if c.err != nil {
		return nil, c.err
	}
	caveats := c.partErrors.AppendCaveat(c.caveats)
	properties := root.openRelatedPart("core-properties").parseXML()
	title := cmp.Or(c.title, properties.Child("title").Text()) // the title property is often inherited from a template
	return c.writer.BuildPage(page.Page{
		Title:   textutil.Truncate(title, maxTitleChars),
		Author:  textutil.Truncate(properties.Child("creator").Text(), maxAuthorChars),
		Caveats: caveats,
	}), nil
}

func isWordPart(name string) bool {
	return strings.HasPrefix(path.Base(name), "document") && path.Ext(name) == ".xml" && !strings.HasPrefix(name, "visio/")
}

// converter contains the state of one conversion. After err is set, every part is read as empty.
type converter struct {
	ctx        context.Context
	writer     markdown.Writer
	err        error
	partErrors archive.PartErrors
	// hasContent is set once any content other than a generated heading or a placeholder has been read.
	hasContent    bool
	reservedBytes int
	bufferedCount int // blocks and runs that have not been written yet
	title         string
	caveats       page.Caveats
}

func (c *converter) setError(err error) { c.err = cmp.Or(c.err, err) }

// reserveOutput counts size bytes of output against page.MaxBytes, and reports whether the conversion continues.
func (c *converter) reserveOutput(size int) bool {
	c.reservedBytes += size
	c.setError(page.CheckSize(c.reservedBytes))
	return c.err == nil
}

// recordError sets c.err if err is a limit, encryption or cancellation error. For any other err, it records partName in
// c.partErrors.
func (c *converter) recordError(partName string, err error) {
	if _, isFatal := errors.AsType[*errcode.Error](err); isFatal {
		c.setError(err)
	} else if err != nil {
		c.partErrors.Add(partName, err)
	}
}

// addCaveat adds text as a caveat about omitted content, unless c already has it.
func (c *converter) addCaveat(text string) {
	if !slices.Contains(c.caveats.Texts(), text) {
		c.caveats = c.caveats.With(page.CaveatPartial, text)
	}
}

// reportHidden adds a caveat that count hidden items were omitted. noun is the singular name of an item.
func (c *converter) reportHidden(count int, noun string) {
	switch {
	case count == 1:
		c.addCaveat("1 hidden " + noun + " is left out")
	case count > 1:
		c.addCaveat(fmt.Sprintf("%d hidden %ss are left out", count, noun))
	}
}
