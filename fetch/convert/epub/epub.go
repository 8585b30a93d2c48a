// Package epub converts the description and the chapters of a book, in reading order, to one Markdown page.
package epub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"webagentd/fetch/convert/archive"
	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/render"
	"webagentd/fetch/convert/xmltree"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const (
	maxMetadataChars     = 300
	maxChapterTitleChars = 200
)

// bookConverter contains the state of the conversion of one EPUB file.
type bookConverter struct {
	archive         *archive.Archive
	writer          markdown.Writer
	titlesByPart    map[string]string // the chapter titles in the table of contents, by part name
	encryptedParts  map[string]bool
	styleSheetCache map[string][]byte
	partErrors      archive.PartErrors
}

type manifestItem struct{ partName, mediaType, fallbackID string }

// Read converts the EPUB file in a. An error that is not a *errcode.Error means that the file is malformed.
func Read(ctx context.Context, a *archive.Archive) (*page.Page, error) {
	container, err := a.ParsePart(ctx, "META-INF/container.xml")
	if err != nil {
		return nil, err
	}
	packageName := archive.ResolvePartName("", container.Find("rootfile").Attr("full-path"))
	root, err := a.ParsePart(ctx, packageName)
	if err != nil {
		return nil, err
	}
	if root.Child("spine", "itemref") == nil {
		return nil, errors.New("it lists no chapters")
	}
	b := &bookConverter{
		archive:         a,
		titlesByPart:    map[string]string{},
		styleSheetCache: map[string][]byte{},
		encryptedParts:  listEncryptedParts(ctx, a),
	}
	manifest := b.readManifest(ctx, packageName, root.Child("manifest"))
	metadata := root.Child("metadata")
	// The description element often contains escaped HTML.
	if err := html.WriteFragment(&b.writer, []byte(metadata.Find("description").Text()), render.FragmentOptions{}); err != nil {
		return nil, err
	}
	if err := b.writeSpine(ctx, root.Child("spine"), manifest); err != nil {
		return nil, err
	}
	getMetadata := func(name string) string {
		return textutil.Truncate(textutil.SanitizeLine(metadata.Find(name).Text()), maxMetadataChars)
	}
	return b.writer.BuildPage(page.Page{
		Title: getMetadata("title"), Author: getMetadata("creator"), Language: getMetadata("language"),
		Date: textutil.TakePrefix(getMetadata("date"), len("2006-01-02")), Caveats: b.partErrors.AppendCaveat(nil),
	}), nil
}

// listEncryptedParts returns the names of the encrypted parts of a, which are often only fonts.
func listEncryptedParts(ctx context.Context, a *archive.Archive) map[string]bool {
	parts := map[string]bool{}
	list, _ := a.ParsePart(ctx, "META-INF/encryption.xml") // this part is optional
	for entry := range list.All("EncryptedData") {
		parts[archive.ResolvePartName("", entry.Find("CipherReference").Attr("URI"))] = true
	}
	return parts
}

// readManifest returns the items of manifest, an element of the part packageName, by ID. It also reads the tables of
// contents among them.
func (b *bookConverter) readManifest(ctx context.Context, packageName string, manifest *xmltree.Node) map[string]manifestItem {
	items := map[string]manifestItem{}
	for n := range manifest.All("item") {
		item := manifestItem{archive.ResolvePartName(packageName, n.Attr("href")), n.Attr("media-type"), n.Attr("fallback")}
		items[n.Attr("id")] = item
		if item.mediaType == "application/x-dtbncx+xml" || slices.Contains(strings.Fields(n.Attr("properties")), "nav") {
			navigation, _ := b.archive.ParsePart(ctx, item.partName) // on an error, b.titlesByPart stays empty
			b.readTitles(item.partName, navigation)
		}
	}
	return items
}

// readTitles records the chapter titles below parent, an element of the EPUB 2 or 3 table of contents in partName.
func (b *bookConverter) readTitles(partName string, parent *xmltree.Node) {
	for n := range parent.All("") {
		target, title := n.Attr("href"), n.Text()
		if n.Name == "navPoint" {
			target, title = n.Child("content").Attr("src"), n.Child("navLabel", "text").Text()
		}
		if chapter := archive.ResolvePartName(partName, target); target != "" && b.titlesByPart[chapter] == "" {
			b.titlesByPart[chapter] = textutil.SanitizeLine(textutil.Truncate(title, maxChapterTitleChars))
		}
		b.readTitles(partName, n)
	}
}

// writeSpine writes each item of manifest that spine lists. It writes a placeholder for a malformed chapter, and fails
// if no chapter is readable.
func (b *bookConverter) writeSpine(ctx context.Context, spine *xmltree.Node, manifest map[string]manifestItem) error {
	hasChapter := false
	for entry := range spine.All("itemref") {
		item := manifest[entry.Attr("idref")]
		if fallback, ok := manifest[item.fallbackID]; ok && item.fallbackID != "" && !item.isMarkup() {
			item = fallback
		}
		err := fmt.Errorf("the part %s has the unsupported type %s", item.partName, item.mediaType)
		if item.isMarkup() {
			err = b.writeChapter(item.partName)
		}
		if _, isFatal := errors.AsType[*errcode.Error](err); isFatal {
			return err
		}
		if err != nil {
			b.partErrors.Add(cmp.Or(item.partName, entry.Attr("idref")), err)
			b.writer.WriteParagraph(func() { b.writer.WriteText("[A chapter, which could not be read]", markdown.Plaintext) })
		}
		hasChapter = hasChapter || err == nil
		if err := cmp.Or(ctx.Err(), page.CheckSize(b.writer.Len())); err != nil {
			return err
		}
	}
	if !hasChapter {
		return b.partErrors.Err()
	}
	return nil
}

func (item manifestItem) isMarkup() bool {
	return item.mediaType == "" || strings.Contains(item.mediaType, "ml") || strings.HasPrefix(item.mediaType, "text/")
}
