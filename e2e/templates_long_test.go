//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestTwoPythonBranchesShareOnlyTheCache(t *testing.T) {
	t.Parallel()
	name := uniqueName()
	r := newProject(t, map[string]string{
		".gitignore":       ".venv/\n",
		"requirements.txt": "",
		"sandbox.yaml":     "hooks: {postSyncIn: python -m venv --without-pip .venv}\n",
		"app.py":           "import sys; print(sys.prefix)",
	})
	r.start("a")
	r.start("b")

	assert.Equal(t, r.sh("a", "bash -lc 'python -c \"import app\"'"), "/workspace/.venv")
	cache := r.sh("a", "pip cache dir")
	r.sh("a", "mkdir -p "+cache+"; touch .venv/only-a "+cache+"/"+name)
	r.assertOutOfWorktree("a", ".venv")
	assert.Equal(t, r.sh("b", "rm "+cache+"/"+name+"; test ! -e .venv/only-a; git branch --show-current"), "b")
}

func TestTwoGoBranchesShareOnlyTheCache(t *testing.T) {
	t.Parallel()
	name := uniqueName()
	r := newProject(t, map[string]string{
		"go.mod":  "module app\n\ngo 1.24\n",
		"main.go": `package main; func main() { println("` + name + `") }`,
	})
	r.start("a")
	r.start("b")

	assert.Equal(t, r.sh("a", "bash -lc 'go install && app' 2>&1"), name)
	assert.Equal(t, r.worktree("a").git("status", "--porcelain"), "")
	marker := `"$(go env GOMODCACHE)/` + name + `"`
	r.sh("a", "mkdir -p "+marker)
	// -v names each package that has to be compiled.
	assert.Equal(t, r.sh("b", "rmdir "+marker+"; command -v app || go build -v runtime 2>&1"), "")
}
