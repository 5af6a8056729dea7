package e2e

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func TestDoctorNeedsNoRepositoryOrEngine(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u = u.with("DOCKER_SANDBOX_HOME=" + u.path("state"))
	assertContains(t, u.run(plugin, "doctor"), "is not installed", "not a git repository",
		u.run("docker", "version", "--format", "{{.Server.Version}}"), strings.TrimPrefix(u.git("version"), "git version "))

	const stub = ".docker/cli-plugins/docker-sandbox"
	u.write(stub, "#!/bin/sh\necho '{\"SchemaVersion\": \"0.1.0\", \"Vendor\": \"Docker Inc.\"}'")
	u.run("chmod", "+x", stub)
	result := u.with("DOCKER_HOST=unix://"+u.path("absent.sock")).try(plugin, "doctor")
	assertFails(t, result, 1, "2 problems")
	assertContains(t, result.Stdout(), "no Docker engine answers", u.path(stub)+", another program", "install --name sandbox")
}

func TestDoctorFindsErrorsInTheDefinition(t *testing.T) {
	t.Parallel()
	r := newLoneRepo(t)
	assertContains(t, r.must("doctor"), "would run workspace", "nothing to prune")

	r.write("sandbox.yaml", "templat: minimal\n")
	r.sandbox("doctor").Assert(t, icmd.Expected{ExitCode: 1, Out: "templat"})
	r.write("sandbox.yaml", "template: ./own\n")
	r.write("own/compose.yaml", "services: {workspace: {imgae: x}}\n")
	r.sandbox("doctor").Assert(t, icmd.Expected{ExitCode: 1, Out: "imgae"})
}

func TestDoctorFindsTakenPortsAndLeftovers(t *testing.T) {
	t.Parallel()
	r := newLoneRepo(t)
	r.must("init", "minimal", "--eject")
	const file = "sandbox-template/compose.yaml"
	r.write(file, r.read(file)+"\n    ports: [\"3000\"]\n")
	r.start("examined")
	info := r.inspect("examined")
	report := r.must("doctor")
	assertContains(t, report, "no sandbox's port is taken")
	assert.Assert(t, !strings.Contains(report, info.Project), report)

	r.must("stop", "examined")
	listener, err := net.Listen("tcp", loopback(info.Ports[0].Published))
	assert.NilError(t, err)
	defer listener.Close()
	assertContains(t, r.must("doctor"), "another program has port "+strconv.Itoa(info.Ports[0].Published))

	r.start("examined")
	r.run("rm", "-r", ".git/sandbox")
	report = r.must("doctor")
	assertContains(t, report, "docker sandbox prune")
	_, fix, found := strings.Cut(report, "project "+info.Project)
	assert.Assert(t, found, report)
	// The lines after these are about the sandboxes of other tests.
	for _, line := range strings.Split(fix, "\n")[3:6] {
		r.run(strings.Fields(line)...)
	}
	r.assertRemoved(info.Project)
	assertContains(t, r.must("prune", "-y"), "Removed the claim of "+info.ID)
	assert.Equal(t, r.must("prune", "--dry-run"), "")
}
