package project

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// adopt generates the project for a compose.yaml and a sandbox.yaml, on an engine with 4 cores.
// The networks get 10.1.0.0, 10.1.1.0 and so on, in the order of their names.
func adopt(t *testing.T, compose, settings string) *types.Project {
	t.Helper()
	var cfg config.Config
	assert.NilError(t, config.Decode([]byte(settings), &cfg))
	m := model(t, "topic", cfg, fs.WithFile("compose.yaml", compose))
	placement := Placement{
		Mode: config.Mount, Ports: m.WantedPorts(), Subnets: map[string]netip.Prefix{}, Cores: 4, GitLink: "/gitlink",
		ImageVolumes: map[string][]string{"db": {"/var/lib/db"}},
	}
	for n, key := range m.Networks() {
		placement.Subnets[key] = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 1, byte(n), 0}), config.SubnetBits)
	}
	out, err := resolveAndGenerate(t, m, placement)
	assert.NilError(t, err)
	return out
}

func TestEveryFormOfPortMovesToLoopback(t *testing.T) {
	out := adopt(t, `
services:
  web:
    image: web
    ports:
      - 5432:5432
      - 7000-7002:7000-7002
      - 5353:53/udp
      - {target: 80, published: "8080", host_ip: 0.0.0.0}
      - ${UNSET_PORT:-3000}:3000
  worker: {image: web, deploy: {replicas: 2}, ports: ["8000-8001:80"]}`, "")

	var targets []string
	for _, port := range out.Services["web"].Ports {
		published, _ := strconv.Atoi(port.Published)
		assert.Check(t, port.HostIP == names.Loopback && published >= 20000 && published <= 29999, "%+v", port)
		targets = append(targets, fmt.Sprint(port.Target, "/", port.Protocol))
	}
	assert.DeepEqual(t, targets, []string{"5432/tcp", "7000/tcp", "7001/tcp", "7002/tcp", "53/udp", "80/tcp", "3000/tcp"})
	replicated := out.Services["worker"].Ports[0]
	assert.Check(t, replicated.HostIP == names.Loopback && replicated.Published == "", "%+v", replicated)
}

func TestNothingKeepsANameOrAddressOfTheUsersStack(t *testing.T) {
	out := adopt(t, `
name: shop
services:
  app: {image: "shop:dev", build: ., networks: [front], environment: {DB: 172.29.77.10}}
  worker: {image: "shop:dev"}
  db:
    image: db
    container_name: shop-db
    volumes: ["data:/data", /anonymous]
    networks: {back: {ipv4_address: 172.29.77.10}}
volumes: {data: {name: shop-data}}
networks:
  front:
  back: {name: shop-back, ipam: {config: [{subnet: 172.29.77.0/24, gateway: 172.29.77.1}]}}`, "")

	assert.Equal(t, out.Name, "repo-sandbox-id")
	for _, name := range []string{"app", "worker"} {
		assert.Equal(t, out.Services[name].Image, "repo-sandbox-id-app")
	}
	db := out.Services["db"]
	assert.Equal(t, db.ContainerName, "")
	assert.DeepEqual(t, db.Networks["back"].Aliases, []string{"shop-db"})
	assert.Assert(t, cmp.Len(db.Volumes, 3), "the image declares one too")
	for _, mount := range db.Volumes {
		assert.Equal(t, out.Volumes[mount.Source].Name, "repo-sandbox-id_"+mount.Source, mount.Target)
	}

	// With a subnet of our own, no network takes one of the engine's few default pools.
	for n, key := range []string{"back", "default", "front"} {
		assert.Equal(t, out.Networks[key].Name, "repo-sandbox-id_"+key)
		assert.Equal(t, out.Networks[key].Ipam.Config[0].Subnet, fmt.Sprintf("10.1.%d.0/%d", n, config.SubnetBits))
		assert.Check(t, cmp.Contains(out.Services[names.Workspace].Networks, key))
	}
	address := db.Networks["back"].Ipv4Address
	assert.Check(t, netip.MustParsePrefix(out.Networks["back"].Ipam.Config[0].Subnet).Contains(netip.MustParseAddr(address)))
	assert.Equal(t, *out.Services["app"].Environment["DB"], address)
}

func TestLocalhostLeadsToTheSandboxsOwnServices(t *testing.T) {
	out := adopt(t, `
services:
  api: {image: api, ports: ["8000:80"]}
  web:
    image: web
    environment: {API: "http://localhost:8000/v1", OTHER: "http://localhost:81", PORT: "${SANDBOX_PORT_API_80}"}`,
		"template: clojure")

	port := out.Services["api"].Ports[0].Published
	for name, want := range map[string]string{"API": "http://localhost:" + port + "/v1", "OTHER": "http://localhost:81", "PORT": port} {
		assert.Check(t, cmp.Equal(*out.Services["web"].Environment[name], want))
	}
	for _, service := range []string{names.Workspace, "repl"} {
		forwarder := out.Services[names.Forwarder(service)]
		assert.Equal(t, forwarder.NetworkMode, "service:"+service)
		assert.DeepEqual(t, []string(forwarder.Entrypoint[3:]), []string{"127.0.0.1,8000,api,80", "127.0.0.1," + port + ",api,80"})
	}
}

func TestWhatTheWorkspaceRunsOn(t *testing.T) {
	const app = "services: {app: {build: ., environment: {ROLE: app}, volumes: ['.:/app', /app/packages, '/srv/host:/host']}}"
	for name, c := range map[string]struct {
		compose, settings string
		image, role       string
		packages          bool
	}{
		"workspace.image":   {compose: app, settings: "workspace: {image: own}", image: "own"},
		"workspace.service": {compose: app, settings: "workspace: {service: app}", image: "repo-sandbox-id-app", role: "app", packages: true},
		"the stack's own":   {compose: "services: {workspace: {image: own, environment: {ROLE: mine}}}", image: "own", role: "mine"},
	} {
		t.Run(name, func(t *testing.T) {
			out := adopt(t, c.compose, c.settings)
			workspace := out.Services[names.Workspace]
			assert.Check(t, workspace.Image == c.image && workspace.Build == nil, workspace.Image)
			assert.Equal(t, workspace.Environment.ToMapping()["ROLE"], c.role)
			assert.Equal(t, hasMountAt(&workspace, "/workspace/packages"), c.packages)
			assert.Check(t, !hasMountAt(&workspace, "/host"), "it has the service's access to the host")
		})
	}
}

func TestAServiceKeepsOnlyItsLowerLimits(t *testing.T) {
	const compose = `
services:
  small: {image: app, deploy: {resources: {limits: {cpus: 0.5, memory: 64m}}}}
  large: {image: app, mem_limit: 8g, mem_reservation: 1g}`
	// Each has cores, megabytes and processes, for large, small and the workspace.
	for settings, want := range map[string][]string{
		"base: main": {"0 8192 0", "0 0 0", "0 0 4096"},
		"limits: {cpus: 1.5, memory: 128m, pids: 200}": {"1.5 128 200", "0.5 64 200", "1.5 128 200"},
		"limits: {cpus: 5000}":                         {"4 8192 0", "0.5 0 0", "4 0 4096"},
	} {
		out := adopt(t, compose, settings)
		var got []string
		for _, name := range out.ServiceNames() {
			service := out.Services[name]
			got = append(got, fmt.Sprint(service.CPUS, int64(service.MemLimit>>20), service.PidsLimit))
			assert.Check(t, service.MemReservation <= service.MemLimit, "%s with %s", name, settings)
			assert.Equal(t, slices.Contains(service.CapDrop, "ALL"), name == names.Workspace)
		}
		assert.Check(t, cmp.DeepEqual(got, want), settings)
	}
}
