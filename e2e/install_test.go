package e2e

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

func TestInstallTwiceAndUnderAnotherName(t *testing.T) {
	t.Parallel()
	u := newUser(t).install().install()
	version := u.run(plugin, "version")

	assert.Equal(t, u.must("version"), version)
	u.must("install", "--name", "branch")
	assert.Equal(t, u.run("docker", "branch", "version"), version)
}

func TestInstallWinsOverDockerDesktopsStub(t *testing.T) {
	t.Parallel()
	const stub = `#!/bin/sh
echo '{"SchemaVersion": "0.1.0", "Vendor": "Docker Inc.", "Version": "stub"}'`
	const link = ".docker/cli-plugins/docker-sandbox"
	u := newUser(t)
	u.write("Docker.app/docker-sandbox", stub)
	u.run("chmod", "+x", "Docker.app/docker-sandbox")
	u.write(".docker/config.json", `{"psFormat": "table {{.ID}}"}`)
	u.run("mkdir", ".docker/cli-plugins")
	assert.NilError(t, os.Symlink(u.path("Docker.app/docker-sandbox"), u.path(link)))
	assertContains(t, u.must("version"), "stub")

	u.install()

	assert.Equal(t, u.must("version"), u.run(plugin, "version"))
	assert.Equal(t, u.run("readlink", link), u.path("Docker.app/docker-sandbox"))
	assert.Equal(t, u.read(link), stub)
	assertContains(t, u.read(".docker/config.json"), "table {{.ID}}")
}
