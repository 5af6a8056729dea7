package agent

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func TestChoose(t *testing.T) {
	settings := config.Agent{Name: "codex", Model: "configured", Version: "latest"}
	for _, c := range []struct {
		name, model string
		want        []string
	}{
		{"", "", []string{"codex", "configured", "latest"}},
		{"codex", "flag", []string{"codex", "flag", "latest"}},
		{"gemini", "", []string{"gemini", "", gemini.version}},
	} {
		a, err := Choose(settings, c.name, c.model)
		assert.NilError(t, err)
		assert.Check(t, cmp.DeepEqual([]string{a.name, a.model, a.version}, c.want))
	}
	_, err := Choose(config.Agent{Name: "cloud"}, "", "")
	assert.Check(t, cmp.ErrorContains(err, `unknown agent "cloud"`))
	_, err = Choose(config.Agent{Version: "file:/tmp"}, "", "")
	assert.Check(t, cmp.ErrorContains(err, "agent.version"))
}

func TestPinnedVersionsAreTestedAndDocumented(t *testing.T) {
	recipe, err := os.ReadFile("../../../e2e/env/stand-ins/node/fetch.sh")
	assert.NilError(t, err)
	manual, err := os.ReadFile("../../../docs/agents.md")
	assert.NilError(t, err)
	for _, a := range adapters {
		assert.Check(t, cmp.Contains(string(recipe), a.npmPackage+"@"+a.version))
		assert.Check(t, cmp.Contains(string(manual), "| "+a.version+" |"))
	}
}
