package term

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestCopyUsesTheFirstToolThatWorks(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	install := func(tool, script string) {
		assert.NilError(t, os.WriteFile(filepath.Join(dir, strings.Fields(tool)[0]), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	}
	tools := []string{"wl-copy", "xclip -selection clipboard", "pbcopy", "clip.exe"}
	for _, tool := range tools {
		install(tool, `read -r text; echo "${0##*/}" "$@" "$text" >"$PATH/copied"`)
	}
	for _, tool := range tools {
		assert.Assert(t, Copy(t.Context(), "cd here"))
		copied, err := os.ReadFile(filepath.Join(dir, "copied"))
		assert.NilError(t, err)
		assert.Equal(t, string(copied), tool+" cd here\n")
		install(tool, "exit 1")
	}
	assert.Assert(t, !Copy(t.Context(), "cd here"))
}
