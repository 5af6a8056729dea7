package bounded

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

func TestALogKeepsItsEnd(t *testing.T) {
	dir := t.TempDir()
	log, err := OpenLog(filepath.Join(dir, "log"))
	assert.NilError(t, err)
	log.limit = 4
	for n := range 7 {
		fmt.Fprintln(log, n)
	}
	assert.NilError(t, log.Close())
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	var contents []string
	for _, file := range files {
		content, _ := os.ReadFile(file)
		contents = append(contents, string(content))
	}
	assert.DeepEqual(t, contents, []string{"6\n", "4\n5\n"})
}
