package e2e

import (
	"cmp"
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// idleAnchor starts a Compose file whose services need only stay up: `name: {<<: *idle}`.
const idleAnchor = `
x-idle: &idle
  image: ${IDLE_IMAGE}
  command: [tail, -f, /dev/null]
  stop_signal: SIGKILL
`

// newStackRepo commits a compose.yaml, in which ${IDLE_IMAGE} and ${POSTGRES_IMAGE} name images
// that the engine has, and ${UNIQUE} a word that no other test uses.
func newStackRepo(t testing.TB, compose string) (r user, unique string) {
	t.Helper()
	unique = "e2e" + strings.ToLower(rand.Text()[:10])
	r = newRepo(t).with("UNIQUE="+unique, "IDLE_IMAGE="+nodeImage(),
		"POSTGRES_IMAGE="+cmp.Or(os.Getenv("SANDBOX_POSTGRES_IMAGE"), "postgres:17.7-bookworm"))
	r.commitFiles(map[string]string{"compose.yaml": compose})
	return r, unique
}

// commitFiles writes the files, and commits those that are not ignored.
func (u user) commitFiles(files map[string]string) {
	u.t.Helper()
	for name, content := range files {
		u.write(name, content)
	}
	u.git("add", "--all")
	u.git("commit", "--message", "Describe the stack")
}

// stockCompose runs Docker's own Compose, which must succeed.
func (u user) stockCompose(args ...string) string {
	u.t.Helper()
	compose := os.Getenv("E2E_COMPOSE")
	assert.Assert(u.t, compose != "", "E2E_COMPOSE must name a docker-compose binary; `make e2e` sets it")
	return u.run(append([]string{compose}, args...)...)
}

// shIn runs a script in one of a sandbox's services.
func (u user) shIn(branch, service, script string) string {
	u.t.Helper()
	return u.must("exec", branch, "--service", service, "--", "sh", "-ec", script)
}

// runningServices returns the service of each of a sandbox's running containers, sorted.
func (u user) runningServices(branch string) string {
	u.t.Helper()
	names := strings.Fields(u.run("docker", "ps", "--format", `{{.Label "com.docker.compose.service"}}`,
		"--filter", "label=com.docker.compose.project="+u.inspect(branch).Project))
	slices.Sort(names)
	return strings.Join(names, " ")
}
