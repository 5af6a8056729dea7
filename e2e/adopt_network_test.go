package e2e

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const fixedStack = idleAnchor + `
services:
  web:
    <<: *idle
    command: [node, -e, "http.createServer((_, reply) => reply.end(process.env.FEATURE_NAME)).listen(3000)"]
    networks: [front]
    ports:
      - 5432:5432
      - 7000-7002:7000-7002
      - 5353:53/udp
      - {target: 80, published: "8080", host_ip: 0.0.0.0}
      - ${PORT:-3000}:3000
  store:
    <<: *idle
    container_name: db
    networks: {back: {ipv4_address: 172.29.77.10}}
networks:
  front:
  back:
    name: ${UNIQUE}-back
    ipam: {config: [{subnet: 172.29.77.0/24, gateway: 172.29.77.1}]}
`

func TestAdoptedPortsAndSubnetsAreRemapped(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, fixedStack)
	r.start("one")
	r.start("two")

	published, addresses := map[int]bool{}, map[string]bool{}
	for _, branch := range []string{"one", "two"} {
		web, targets := r.container(branch, "web"), map[string]int{}
		for _, port := range r.inspect(branch).Ports {
			target := fmt.Sprint(port.Target, "/", port.Protocol)
			assert.Check(t, port.Published >= 20000 && port.Published <= 29999, "%+v", port)
			assert.Equal(t, r.run("docker", "port", web, target), loopback(port.Published))
			targets[target], published[port.Published] = port.Published, true
		}
		for _, target := range []string{"5432/tcp", "7000/tcp", "7001/tcp", "7002/tcp", "53/udp", "80/tcp", "3000/tcp"} {
			assert.Check(t, cmp.Contains(targets, target))
		}
		eventually(t, "the published port answers for "+branch, func() bool {
			return r.try("curl", "--silent", loopback(targets["3000/tcp"])).Stdout() == branch
		})

		// Neither service is on the default network.
		assert.Equal(t, r.sh(branch, `node -e 'fetch("http://web:3000").then(r => r.text()).then(console.log)'`), branch)
		address := r.shIn(branch, "store", "hostname -i")
		assert.Equal(t, strings.Fields(r.sh(branch, "getent hosts db"))[0], address)
		addresses[address] = true
	}
	assert.Check(t, cmp.Len(published, 14))
	assert.Check(t, cmp.Len(addresses, 2))
}

// An engine's default address pools hold about 30 networks.
func TestAdoptedNetworksOutnumberTheAddressPools(t *testing.T) {
	t.Parallel()
	var networks []string
	for i := range 12 {
		networks = append(networks, fmt.Sprintf("n%d: {}", i))
	}
	r, _ := newStackRepo(t, idleAnchor+fmt.Sprintf(
		"services: {app: {<<: *idle, networks: {%[1]s}}}\nnetworks: {%[1]s}\n", strings.Join(networks, ", ")))

	total := 0
	for _, branch := range []string{"one", "two", "three"} {
		r.start(branch)
		total += len(r.resources("network", r.inspect(branch).Project))
	}
	assert.Assert(t, total >= 36, "%d networks", total)
}
