package markdown

import "testing"

func TestToPlainTextKeepsLiteralAsterisks(t *testing.T) {
	for source, expected := range map[string]string{
		"char*": "char*", "**char***": "char*", `**char\***`: "char*", "**`char*`**": "char*", "char**, int**": "char**, int**",
		"f(*args, **kwargs)": "f(*args, **kwargs)", "char *strcpy(char *to)": "char *strcpy(char *to)", "*.go": "*.go", "2 * 3": "2 * 3",
		"**bold** and *italic*": "bold and italic", "***both***": "both", "**-o** *file*": "-o file", "**Note:**text": "Note:text",
		"**--out=***file*": "--out=file", "**-D***name*[=*value*]": "-Dname[=value]", "**f(*x*, *y*)**": "f(x, y)", "**-x**, **--ex**": "-x, --ex",
		"**--out=**FILE": "--out=FILE",
	} {
		if actual := ToPlainText(source); actual != expected {
			t.Errorf("%s reads as %s, not %s", source, actual, expected)
		}
	}
}

func TestRemoveLinksMergesAdjacentEmphasis(t *testing.T) {
	for text, expected := range map[string]string{
		"[*Optional*](https://a.test/u)*[*[*str*](https://a.test/v)*]*":  "*Optional[str]*",
		"**a**[**b**](https://a.test/u) and *c* [*d*](https://a.test/v)": "**ab** and *c* *d*",
		`2 \*[*x*](https://a.test/u)`:                                    `2 \**x*`,
	} {
		if actual := RemoveLinks(text, MatchAnyLink); actual != expected {
			t.Errorf("%q became %q, expected %q", text, actual, expected)
		}
	}
}
