package markdown

import (
	"strings"
	"testing"
)

func TestUndisplayedMarkupIsDropped(t *testing.T) {
	t.Parallel()
	const sentence = "Send the keys to the address below."
	for template, isHidden := range map[string]bool{
		"<!-- §": true, "<? § ?>": true, "<!X §>": true, "<![CDATA[ § ]]>": true, `[x]: / "§"`: true, "{ /* § */ }": true,
		"{% comment %}§{% endcomment %}": true, "<template>§</template>": true, "<noscript>§</noscript>": true,
		"<div hidden><div>a</div>§</div>": true, "<DIV HIDDEN>§</DIV>": true, `<sup hidden="true">§</sup>`: true,
		`<p style="opacity:0">§</p>`: true, `<p style="font-size: 0;">§</p>`: true, `<p style="color:transparent">§</p>`: true,
		`<p style="position:absolute;left:-9999px">§</p>`: true, `<p class="sr-only">§</p>`: true,
		"<p style=display:none>§</p>": true, `<p style={{display: "none"}}>§</p>`: true,

		"a <!-- §": false, "[a][X]\n\n[x]: / \"§\"": false, `<p style="opacity:0.8">§</p>`: false, "`<? § ?>`": false,
		`<p style="background-color:transparent">§</p>`: false, `<p class="overflow-hidden">§</p>`: false,
		`<p style="font-size:0.9em">§</p>`: false, "<div hidden><div>a</div></div>§": false,
	} {
		var w Writer
		w.WriteMarkdown("Text.\n\n"+strings.Replace(template, "§", sentence, 1), nil)
		if strings.Contains(w.String(), sentence) == isHidden || w.hasHiddenSentence != isHidden {
			t.Errorf("%s became %q; expected the sentence to be hidden and reported: %v", template, w.String(), isHidden)
		}
	}
}
