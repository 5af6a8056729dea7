package e2e

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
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
	u.t.Cleanup(func() {
		u.cleanAll()
		tags := u.run("docker", "images", "--filter", "label=e2e.base="+name, "--filter", "dangling=false", "--format", "{{.Repository}}:{{.Tag}}")
		u.run(append([]string{"docker", "rmi"}, strings.Fields(tags)...)...)
	})
	return name
}

func (u user) workspaceImage(branch string) string {
	u.t.Helper()
	return u.run("docker", "inspect", "--format", "{{.Config.Image}} {{.Image}}", u.container(branch, "workspace"))
}

func TestImageIsBuiltOnce(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(user){"with buildx": installBuildx, "without buildx": hideBuildx} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			prepare(r)
			base := r.variantOf(r.nodeImage())
			r = r.with("SANDBOX_NODE_IMAGE=" + base)

			assertContains(t, r.start("one").Stderr(), "Building")
			assert.Equal(t, r.sh("one", `echo "$BASE"`), base)

			second := r.start("two").Stderr()
			assert.Assert(t, !strings.Contains(second, "Building"), second)
			assert.Equal(t, r.workspaceImage("two"), r.workspaceImage("one"))
		})
	}
}

const buildxPlugin = "../.docker/cli-plugins/docker-buildx"

func installBuildx(r user) {
	r.t.Helper()
	buildx := os.Getenv("E2E_BUILDX")
	assert.Assert(r.t, buildx != "", "E2E_BUILDX must name a buildx binary; `make e2e` sets it")
	r.run("mkdir", "-p", "../.docker/cli-plugins")
	r.run("ln", "-s", buildx, buildxPlugin)
	r.try("docker", "buildx", "version").Assert(r.t, icmd.Success)
}

// hideBuildx shadows a buildx that is installed for the whole machine.
func hideBuildx(r user) {
	r.t.Helper()
	if r.try("docker", "buildx", "version").ExitCode == 0 {
		r.write(buildxPlugin, "")
	}
	assert.Assert(r.t, r.try("docker", "buildx", "version").ExitCode != 0)
}

func TestWorkspaceImageReplacesTheBuild(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("built")
	image, _, _ := strings.Cut(r.workspaceImage("built"), " ")
	base := r.variantOf(image)
	r.configure("workspace: {image: " + base + "}\n")

	r.start("own")
	assert.Equal(t, r.sh("own", `echo "$BASE"; git status --porcelain`), base)
	assert.Assert(t, strings.HasPrefix(r.workspaceImage("own"), base))
}
