package e2e

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// nodeImage returns the base of the template's workspace.
func (u user) nodeImage() string {
	u.t.Helper()
	type project struct {
		Services map[string]struct {
			Build struct{ Args map[string]string }
		}
	}
	return decode[project](u.t, u.must("config", "any", "--format", "json")).Services["workspace"].Build.Args["NODE_IMAGE"]
}

// variantOf makes an image that no build has seen, with its own name in the variable BASE.
// It is removed when the test ends, along with the images built on it.
func (u user) variantOf(image string) string {
	u.t.Helper()
	container := u.run("docker", "create", image)
	defer u.run("docker", "rm", container)

	name := "docker-sandbox-e2e/" + strings.ToLower(rand.Text())
	u.run("docker", "commit", "--change", "ENV BASE="+name, "--change", "LABEL e2e.base="+name, container, name)
	u.removeImagesOn(name)
	return name
}

// removeImagesOn removes, when the test ends, an image with its name in the label e2e.base, and those built on it.
func (u user) removeImagesOn(name string) {
	u.t.Cleanup(func() {
		u.cleanAll()
		tags := u.run("docker", "images", "--filter", "label=e2e.base="+name, "--filter", "dangling=false", "--format", "{{.Repository}}:{{.Tag}}")
		u.run(append([]string{"docker", "rmi"}, strings.Fields(tags)...)...)
	})
}

func (u user) workspaceImage(branch string) string {
	u.t.Helper()
	return u.run("docker", "inspect", "--format", "{{.Config.Image}} {{.Image}}", u.container(branch, "workspace"))
}

func TestImageIsBuiltOnceWithBuildx(t *testing.T) {
	t.Parallel()
	assertImageIsBuiltOnce(t, installBuildx)
}

func assertImageIsBuiltOnce(t *testing.T, prepare func(user)) {
	r := newRepo(t)
	prepare(r)
	base := r.variantOf(r.nodeImage())
	r = r.with("SANDBOX_NODE_IMAGE=" + base)

	assertContains(t, r.start("one").Stderr(), "Building")
	assert.Equal(t, r.sh("one", `echo "$BASE"`), base)

	second := r.start("two").Stderr()
	assert.Assert(t, !strings.Contains(second, "Building"), second)
	image := r.workspaceImage("one")
	assert.Equal(t, r.workspaceImage("two"), image)

	r.must("restart", "one", "--build")
	assert.Check(t, cmp.Equal(r.workspaceImage("one"), image), "a build that changed nothing made a new image")

	// A newer base replaces the image that "two" runs, and the containerd store then forgets that one.
	container := r.run("docker", "create", base)
	r.run("docker", "commit", "--change", "ENV BASE=newer", container, base)
	r.run("docker", "rm", container)
	r.must("restart", "one", "--build")
	assert.Equal(t, r.sh("one", `echo "$BASE"`), "newer")
	r.run("docker", "exec", r.container("two", "workspace"), "git", "commit", "--allow-empty", "-m", "Unsynced")
	r.must("clean", "two")
	assert.Equal(t, r.lastSubject("two"), "Unsynced")
}

const buildxPlugin = "../.docker/cli-plugins/docker-buildx"

// installBuildx is for the older engine, which comes without it.
func installBuildx(r user) {
	r.t.Helper()
	if r.try("docker", "buildx", "version").ExitCode == 0 {
		return
	}
	buildx := os.Getenv("E2E_BUILDX")
	assert.Assert(r.t, buildx != "", "E2E_BUILDX must name a buildx binary; `make e2e` sets it")
	r.run("mkdir", "-p", "../.docker/cli-plugins")
	r.run("ln", "-s", buildx, buildxPlugin)
	r.try("docker", "buildx", "version").Assert(r.t, icmd.Success)
}

// overtakenBuildx fails its first build as the engine does when another build makes the same tag at that moment.
// It states a version, since Compose is kept from running a buildx that has none, such as conda-forge's.
const overtakenBuildx = `#!/bin/sh
[ "$1" != docker-cli-plugin-metadata ] || exec echo '{"SchemaVersion": "0.1.0", "Vendor": "Test", "Version": "v0.30.0"}'
if [ "$1" = bake ] && mkdir "$0.overtaken" 2>/dev/null; then
	echo 'ERROR: failed to solve: image "docker.io/docker-sandbox/workspace:0": already exists' >&2
	exit 1
fi
exec "$REAL_BUILDX" "$@"
`

func TestAnotherUserOfTheEngineBuildsTheSameImage(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r = r.with("SANDBOX_NODE_IMAGE="+r.variantOf(nodeImage()), "REAL_BUILDX="+os.Getenv("E2E_BUILDX"))
	r.write(buildxPlugin, overtakenBuildx)
	r.run("chmod", "+x", buildxPlugin)
	r.start("topic")
	assert.Assert(t, r.exists(buildxPlugin+".overtaken"))
}

// interruptingBuildx presses Ctrl-C for its whole process group, as a terminal does: on its
// nth run, where n is in the file beside it. As a builder, it reports progress without end.
const interruptingBuildx = `#!/bin/sh
left=$(($(cat "$0.runs") - 1))
echo $left >"$0.runs"
if [ "$1" = bake ]; then
	(trap '' INT; sleep 0.2; kill -INT 0) &
	trap '' INT
	exec yes '{}' >&2
fi
[ $left != 0 ] || kill -INT 0
echo '{"SchemaVersion": "0.1.0", "Vendor": "Test", "Version": "v0.30.0"}'
`

func TestCtrlCAtAnyMomentOfABuild(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"services: {app: {<<: *idle, build: {context: ., args: [IDLE_IMAGE]}}}")
	r.commitFiles(map[string]string{"Dockerfile": "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\n"})
	r.write(buildxPlugin, interruptingBuildx)
	r.run("chmod", "+x", buildxPlugin)

	// We and Compose ask buildx for its version three times; its fourth run is the build.
	for _, args := range [][]string{{"start", "topic", "-d", "-y"}, {"compose", "topic", "--", "build", "app"}} {
		for _, run := range []string{"2", "3", "4"} {
			r.write(buildxPlugin+".runs", run)
			assert.Check(t, cmp.Equal(r.background(args...).wait(), 130), "%s, interrupted in run %s of buildx", args[0], run)
		}
	}
}

// stalledBuildx says that it has begun a build, which then waits for a file.
const stalledBuildx = `#!/bin/sh
[ "$1" != docker-cli-plugin-metadata ] || exec echo '{"SchemaVersion": "0.1.0", "Vendor": "Test", "Version": "v0.30.0"}'
if [ "$1" = bake ]; then
	touch "$0.begun"
	until [ -e "$0.go" ]; do sleep 0.1; done
fi
exec "$REAL_BUILDX" "$@"
`

func TestAStartDoesNotWaitForAnotherRepositorysBuild(t *testing.T) {
	t.Parallel()
	slow, other := newRepo(t), newRepo(t)
	slow = slow.with("SANDBOX_NODE_IMAGE="+slow.variantOf(nodeImage()), "REAL_BUILDX="+os.Getenv("E2E_BUILDX"))
	slow.write(buildxPlugin, stalledBuildx)
	slow.run("chmod", "+x", buildxPlugin)
	stalled := slow.background("start", "topic", "-d", "-y")
	eventually(t, "the build begins", func() bool { return slow.exists(buildxPlugin + ".begun") })

	assertContains(t, other.with("SANDBOX_NODE_IMAGE="+other.variantOf(nodeImage())).start("topic").Stderr(), "Building")
	slow.write(buildxPlugin+".go", "")
	assert.Equal(t, stalled.wait(), 0)
}
