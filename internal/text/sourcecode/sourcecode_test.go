package sourcecode

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// samples have the declarations of text in expected, with the prefix "-" for a non-public one.
var samples = []struct{ language, text, expected string }{
	{"ts", "import x from 'y'\n/** Sends. */\nexport class Client<A, B> extends Base {\n  #token = '}'\n" +
		"  private retry(): void {}\n" +
		"  @logged()\n  async send(a: Map<A, B>,\n    b = /[}']/): Promise<{ok: boolean}> {\n" +
		"    if (a < b) { return `${`}`}` }\n  }\n}\n" +
		"const helper = () =>\n  1\nexport type Options = {\n  timeout?: number\n" +
		"  retry: { limit: number, delay: number }\n} & Base\n",
		"Client -Client.#token -Client.retry Client.send -helper Options Options.timeout Options.retry " +
			"Options.retry.limit Options.retry.delay"},
	{"js", "const fs = require('fs')\nfunction build (a) {\n  let b = 1\n  function inner () {}\n}\n" +
		"Reply.prototype.send = function () {}\n" +
		"module.exports = {\n  build,\n  close () {}\n}\nif (a) { b() }\n",
		"build build.inner Reply.prototype.send module.exports module.exports.build module.exports.close"},
	{"js", "(function (root) {\n  'use strict'\n  function chunk(list) { return list }\n  var VERSION = '1'\n" +
		"})(this)\n", "chunk VERSION"},
	{"python", "\"\"\"Module.\ndef no(): pass\n\"\"\"\nLIMIT = 3\n@final\nclass Cache(Base):\n    size: int = 0\n" +
		"    async def get(\n" +
		"        self,\n    ):\n        local = 1\n        def inner(): pass\n    def _evict(self): pass\ntry:\n" +
		"    pass\nexcept: pass\n",
		"LIMIT Cache Cache.size Cache.get -Cache._evict"},
	{"rust", "//! Crate.\nuse a::{b, c};\n#[derive(Debug)]\npub struct Pool<'a> {\n    pub size: Map<A, B>,\n" +
		"    idle: char,\n}\n" +
		"impl<'a, T> Pool<'a>\nwhere\n    T: Send,\n{\n    pub const fn new<F>(f: F) -> Self where F: A, G: B {\n" +
		"        r#\"}\"#; '}'\n    }\n" +
		"    pub(crate) fn drain() {}\n}\nimpl Drop for Pool<'_> { fn drop(&mut self) {} }\nif_tls! {\n" +
		"    pub enum Mode { On, Off(u8) }\n}\n",
		"Pool Pool.size -Pool.idle Pool Pool.new -Pool.drain Pool Pool.drop Mode Mode.On Mode.Off"},
	{"go", "package p\n\n// Pool pools.\ntype Pool[T any] struct {\n\tSize int\n\tidle int\n}\n\n" +
		"func (p *Pool[T]) Get() {}\n\nconst (\n\tA = 1\n\tb = 2\n)\n",
		"Pool Pool.Size -Pool.idle Pool.Get A -b"},
	{"java", "package a;\nimport b.C;\npublic class Pool {\n  @Override\n  public void close() throws A, B {\n" +
		"    run();\n  }\n  private int size() { return 1; }\n}\n",
		"Pool Pool.close -Pool.size"},
	{"c", "#include <a.h>\n#define MAX(a) a\nstatic int *\nparse(char *s)\n{\n  if (s) {}\n}\nvoid reset(void);\n",
		"parse reset"},
	{"ruby", "module Shop\n  class Cart\n    def self.open\n    end\n  end\nend\n", "Shop Shop.Cart Shop.Cart.open"},
}

func TestParseListsDeclarations(t *testing.T) {
	for _, sample := range samples {
		file := Parse(sample.text, sample.language)
		var names []string
		for i, d := range file.Declarations {
			name := strings.Join(file.Path(i), ".")
			if !d.IsPublic {
				name = "-" + name
			}
			names = append(names, name)
		}
		if diff := cmp.Diff(sample.expected, strings.Join(names, " ")); diff != "" {
			t.Errorf("%s: %s", sample.language, diff)
		}
	}
}

func TestFindSymbolIncludesDocComment(t *testing.T) {
	const method = "/// Opens.\n    #[inline]\n    pub fn open(\n        a: u8, // first\n    ) -> Self {\n    }"
	text := "impl Pool {\n    // Unrelated.\n\n    " + method + "\n}\n"
	file := Parse(text, "rust")
	for _, symbol := range []string{"open", "Pool::open", "Pool > open", "pool.OPEN()"} {
		indexes := file.FindSymbol(symbol)
		if len(indexes) != 1 {
			t.Fatalf("%q matches %v", symbol, indexes)
		}
		if d := file.Declarations[indexes[0]]; text[d.Start:d.End] != method || d.Signature != "pub fn open(a: u8) -> Self" {
			t.Errorf("%q is %q, with the signature %q", symbol, text[d.Start:d.End], d.Signature)
		}
	}
	if indexes := file.FindSymbol("pen"); indexes != nil {
		t.Errorf("a suffix of a name matches %v", indexes)
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.text, sample.language)
	}
	f.Fuzz(func(t *testing.T, text, language string) {
		for i, d := range Parse(text, language).Declarations {
			if d.Start < 0 || d.Start > d.CodeStart || d.CodeStart > d.End || d.End > len(text) || d.Parent >= i {
				t.Fatalf("declaration %d is out of range: %+v", i, d)
			}
		}
	})
}
