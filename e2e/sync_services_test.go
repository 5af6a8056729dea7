package e2e

import (
	"fmt"
	"testing"

	"github.com/docker/docker/api/types/versions"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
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
	type project struct {
		Services map[string]struct{ Image string }
	}
	image := decode[project](u.t, u.must("config", "probe", "--format", "json")).Services["workspace"].Image
	if u.try("docker", "image", "inspect", image).ExitCode != 0 {
		u.start("probe")
		u.must("clean", "probe", "--worktree")
	}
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

func TestServicesInCopyMode(t *testing.T) {
	t.Parallel()
	r := newRepo(t).with("IDLE_IMAGE=" + nodeImage())
	r.useTemplateWithReader("", "README.md", "")
	r.commitFiles(map[string]string{
		"compose.yaml":    idleAnchor + "services: {site: {<<: *idle, volumes: [./site:/site]}}",
		"site/index.html": "Home page",
		".gitignore":      "*.key", ".worktreeinclude": "*.key", "config/dev/my app.key": "included",
	})
	if versions.LessThan(r.run("docker", "version", "--format", "{{.Server.APIVersion}}"), "1.45") {
		assertFails(t, r.sandbox("start", "topic", "-d", "-y", "--mode", "copy"), 1, `"site"`, "Engine 26")
		r.assertNoSandbox()
		r.commitFiles(map[string]string{"compose.yaml": idleAnchor + "services: {site: {<<: *idle, volumes: ['.:/code'], working_dir: /code}}"})
	}
	r.start("topic", "--mode", "copy")
	assert.Equal(t, r.readerCat("/tmp/seen"), "First commit", "it started before the code had arrived")
	assert.Equal(t, r.must("compose", "topic", "--", "run", "--rm", "--no-TTY", "site", "cat", "site/index.html"), "Home page")
	assert.Equal(t, r.sh("topic", "cat config/dev/*.key; git status --porcelain"), "included")

	r.worktree("topic").commit("README.md", "Second commit")
	assert.Equal(t, r.readerCat("/code/README.md"), "First commit")
	r.must("sync-in", "topic")
	assert.Equal(t, r.readerCat("/code/README.md"), "Second commit")

	assertComposeSavesWorkOnlyBeforeItRemovesSomething(r)
}

func assertComposeSavesWorkOnlyBeforeItRemovesSomething(r user) {
	t := r.t
	commit := func() string { return r.sh("topic", "git commit -q --allow-empty -m Inside; git rev-parse HEAD") }

	first := commit()
	r.sandbox("compose", "topic", "--", "exec", "--no-TTY", "site", "sh", "-c", "echo $0; exit 7", "down").
		Assert(t, icmd.Expected{ExitCode: 7, Out: "down"})
	assert.Check(t, r.try("git", "cat-file", "-e", first).ExitCode != 0, "a command's argument was taken for `compose down`")
	r.must("compose", "topic", "--", "--ansi", "never", "up", "--detach", "--renew-anon-volumes", "site")
	assert.Check(t, r.saved(first))

	// Compose deletes a volume whose definition has changed.
	second := commit()
	r.write("../relabel.yaml", "volumes: {sandbox-code: {labels: {changed: 'yes'}}}")
	r.must("compose", "topic", "--", "--file", "../relabel.yaml", "create", "--yes")
	assert.Assert(t, r.saved(second))
}
