package dom

// listGeneratorClassNames returns the class names of documentation and blog generators.
func listGeneratorClassNames() map[string]classNames {
	return map[string]classNames{
		"Apache httpd": {byWholeName: wordsByHint{Navigation: `toplang bottomlang`}},
		"AsciiDoc": {
			byWord:      wordsByHint{Documentation: `sectionbody`, Callout: `admonitionblock`},
			byWholeName: wordsByHint{DocSection: `sect`},
		},
		"DocBook": {
			byWord:      wordsByHint{Navigation: `navheader navfooter`, Documentation: `refentry titlepage programlisting`},
			byWholeName: wordsByHint{DocSection: `refsect refentry`},
		},
		"DITA":       {byWord: wordsByHint{Documentation: `topictitle ulchildlink`}},
		"Docusaurus": {byWord: wordsByHint{ArticleBody | Documentation: `docmarkdown`, Permalink: `hashlink`}},
		"Doxygen":    {byWholeName: wordsByHint{Declaration: `memproto`, CodeWidget: `ttc`, Navigation: `titlearea`}},
		"Erlang/OTP": {byWord: wordsByHint{Documentation: `refbody`}, byWholeName: wordsByHint{Declaration: `funchead`}},
		"GitHub":     {byWord: wordsByHint{ArticleBody: `markdownbody`, Callout: `markdownalert`}},
		"Haddock":    {byWholeName: wordsByHint{CodeLike: `src`, Permalink: `selflink`}},
		"Javadoc":    {byWholeName: wordsByHint{Declaration: `membersignature typesignature`, Documentation: `typesummary`}},
		"JSDoc":      {byWholeName: wordsByHint{HiddenByClass: `signatureattributes`}},
		"LaTeXML":    {byWord: wordsByHint{FootnoteArea: `biblist`}},
		"man7.org":   {byWholeName: wordsByHint{Documentation: `manpage`}},
		"MDN":        {byWord: wordsByHint{Callout: `notecard`}},
		"MediaWiki": {
			byWord: wordsByHint{
				Navigation:   `navbox editsection jumplink catlinks printfooter`,
				ArticleBody:  `bodycontent parseroutput`,
				FootnoteArea: `reflist`,
			},
			byWholeName: wordsByHint{Formula: `mwemathelement`, Navigation: `sitesub contentsub`, Declaration: `mwgeshi`},
		},
		"MkDocs Material": {byWord: wordsByHint{Documentation: `mdcontent`}},
		"Nim":             {byWholeName: wordsByHint{Tooltip: `pragmadots`}},
		"pdoc":            {byWholeName: wordsByHint{SourceLink: `viewsourcebutton`}},
		"RDoc":            {byWholeName: wordsByHint{Declaration: `methodheading`, SourceLink: `methodclickadvice`}},
		"Redoc":           {byWholeName: wordsByHint{MountPoint: `redoc`}},
		"rfc2html":        {byWholeName: wordsByHint{Documentation: `rfcmarkup`}},
		"rustdoc, gi-docgen": {
			byWord: wordsByHint{Documentation: `rustdoc docblock`, Control: `testarrow hideme`, Tooltip: `notabletraits`},
			byWholeName: wordsByHint{
				Navigation: `outofband`,
				Control:    `rightside`,
				SourceLink: `srclink`,
				CodeLike:   `codeheader`,
			},
		},
		"Scribble": {
			byWholeName: wordsByHint{
				Documentation: `tocset`,
				CodeBlock:     `rktblk`,
				Navigation:    `tocset navsettop navsetbottom versionbox`,
			},
		},
		"Sphinx": {
			byWord: wordsByHint{
				Documentation:   `docutils`,
				Sidebar:         `sphinxsidebar`,
				TableOfContents: `toctree`,
				Permalink:       `headerlink`,
			},
			byWholeName: wordsByHint{
				Callout:     `seealso`,
				SourceLink:  `viewcodelink`,
				CodeWidget:  `viewcodeback`,
				Declaration: `sigobject`,
			},
		},
		"Starlight":  {byWord: wordsByHint{Callout: `starlightaside`}},
		"Swagger UI": {byWord: wordsByHint{Documentation: `opblock`}, byWholeName: wordsByHint{MountPoint: `swaggerui`}},
		"TypeDoc": {
			byWholeName: wordsByHint{
				Documentation: `tsdpagetitle tsdtypography`,
				Declaration:   `tsdsignature`,
				ContentRegion: `colcontent`,
				FootnoteArea:  `tsdsources`,
			},
		},
		"VitePress": {byWord: wordsByHint{Documentation: `vpdoc`, Callout: `customblock`}},
		"Webflow":   {byWholeName: wordsByHint{HiddenByClass: `wconditioninvisible wformdone wformfail`}},
		"WordPress": {
			byWord: wordsByHint{
				Sidebar:        `widgetarea`,
				Comments:       `commentlist respond`,
				Promotion:      `sharedaddy`,
				RelatedContent: `yarpp`,
				Byline:         `saboxplugin`,
			},
		},
		"xml2rfc": {byWholeName: wordsByHint{Navigation: `ears`}},
		"YARD":    {byWord: wordsByHint{qualifierWord: `rubyid`}},
	}
}

// listHighlighterClassNames returns the class names of code highlighters, and of formula and diagram renderers.
func listHighlighterClassNames() map[string]classNames {
	return map[string]classNames{
		"Chroma":          {byWord: wordsByHint{Gutter: `lnt ln`}},
		"CodeMirror":      {byWord: wordsByHint{CodeBlock: `cmcontent codemirrorcode`, CodeLine: `cmline`}},
		"Crayon":          {byWord: wordsByHint{Gutter: `crayonnums`}},
		"Expressive Code": {byWord: wordsByHint{CodeLine: `ecline`}},
		"GitHub":          {byWord: wordsByHint{Gutter: `blobnum`}},
		"KaTeX":           {byWholeName: wordsByHint{Formula: `katex katexdisplay`, DisplayBlock: `katexdisplay`}},
		"MathJax": {
			byWholeName: wordsByHint{Formula: `mathjax mathjaxdisplay mathjaxpreview mathjaxsvg mathjaxchtml mjxcontainer`},
		},
		"Mermaid":           {byWholeName: wordsByHint{CodeBlock: `mermaid`}},
		"Prism":             {byWord: wordsByHint{CodeLine: `tokenline`}},
		"Pygments":          {byWord: wordsByHint{Gutter: `linenodiv`}},
		"SyntaxHighlighter": {byWord: wordsByHint{Gutter: `highlighternums`}},
		"Verso":             {byWord: wordsByHint{CodeWidget: `hovercontainer hoverinfo`}},
	}
}

// listForumClassNames returns the class names of forum engines and issue trackers.
func listForumClassNames() map[string]classNames {
	return map[string]classNames{
		"bbPress":  {byWord: wordsByHint{ForumMarkup: `bbpress`}},
		"Bugzilla": {byWord: wordsByHint{ForumMarkup: `bzcomment`}},
		"Discourse": {
			byWord:      wordsByHint{ForumMarkup: `crawlerpost`, PostBody: `cooked`, LinkPreview: `onebox`},
			byWholeName: wordsByHint{ForumMarkup: `topicpost`},
		},
		"Flarum": {byWord: wordsByHint{ForumMarkup: `flarum`}},
		"FluxBB": {
			byWord:      wordsByHint{ForumMarkup: `punviewtopic`, PostBody: `postmsg`},
			byWholeName: wordsByHint{ForumMarkup: `blockpost`},
		},
		"GitHub":      {byWord: wordsByHint{PostBody: `markdownbody`}, byWholeName: wordsByHint{ForumMarkup: `timelinecomment`}},
		"Hacker News": {byWord: wordsByHint{ForumMarkup: `hnuser commtext`, PostBody: `commtext toptext`, Author: `hnuser`}},
		"Invision":    {byWord: wordsByHint{ForumMarkup: `ipsapp ipscomment`}},
		"Jira":        {byWord: wordsByHint{PostBody: `actionbody`}},
		"LessWrong":   {byWholeName: wordsByHint{ForumMarkup: `commentnode`}},
		"phpBB": {
			byWord:      wordsByHint{ForumMarkup: `phpbb`, PostContainer: `postbody`},
			byWholeName: wordsByHint{ForumMarkup: `postprofile`},
		},
		"Reddit": {
			byWord:      wordsByHint{ForumMarkup: `shredditpost shredditcomment usertextbody`, PostBody: `usertextbody`},
			byWholeName: wordsByHint{PostBody: `md`},
		},
		"SMF": {byWord: wordsByHint{ForumMarkup: `forumposts`, PostContainer: `postarea postwrapper`}},
		"Stack Exchange": {
			byWord:      wordsByHint{ForumMarkup: `answercell`, PostComment: `commentcopy`},
			byWholeName: wordsByHint{ForumMarkup: `postcell`},
		},
		"vBulletin": {byWord: wordsByHint{ForumMarkup: `vbulletin postbit`, Author: `bigusername`, Quotation: `bbcodequote`}},
		"XenForo": {
			byWord: wordsByHint{ForumMarkup: `xenforo bbwrapper`, PostBody: `bbwrapper`, Signature: `expandlink shrinklink`},
		},
	}
}

// listServiceClassNames returns the class names that third-party services and frameworks add to a page.
func listServiceClassNames() map[string]classNames {
	return map[string]classNames{
		"advertising": {byWord: wordsByHint{Promotion: `adsbygoogle outbrain taboola addtoany`}},
		"AnchorJS":    {byWord: wordsByHint{Permalink: `anchorjs`}},
		"app frameworks": {
			byWholeName: wordsByHint{MountPoint: `next nuxt gatsby approot reactroot reactapp svelte qapp emberapp`},
		},
		"bot filters": {byWord: wordsByHint{
			BotChallenge: `challengeform challengestage challengerunning challengeerror browserverification cferror cfwrapper
				pxcaptcha anubischallenge ddosguard seccpt`,
			Captcha: `captcha recaptcha hcaptcha turnstile`,
		}},
		"consent managers": {byWord: wordsByHint{Overlay: `onetrust cookiebot`}},
		"design systems": {byWholeName: wordsByHint{
			HiddenByClass: `ahidden aokhidden twhidden twsronly wtdisplaynone wtscreenreaderonly govukvisuallyhidden usasronly
				cdkvisuallyhidden sldshide sldsassistivetext ukhidden uscreenreaderonly`,
		}},
		"Disqus": {byWord: wordsByHint{Comments: `disqus`}},
	}
}
