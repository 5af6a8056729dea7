package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

// The languages' stand-ins have git and curl, so the shipped Dockerfiles skip apt-get on them. These tests start
// from images that lack both, as the slim upstream images do.

// useBasicTools fails unless the programs that every workspace installs work.
const useBasicTools = `git commit -q --allow-empty -m "From $(curl -fsS "file://$PWD/README.md" | less)"
[ "$(ps -o comm= -p $$)" = sh ]
grep -q CERTIFICATE /etc/ssl/certs/ca-certificates.crt
`

func isStandIn(image string) bool { return strings.HasPrefix(image, "docker-sandbox-stand-in/") }

// imageOf builds a Dockerfile that needs no context, unless an earlier run did, and returns the image's name.
func (u user) imageOf(dockerfile string) string {
	u.t.Helper()
	image := fmt.Sprintf("docker-sandbox-test/apt:%.6x", sha256.Sum256([]byte(dockerfile)))
	if u.try("docker", "image", "inspect", image).ExitCode != 0 {
		build := u.command("docker", "build", "--tag", image, "-")
		icmd.RunCmd(build, icmd.WithStdin(strings.NewReader(dockerfile))).Assert(u.t, icmd.Success)
	}
	return image
}

// assertLacks checks that an image has none of the programs, so that a Dockerfile must install them.
func (u user) assertLacks(image string, programs ...string) {
	u.t.Helper()
	const script = `for program; do command -v "$program" || true; done`
	args := append([]string{"docker", "run", "--rm", "--entrypoint=", image, "sh", "-c", script, "sh"}, programs...)
	assert.Equal(u.t, u.run(args...), "")
}

// slimNodeImage returns an image with Node, and without git and curl.
func (u user) slimNodeImage() string {
	u.t.Helper()
	if !isStandIn(nodeImage()) {
		return nodeImage()
	}
	return u.imageOf("FROM " + debianImage() + "\nCOPY --from=" + nodeImage() + ` /opt/node /opt/node
ENV PATH=/opt/node/bin:$PATH`)
}

func TestAptInstallsTheDefaultWorkspacesTools(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	image := r.slimNodeImage()
	r.assertLacks(image, "git", "curl")
	r = r.with("SANDBOX_NODE_IMAGE=" + image)
	r.start("topic")

	assert.Equal(t, r.sh("topic", useBasicTools+"node -p '1 + 1'"), "2")
	assert.Equal(t, r.lastSubject("topic"), "From First commit")
}
