package dom

import (
	"strings"
	"sync"
)

// classNames lists the class names and IDs that a generator or convention uses, in lower case and without
// separators.
type classNames struct {
	byWord      wordsByHint // matches one word or two consecutive words anywhere in a class or ID
	byWholeName wordsByHint // matches a whole class or ID
}

// wordsByHint maps each hint to the space-separated words that set it.
type wordsByHint map[Hint]string

// hintIndex maps the words and names of all generators and conventions to their hints.
type hintIndex struct{ byWord, byWholeName map[string]Hint }

var loadHintIndex = sync.OnceValue(func() hintIndex {
	index := hintIndex{map[string]Hint{}, map[string]Hint{}}
	for _, groups := range [...]map[string]classNames{listGenericClassNames(), listGeneratorClassNames(), listHighlighterClassNames(), listForumClassNames(), listServiceClassNames()} {
		for _, d := range groups {
			d.byWord.addToIndex(index.byWord)
			d.byWholeName.addToIndex(index.byWholeName)
		}
	}
	return index
})

func (l wordsByHint) addToIndex(hints map[string]Hint) {
	for h, list := range l {
		for word := range strings.FieldsSeq(list) {
			hints[word] |= h
		}
	}
}

// listGenericClassNames returns the words that any site may use. class_names_generators.go has those of specific programs.
func listGenericClassNames() map[string]classNames {
	return map[string]classNames{
		"modifiers": {byWord: wordsByHint{qualifierWord: `has with without no not non`, taxonomyWord: `tag category format`}},
		"page layout": {
			byWord: wordsByHint{
				Navigation: `nav navbar navigation navigationbar navlinks subnav topnav sidenav menu submenu megamenu menubar breadcrumb
					breadcrumbs crumbs pagination pager paging prevnext nextprev skiplink skipto toolbar topbar dropdown flyout hamburger
					drawer offcanvas switcher searchform searchbox searchbar filters facets facet editlink editpage backto`,
				SiteHeader:      `header masthead`,
				Footer:          `footer copyright colophon`,
				Sidebar:         `sidebar aside rail sidecolumn`,
				Overlay:         `modal popup popover lightbox dialog cookie cookies consent gdpr toast minicart tooltiptext rollover`,
				Control:         `btn button buttons actions`,
				TableOfContents: `toc tableof onthis`,
			},
			byWholeName: wordsByHint{Navigation: `skip`, Sidebar: `side`},
		},
		"article boilerplate": {
			byWord: wordsByHint{
				Promotion: `share sharing sharebar social socials newsletter subscribe subscription signup optin ad ads advert adverts
					advertisement advertising adslot sponsor sponsored promo cta calltoaction feedback helpful donate paywall nocontent
					noprint followus disclosure`,
				RelatedContent: `related relatedposts recommended recommendations recirc recirculation trending popular mostread readnext
					morestories morefrom moreposts recentposts latestposts latestnews similar upsell upsells crosssell
					recentlyviewed suggested alsolike nextpost prevpost previouspost`,
				Comments: `comments comment`,
				Reviews:  `reviews customerreview reviewlist`,
				Byline: `byline author authors bio meta metadata dateline timestamp postdate entrydate published postinfo
					readtime readingtime tags taglist tagcloud categories lastupdated lastmodified contributor contributors`,
				Caption: `caption credit credits`,
			},
			byWholeName: wordsByHint{Byline: `date`},
		},
		"content": {
			byWord: wordsByHint{
				ArticleBody: `articlebody articlecontent articletext entrycontent entrybody postcontent postbody posttext storybody
					storycontent storytext blogcontent blogbody contentbody doccontent docscontent`,
				Documentation: `docsidebar docssidebar docscontent apicontent docstring`,
				Callout:       `admonition callout`,
				FootnoteArea:  `footnote footnotes endnote endnotes fnref references bibliography`,
				Panel: `tab tabs tabbed tabpanel tabpane tabcontent tabitem accordion collapse collapsible collapsed expandable
					spoiler faq faqs toggle codegroup readmore showmore expander`,
				Strikethrough: `linethrough strikethrough strikeout oldprice priceold wasprice pricewas
					compareat pricecompare compareprice`,
				LoadingIndicator: `skeleton spinner shimmer`,
			},
			byWholeName: wordsByHint{
				ContentRegion: `content contents main maincontent pagecontent`,
				DocSection:    `section subsection subsubsection chapter`,
				Callout:       `note tip warning caution important danger hint alert notice`,
				FootnoteArea:  `fn`,
				Strikethrough: `strike struck`,
				DisplayBlock:  `block mathblock mathdisplay`,
				MountPoint:    `root app mount`,
			},
		},
		"code": {
			byWord: wordsByHint{
				CodeBlock:   `codeblock`,
				CodeLine:    `codeline`,
				Gutter:      `gutter gutters lineno linenos linenumber linenumbers linenum linenums rownumber`,
				CodeWidget:  `copy clipboard copybutton popup tooltip toolbar dropdownmenu`,
				Tooltip:     `tooltiptext tooltipcontent tooltipbody popovercontent popoverbody`,
				Permalink:   `permalink anchorlink headeranchor headinganchor`,
				CodeLike:    `signature sig prototype proto declaration decl monospace`,
				DiffAdded:   `add added addition ins insert inserted`,
				DiffRemoved: `remove removed del delete deleted deletion`,
			},
			byWholeName: wordsByHint{CodeLine: `line`, Permalink: `anchor`},
		},
		"threads": {
			byWord: wordsByHint{
				PostBody: `postbody postcontent posttext postmessage messagebody messagetext messagecontent msgtext msgbody commentbody
					commenttext commentcontent usercontent textbody replybody replycontent topiccontent answerbody questionbody
					notetext notebody issuebody storytext`,
				Author:         `author username poster postername userlink userdetails membername displayname nickname creator commentuser vcard`,
				Date:           `date time timestamp age postdate relativetime created`,
				AcceptedAnswer: `acceptedanswer bestanswer issolution messagesolution acceptedsolution`,
				Quotation:      `quote`,
				Signature:      `signature postsignature lastedit lastedited editedby reactions postedit editreason`,
				LinkPreview:    `unfurl linkpreview`,
			},
			byWholeName: wordsByHint{AcceptedAnswer: `accepted solution`, Author: `user`, Signature: `sig`},
		},
		"style sheets": {
			byWord: wordsByHint{Gutter: `selectnone`},
			byWholeName: wordsByHint{
				HiddenByClass: `hidden hide dnone ishidden issronly isinvisible
					uhidden displaynone invisible sronly srtext visuallyhidden screenreadertext
					screenreaderonly showforsr elementinvisible`,
				FlexContainer: `flex inlineflex dflex dinlineflex grid dgrid inlinegrid isflex hstack twflex twgrid chakrastack
					mantinegrouproot muistackroot antflex`,
				Callout: `alertinfo alertwarning alertdanger alertsuccess`,
			},
		},
	}
}
