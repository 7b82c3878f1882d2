// Package corpus finds the real scans that some tests read. They are not part of the project.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns a path under the corpus: $VOXROOM_CORPUS, or else ../shared/corpus beside the module.
// Without a corpus it skips the test, but a $VOXROOM_CORPUS that is wrong fails it.
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	root := os.Getenv("VOXROOM_CORPUS")
	named := root != ""
	if !named {
		root = filepath.Join(moduleRoot(t), "..", "shared", "corpus")
	}
	if _, err := os.Stat(root); err != nil {
		if named {
			t.Fatalf("VOXROOM_CORPUS: %v", err)
		}
		t.Skip("no corpus: set VOXROOM_CORPUS to run the tests on real scans")
	}
	return filepath.Join(append([]string{root}, elem...)...)
}

// startDir is read before any test can change the working directory.
var startDir, errStartDir = os.Getwd()

func moduleRoot(t testing.TB) string {
	t.Helper()
	if errStartDir != nil {
		t.Fatal(errStartDir)
	}
	dir := startDir
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
