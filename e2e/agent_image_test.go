package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

// ownImage builds a user's image: the workspace's, changed by a command.
func (u user) ownImage(name, command string) string {
	u.t.Helper()
	u.start("plain")
	base := u.run("docker", "inspect", "--format", "{{.Config.Image}}", u.container("plain", "workspace"))
	u.write("../image/Dockerfile", "FROM "+base+"\nRUN "+command+"\n")
	image := "docker-sandbox-test/" + name
	u.with("DOCKER_BUILDKIT=0").run("docker", "build", "--quiet", "--tag", image, "../image")
	return image
}

func TestAgentOnAnImageWithoutNode(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	r.configure("workspace: {image: " + r.ownImage("no-node", "rm -rf /opt/node /usr/local/bin/*") + "}\nagent: {name: gemini, model: gemini-2.5-pro}\n")
	r.start("topic")
	r.model("topic", shellStep("command -v node || git commit --allow-empty -m 'No Node here'"), completeStep())
	r.runAgent("topic", 0, "complete")
	assert.Equal(t, r.lastSubject("topic"), "No Node here")
}

func TestAgentOnAnImageThatCannotTakeIt(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys()
	// Node needs this library, and neither git nor the shell does.
	image := r.ownImage("no-libm", "rm /lib/*/libm.so.6")
	r.configure("workspace: {image: " + image + "}\n")
	assertFails(t, r.sandbox("agent", "topic", "-y", "--agent", "gemini"), 1, "cannot add gemini", image, "libm.so.6", "agent.command")
}
