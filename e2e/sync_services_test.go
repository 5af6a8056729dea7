package e2e

import (
	"fmt"
	"testing"

	"github.com/docker/docker/api/types/versions"
	"gotest.tools/v3/assert"
)

// useTemplateWithReader configures a template whose service "reader" binds source at /code,
// and copies file to /tmp/seen as it starts, or else exits.
func (u user) useTemplateWithReader(source, file, moreConfiguration string) {
	u.t.Helper()
	u.write("stack/compose.yaml", fmt.Sprintf(`services:
  workspace:
    image: %[1]s
    volumes: ["${WORKTREE_PATH}:/workspace"]
  reader:
    image: %[1]s
    init: true
    command: [sh, -ec, "cp /code/%[3]s /tmp/seen; exec sleep infinity"]
    healthcheck: {test: [CMD, test, -s, /tmp/seen], interval: 1s, retries: 300}
    volumes: ["${WORKTREE_PATH}%[2]s:/code"]
`, u.gitImage(), source, file))
	u.git("add", "stack")
	u.configure("template: ./stack\n" + moreConfiguration)
}

// gitImage returns an image that can be a workspace: the one that the minimal template builds.
func (u user) gitImage() string {
	u.t.Helper()
	u.start("probe")
	image := u.runningImage("probe")
	u.must("clean", "probe", "--worktree")
	return image
}

func (u user) runningImage(branch string) string {
	u.t.Helper()
	return u.run("docker", "inspect", "--format", "{{.Config.Image}}", u.container(branch, "workspace"))
}

func (u user) readerCat(file string) string {
	u.t.Helper()
	return u.must("exec", "topic", "--service", "reader", "--", "cat", file)
}

func TestServiceStartsAfterTheCodeHasArrived(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.useTemplateWithReader("", "README.md", "")
	r.start("topic", "--mode", "copy")
	assert.Equal(t, r.readerCat("/tmp/seen"), "First commit")

	r.worktree("topic").commit("README.md", "Second commit")
	assert.Equal(t, r.readerCat("/code/README.md"), "First commit")
	r.must("sync-in", "topic")
	assert.Equal(t, r.readerCat("/code/README.md"), "Second commit")
}

func TestSubfolderBindInCopyMode(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commit("site/index.html", "Home page")
	r.useTemplateWithReader("/site", "index.html", "")

	if versions.LessThan(r.run("docker", "version", "--format", "{{.Server.APIVersion}}"), "1.45") {
		assertFails(t, r.sandbox("start", "topic", "-d", "-y", "--mode", "copy"), 1, `"reader"`, `"site"`, "Engine 26")
		assert.Assert(t, len(r.list()) == 0 && r.tip("topic") == "", "the refused start left something behind")
		r.start("topic", "--mode", "mount")
	} else {
		r.start("topic", "--mode", "copy")
	}
	assert.Equal(t, r.readerCat("/tmp/seen"), "Home page")
}
