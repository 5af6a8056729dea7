//go:build release

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// assertMainJob takes a branch from start to clean, with an agent's commit in between.
func assertMainJob(u user, version string) {
	assertContains(u.t, u.must("version"), version)
	r := u.initRepo(".")
	r.agentScript("commit Done; finish", "addons: postgres")
	r.runAgent("topic", 0, "complete")
	assert.Equal(u.t, r.sql("topic", "select 1"), "1")
	r.must("clean", "topic")
	assert.Equal(u.t, r.lastSubject("topic"), "Done")
}

func TestRelease(t *testing.T) {
	source, err := filepath.Abs("..")
	assert.NilError(t, err)
	dist := newUser(t).in(filepath.Join(source, "dist"))
	version := decode[struct{ Version string }](t, dist.read("metadata.json")).Version
	file := func(suffix string) string {
		return dist.path("docker-sandbox_" + version + "_linux_" + runtime.GOARCH + suffix)
	}
	assert.Check(t, cmp.Len(strings.Split(dist.run("sha256sum", "--check", "checksums.txt"), "\n"), 8), "six archives and two debs")

	t.Run("archive", func(t *testing.T) {
		u := newUser(t)
		u.run("tar", "-xf", file(".tar.gz"))
		u.run("./docker-sandbox", "install")
		u.run("mkdir", "app")
		assertMainJob(u.in("app"), version)
	})
	t.Run("deb", func(t *testing.T) {
		// The package goes into an overlay on /usr that only these commands see.
		u := newUser(t)
		u.run("mkdir", "upper", "work", "app")
		u.run("cp", "-r", "/var/lib/dpkg", "dpkg")
		u = u.in("app").inMountNamespace(`mount -t overlay overlay -o "lowerdir=/usr,upperdir=$0/../upper,workdir=$0/../work" /usr`)
		u.run("dpkg", "--admindir", u.path("../dpkg"), "--log", u.path("../dpkg.log"), "--no-triggers", "--install", file(".deb"))
		assertMainJob(u, version)
	})
	t.Run("clone", func(t *testing.T) {
		u := newUser(t)
		u.git("clone", "file://"+source, "source")
		// Go's caches stay the developer's own.
		install := icmd.Command("make", "-C", u.path("source"), "install")
		icmd.RunCmd(install, icmd.WithEnv(append(os.Environ(), "DOCKER_CONFIG="+u.path(".docker"))...)).Assert(t, icmd.Success)
		version := u.in("source").git("describe", "--tags", "--always")
		u.run("rm", "-rf", "source")
		u.run("mkdir", "app")
		assertMainJob(u.in("app"), version)
	})
}
