//go:build long

package e2e

import "testing"

func TestRemoteEngineThroughAContext(t *testing.T) {
	t.Parallel()
	r, host := newRemoteRepo(t)
	r.run("docker", "context", "create", "far", "--docker", "host="+host)
	assertWorksRemotely(r.elsewhere(), r.with("DOCKER_HOST=", "DOCKER_CONTEXT=far"), "through-context", host)
}
