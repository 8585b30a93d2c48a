package engine

import (
	"bytes"
	"testing"

	"github.com/tetratelabs/wazero"

	"webagentd/internal/test/testkit"
)

func TestInstanceMemoryHasNoDataFromThePreviousFile(t *testing.T) {
	t.Parallel()
	const secret, searchedBytes = "the first file's secret", 32 << 20
	m, err := startModule(wazero.NewRuntimeConfigInterpreter())
	testkit.RequireNoError(t, err)
	// The padding places the secret beyond the addresses that the second file overwrites.
	firstFile := append(testkit.BuildPDF("First"), append(make([]byte, 900), secret...)...)
	for i, file := range [][]byte{firstFile, testkit.BuildPDF("Second")} {
		hasSecret, err := runInstance(m, NewFile(file), func(d Document) (bool, error) {
			return bytes.Contains(d.memory[:searchedBytes], []byte(secret)), nil
		})
		if expected := i == 0; err != nil || hasSecret != expected {
			t.Errorf("file %d: hasSecret is %t with the error %v, expected %t", i, hasSecret, err, expected)
		}
	}
}
