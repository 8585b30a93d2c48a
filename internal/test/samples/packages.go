package samples

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"testing/fstest"

	"webagentd/internal/test/testkit"
)

// PackageVersion is the version of every sample package.
const PackageVersion = "1.0.0"

const declarationsPerFile = 50

// GeneratePackage returns the files of the npm package name by path: a manifest, a README that contains
// FormatAnswer(setting), and fileCount TypeScript files of about 17 KB each.
func GeneratePackage(name, setting string, fileCount int) map[string][]byte {
	files := map[string][]byte{
		"package.json": fmt.Appendf(nil, `{"name": %q, "version": %q}`, name, PackageVersion),
		"README.md":    fmt.Appendf(nil, "# %s\n\n## The retry budget\n\n%s\n", name, FormatAnswer(setting)),
	}
	for fileIndex := range fileCount {
		p := newProseGenerator(fileIndex)
		source := joinGenerated(declarationsPerFile, "\n", func(n int) string {
			const declaration = "/** %s */\nexport function step%dx%d(%s: number): void {\n  run(%[3]d)\n}\n"
			return fmt.Sprintf(declaration, p.generateParagraph(), fileIndex, n, p.pickWord(nouns))
		})
		files[fmt.Sprintf("src/module%d.ts", fileIndex)] = []byte(source)
	}
	return files
}

// BuildTarball returns files as an npm registry serves them: gzipped, in the directory "package".
func BuildTarball(t testkit.T, files map[string][]byte) []byte {
	tree := fstest.MapFS{}
	for path, content := range files {
		tree["package/"+path] = &fstest.MapFile{Data: content}
	}
	var tarball bytes.Buffer
	compressor := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressor)
	testkit.RequireNoError(t, archive.AddFS(tree))
	testkit.RequireNoError(t, archive.Close())
	testkit.RequireNoError(t, compressor.Close())
	return tarball.Bytes()
}
