package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// reached returns those of targets that answer from a service. A target is curl's arguments.
func (u user) reached(branch, service string, targets ...string) []string {
	u.t.Helper()
	const script = `for target; do { curl -fsk --max-time "$0" $target | grep -q reached && echo "$target"; } & done; wait`
	out := u.must(append([]string{"exec", branch, "--service", service, "--", "sh", "-fc", script, "5"}, targets...)...)
	return slices.DeleteFunc(slices.Clone(targets), func(target string) bool { return !slices.Contains(strings.Split(out, "\n"), target) })
}

const containedStack = idleAnchor + `
services:
  app:
    <<: *idle
    container_name: ${UNIQUE}
    command: [node, -e, "const udp = dgram.createSocket('udp4', (m, r) => udp.send(m, r.port, r.address)).bind(53); http.createServer((_, r) => r.end('reached')).listen(80)"]
    healthcheck: {test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/80"], interval: 1s, retries: 120}
    ports: ["8000:80", "5353:53/udp"]
    networks: [back]
networks: {back: {}}
`

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	t.Parallel()
	world := outside(t)
	r, unique := newStackRepo(t, containedStack)
	// The sibling also listens on the host, since no sandbox has a route to another's networks.
	sibling, _ := newStackRepo(t, containedStack)
	sibling.commitFiles(map[string]string{"compose.override.yaml": idleAnchor + `
services: {open: {<<: *idle, network_mode: host, command: [node, -e, "http.createServer((_, r) => r.end('reached')).listen(8081)"]}}`})
	sibling.start("sibling", "--share", "open")
	siblingApp := sibling.run("docker", "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", sibling.container("sibling", "app"))
	assert.Check(t, cmp.Len(sibling.reached("sibling", "workspace", siblingApp), 1))

	r.start("topic")
	bridge := netip.MustParsePrefix(r.run("docker", "network", "inspect", "--format", "{{(index .IPAM.Config 0).Subnet}}", r.inspect("topic").Project+"_back")).Addr().Next().String()
	allowed := []string{"app", unique, "--noproxy none app", "allowed.test", "https://allowed.test", "ALLOWED.test", "a.b.wild.test", "port.test:8080", "private.wild.test"}
	denied := []string{
		"other.test", "https://other.test", "allowed.test:8080", "port.test", "wild.test", "notallowed.test", "allowed.test.other.test",
		"link.wild.test", "https://link.wild.test", "both.wild.test", publicAddress, linkLocalAddress, bridge + ":8080", publicAddress + ":8081",
	}
	for _, target := range []string{"allowed.test", publicAddress, privateAddress, bridge + ":8080", bridge + ":8081"} {
		denied = append(denied, "--noproxy * "+target)
	}
	all := slices.Concat(allowed, denied)
	lookUp := func(service, name string) bool {
		r.shIn("topic", service, fmt.Sprintf("curl -s --max-time 3 %s || true; timeout 3 getent hosts %[1]s || true", name))
		return world.wasAsked(name)
	}
	for _, service := range []string{"workspace", "app"} {
		assert.Check(t, cmp.DeepEqual(r.reached("topic", service, all...), all), "the control, from %s", service)
		assert.Check(t, lookUp(service, "open."+service+".test"))
	}

	r.configure(`network: {allow: [allowed.test, "*.wild.test", "port.test:8080", ` + privateAddress + `]}`)
	r.start("topic")
	for _, service := range []string{"workspace", "app"} {
		assert.Check(t, cmp.DeepEqual(r.reached("topic", service, append(all, siblingApp, "--noproxy * "+siblingApp)...), allowed), "from %s", service)
		assert.Check(t, !lookUp(service, "secret."+service+".test"))
	}
	assertPublishedPortsWork(r)
	assert.Equal(t, r.sh("topic", "curl -fsS localhost:8000"), "reached")
	assert.Equal(t, r.run("docker", "inspect", "--format", "{{.HostConfig.Privileged}} {{.HostConfig.CapAdd}}", r.container("topic", "sandbox-gateway")), "false []")

	type request struct {
		Service, Host, Reason, Rule string
		Port                        int
		Allowed                     bool
	}
	assertLogged := func() (log []request) {
		for line := range strings.Lines(r.must("network", "log", "topic", "--format", "json")) {
			log = append(log, decode[request](t, line))
		}
		assert.Check(t, cmp.Contains(log, request{Service: "app", Host: "allowed.test", Port: 443, Allowed: true}))
		assert.Check(t, cmp.Contains(log, request{Service: "workspace", Host: "allowed.test", Port: 8080, Reason: "unlisted", Rule: "allowed.test:8080"}))
		return log
	}
	assert.Check(t, cmp.Contains(assertLogged(), request{Service: "app", Host: "link.wild.test", Port: 80, Reason: "private", Rule: linkLocalAddress}))
	assertContains(t, r.sandbox("network", "log", "topic").Combined(), "denied (unlisted)", "\n  - other.test\n")

	r.run("docker", "kill", r.container("topic", "sandbox-gateway"))
	assert.Check(t, cmp.DeepEqual(r.reached("topic", "workspace", all...), allowed[:2]))
	r.must("stop", "topic")
	assertLogged()
}

func assertPublishedPortsWork(r user) {
	r.t.Helper()
	ports := r.inspect("topic").Ports
	assert.Equal(r.t, get(ports[0].Published), "reached")
	conn, err := net.Dial("udp", loopback(ports[1].Published))
	assert.NilError(r.t, err)
	defer conn.Close()
	assert.NilError(r.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	fmt.Fprintln(conn, "echo")
	reply, err := bufio.NewReader(conn).ReadString('\n')
	assert.NilError(r.t, err)
	assert.Equal(r.t, reply, "echo\n")
}

func TestAServiceThatCannotBeContainedIsRefused(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  plain: *idle
  listed: *idle
  mighty: {<<: *idle, privileged: true}
  bridged: {<<: *idle, network_mode: bridge}
  router: {<<: *idle, cap_add: [NET_ADMIN]}
`)
	r.configure("share: listed\nnetwork:\n  allow:\n")
	result := r.sandbox("start", "topic", "-d", "-y", "--share", "mighty")
	assertFails(t, result, 1, `"listed" cannot be contained`, `"mighty"`, `"bridged"`, `"router"`, "`exclude`")
	assert.Check(t, !strings.Contains(result.Stderr(), "plain"))
	r.assertNoSandbox()
}

func TestEverydayRequestsInAContainedStack(t *testing.T) {
	t.Parallel()
	outside(t)
	r, _ := newStackRepo(t, idleAnchor+`
services:
  test:
    <<: *idle
    command: [node, -e, "http.createServer((_, r) => r.end('reached')).listen(80)"]
    healthcheck: {test: "curl -f --noproxy none localhost", interval: 1s, retries: 60}
    environment: {NO_PROXY: 127.0.0.2}
    extra_hosts: ["self.example:127.0.0.1", "far.example:`+publicAddress+`"]
`)
	r.configure("network: {allow: [allowed.test, far.example]}")
	r.start("topic")
	targets := []string{"test", "allowed.test", "0.0.0.0", "127.0.0.2", "self.example", "far.example"}
	assert.DeepEqual(t, r.reached("topic", "test", targets...), targets)
	r.must("compose", "topic", "--", "down")
	assertContains(t, r.must("network", "log", "topic"), "allowed.test:80")
}

func TestAContainedREPL(t *testing.T) {
	t.Parallel()
	outside(t)
	r := newRepo(t)
	r.commitFiles(map[string]string{
		"sandbox.yaml": "addons: []\nnetwork: {allow: allowed.test}\n",
		"deps.edn":     `{:deps {absent/absent {:mvn/version "1"}} :mvn/repos {"outside" {:url "https://maven.test"}}}`,
	})
	assertFails(t, r.sandbox("start", "topic", "-d", "-y"), 1, "Denied: maven.test:443", "- maven.test")
	r.worktree("topic").write("deps.edn", "{}")
	r.start("topic")
	assert.Equal(t, r.eval("topic", `(slurp "http://allowed.test")`), `"reached"`)
}
