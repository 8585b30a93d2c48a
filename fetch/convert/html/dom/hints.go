package dom

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"
)

// Hint is a set of roles that an element's tag, ARIA role, class or style suggests.
type Hint uint64

const (
	// Boilerplate.
	Navigation Hint = 1 << iota
	SiteHeader
	Footer
	Sidebar
	Overlay
	Promotion
	RelatedContent
	Comments
	Reviews
	Byline
	Control
	Caption
	TableOfContents

	// Content.
	Landmark
	ArticleBody
	ContentRegion // an element with a generic name, such as "content", that wrappers also use
	DocSection
	Documentation
	Callout
	FootnoteArea
	Formula
	DisplayBlock // a formula or code set apart as a block
	Embed        // a frame, a player or a diagram
	FormPart     // a field, label or button of a form that is the content

	// Visibility.
	DisplayNone       // hidden by its own attribute or inline style
	HiddenByClass     // hidden by a well-known class or a style sheet rule
	ResponsiveDisplay // shown at some window sizes
	OffScreen         // clipped, or moved off the screen
	IllegibleText     // the font is too small, or has the background color
	TransparentText   // color: transparent, which is also used to fill text with a gradient
	ZeroOpacity       // opacity: 0, which is also the first frame of an entrance animation
	AriaHidden
	Panel // the content of a tab or a disclosure
	Strikethrough
	FlexContainer // a flex or grid container

	// Code.
	CodeBlock
	Preformatted
	CodeLine
	Gutter
	CodeWidget
	Tooltip
	DiffAdded
	DiffRemoved
	CodeLike // the class may mark a declaration
	Permalink
	SourceLink
	Declaration // a function or type declaration in an API reference

	// Threads.
	ForumMarkup
	PostBody
	PostContainer
	Author
	Date
	AcceptedAnswer
	Quotation
	Signature
	LinkPreview
	PostComment // a short comment under a post

	// Interstitials.
	BotChallenge
	Captcha
	MountPoint
	LoadingIndicator // a placeholder for content that is loading

	// Words that stop lookupNameHints, because the rest of the class name describes another element, as in has-sidebar
	// or tag-cookies.
	qualifierWord
	taxonomyWord
)

// Boilerplate is the set of hints that mark an element as not being content. It excludes Comments, which has its own
// removal pass.
const Boilerplate = Navigation | SiteHeader | Footer | Sidebar | Overlay | Promotion | RelatedContent | Byline | Control | Caption |
	TableOfContents

// HidingHints is the set of hints that an element may be invisible.
const HidingHints = DisplayNone | HiddenByClass | OffScreen | IllegibleText | TransparentText | ZeroOpacity | AriaHidden

// classOnlyHints is the set of hints that only a class can give, and an ID or a custom element's name cannot.
const classOnlyHints = HiddenByClass | ResponsiveDisplay | DisplayBlock | CodeLine | CodeBlock | Callout | Formula | Strikethrough | FlexContainer |
	Tooltip | CodeWidget | DiffAdded | DiffRemoved | CodeLike | Declaration

// lookupNameHints returns the hints for name, one class or ID. It looks up the whole name, each word, and each pair of
// adjacent words.
func lookupNameHints(name string) Hint {
	if name == "" {
		return 0
	}
	if hasVariantPrefix(name) {
		if ContainsAny(name, "block", "flex", "grid", "inline", "table") && !HasAnyPrefix(name, "print", "dark") {
			return ResponsiveDisplay | HintIf(strings.HasSuffix(name, "flex") || strings.HasSuffix(name, "grid"), FlexContainer)
		}
		return 0
	}
	if isStyleName(name) {
		return 0
	}
	name = maskHashes(name)
	index := loadHintIndex()
	const maxNameLetters = 64
	letters := make([]byte, 0, maxNameLetters)
	var hints Hint
	previousWordStart, wordStart := 0, 0
	for i := 0; i <= len(name) && len(letters) < cap(letters); i++ {
		inWord := i < len(name) && IsLetter(name[i])
		if len(letters) > wordStart && (!inWord || IsUpper(name[i]) && !IsUpper(name[i-1])) {
			wordHints := index.byWord[string(letters[wordStart:])]
			if wordHints&qualifierWord != 0 || wordHints&taxonomyWord != 0 && wordStart == 0 && i < len(name) {
				return hints
			}
			hints |= wordHints
			if previousWordStart < wordStart {
				hints |= index.byWord[string(letters[previousWordStart:])]
			}
			previousWordStart = wordStart
			wordStart = len(letters)
		}
		if inWord {
			letters = append(letters, toLowerByte(name[i]))
		}
	}
	return hints | index.byWholeName[string(letters)]
}

// hasVariantPrefix reports whether name is a utility class of Tailwind or Bootstrap that has a breakpoint, a state or an
// arbitrary value.
func hasVariantPrefix(name string) bool {
	return strings.IndexByte(name, ':') >= 0 || strings.IndexByte(name, '[') >= 0 ||
		name[0] == 'd' && HasAnyPrefix(name, "d-sm-", "d-md-", "d-lg-", "d-xl-")
}

// isStyleName reports whether the class name refers to another element without describing its own: a theme color such as
// bg-sidebar, or Writerside's h2-related, which marks the blocks under a heading.
func isStyleName(name string) bool {
	isHeadingRelation := len(name) == len("h2-related") && name[0] == 'h' && IsDigit(name[1]) && name[2:] == "-related"
	return isHeadingRelation || name[0] == 'b' && HasAnyPrefix(name, "bg-sidebar", "bg-popover", "border-sidebar") ||
		strings.HasSuffix(name, "-foreground")
}

// maskHashes returns name with each generated hash and UUID part replaced by the word "hash". Their letters can spell
// words such as "ad" and "add".
func maskHashes(name string) string {
	if !isHash(name) {
		return name
	}
	if strings.IndexByte(name, '-') < 0 && strings.IndexByte(name, '_') < 0 {
		return "hash"
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' })
	firstHashIndex := slices.IndexFunc(parts, isHash)
	if firstHashIndex < 0 {
		return name
	}
	for i := firstHashIndex; i < len(parts); i++ {
		if strings.ContainsFunc(parts[i], unicode.IsDigit) {
			parts[i] = "hash"
		}
	}
	return strings.Join(parts, "-")
}

// isHash reports whether part alternates between letters and digits, and is not a name followed by a size, such as
// "ad300x250".
func isHash(part string) bool {
	const minAlternations = 2
	alternationCount := 0
	for i := 1; i < len(part); i++ {
		if IsDigit(part[i]) == IsDigit(part[i-1]) {
			continue
		}
		isSizeSeparator := part[i] == 'x' || part[i-1] == 'x'
		alternates := IsDigit(part[i]) && IsLetter(part[i-1]) || IsLetter(part[i]) && IsDigit(part[i-1])
		if alternates && !isSizeSeparator {
			alternationCount++
		}
	}
	return alternationCount >= minAlternations
}

func lookupTagHints(tag atom.Atom) Hint {
	switch tag {
	case atom.Nav, atom.Search:
		return Navigation
	case atom.Header:
		return SiteHeader
	case atom.Footer:
		return Footer
	case atom.Aside:
		return Sidebar
	case atom.Dialog:
		return Overlay
	case atom.Main:
		return Landmark
	case atom.Figcaption:
		return Caption
	case atom.Time:
		return Date
	case atom.Math:
		return Formula
	}
	return 0
}

func lookupRoleHints(role string) Hint {
	switch role {
	case "navigation", "menu", "menubar", "search", "toolbar", "tablist":
		return Navigation
	case "banner":
		return SiteHeader
	case "contentinfo":
		return Footer
	case "complementary":
		return Sidebar
	case "dialog", "alertdialog":
		return Overlay
	case "tooltip":
		return Overlay | Tooltip
	case "main":
		return Landmark
	case "tabpanel":
		return Panel
	case "doc-endnotes", "doc-footnote", "doc-endnote", "doc-noteref", "doc-bibliography":
		return FootnoteArea
	case "deletion":
		return Strikethrough
	case "doc-toc":
		return TableOfContents
	}
	return 0
}

// lookupPropertyHints returns the hints for a schema.org microdata property.
func lookupPropertyHints(property string) Hint {
	switch property {
	case "articleBody":
		return ArticleBody
	case "text", "commentText":
		return PostBody
	case "author", "creator":
		return Author
	case "datePublished", "dateCreated", "commentTime":
		return Date
	case "acceptedAnswer":
		return AcceptedAnswer
	}
	return 0
}

func HintIf(condition bool, h Hint) Hint {
	if condition {
		return h
	}
	return 0
}
