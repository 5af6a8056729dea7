package e2e

import (
	"fmt"
	"net"
	"strconv"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

// quickRepl publishes an nREPL port without the cost of starting Clojure. More variables can be appended.
const quickRepl = `
template: clojure
addons: []
variables:
  REPL_COMMAND: exec jwebserver -b 0.0.0.0 -p 7888
`

// occupy holds a port, as another program would, until the test ends.
func occupy(t *testing.T, port int) {
	t.Helper()
	listener, err := net.Listen("tcp", loopback(port))
	assert.NilError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
}

func TestTakenPortMovesToTheNextFreeOne(t *testing.T) {
	t.Parallel()
	const first = "collision"
	port, second := hashedPort(first), ""
	for i := 0; second == "" || hashedPort(second) != port; i++ {
		second = fmt.Sprint("collision-", i)
	}
	r := newRepo(t)
	r.configure(quickRepl)
	occupy(t, port+1)

	r.start(first)
	r.must("stop", first)
	r.start(second)
	assert.Equal(t, r.nreplPort(first), port)
	assert.Equal(t, r.nreplPort(second), port+2, "a stopped sandbox keeps its port, and the next one is held")

	r.must("clean", first)
	r.must("stop", second)
	r.start(second)
	assert.Equal(t, r.inspect(second).NREPLPort, port+2, "the port is recorded")

	r.must("stop", second)
	occupy(t, port+2)
	moved := r.start(second)
	assert.Assert(t, r.nreplPort(second) != port+2)
	assertContains(t, moved.Stderr(), strconv.Itoa(port+2), strconv.Itoa(r.nreplPort(second)))
}

func TestPortFlagIsExact(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure(quickRepl)
	occupy(t, 18101)

	assertFails(t, r.sandbox("start", "exact", "-d", "-y", "--port", "18101"), 1, "18101")

	r.start("exact", "--port", "18102")
	assert.Equal(t, r.nreplPort("exact"), 18102)
	assert.Equal(t, r.run("docker", "port", r.container("exact", "repl"), "7888"), loopback(18102))
}

func TestRepositoriesWithTheSameName(t *testing.T) {
	t.Parallel()
	u := newUser(t).install()
	one, two := u.initRepo("one/app"), u.initRepo("two/app")
	for _, r := range []user{one, two} {
		r.configure("addons: [postgres]\n")
		r.start("twin")
	}

	a, b := one.inspect("twin"), two.inspect("twin")
	assert.Assert(t, a.Project != b.Project)
	assert.Assert(t, a.Ports[0].Published != b.Ports[0].Published)
	assert.Assert(t, cmp.Len(one.list(), 1))
	assertContains(t, one.must("list", "--all-repos", "--format", "{{.Project}}"), a.Project, b.Project)

	one.must("clean", "twin")
	assert.Equal(t, two.sql("twin", "select 1"), "1")
}

func TestEightStartsAtOnce(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.addRemote("origin")
	r.configure("addons: [postgres]\n")

	var starts []*icmd.Result
	for i := range 8 {
		starts = append(starts, icmd.StartCmd(r.command(dockerSandbox("start", fmt.Sprint("crowd/", i), "-d", "-y")...)))
	}
	for _, start := range starts {
		assert.Check(t, icmd.WaitOnCmd(commandTimeout, start).Equal(icmd.Success))
	}

	ports := map[int]bool{}
	for _, sandbox := range r.list() {
		assert.Equal(t, sandbox.State, "running")
		assert.Equal(t, r.sh(sandbox.Branch, "git branch --show-current"), sandbox.Branch)
		ports[sandbox.Ports[0].Published] = true
	}
	assert.Assert(t, cmp.Len(ports, 8))
}
