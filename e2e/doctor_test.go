package e2e

import (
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

func TestDoctorFindsTakenPortsAndLeftoversOfAnEjectedTemplate(t *testing.T) {
	t.Parallel()
	r := newLoneRepo(t)
	r.write(".sandcastle.json", `{"postSyncIn": "echo \"a: #b\" >hook.txt"}`)
	r.must("init", "minimal", "--eject")
	const file = "sandbox-template/compose.yaml"
	assertContains(t, r.read(file), "context: ./workspace")
	r.write(file, r.read(file)+"\n    hostname: edited\n    ports: [\"3000\"]\n")
	r.start("examined")
	assert.Equal(t, r.sh("examined", "cat /etc/hostname hook.txt"), "edited\na: #b")
	info := r.inspect("examined")
	port := strconv.Itoa(info.Ports[0].Published)
	report := r.must("doctor")
	assertContains(t, report, "would run workspace", "no sandbox's port is taken", "nothing to prune")
	assert.Assert(t, !strings.Contains(report, info.Project), report)

	r.must("stop", "examined")
	occupy(t, info.Ports[0].Published)
	assertContains(t, r.must("doctor"), "another program has port "+port)
	assertContains(t, r.start("examined").Stderr(), "port "+port+" is taken now")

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
	r.sandbox("prune").Assert(t, icmd.Expected{Err: "Nothing to prune"})
}

func TestDeepDoctorProvesTheBasicsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	const key = "sk-ant-a-key-that-must-stay-private"
	r := newLoneRepo(t).with("ANTHROPIC_API_KEY=" + key)
	report := r.must("doctor", "--deep")
	for _, topic := range strings.Fields("system start bind ownership cover sync-out sync-in agent build port clean") {
		assertContains(t, report, "ok       "+topic+" ")
	}
	assertContains(t, report, "Claude Code", "~/.docker/cli-plugins")
	assert.Check(t, !r.exists(".git/sandbox/doctor"))
	assert.Check(t, r.must("list", "--all-repos", "--quiet") == "")
	r.assertNoSandbox()

	failed := r.with("SANDBOX_NODE_IMAGE=Invalid/"+key).sandbox("doctor", "--deep")
	assertFails(t, failed, 1, "1 problem")
	assertContains(t, failed.Stdout(), "problem  start", "skipped  bind", "ok       clean")
	assert.Check(t, !strings.Contains(failed.Combined(), key), failed.Combined())
}
