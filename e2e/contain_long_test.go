//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestEveryAgentWorksThroughTheGatewayWithoutTheKey(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys().trustingOutside()
	r.configure("network: {allow: []}")
	r, m := r.outsideModel("every")
	r.start("topic")
	for _, agent := range append(realAgents, realAgent{name: "opencode", model: "google/gemini-2.5-pro"}) {
		assertWorksWithoutTheKey(r, m, agent, "")
	}
}

func TestTheGatewayRefusesACertificateOfAnUnknownIssuer(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelURLs()
	r.configure("network: {allow: []}")
	r, m := r.outsideModel("untrusted", completeStep())
	keyed := r.with("CODEX_API_KEY="+modelKey).background("run", "topic", "-y", "--agent", "codex", "--prompt", "Work")
	keyed.expect("502")
	assert.NilError(t, keyed.cmd.Process.Kill())
	keyed.wait()
	assert.Check(t, cmp.Len(m.requests(), 0))
}

func TestAContainedREPL(t *testing.T) {
	t.Parallel()
	outside(t)
	r := newRepo(t)
	r.commitFiles(map[string]string{
		"sandbox.yaml": "addons: []\nnetwork: {allow: allowed.test}\n",
		"deps.edn":     `{:deps {absent/absent {:mvn/version "1"}} :mvn/repos {"outside" {:url "https://maven.test"}}}`,
	})
	assertFails(t, r.sandbox("start", "topic", "-d", "-y"), 1, "Denied: maven.test:443", "- maven.test")
	r.worktree("topic").write("deps.edn", "{}")
	r.start("topic")
	assert.Equal(t, r.eval("topic", `(slurp "http://allowed.test")`), `"reached"`)
}
