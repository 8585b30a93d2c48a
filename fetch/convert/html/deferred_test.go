package html_test

import (
	"slices"
	"testing"

	"webagentd/fetch/convert/html/content"
)

func TestDeferredContentAddsCaveat(t *testing.T) {
	const loaderScript = `fetch("/fees").then((r) => r.text()).then((text) => document.getElementById("fees").innerHTML = text)`
	const list = `<ul id=log><li>One<li>Two<li>Three<li>Four</ul>`
	for markup, expected := range map[string]bool{
		`<div id=fees></div><script>` + loaderScript + `</script>`:                                                           true,
		`<div id=fees>Loading…</div><script>` + loaderScript + `</script>`:                                                   true,
		`<div id=x></div><script>fetch("/d").then(r=>r.text()).then(t=>x.innerHTML=t)</script>`:                              true,
		list + `<script>onscroll = () => document.querySelector("#log").append(next())</script>`:                             true,
		`<div hx-get="/page/2" hx-trigger="revealed"></div>`:                                                                 true,
		`<turbo-frame id=f src="/fees" loading=lazy></turbo-frame>`:                                                          true,
		`<div id=fees>The fee is twelve a month, and is paid ahead.</div><script>` + loaderScript + `</script>`:              false,
		`<div id=fees></div><script>button.onclick = () => ` + loaderScript + `</script>`:                                    false,
		`<div id=slot></div><script>googletag.cmd.push(() => googletag.display("slot"))</script>`:                            false,
		list + `<script>onscroll = () => document.querySelector("#log").classList.toggle("stuck")</script>`:                  false,
		`<button hx-get="/page/2" hx-trigger="click">Next</button><div id=other></div><script>` + loaderScript + `</script>`: false,
	} {
		result := extractPage(t, wrapInArticle(markup))
		if result.HasUnopenedParts != expected || slices.Contains(result.Caveats.Texts(), content.DeferredCaveat) != expected {
			t.Errorf("%s: got %t, %q", markup, result.HasUnopenedParts, result.Caveats)
		}
	}
}
