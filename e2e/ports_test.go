package e2e

import (
	"net"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// occupy holds a port, as another program would, until the test ends.
func occupy(t testing.TB, port int) {
	t.Helper()
	listener, err := net.Listen("tcp", loopback(port))
	assert.NilError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
}

// Three sandboxes start at once: two of one repository, and a namesake in another repository of the same name.
func TestSandboxesShareNoPortAndADamagedRegistryIsRebuilt(t *testing.T) {
	t.Parallel()
	const stack = idleAnchor + "services: {app: {<<: *idle, ports: ['80'], volumes: ['data:/data']}}\nvolumes: {data: {}}\n"
	u := newUser(t)
	u = u.with("DOCKER_SANDBOX_HOME="+u.path("state"), "IDLE_IMAGE="+nodeImage()).install()
	one, two := u.initRepo("one/app"), u.initRepo("two/app")
	for _, r := range []user{one, two} {
		r.commitFiles(map[string]string{"compose.yaml": stack})
	}
	one.addRemote("origin")

	begin := func(r user, branch string) *icmd.Result {
		return icmd.StartCmd(r.command(dockerSandbox("start", branch, "-d", "-y")...))
	}
	for _, start := range []*icmd.Result{begin(one, "crowd/twin"), begin(one, "crowd-twin"), begin(two, "crowd/twin")} {
		assert.Check(t, icmd.WaitOnCmd(commandTimeout, start).Equal(icmd.Success))
	}
	projects, ports := map[string]bool{}, map[int]bool{}
	for r, count := range map[*user]int{&one: 2, &two: 1} {
		sandboxes := r.list()
		assert.Assert(t, cmp.Len(sandboxes, count))
		for _, sandbox := range sandboxes {
			assert.Equal(t, sandbox.State, "running")
			assert.Equal(t, r.sh(sandbox.Branch, "git branch --show-current"), sandbox.Branch)
			projects[sandbox.Project], ports[sandbox.Ports[0].Published] = true, true
		}
	}
	assert.Assert(t, len(projects) == 3 && len(ports) == 3, "%v %v", projects, ports)

	u.write("state/registry.json", "{")
	assertFails(t, one.sandbox("clean", "crowd/twin"), 0, "registry.json.damaged", "rebuilt")
	assertContains(t, u.must("list", "--all-repos", "--format", "{{.Repository}} {{.Branch}} {{.State}}"),
		one.dir+" crowd-twin running", two.dir+" crowd/twin running")
	two.shIn("crowd/twin", "app", "touch /data/file")
}
