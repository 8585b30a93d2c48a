package main

import (
	"net/url"
	"runtime"
	"strings"
	"time"

	"webagentd/fetch/convert/html"
	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

// syntheticPage is a generated page that consists of prefix, a repeated fragment, and suffix.
type syntheticPage struct{ name, prefix, fragment, suffix string }

const paragraphHTML = `<p>The scheduler hands each <a href="task.html">task</a> to the first <b>idle</b> worker, and parks those with nothing to do.</p>`

var syntheticPages = []syntheticPage{
	{"article", "<article><h1>Title</h1>", "<h2>Part</h2>" + paragraphHTML + "<pre>a\nb</pre>", ""},
	{"inline CSS", "<style>", ".a{display:none}.b .c{color:red}", "</style>" + paragraphHTML},
	{"table", "<table><tr><th>A<th>B<th>C", "<tr><td>one<td rowspan=2>two<td><code>three</code>", ""},
	{"one long row", "<table><tr><th>A<tr>", "<td>cell", ""},
	{"endless nesting", "", "<div><span>text ", ""},
	{"nesting 400 deep", "", strings.Repeat("<div class=x>", 400) + paragraphHTML + strings.Repeat("</div>", 400), ""},
	{"nested lists", "", strings.Repeat("<ul><li><a href=x>item</a>", 200) + strings.Repeat("</ul>", 200), ""},
	{"unclosed formatting", "", "<p><font size=2><b>text", ""},
	{
		"thread",
		"<body id=phpbb>",
		`<div><a class=author href=/u/1>name</a><time datetime=2024-01-02></time><div class=post-body>` + paragraphHTML + "</div></div>",
		"",
	},
	{"footnotes", "", `<p>Claim<sup><a href="#n">1</a></sup></p>`, "<p id=n>Note</p>"},
	{"code", "<pre>", `<span class=line><span class=ln>1</span><span class=k>go</span> f()</span>`, ""},
	{"formula", "<math>", "<mo>(</mo><mfrac><mi>a</mi><mn>2</mn></mfrac><mo>)</mo>", ""},
	{"links", "", `<a href="../a/b.html#c">link</a> `, ""},
	{"diff", "<pre>", `<span class="line add">a</span>` + "\nb(<del>c</del>)\n", ""},
	{"form", "<form>", `<label>Name <input name=a value=b></label>`, ""},
	{
		"colored text",
		"<style>.a{color:#fff}.b p{background:#eee}</style><main>",
		`<div class=b><p class=a>white text</p>` + paragraphHTML + "</div>",
		"",
	},
	{"tasks", "<ul class=task-list>", `<li><label><input type=checkbox></label><div class=flex><b>12</b><b>34</b></div>`, ""},
	{"data for a script", `<script type="application/json">[`, `{"a":{"b":["some longer text",1]}},`, "0]</script>"},
}

func benchmarkGrowth(t testkit.T) {
	const baseBytes = 200_000
	pageURL := &url.URL{Scheme: "https", Host: "site.test", Path: "/guide/"}
	measure.PrintTableHeader("Growth from 0.2 MB to 2 MB (linear is 10x)", "Page", "CPU at 2 MB", "CPU growth",
		"Allocated at 2 MB", "Allocation growth")
	for _, s := range syntheticPages {
		measureCost := func(size, rounds int) (time.Duration, int64) {
			source := []byte(s.prefix + strings.Repeat(s.fragment, size/len(s.fragment)) + s.suffix)
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			cpu := measure.MeasureProcessCPU(func() {
				for range rounds {
					_, err := html.Extract(source, pageURL)
					testkit.RequireNoError(t, err) // a refused page would use almost no CPU
				}
			})
			runtime.ReadMemStats(&after)
			return cpu / time.Duration(rounds), int64(after.TotalAlloc-before.TotalAlloc) / int64(rounds)
		}
		smallCPU, smallMemory := measureCost(baseBytes, 5)
		cpu, memory := measureCost(10*baseBytes, 1)
		measure.PrintRow(s.name, cpu, measure.FormatRatio(cpu, smallCPU), measure.FormatMB(memory),
			measure.FormatRatio(memory, smallMemory))
	}
}
