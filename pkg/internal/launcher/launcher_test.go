package launcher_test

import (
	"errors"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
)

func TestAnAgentThatCannotBeUsedIsRefused(t *testing.T) {
	t.Parallel()
	w := newSandbox(t, "workspace: {image: my-image}\n")
	l := (&workflowtest.Agents{LayerErr: errors.New("libm.so.6 is missing")}).Launcher(w)

	_, err := tryOpen(t, w, l, "gemini")
	for _, words := range []string{"cannot add gemini", "to the image my-image", "libm.so.6", "agent.command"} {
		assert.Check(t, cmp.ErrorContains(err, words))
	}
	_, err = l.Choose(launcher.Choice{Name: "codex"}, 1)
	assert.Check(t, cmp.ErrorContains(err, "codex does not report its cost"))
}

func TestAnAgentIsToldOfTheServicesAndGetsAToolForTheREPL(t *testing.T) {
	t.Parallel()
	w := newSandbox(t, "template: clojure\naddons: []\n"+customAgent)
	agents := &workflowtest.Agents{
		Act:         func(workflowtest.Call) error { return nil },
		Environment: []string{"DATABASE_URL=postgres://ada:hunter2@db", "EDITOR=vi"},
	}
	for name, node := range map[string]string{"claude": "/opt/agent/node/bin/node", "": "/usr/bin/env node"} {
		_, err := open(t, w, agents.Launcher(w), name).Ask(t.Context(), launcher.Request{})
		assert.NilError(t, err)
		call := agents.Calls()[0]
		briefing := call.File("/sandbox/briefing.md")
		for _, words := range []string{
			`on the git branch "topic", whose base is "main"`, "- repl at repl:7888", "sandbox restart",
			"These variables hold addresses: DATABASE_URL.", "nREPL runs at repl:7888", "clj-nrepl-eval",
		} {
			assert.Check(t, cmp.Contains(briefing, words))
		}
		assert.Check(t, !strings.Contains(briefing, "hunter2"))
		assert.Check(t, strings.HasPrefix(call.File("/usr/local/bin/clj-nrepl-eval"), "#!"+node+"\n"), name)
		assert.Check(t, cmp.Contains(strings.Join(call.Env, " "), "NREPL_HOST=repl NREPL_PORT=7888"))
	}
}

func TestAWorkspaceThatMovesTheAgentsFolderIsNamed(t *testing.T) {
	t.Parallel()
	w := newSandbox(t, "")
	for folder, isMoved := range map[string]bool{"/home/node/.claude": true, "/home/sandbox/.claude/": false, "": false} {
		agents := &workflowtest.Agents{Environment: []string{"CLAUDE_CONFIG_DIR=" + folder, "CODEX_HOME=/elsewhere"}}
		open(t, w, agents.Launcher(w), "claude")
		assert.Check(t, cmp.Equal(strings.Contains(w.Said(), "add `env: [CLAUDE_CONFIG_DIR=]`"), isMoved), folder)
	}
}
