package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

// markdownFile is one Markdown file, split into prose and examples.
type markdownFile struct {
	path     string // relative to the repository root
	prose    string
	examples []manualExample
}

// manualExample is a line of an sh block, or a "$ " line of a console block with the output below it.
type manualExample struct {
	line            int
	command, output string
}

func readManualPages(t *testing.T) (pages []markdownFile) {
	docs, err := filepath.Glob(filepath.Join(testkit.FindRepositoryRoot(), "docs", "*.md"))
	testkit.RequireNoError(t, err)
	pages = append(pages, readMarkdownFile(t, "README.md"), readMarkdownFile(t, "CHANGELOG.md"))
	for _, path := range docs {
		pages = append(pages, readMarkdownFile(t, filepath.Join("docs", filepath.Base(path))))
	}
	return pages
}

func readMarkdownFile(t *testing.T, path string) markdownFile {
	text, err := os.ReadFile(filepath.Join(testkit.FindRepositoryRoot(), path))
	testkit.RequireNoError(t, err)
	page := markdownFile{path: path}
	var fence, language string
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			language = strings.TrimLeft(line, "`")
			fence = strings.TrimSuffix(line, language)
		case fence == "":
			page.prose += line + "\n"
		case line == fence:
			fence = ""
		case language == "sh", language == "console" && strings.HasPrefix(line, "$ "):
			page.examples = append(page.examples, manualExample{line: i + 1, command: strings.TrimPrefix(line, "$ ")})
		case language == "console":
			page.examples[len(page.examples)-1].output += line + "\n"
		}
	}
	return page
}

var (
	runnableCommandPattern = regexp.MustCompile(`^(webagentd |curl |eval )`)
	internetCommandPattern = regexp.MustCompile(`install (model|browser)|doctor --live|run -- |^webagentd install\s*(#|$)`)
)

// Each page's examples run in document order, in one home.
func TestManualExamplesRun(t *testing.T) {
	t.Parallel()
	for _, page := range readManualPages(t) {
		examples := slices.DeleteFunc(page.examples, func(e manualExample) bool {
			return !runnableCommandPattern.MatchString(e.command) || internetCommandPattern.MatchString(e.command)
		})
		if len(examples) == 0 {
			continue
		}
		t.Run(filepath.Base(page.path), func(t *testing.T) {
			t.Parallel()
			home, proxy := newManualHome(t)
			for _, example := range examples {
				t.Run(fmt.Sprint("line ", example.line), func(t *testing.T) { example.runAndCompare(t, home, proxy) })
			}
		})
	}
}

func (e manualExample) runAndCompare(t *testing.T, home *testkit.Home, proxy string) {
	e.requireDependencies(t)
	user := filepath.Join(filepath.Dir(home.Project), "user")
	toTest := strings.NewReplacer("proxy.corp:3128", proxy, "/tmp/webagentd-$UID/webagentd.sock", home.Paths.Socket,
		"curl ", "curl -fsS ")
	toManual := strings.NewReplacer(proxy, "proxy.corp:3128", home.Paths.Config, "/home/me/.config/webagentd", user, "/home/me")

	shell := exec.Command(testkit.RequireProgram(t, "bash"), "-o", "pipefail", "-c", "exec 2>&1; "+toTest.Replace(e.command))
	shell.Dir = home.Project
	shell.Env = home.Env
	shell.Stdin = strings.NewReader("a-secret-of-mine\n")
	if strings.Contains(e.command, "key set http") {
		shell.Stdin = strings.NewReader("Authorization: Bearer a-secret-of-mine\n")
	}
	output := testkit.Run(t, shell)
	actual := toManual.Replace(output.Stdout)
	if showsFailure := strings.HasPrefix(e.output, "webagentd: "); (output.Status != 0) != showsFailure {
		t.Fatalf("%s\nexited with %d:\n%s", e.command, output.Status, actual)
	}
	if e.output != "" && !matchesDocumentedOutput(e.output, actual) {
		t.Errorf("%s\nThe manual shows:\n%s\nIt printed:\n%s", e.command, e.output, actual)
	}
}

func (e manualExample) requireDependencies(t *testing.T) {
	if strings.Contains(e.command, "--screenshot") {
		testkit.RequireProgram(t, "chromium-headless-shell", "chromium")
	}
	if strings.HasPrefix(e.command, "curl ") {
		testkit.RequireProgram(t, "curl")
	}
	// The fake search provider returns only pages of the Requests documentation.
	usesSearch := strings.Contains(e.command, "explore") && !strings.Contains(e.command, "--site")
	_, err := os.Stat(requestsDocs + "/index.html")
	if err != nil && (usesSearch || strings.Contains(strings.ToLower(e.command), "requests")) {
		testkit.SkipOrFailMissing(t, "python-requests-doc")
	}
}

// variableOutputPattern matches ages, sizes on disk and temporary files.
var variableOutputPattern = regexp.MustCompile(`\d+ seconds? old|\d+ KB|/\S+\.png`)

// matchesDocumentedOutput reports whether output matches documentedOutput, ignoring line wrapping. "..." in
// documentedOutput matches any text.
func matchesDocumentedOutput(documentedOutput, output string) bool {
	normalize := func(text string) string {
		return strings.Join(strings.Fields(variableOutputPattern.ReplaceAllString(text, "*")), " ")
	}
	var parts []string
	for part := range strings.SplitSeq(documentedOutput, "...") {
		parts = append(parts, regexp.QuoteMeta(normalize(part)))
	}
	return regexp.MustCompile("^" + strings.Join(parts, ".*") + "$").MatchString(normalize(output))
}

// This test also covers commands that are not run: those in prose, and those that need internet access.
func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	t.Parallel()
	commandPattern := regexp.MustCompile("(?m)(?:^|`)webagentd ([a-z][^`#|\n]*)")
	home := testkit.NewHome(t)
	seenCommands := map[string]bool{}
	for _, page := range readManualPages(t) {
		text := strings.ReplaceAll(page.prose, "\n", " ")
		for _, example := range page.examples {
			if internetCommandPattern.MatchString(example.command) {
				text += "\n" + example.command
			}
		}
		for _, match := range commandPattern.FindAllStringSubmatch(text, -1) {
			command, _, _ := strings.Cut(match[1], " -- ")
			if seenCommands[command] {
				continue
			}
			seenCommands[command] = true
			if output := home.Run(append(strings.Fields(command), "--help")...); output.Status != 0 {
				t.Errorf("%s: webagentd %s: %s", page.path, command, output.Stderr)
			}
		}
	}
	if !seenCommands["doctor --live"] {
		t.Errorf("the manual's commands were not found; it has only %v", seenCommands)
	}
}

func TestManualLinksResolve(t *testing.T) {
	t.Parallel()
	codeSpan := regexp.MustCompile("`[^`]*`")
	linkPattern := regexp.MustCompile(`\]\(([^):]+)\)`)
	pages := readManualPages(t)
	linkedPages := map[string]bool{"README.md": true}
	for _, page := range pages {
		for _, match := range linkPattern.FindAllStringSubmatch(codeSpan.ReplaceAllString(page.prose, "code"), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page.path
			if file != "" {
				target = filepath.Join(filepath.Dir(page.path), file)
			}
			linkedPages[target] = linkedPages[target] || page.path == "README.md"
			if _, err := os.Stat(filepath.Join(testkit.FindRepositoryRoot(), target)); err != nil {
				t.Errorf("%s links to %s: %v", page.path, match[1], err)
			} else if anchor != "" && !slices.Contains(readMarkdownFile(t, target).listAnchors(), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page.path, match[1])
			}
		}
	}
	for _, page := range pages {
		if !linkedPages[page.path] {
			t.Errorf("README.md does not link to %s", page.path)
		}
	}
}

// listAnchors returns the IDs that GitHub generates for p's headings.
func (p markdownFile) listAnchors() (ids []string) {
	headingPattern := regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuationPattern := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, match := range headingPattern.FindAllStringSubmatch(p.prose, -1) {
		ids = append(ids, strings.ReplaceAll(punctuationPattern.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return ids
}
