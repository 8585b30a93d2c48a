package tree

import "testing"

func TestClassifyKeepsOneBuildOfEachModule(t *testing.T) {
	expectedRoles := map[string]Role{
		"README.md":             RoleDocumentation,
		"README.zh-CN.md":       RoleDuplicate,
		"CHANGELOG.md":          RoleChangelog,
		"LICENSE.md":            RoleOther,
		"package.json":          RoleOther,
		"src/core.ts":           RoleSource,
		"dist/core.js":          RoleDuplicate,
		"dist/core.d.ts":        RoleDuplicate,
		"dist/core.js.map":      RoleDuplicate,
		"dist/esm/pool.d.ts":    RoleSource,
		"dist/cjs/pool.d.ts":    RoleDuplicate,
		"dist/esm/pool.js":      RoleInternal,
		"dist/cjs/pool.js":      RoleDuplicate,
		"dist/all.min.js":       RoleDuplicate,
		"test/pool.js":          RoleTest,
		"pool_test.go":          RoleTest,
		"example_test.go":       RoleExample,
		"src/v3/types.ts":       RoleLegacy,
		"src/v4/types.ts":       RoleSource,
		"internal/dial.go":      RoleInternal,
		"django/test/client.py": RoleSource,
		"pandas/tests/frame.py": RoleTest,
	}
	var files Tree
	for path := range expectedRoles {
		files.Files = append(files.Files, File{Path: path, Size: 100})
	}
	files.Classify("4.1.0")
	for _, f := range files.Files {
		if f.Role != expectedRoles[f.Path] {
			t.Errorf("%s has role %d, expected %d", f.Path, f.Role, expectedRoles[f.Path])
		}
	}
}
