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
	"gotest.tools/v3/icmd"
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
    healthcheck: {test: "curl -f --noproxy none localhost", interval: 1s, retries: 120}
    ports: ["8000:80", "5353:53/udp"]
    environment: {NO_PROXY: 127.0.0.2}
    extra_hosts: ["self.example:127.0.0.1", "far.example:` + publicAddress + `"]
    networks: {back: {aliases: [test]}} # which is also how the allowed names end
networks: {back: {}}
`

// containedAgent restarts the app, so that the later checks are of a container that an agent has asked for.
const containedAgent = `curl -fs other.test || echo cut off
for command in 'exec sandbox-gateway true' 'restart sandbox-gateway' 'logs sandbox-gateway' 'restart --build app'; do
	sandbox $command && exit 1
done
sandbox restart app`

// startSiblingServer returns the address of a web server in another repository's sandbox.
func startSiblingServer(t *testing.T) string {
	t.Helper()
	sibling := newRepo(t)
	sibling.start("sibling")
	workspace := sibling.container("sibling", "workspace")
	sibling.run("docker", "exec", "--detach", workspace, "node", "-e", "http.createServer((_, r) => r.end('reached')).listen(8000)")
	address := sibling.run("docker", "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", workspace) + ":8000"
	eventually(t, "the sibling answers", func() bool { return sibling.try("curl", "-fs", address).Stdout() == "reached" })
	return address
}

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	t.Parallel()
	world := outside(t)
	r, unique := newStackRepo(t, containedStack)
	r.agentScript("curl -fs other.test")
	siblingApp := startSiblingServer(t)

	r.sandbox("agent", "topic", "-y").Assert(t, icmd.Expected{Out: "reached"})
	bridge := netip.MustParsePrefix(r.run("docker", "network", "inspect", "--format", "{{(index .IPAM.Config 0).Subnet}}", r.inspect("topic").Project+"_back")).Addr().Next().String()
	allowed := []string{"app", unique, "--noproxy none app", "test", "allowed.test", "https://allowed.test", "ALLOWED.test", "a.b.wild.test", "port.test:8080", "private.wild.test"}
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

	// A new allowlist applies even to a sandbox that is running.
	r.agentScript(containedAgent, "env: ANTHROPIC_API_KEY",
		`network: {allow: [allowed.test, "*.wild.test", "port.test:8080", far.example, `+privateAddress+`]}`)
	result := r.sandbox("agent", "topic").Assert(t, icmd.Success)
	assertContains(t, result.Stdout(), "cut off", "not a service that you can reach", "only the user may rebuild")
	assertContains(t, result.Stderr(), "- other.test", "the real key is in the sandbox")
	for _, service := range []string{"workspace", "app"} {
		assert.Check(t, cmp.DeepEqual(r.reached("topic", service, append(all, siblingApp, "--noproxy * "+siblingApp)...), allowed), "from %s", service)
		assert.Check(t, !lookUp(service, "secret."+service+".test"))
	}
	everyday := []string{"0.0.0.0", "127.0.0.2", "self.example", "far.example"}
	assert.Check(t, cmp.DeepEqual(r.reached("topic", "app", everyday...), everyday))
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
	r.must("compose", "topic", "--", "down")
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
