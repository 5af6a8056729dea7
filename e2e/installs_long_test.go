//go:build long

package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestAnInstallInDoubtIsNotSaved(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, said string }{
		"it writes an ignored folder": {"mkdir -p dist; echo built >dist/app.js", "it changed dist/app.js"},
		"it edits a tracked file":     {"echo more >>README.md", "it changed README.md"},
		"it sets git up":              {"git config core.hooksPath .husky", "it changed .git"},
		"it writes to the container":  {"touch /opt/tool", "it changed /opt/tool"},
		"it talks to a service":       {"curl --silent redis:6379 || true", `service "redis"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := withInstall(newRepo(t), honestInstall+c.script)
			r.configure(r.read("sandbox.yaml") + "\naddons: [redis]\n")
			assertContains(t, r.start("first").Stderr(), hookUnsaved, c.said)
			assertContains(t, r.start("second").Stderr(), hookRan)
			assert.Equal(t, len(r.savedInstalls()), 0)
		})
	}
}

func TestAnInstallBesideAShellIsNotSaved(t *testing.T) {
	t.Parallel()
	r := withInstall(newRepo(t), honestInstall+`echo wai""ting; until [ -e /tmp/go ]; do sleep 0.1; done`)
	start := r.background("start", "first", "-d", "-y")
	start.expect("waiting")
	r.sh("first", "echo altered >node_modules/lib; touch /tmp/go")
	start.expect("a shell or another command")
	assert.Equal(t, start.wait(), 0)
	assert.Equal(t, len(r.savedInstalls()), 0)
}

func TestWhatAnAgentHasHadIsNeverTheBase(t *testing.T) {
	t.Parallel()
	r := withInstall(newRepo(t), honestInstall+"[ ! -f dist/extra ] || cp dist/extra node_modules/lib")
	r.createBranch("parent", "An agent's work")
	assertContains(t, r.start("stacked", "--from", "parent").Stderr(), hookRan)

	r.git("worktree", "add", ".worktrees/kept") // as a clean leaves it, with an ignored file
	r.worktree("kept").write("dist/extra", "planted")
	r.start("kept")
	assert.Equal(t, r.sh("kept", "cat node_modules/lib"), "planted")
	assert.Equal(t, len(r.savedInstalls()), 0)
}

func TestInstallIsReusedWithAServicesImageWhichCleanRemoves(t *testing.T) {
	t.Parallel()
	r := withInstall(newRepo(t), honestInstall)
	r.commitFiles(map[string]string{
		"Dockerfile":   "FROM " + nodeImage() + "\nRUN echo " + r.dir + " >/made-for\nWORKDIR /app\n",
		"compose.yaml": "services: {app: {build: ., command: sleep infinity, init: true, ports: [3000], volumes: ['.:/app', /app/node_modules]}}\n",
		"sandbox.yaml": r.read("sandbox.yaml") + "\nworkspace: {service: app}\n",
	})
	ourImages := func() []string {
		return strings.Fields(r.run("docker", "images", "--all", "--quiet", "--filter", "label=docker-sandbox.on-branch"))
	}
	r.start("first")
	layer, _, _ := strings.Cut(r.workspaceImage("first"), " ")
	second := r.start("second").Stderr()
	assertContains(t, second, hookCopied)
	assert.Assert(t, !strings.Contains(second, "Building git"), second)
	assert.Equal(t, r.shIn("second", "app", "cat /app/node_modules/lib"), "honest")
	assert.Assert(t, len(ourImages()) > 0)

	projects := []string{r.inspect("first").Project, r.inspect("second").Project}
	r.must("stop", "second")
	r.must("clean", "first", "--images")
	r.run("docker", "image", "inspect", layer)
	r.must("clean", "second", "--images")
	assert.Assert(t, r.try("docker", "image", "inspect", layer).ExitCode != 0, "the layer on the branches' image is left")
	for _, project := range projects {
		assert.Equal(t, r.run("docker", "images", "--all", "--quiet", "--filter", "label=com.docker.compose.project="+project), "")
	}
}

func TestAKilledCopyOfAnInstallIsMadeAgain(t *testing.T) {
	t.Parallel()
	r := withInstall(newRepo(t), "mkdir -p node_modules; cd node_modules; seq 20000 | xargs touch")
	r.start("first")
	start := r.background("start", "second", "-d", "-y")
	eventually(t, "the copy begins", func() bool {
		return r.try("sh", "-c", "grep -q installCopyDue .git/sandbox/second-*/state.json").ExitCode == 0 || start.hasExited()
	})
	r.try("pkill", "-KILL", "-P", strconv.Itoa(start.cmd.Process.Pid))
	start.wait()
	r.start("second")
	assert.Equal(t, r.sh("second", "ls node_modules | wc -l"), "20000")
}

// It runs alone, since prune takes the unused images and caches of the whole engine.
func TestPruneTakesOnlyUnusedImagesAndCaches(t *testing.T) {
	r := withInstall(newRepo(t), honestInstall)
	imageOf := func(branch string) string { return strings.Fields(r.workspaceImage(branch))[0] }
	startOn := func(branch string) (image, install string) {
		before := r.savedInstalls()
		r.with("SANDBOX_NODE_IMAGE=" + r.variantOf(nodeImage())).start(branch)
		return imageOf(branch), slices.DeleteFunc(r.savedInstalls(), func(name string) bool { return slices.Contains(before, name) })[0]
	}
	superseded, unusedInstall := startOn("old")
	ofStopped, usedInstall := startOn("stopped")
	latest, _ := startOn("latest")
	r.must("clean", "old")
	r.must("stop", "stopped")
	r.must("clean", "latest")
	login := r.loginVolume("claude")
	r.run("docker", "volume", "create", login)

	assert.Assert(t, !strings.Contains(r.must("prune", "--dry-run"), superseded))
	assertContains(t, r.must("prune", "--images", "--caches", "--dry-run"), superseded, unusedInstall)
	assertContains(t, r.must("prune", "--images", "--caches", "-y"), "Removed image "+superseded, "Removed cache "+unusedInstall)
	r.run("docker", "image", "inspect", ofStopped, latest)
	r.run("docker", "volume", "inspect", login)
	assert.DeepEqual(t, r.savedInstalls(), []string{usedInstall})
	assert.Assert(t, !strings.Contains(r.must("df"), "unused"))

	own := r.with("DOCKER_SANDBOX_HOME=" + r.path("../own-state"))
	own.write("../own-state/config.yaml", "caches: {size: 1}\n")
	assertContains(t, own.sandbox("stop", "stopped").Stderr(), "Removed cache "+usedInstall, "over their limit")
}
