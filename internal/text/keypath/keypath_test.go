package keypath

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

var samplesBySyntax = map[string]string{
	JSON: `// settings
{"name": "a \"}\\", "paths": {"/pets": {"get": [1, {"id": 2}]}, "a.b": true, /* ] */ "a": {"c": null}}}`,
	YAML: `# about the file

name: demo
# How many run.
replicas: 2
script: |
  name: not a key
  # not a comment
spec: &base
  {{- if .Values.on }}
  containers:
  - name: web
    ports:
      - 80
  - name: "db: main"
"on": {push: null}
`,
	TOML: `name = "demo"
text = """
[not.a.table] \"""
"""
[tool.black]
lines = [
  [1], # ]
]
[project]
# Its name.
'na.me' = 'x'
[tool.ruff]
fix = true
[[bin]]
name = "a"
[[bin]]
name = "b"
[bin.env]
debug = 1
`,
	XML: `<?xml version="1.0"?><!DOCTYPE project [<!ENTITY a "<b>">]>
<project><!-- <name> --><name a=">">demo</name><deps>
<dep id="1"/><note><![CDATA[</note>]]></note><dep><id>2</id></dep></deps></project>`,
}

func TestFind(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ syntax, paths, expected string }{
		{JSON, "name|$.name|/name", `"a \"}\\"`},
		{JSON, `paths./pets.get[1]|#/paths/~1pets/get/1|paths["/pets"].get.1|paths > /pets > get > 1|$['paths']['/pets'].get[1]|get[1]`, `{"id": 2}`},
		{JSON, `paths.a.b|paths["a.b"]|paths."a.b"`, "true"},
		{JSON, "paths.a.c", "null"},
		{YAML, "replicas", "# How many run.\nreplicas: 2"},
		{YAML, "name", "name: demo"},
		{YAML, "script", "script: |\n  name: not a key\n  # not a comment"},
		{YAML, "spec.containers[0].ports|ports", "    ports:\n      - 80"},
		{YAML, "spec.containers[1]", `  - name: "db: main"`},
		{YAML, "on", `"on": {push: null}`},
		{TOML, "tool", "[tool.black]\nlines = [\n  [1], # ]\n]\n[tool.ruff]\nfix = true"},
		{TOML, "project.na.me", "# Its name.\n'na.me' = 'x'"},
		{TOML, "bin[1]", "[[bin]]\nname = \"b\"\n[bin.env]\ndebug = 1"},
		{XML, "project.name|/project/name|name", `<name a=">">demo</name>`},
		{XML, "deps.dep", "<dep id=\"1\"/>\n<dep><id>2</id></dep>"},
		{XML, "project.deps.dep[1].id", "<id>2</id>"},
		{JSON, "paths.b", `the keys of paths are "/pets", "a.b", "a"`},
		{YAML, "spec.containers[2]", "spec.containers is a list, from [0] to [1]"},
		{YAML, "script.name", "script can only be read whole"},
		{TOML, "not.a.table", `the keys of the top level are "name", "text", "tool", "project", "bin"`},
	} {
		root, _ := ParseRoot(samplesBySyntax[c.syntax], c.syntax)
		for path := range strings.SplitSeq(c.paths, "|") {
			match, err := Find(root, path)
			actual := match.Text()
			if err != nil {
				actual = err.Error()
			}
			if actual != c.expected {
				t.Errorf("%s in %s:\n got %q\nexpected %q", path, c.syntax, actual, c.expected)
			}
		}
	}
}

func TestMultipleDocumentsFormAList(t *testing.T) {
	t.Parallel()
	for syntax, text := range map[string]string{JSON: "{\"kind\": 1}\n{\"kind\": 2}\n", YAML: "# c\n---\nkind: 1\n---\n---\nkind: 2"} {
		root, _ := ParseRoot(text, syntax)
		if match, err := Find(root, "[1].kind"); err != nil || !strings.HasSuffix(match.Text(), "2") {
			t.Errorf("%s: got %q, %v", syntax, match.Text(), err)
		}
		if _, err := Find(root, "kind"); err == nil || err.Error() != "it could be any of [0].kind, [1].kind" {
			t.Errorf("%s: an ambiguous path returned %v", syntax, err)
		}
	}
}

func TestFormatOutlineAndFindPathsAt(t *testing.T) {
	t.Parallel()
	text := samplesBySyntax[YAML]
	root, _ := ParseRoot(text, YAML)
	const expected = `- name: demo
- replicas: 2
- script (45 chars)
- spec (1 key, 105 chars)
  - spec.containers (2 items, 70 chars)
    - spec.containers[0] (2 keys, 35 chars) name: web
      - spec.containers[0].name: web
      - spec.containers[0].ports (1 item, 21 chars)
        - spec.containers[0].ports[0]: 80
    - spec.containers[1] (1 key, 20 chars) name: "db: main"
- on: {push: null}`
	if actual := FormatOutline(LocatedNode{Node: root}); actual != expected {
		t.Errorf("got\n%s", actual)
	}
	actual := FindPathsAt(root, []int{0, strings.Index(text, "80"), strings.Index(text, "main")})
	if expected := []string{"", "spec.containers[0].ports[0]", "spec.containers[1].name"}; !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %q", actual)
	}
}

func generateValue(depth int) *rapid.Generator[any] {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab .:#-[]{}\"\\/é,|")), 0, 6, -1)
	if depth == 0 {
		return rapid.OneOf(text.AsAny(), rapid.Just[any]("two\n- lines: here"), rapid.Just[any](true))
	}
	return rapid.OneOf(generateValue(0), rapid.SliceOfN(generateValue(depth-1), 1, 3).AsAny(),
		rapid.MapOfN(text, generateValue(depth-1), 1, 3).AsAny())
}

// TestStructureMatchesEncoderOutput encodes random values, and checks the parsed structure and the path of each node.
func TestStructureMatchesEncoderOutput(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		value := map[string]any{"top": generateValue(3).Draw(t, "value")}
		for syntax, encode := range map[string]func(any) ([]byte, error){JSON: json.Marshal, YAML: yaml.Marshal} {
			text, _ := encode(value)
			root, _ := ParseRoot(string(text), syntax)
			var assertNode func(LocatedNode, any)
			assertNode = func(node LocatedNode, value any) {
				if match, err := Find(root, node.Path); err != nil || match.span != node.span {
					t.Fatalf("%s in\n%s\nresolved to %q, %v", node.Path, text, match.Text(), err)
				}
				members, _ := value.(map[string]any)
				items, _ := value.([]any)
				count := 0
				for child := range node.Children() {
					inner, ok := members[child.Key]
					count++
					if child.Index >= 0 && child.Index < len(items) {
						inner = items[child.Index]
						ok = true
					}
					if !ok {
						t.Fatalf("%s is not in\n%s", joinPath(child, node.Path), text)
					}
					assertNode(LocatedNode{child, joinPath(child, node.Path)}, inner)
				}
				if count != len(members)+len(items) {
					t.Fatalf("%s has %d children in\n%s", node.Path, count, text)
				}
			}
			assertNode(LocatedNode{Node: root}, value)
		}
	})
}

func FuzzFindAndFormatOutline(f *testing.F) {
	for _, text := range samplesBySyntax {
		f.Add(text, "a[0].name")
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		for syntax := range samplesBySyntax {
			root, ok := ParseRoot(text, syntax)
			if ok && FormatOutline(LocatedNode{Node: root}) == "" {
				t.Fatalf("%s has keys but no outline", syntax)
			}
			if match, err := Find(root, path); err == nil && len(match.Text()) > 2*len(text) {
				t.Fatalf("a part is longer than the %s", syntax)
			}
			FindPathsAt(root, []int{0, len(text) / 2, len(text)})
		}
	})
}
