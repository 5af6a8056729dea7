//go:build smoke

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

// Engines differ most in how they map users and forward ports. A forwarder accepts a connection
// even when nothing is behind it, so the port must answer.
func TestSmokeAnAgentsFilesAreTheUsersAndAPortAnswers(t *testing.T) {
	t.Parallel()
	u, _ := asUnknownUser(newUser(t))
	r := u.install().initRepo("app").with("IDLE_IMAGE=" + nodeImage())
	r.commitFiles(map[string]string{"site/index": "old", "compose.yaml": idleAnchor + `
services:
  app:
    <<: *idle
    command: [node, -e, "page = fs.readFileSync('/site/index'); http.createServer((_, r) => r.end(page)).listen(80)"]
    ports: ["8000:80"]
    volumes: [./site:/site]
`})
	r.agentScript(`echo new >site/index; mkdir made; touch made/file; git add .
sandbox restart app
until page=$(curl -fs app); do sleep 0.2; done
commit "Serves $page"; finish`)

	r.runAgent("topic", 0, "complete", "--timeout", "3m")
	assert.Equal(t, r.lastSubject("topic"), "Serves new")
	assert.Assert(t, r.worktree("topic").exists("made/file"))
	assert.Equal(t, r.run("find", ".", "!", "-user", r.run("id", "-u")), "")
	assert.Equal(t, r.run("curl", "-fsS", r.must("port", "topic", "app", "80")), "new")
}
