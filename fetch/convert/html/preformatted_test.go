package html_test

import (
	"slices"
	"strings"
	"testing"

	"webagentd/fetch/page"
)

const preformattedRFC = `<pre><span class="h1">The Kettle Protocol</span>

Abstract

   This text says how a kettle is asked to boil.

<span class="h2"><a class="selflink" id="section-1" href="#section-1">1</a>.  Requests and What</span>
<span class="h2">    They Hold</span>

   A request has the field Water-
   Level, as <a href="#section-1.1">Section 1.1</a> says, and a kettle that is

<span class="grey">Standards Track                    [Page 1]</span></pre>
<pre class="newpage"><span id="page-2"></span>
<span class="grey">RFC 0                    Kettles</span>

   empty refuses it.

<span class="h3"><a class="selflink" id="section-1.1" href="#section-1.1">1.1</a>.  Levels</span>

     level = "low" / "high"

     +--------+
     | kettle |
     +--------+
</pre>`

func TestPreformattedRFCHasSections(t *testing.T) {
	tagReplacer := strings.NewReplacer(`<span class="h3">`, "<h3>", "Levels</span>", "Levels</h3>",
		`<span id="page-2"></span>`, `<hr class="noprint" id="page-2">`)
	for _, source := range []string{preformattedRFC, tagReplacer.Replace(preformattedRFC)} {
		result := extractPage(t, source)
		assertEqual(t, result.Title, "The Kettle Protocol")
		assertEqual(t, result.Content, strings.Join([]string{
			"## Abstract",
			"This text says how a kettle is asked to boil.",
			"## 1. Requests and What They Hold",
			"A request has the field Water-Level, as [Section 1.1](#section-1.1) says, and a kettle that is empty refuses it.",
			"### 1.1. Levels",
			"```\n     level = \"low\" / \"high\"",
			"     +--------+\n     | kettle |\n     +--------+\n```",
		}, "\n\n"))
		for id, line := range map[string]string{"section-1.1": "### 1.1.", "page-2": "A request"} {
			if !slices.Contains(result.Anchors, page.Anchor{ID: id, Offset: strings.Index(result.Content, line)}) {
				t.Errorf("%s does not lead to %q: %v", id, line, result.Anchors)
			}
		}
	}
}

func TestPreformattedManualPageHasDefinitions(t *testing.T) {
	section := func(name, text string) string {
		return `<h2><a id="` + name + `" href="#` + name + `"></a>` + name + ` &nbsp; <a href="#top_of_page"><span class="top-link">top</span></a></h2><pre>` + text + `</pre>`
	}
	result := extractPage(
		t,
		`<title>boil(1)</title>`+section("SYNOPSIS", "\n       <b>boil </b>[<i>OPTION</i>]\n")+section("DESCRIPTION", `
       Heat the water, and wait
       until it has boiled.

   <b>Options</b>
       <b>-q</b>, <b>--quiet</b>
              Do not whistle. For instance:

                  boil -q
                    --now

              It is the default.

       <b>-c     </b>Count the cups
              first.

       <b>-v  </b>Say more.

       That is all.
`),
	)
	assertEqual(t, result.Content, strings.Join([]string{
		"## SYNOPSIS",
		"```\n       boil [OPTION]\n```",
		"## DESCRIPTION",
		"Heat the water, and wait until it has boiled.",
		"### Options",
		"**-q, --quiet**",
		"Do not whistle. For instance:",
		"```\n                  boil -q\n                    --now\n```",
		"It is the default.",
		"**-c**",
		"Count the cups first.",
		"**-v**",
		"Say more.",
		"That is all.",
	}, "\n\n"))
	termBlock := result.Blocks[slices.IndexFunc(result.Blocks, func(b page.Block) bool { return b.Kind == page.Term })]
	if text := result.Content[termBlock.Start:termBlock.SectionEnd]; !strings.HasPrefix(text, "**-q") ||
		!strings.HasSuffix(text, "the default.") {
		t.Errorf("the first option is %q", text)
	}
}
