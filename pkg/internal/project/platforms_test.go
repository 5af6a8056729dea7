package project

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func TestEachMountInsideTheWorktreeHasAMountPoint(t *testing.T) {
	m := model(t, "topic", config.Config{Compose: &config.List{"compose.yaml"}}, fs.WithFile("compose.yaml", `
services:
  app:
    image: app
    volumes: ["./web:/app", /app/packages, /app/packages/cache, "./a.env:/app/.env", /data]
    tmpfs: ["/app/tmp:size=1m"]
    configs: [{source: settings, target: /app/settings}]
  tool: {image: tool, profiles: [tools], volumes: ["./tool:/tool", /tool/cache, "./a.env:/tool/.env"]}
configs:
  settings: {content: text}
`))
	generated := generate(t, m)
	paths := func(composeArgs ...string) (paths []string) {
		for _, point := range MountPoints(generated, m.Worktree, composeArgs...) {
			paths = append(paths, fmt.Sprint(point.Path, " ", point.IsFile || point.Source != ""))
		}
		slices.Sort(paths)
		return paths
	}
	always := []string{".git true", "tool/cache false", "web/.env true", "web/packages false", "web/settings true", "web/tmp false"}
	assert.DeepEqual(t, paths(), always)
	assert.DeepEqual(t, paths("--profile", "tools", "up"), slices.Insert(always, 1, "tool/.env true"))
}

func TestContainedSandboxOnAnotherPlatformAndWithAFixedGateway(t *testing.T) {
	contained := config.Config{Compose: &config.List{"compose.yaml"}, Network: config.Network{Allow: &config.Hosts{}}}
	generateFor := func(platform string) (workspace, gatewayImage, gatewayAddress string) {
		t.Setenv(names.PlatformVariable, platform)
		m := model(t, "topic", contained, fs.WithFile("compose.yaml", `
services: {app: {image: app}}
networks: {default: {ipam: {config: [{subnet: 172.28.0.0/16, gateway: 172.28.0.1}]}}}
`))
		out, err := resolveAndGenerate(t, m, Placement{Mode: config.Copy, Subnets: map[string]netip.Prefix{
			"default": netip.MustParsePrefix("10.9.0.0/26"), definition.EgressNetwork: netip.MustParsePrefix("10.9.0.64/26"),
		}})
		assert.NilError(t, err)
		assert.Equal(t, out.Services[names.Workspace].Platform, platform)
		assert.Equal(t, out.Services[gateway.Service].Platform, platform)
		return out.Services[names.Workspace].Image, out.Services[gateway.Service].Image, out.Networks["default"].Ipam.Config[0].Gateway
	}
	workspace, gatewayImage, address := generateFor("")
	assert.Equal(t, address, "10.9.0.1", "a container could get the address that the services take for the gateway's")
	otherWorkspace, otherGateway, _ := generateFor("linux/amd64")
	assert.Assert(t, otherWorkspace != workspace && otherGateway != gatewayImage, "two platforms share a tag")
}
