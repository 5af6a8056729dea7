package e2e

import (
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/docker/docker/api/types/versions"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// These tests hold the plugin to what Docker Desktop and newer engines need, on any engine.

var archiveRequest = regexp.MustCompile(`(?:PUT|GET|HEAD) \S*/containers/(\w+)/archive`)

// forbidArchivesInto fails the test if the archive API is used on a container that binds the folder or a part of it.
// It returns the count of the other such requests.
func (p *engineProxy) forbidArchivesInto(t *testing.T, folder string) *atomic.Int64 {
	var allowed atomic.Int64
	p.observe = func(data []byte) {
		for _, request := range archiveRequest.FindAllSubmatch(data, -1) {
			sources, _ := exec.Command("docker", "inspect", "--format", "{{json .Mounts}}", string(request[1])).Output()
			assert.Check(t, !bytes.Contains(sources, []byte(folder)), "%s, which has %s", request[0], sources)
			allowed.Add(1)
		}
	}
	return &allowed
}

const nestedMounts = idleAnchor + `
services:
  app:
    <<: *idle
    volumes: [".:/app:ro", "./.env.local:/app/.env.local", "/app/cache"]
    tmpfs: [/app/tmp]
    secrets: [{source: key, target: /app/keys/key}]
    develop: {watch: [{action: sync, path: ./assets, target: /srv/assets}]}
secrets:
  key: {file: ./key.txt}
`

// inlineFiles is for Engine 26 and later. On older ones, Compose copies these in.
const inlineFiles = `
services:
  app:
    secrets: [{source: token, uid: "70", mode: 0400}]
    configs: [{source: settings, target: /app/conf/settings}]
secrets:
  token: {environment: APP_TOKEN}
configs:
  settings: {content: "debug=1"}
`

func TestNothingIsCopiedIntoAContainerThatBindsTheWorktree(t *testing.T) {
	t.Parallel()
	proxy := newEngineProxy(t, "tcp", "127.0.0.1:0") // which sees our files, whatever its address suggests
	u, uid := asUnknownUser(newUser(t))
	allowed := proxy.forbidArchivesInto(t, u.path("app/.worktrees/topic"))
	r := u.install().with("DOCKER_HOST="+proxy.host, "IDLE_IMAGE="+nodeImage(), "APP_TOKEN=a-token-of-the-app").initRepo("app")
	hasSubpaths := !versions.LessThan(r.run("docker", "version", "--format", "{{.Server.APIVersion}}"), "1.45")
	if hasSubpaths {
		r.write("compose.override.yaml", inlineFiles)
	}
	r.commitFiles(map[string]string{
		"compose.yaml": nestedMounts, ".gitignore": ".env.local\n/keys\n/conf\n", ".env.local": "A=1\n",
		"key.txt": "the key\n", "assets/logo": "old\n",
	})
	r.agentScript(`echo "$(id -un) $(git config --system safe.directory)" >who; test -s "$SANDBOX_BRIEFING"; touch "$HOME/file"
		sandbox restart app; echo new >assets/logo; until [ -e go ]; do sleep 0.1; done; commit Done; finish`)
	r.start("topic")
	assert.Equal(t, r.inspect("topic").Mode, "mount")
	assert.Equal(t, r.run("find", ".worktrees", "!", "-user", fmt.Sprint(uid)), "", "the engine had to make a mount point")
	assert.Equal(t, r.sh("topic", "id -un"), "sandbox")

	run := r.background("run", "topic", "-y", "--prompt", "Work")
	eventually(t, "develop.watch has delivered the edit", func() bool {
		return r.sandbox("exec", "topic", "--service", "app", "--", "cat", "/srv/assets/logo").Stdout() == "new\n"
	})
	r.worktree("topic").write("go", "")
	assert.Equal(t, run.wait(), 0)
	assert.Equal(t, r.worktree("topic").read("who"), "sandbox *")
	assert.Equal(t, r.shIn("topic", "app", "cat /app/.env.local /app/keys/key"), "A=1\nthe key")
	if hasSubpaths {
		described := r.shIn("topic", "app", "cat /app/conf/settings /run/secrets/token; stat -c ' %u %a' /run/secrets/token")
		assert.Equal(t, described, "debug=1a-token-of-the-app 70 400")
	}
	assert.Check(t, cmp.Equal(r.try("grep", "-rl", "a-token-of-the-app", ".").Stdout(), ""))
	assert.Assert(t, allowed.Load() > 0, "the proxy has seen no archive at all")
}

func TestAgentGetsNoneOfDockerDesktopsLabels(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  workspace: {<<: *idle, labels: {desktop.docker.io/ports/8000/tcp: ":8000"}}`)
	r.agentScript("until [ -e go ]; do sleep 0.1; done; finish")
	r.must("run", "topic", "-y", "-d", "--prompt", "Wait")
	labelsOf := func(container string) string {
		return r.run("docker", "inspect", "--format", "{{.Config.Labels}}", container)
	}
	labels := labelsOf(r.agents("topic")[0])
	assertContains(t, labels, "docker-sandbox.branch:topic")
	assert.Check(t, !strings.Contains(labels, "desktop.docker.io"), labels)
	r.worktree("topic").write("go", "")
	r.must("wait", "topic")
}

func TestEngineOnALocalSocketThatDoesNotSeeTheFiles(t *testing.T) {
	t.Parallel()
	r := newUser(t).install().inHiddenFolder("app").initRepo(".")
	assertFails(t, r.sandbox("start", "topic", "-d", "-y", "--mode", "mount"), 1, "does not see the files in", "--mode copy")
	assertContains(t, r.start("topic").Stderr(), "Using copy mode, because the engine does not see the files in "+r.dir)
	r.sh("topic", "git commit --allow-empty -qm Inside")
	r.must("sync-out", "topic")
	assert.Equal(t, r.lastSubject("topic"), "Inside")
	assert.Equal(t, r.run("find", ".", "-name", ".docker-sandbox-*"), "")

	r.commitFiles(map[string]string{
		"compose.yaml": idleAnchor + `services: {app: {<<: *idle, volumes: ["./.env.local:/app/.env"]}}`,
		".gitignore":   ".env.local\n", ".env.local": "A=1\n",
	})
	r = r.with("IDLE_IMAGE=" + nodeImage())
	assertFails(t, r.sandbox("start", "bound", "-d", "-y"), 1, "does not see "+r.path(".env.local"), ".worktreeinclude")
}
