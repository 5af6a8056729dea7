//go:build long

package e2e

import (
	"crypto/rand"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// asOtherArchitecture returns a copy of an image that claims to be for otherArchitecture. Its programs are still the
// engine's own, so it runs without an emulator. It is removed when the test ends, along with the images built on it.
func (u user) asOtherArchitecture(image string) string {
	u.t.Helper()
	container, name := u.run("docker", "create", image), "docker-sandbox-e2e/"+strings.ToLower(rand.Text())
	defer u.run("docker", "rm", container)
	u.run("sh", "-ec", `docker export "$0" | docker import --platform "linux/$1" --change "LABEL e2e.base=$2" \
		--change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' - "$2"`, container, otherArchitecture(), name)
	u.removeImagesOn(name)
	return name
}

func TestTemplateAndAgentOnAnotherPlatform(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(user) user{
		"with bake":    func(r user) user { return r },
		"without bake": func(r user) user { return r.with("COMPOSE_BAKE=false") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			r = setUp(r.useBuilderElsewhere()).with("SANDBOX_NODE_IMAGE=" + r.asOtherArchitecture(nodeImage()))
			r.with("DOCKER_DEFAULT_PLATFORM=linux/" + otherArchitecture()).start("topic")
			assert.Equal(t, r.architectureOf("topic", "workspace"), otherArchitecture())
			// The sandbox remembers its platform, and that image of Node has no other.
			assertContains(t, r.must("claude", "topic", "--", "--version"), "Claude Code")
		})
	}
}

// After a reboot, Docker Desktop under WSL has such a volume lead to a path that is gone.
func TestStaleVolumeForABoundFolderIsMadeAnew(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`services: {app: {<<: *idle, volumes: ["./site:/site"]}}`)
	r.commitFiles(map[string]string{"site/index": "index"})
	r.agentScript("sandbox restart app >/dev/null; sandbox exec app cat /site/index")
	assert.Equal(t, r.must("agent", "topic", "-y"), "index")
	r.must("stop", "topic")

	project := "com.docker.compose.project=" + r.inspect("topic").Project
	volume := r.run("docker", "volume", "ls", "--quiet", "--filter", "label="+project, "--filter", "name=pinned")
	r.run("docker", "volume", "rm", volume)
	r.run("docker", "volume", "create", "--label", project, "--opt", "type=none", "--opt", "o=bind", "--opt", "device=/gone", volume)
	assert.Equal(t, r.must("agent", "topic", "-y"), "index")
}
