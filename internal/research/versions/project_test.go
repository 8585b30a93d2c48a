package versions

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"webagentd/fetch/page"
	"webagentd/internal/test/testkit"
)

type fileSet map[string]string

func (f fileSet) write(t *testing.T, encode func(string) string) string {
	root := t.TempDir()
	for name, text := range f {
		testkit.WriteFile(t, filepath.Join(root, name), encode(text))
	}
	return root
}

func identity(text string) string { return text }

const packageLock = `{
  "name": "app",
  "lockfileVersion": 3,
  "packages": {
    "": {
      "dependencies": {
        "react": "^18.0.0"
      }
    },
    "node_modules/old/node_modules/react": {
      "version": "16.14.0"
    },
    "node_modules/react": {
      "version": "18.2.0"
    }
  }
}
`

func TestPinsInDependencyFiles(t *testing.T) {
	const rand = "[[package]]\nname = \"rand\"\nversion = %q\nsource = \"registry+https://index.example\"\n\n"
	const uvLock = "[[package]]\nname = \"django\"\nversion = \"4.2.7\"\n"
	twoRands := fmt.Sprintf(rand+rand, "0.7.3", "0.8.5")
	for _, c := range []struct {
		library  string
		files    fileSet
		expected string
	}{
		{"Django", fileSet{"app/requirements.txt": "# pinned\ndjango-filter==23.1\nDjango[argon2]==3.2.25 ; python_version >= '3.8'\n"}, "Django 3.2.25 in requirements.txt"},
		{"django", fileSet{"app/requirements.txt": "Django>=3.2,<3.3\n"}, "django 3.2 in requirements.txt"},
		{"django", fileSet{"app/pyproject.toml": "[project]\ndependencies = [\"django~=4.1\"]\n"}, "django 4.x in pyproject.toml"},
		{"django", fileSet{"app/pyproject.toml": "[project]\ndependencies = [\"django>=3\"]\n", "app/uv.lock": "[[package]]\nname = \"django\"\nversion = \"4.2.7\"\n"}, "django 4.2.7 in uv.lock"},
		{"django", fileSet{"app/poetry.lock": "[[package]]\nname = \"django\"\nversion = \"4.1.0\"\n"}, "django 4.1.0 in poetry.lock"},
		{"React", fileSet{"app/package-lock.json": packageLock}, "React 18.2.0 in package-lock.json"},
		{"React", fileSet{"app/package.json": `{"dependencies": {"react": "^17.0.2"}}`, "app/package-lock.json": packageLock}, "React 17.x in package.json"},
		{"react", fileSet{"app/yarn.lock": "# yarn lockfile v1\n\nreact@^18.0.0:\n  version \"18.1.0\"\n"}, "react 18.1.0 in yarn.lock"},
		{"react", fileSet{"app/pnpm-lock.yaml": "lockfileVersion: '9.0'\n\npackages:\n\n  react@18.3.1:\n    resolution: {integrity: sha512-a}\n"}, "react 18.3.1 in pnpm-lock.yaml"},
		{"Angular", fileSet{"app/package.json": `{"dependencies": {"@angular/core": "~16.2.0"}}`}, "Angular 16.2.x in package.json"},
		{"Next.js", fileSet{"app/package.json": `{"dependencies": {"next": "13.4.1"}}`}, "Next.js 13.4.1 in package.json"},
		{"chi", fileSet{"app/go.mod": "module m\n\nrequire (\n\tgithub.com/go-chi/chi/v5 v5.0.8\n)\n"}, "chi 5.0.8 in go.mod"},
		{"rand", fileSet{"app/Cargo.toml": "[dependencies]\nrand = \"0.8\"\n", "Cargo.lock": twoRands, ".git": "x"}, "rand 0.8.5 in Cargo.lock"},
		{"tokio", fileSet{"app/Cargo.toml": "[dependencies]\ntokio = { version = \"1.28\" }\n"}, "tokio 1.x in Cargo.toml"},
		{"node", fileSet{"app/.nvmrc": "v18.17.0\n", "app/package.json": `{"dependencies": {"@types/node": "20.1.0", "@sentry/node": "7.0.0"}}`}, "node 18 in .nvmrc"},
		{"django", fileSet{"app/requirements.txt": "django==3.2.5 \\\n    --hash=sha256:ab \\\n    --hash=sha256:cd\n    # via -r in\nsix==1.0\n"}, "django 3.2.5 in requirements.txt"},
		{"django", fileSet{"app/requirements.txt": "django (==3.2.5) --hash=sha256:ab\n"}, "django 3.2.5 in requirements.txt"},
		{"django", fileSet{"app/requirements.txt": "-r deps/a.txt\n", "app/deps/a.txt": "django\n-c b.txt\n-r a.txt\n", "app/deps/b.txt": "django==3.2.5\n"}, "django 3.2.5 in requirements.txt"},
		{"django", fileSet{".git": "x", "requirements.txt": "django==3.2\n", "app/uv.lock": uvLock}, "django 4.2.7 in uv.lock"},
		{"django", fileSet{".git": "x", "uv.lock": uvLock, "app/requirements.txt": "django==3.2\n"}, "django 3.2 in requirements.txt"},
		{"django", fileSet{"app/requirements.txt": "django==3.2\n", "app/uv.lock": uvLock}, "django 4.2.7 in uv.lock"},
		{"react", fileSet{"app/package-lock.json": strings.Join(strings.Fields(packageLock), "")}, "react 18.2.0 in package-lock.json"},
		{"react", fileSet{"app/package-lock.json": strings.Replace(packageLock, "3,", "null,", 1)}, "react 18.2.0 in package-lock.json"},
		{"react", fileSet{"app/package-lock.json": `{"packages": {"node_modules/react": {"dependencies": {"a": "1"}, "version": "18.2.0"}}}`}, "react 18.2.0 in package-lock.json"},
		{"react", fileSet{"app/package-lock.json": `{"dependencies": {"a": {"dependencies": {"react": {"version": "16.0.0"}}}, "react": {"version": "18.2.0"}}}`}, "react 18.2.0 in package-lock.json"},
		{"python", fileSet{"app/.python-version": "# for pyenv\n3.11\n"}, "python 3.11 in .python-version"},

		{"django", fileSet{".git": "x", "requirements.txt": "django==3.2\n", "app/requirements.txt": "django>=4\n"}, ""},
		{"rand", fileSet{"app/Cargo.lock": twoRands}, ""},
		{"django", fileSet{"app/requirements.txt": "Django>=3.2\n"}, ""},
		{"django", fileSet{"requirements.txt": "Django==3.2\n", "app/x": ""}, ""},
		{"django", fileSet{"requirements.txt": "Django==3.2\n", ".git": "x", "app/.git": "x"}, ""},
		{"redis", fileSet{"app/requirements.txt": "redis==4.6.0\n"}, ""},
		{"react", fileSet{"app/package.json": `{"dependencies": {"react": "17 || 18"}}`}, ""},
		{"react", fileSet{"app/package.json": `{"dependencies": {"react": `}, ""},
		{"exp", fileSet{"app/go.mod": "module m\nrequire golang.org/x/exp v0.0.0-20240506185415-9bf2ced13842\n"}, ""},
	} {
		for encoding, encode := range map[string]func(string) string{
			"plainly":    identity,
			"on Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			"by PowerShell": func(text string) string {
				text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
				return text
			},
		} {
			actual := ""
			q := NewQuestion("how does "+c.library+" do it?", filepath.Join(c.files.write(t, encode), "app"))
			if expected, found := q.findExpectedVersion([]string{normalizeName(c.library)}); found {
				actual = expected.String() + " in " + expected.File
			}
			if actual != c.expected {
				t.Errorf("%v, saved %s: got %q, expected %q", c.files, encoding, actual, c.expected)
			}
		}
	}
}

func TestPinPrecedence(t *testing.T) {
	dir := fileSet{
		"requirements.txt": "Django==3.2.25\n",
		"go.mod":           "module m\nrequire github.com/gin-gonic/gin v1.8.1\n",
	}.write(t, identity)
	testkit.RequireNoError(t, syscall.Mkfifo(filepath.Join(dir, "uv.lock"), 0o600))
	const django = "https://docs.djangoproject.com/en/4.2/forms/"
	for _, c := range []struct{ question, url, expected string }{
		{"django forms", django, "4.2 wrong https://docs.djangoproject.com/en/3.2/forms/"},
		{"django 4.2 forms", django, "4.2 right"},
		{"forms", django, "4.2 unknown"},
		{"forms in the latest django", django, "4.2 unknown"},
		{"gin binding", "https://pkg.go.dev/github.com/gin-gonic/gin/binding", "- unknown https://pkg.go.dev/github.com/gin-gonic/gin@v1.8.1/binding"},
		{"gin binding", "https://pkg.go.dev/github.com/other/gin", "- unknown"},
	} {
		if actual := NewQuestion(c.question, dir).MatchPage(&page.Page{URL: c.url}); actual.String() != c.expected {
			t.Errorf("%q: got %v, expected %s", c.question, actual, c.expected)
		}
	}
}

func TestPinIsIgnoredOnlyForQuestionsAboutOtherVersions(t *testing.T) {
	dir := fileSet{"requirements.txt": "Django==3.2.25\n"}.write(t, identity)
	for question, expectPin := range map[string]bool{
		"Get the latest row in Django":                  true,
		"Django latest() and earliest()":                true,
		"get the newest Django model instance":          true,
		"Django: upgrade a connection to a WebSocket":   true,
		"Django: migrate to an earlier migration":       true,
		"Which version of TLS does Django's mail use?":  true,
		"Does the latest Django support async forms?":   false,
		"Django forms in the latest stable version":     false,
		"How do I upgrade Django?":                      false,
		"What breaks in Django forms when upgrading?":   false,
		"Which version of Django added async handlers?": false,
	} {
		if _, pinned := NewQuestion(question, dir).findExpectedVersion([]string{"django"}); pinned != expectPin {
			t.Errorf("%q: pinned = %v, expected %v", question, pinned, expectPin)
		}
	}
}

func TestInvalidDependencyFileIsReported(t *testing.T) {
	for name, text := range (fileSet{
		"package.json":      `{"dependencies": {"react": "17.0.2",`,
		"package-lock.json": packageLock[:len(packageLock)-20],
		"uv.lock":           "[[dist]]\nname = \"react\"\n",
		"yarn.lock":         "react@^17:\n<<<<<<< HEAD\n  version \"17.0.1\"\n=======\n  version \"18.0.2\"\n>>>>>>> b\n",
	}) {
		dir := fileSet{name: text}.write(t, identity)
		for library, expectedCount := range map[string]int{"react": 1, "vue": 0} {
			q := NewQuestion(library+" hooks", dir)
			_, pinned := q.findExpectedVersion([]string{library})
			if caveats := q.Caveats(); pinned || strings.Count(strings.Join(caveats, " "), "project's "+name) != expectedCount {
				t.Errorf("%s, asked about %s: pinned = %v, caveats = %q", name, library, pinned, caveats)
			}
		}
	}
}
