package jsonedit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func newSetEdit(path string, value any) func(*Document) error {
	return func(d *Document) error { return d.Set(value, strings.Split(path, ".")...) }
}

func newRemoveEdit(path string) func(*Document) error {
	return func(d *Document) error {
		keys := strings.Split(path, ".")
		d.Remove(keys...)
		d.Prune(keys[:len(keys)-1]...)
		return nil
	}
}

func TestEditsPreserveLayout(t *testing.T) {
	for _, c := range []struct {
		name, before string
		edit         func(*Document) error
		after        string
	}{
		{"new file", "", newSetEdit("a.b", []string{"x", "y&z"}), "{\n  \"a\": {\n    \"b\": [\"x\", \"y&z\"]\n  }\n}\n"},
		{"only a comment", "// mine", newSetEdit("a", 1), "// mine\n{\n  \"a\": 1\n}\n"},
		{"comment at the line's end", "{\n  \"a\": 1 // one\n}\n", newSetEdit("b", 2), "{\n  \"a\": 1, // one\n  \"b\": 2\n}\n"},
		{"trailing comma, tabs, CRLF", "{\r\n\t\"a\": 1,\r\n}\r\n", newSetEdit("b", map[string]int{"c": 2}),
			"{\r\n\t\"a\": 1,\r\n\t\"b\": {\r\n\t\t\"c\": 2\r\n\t},\r\n}\r\n"},
		{"one line", `{"a": {"b": 1}}` + "\n", newSetEdit("a.c.d", true), `{"a": {"b": 1, "c": {"d": true}}}` + "\n"},
		{"replace", "{\"a\": /* x */ 1 /* y */, \"b\": 2}\n", newSetEdit("a", "z"), "{\"a\": /* x */ \"z\" /* y */, \"b\": 2}\n"},
		{"the last duplicate counts", "{\"a\": 1, \"a\": 2}\n", newSetEdit("a", 3), "{\"a\": 1, \"a\": 3}\n"},
		{"byte-order mark", "\ufeff{\"a\": 1}\n", newSetEdit("a", 2), "{\"a\": 2}\n"},
		{"list with comments", "{\"a\": [\n  \"x\", // lab\n  \"y\" // home\n]}\n", newSetEdit("a", []string{"x", "y", "z"}),
			"{\"a\": [\n  \"x\", // lab\n  \"y\", // home\n  \"z\"\n]}\n"},
		{"one entry of a list", "{\"a\": [\n  \"x\"\n]}\n", newSetEdit("a", []string{"y"}), "{\"a\": [\n  \"y\"\n]}\n"},
		{"remove the last", "{\n  \"a\": 1, // one\n  \"b\": 2\n}\n", newRemoveEdit("b"), "{\n  \"a\": 1 // one\n}\n"},
		{"remove the last, with a trailing comma", "{\n  \"a\": 1, // one\n  \"b\": 2,\n}\n", newRemoveEdit("b"), "{\n  \"a\": 1, // one\n}\n"},
		{"remove the first", "{\n  // top\n  \"a\": 1,\n  \"b\": 2\n}\n", newRemoveEdit("a"), "{\n  // top\n  \"b\": 2\n}\n"},
		{"remove inline", "{\"a\": 1, \"b\": 2}\n", newRemoveEdit("a"), "{\"b\": 2}\n"},
		{"prune", "{\n  \"a\": {\n    \"b\": {\"c\": 1}\n  }\n}\n", newRemoveEdit("a.b.c"), "{}\n"},
		{"prune stops at a comment", "{\"a\": {\n  // why\n  \"b\": 1\n}}\n", newRemoveEdit("a.b"), "{\"a\": {\n  // why\n}}\n"},
	} {
		doc, err := Parse([]byte(c.before))
		if err == nil {
			err = c.edit(doc)
		}
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if actual := string(doc.Bytes()); actual != c.after {
			t.Errorf("%s:\n got %q\nexpected %q", c.name, actual, c.after)
		}
	}
}

func TestSyntaxErrorReportsPositionWithoutQuotingInput(t *testing.T) {
	for text, expected := range map[string]string{
		"{\n\"password\": hunter2}":      "line 2, column 13",
		"{\"password\": \"hunter2\\q\"}": "line 1, column 14",
		`["hunter2"]`:                    "expected an object",
		strings.Repeat("[", 1<<20):       "levels deep",
		strings.Repeat(`["]",`, 1<<18):   "levels deep",
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.30q: got %v, expected %q", text, err, expected)
		}
	}
}

// For any layout, a sequence of edits has the same effect on the text as on a map, and preserves every comment.
func TestEditsMatchMapModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		commentCount := 0
		drawTrivia := func() string {
			trivia := rapid.SampledFrom([]string{"", "", " ", "\n  ", "\r\n\t", " // c%d.\n", "/* c%d. */"}).Draw(t, "gap")
			if !strings.Contains(trivia, "%") {
				return trivia
			}
			commentCount++
			return fmt.Sprintf(trivia, commentCount)
		}
		drawComma := func() string { return rapid.SampledFrom([]string{"", ","}).Draw(t, "comma") }
		text := "{" + drawTrivia() + `"a"` + drawTrivia() + ":" + drawTrivia() + "{" + drawTrivia() + `"x":` + drawTrivia() + "1" + drawTrivia() + "," + drawTrivia() + `"y":2` + drawTrivia() + drawComma() + drawTrivia() +
			"}" + drawTrivia() + "," + drawTrivia() + `"list":[` + drawTrivia() + "1" + drawTrivia() + "," + drawTrivia() + "2" + drawTrivia() + drawComma() + drawTrivia() + "]" + drawTrivia() + drawComma() + drawTrivia() + "}"
		inner := map[string]any{"x": 1.0, "y": 2.0}
		expected := map[string]any{"a": inner, "list": []any{1.0, 2.0}}

		for range rapid.IntRange(1, 6).Draw(t, "edits") {
			doc, err := Parse([]byte(text))
			if err != nil {
				t.Fatalf("%v in %q", err, text)
			}
			key := rapid.SampledFrom([]string{"x", "y", "z"}).Draw(t, "key")
			switch rapid.IntRange(0, 2).Draw(t, "edit") {
			case 0:
				inner[key] = "v"
				err = doc.Set("v", "a", key)
			case 1:
				delete(inner, key)
				doc.Remove("a", key)
			default:
				list := rapid.SliceOfN(rapid.SampledFrom([]any{1.0, 2.0, 3.0}), 0, 3).Draw(t, "list")
				expected["list"] = list
				err = doc.Set(list, "list")
			}
			text = string(doc.Bytes())
			if err != nil {
				t.Fatal(err)
			}
		}
		doc, err := Parse([]byte(text))
		var actual map[string]any
		if err != nil || json.Unmarshal(doc.Get(), &actual) != nil || !reflect.DeepEqual(actual, expected) {
			t.Fatalf("got %q (%v), expected %v", text, err, expected)
		}
		if retainedCount := len(regexp.MustCompile(`c\d+\.`).FindAllString(text, -1)); retainedCount != commentCount {
			t.Fatalf("%d of %d comments remain in %q", retainedCount, commentCount, text)
		}
	})
}

func updateFile(file string, mode os.FileMode, edit func(*Document) error) (changed bool, err error) {
	return Rewrite(file, mode, func(old []byte) ([]byte, error) {
		doc, err := Parse(old)
		if err != nil {
			return nil, err
		}
		err = edit(doc)
		return doc.Bytes(), err
	})
}

func TestRewritePreservesSymlinkModeAndConcurrentEdits(t *testing.T) {
	dir := t.TempDir()
	target := filepath.Join(dir, "dotfiles", "real.json")
	link := filepath.Join(dir, "link.json")
	if err := os.Symlink("dotfiles/real.json", link); err != nil {
		t.Fatal(err)
	}
	if changed, err := updateFile(link, 0o640, newSetEdit("first", 0)); err != nil || !changed {
		t.Fatalf("writing through a link to nothing: %v, %v", changed, err)
	}
	var writers sync.WaitGroup
	for i := range 10 {
		writers.Go(func() {
			if _, err := updateFile(link, 0o600, newSetEdit(fmt.Sprint("key", i), i)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if changed, err := updateFile(link, 0o600, newSetEdit("first", 0)); err != nil || changed {
		t.Errorf("an edit that changes nothing: %v, %v", changed, err)
	}
	text, _ := os.ReadFile(target)
	if info, err := os.Lstat(target); err != nil || info.Mode() != 0o640 || strings.Count(string(text), "key") != 10 {
		t.Errorf("got %v, %v and %s", info, err, text)
	}
}

func FuzzSet(f *testing.F) {
	f.Add([]byte("{\"a\": {\"b\": [1, /* c */ 2,],}, // d\n}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		doc, err := Parse(text)
		if err != nil || doc.Set([]int{2, 3}, "a", "b") != nil {
			return
		}
		if reparsed, err := Parse(doc.Bytes()); err != nil || string(reparsed.Get("a", "b")) != "[2,3]" {
			t.Fatalf("%q became %q: %v", text, doc.Bytes(), err)
		}
	})
}
