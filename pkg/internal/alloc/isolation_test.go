package alloc

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// Pass -rapid.seed=0 and a larger -rapid.checks to explore.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "50", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// drawStack returns a Compose file with whatever two copies could share.
func drawStack(t *rapid.T) string {
	one := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "line") }
	lines := []string{one("", "name: fixed"), "services:"}
	for n := range rapid.IntRange(1, 4).Draw(t, "services") {
		lines = append(lines, fmt.Sprintf("  s%d:", n))
		for _, line := range []string{
			one("image: db", "build: .", "build: {context: ., tags: [app:also]}\n    image: app:dev", "image: app:dev"),
			one("", fmt.Sprintf("container_name: fixed%d", n)),
			one("", "ports: ['5432:5432']", "ports: ['8000-8002:8000-8002', '53:53/udp']", "ports: [{target: 80, published: '${PORT:-3000}'}]"),
			one("", "volumes: [data:/data]", "volumes: [/anonymous, ./folder:/folder]"),
			one("", "networks: [back]", fmt.Sprintf("networks: {back: {ipv4_address: 172.28.0.%d}, default: {}}", n+10)),
		} {
			lines = append(lines, "    "+line)
		}
	}
	return strings.Join(append(lines, "volumes: {data: "+one("{}", "{name: fixed}")+"}",
		"networks: {back: {"+one("", "name: fixed, ")+"ipam: {config: [{subnet: 172.28.0.0/16}]}}}"), "\n")
}

// held lists all that a project takes up on an engine.
func held(p *types.Project) map[string]bool {
	all := map[string]bool{"project " + p.Name: true}
	for _, service := range p.Services {
		all["container "+cmp.Or(service.ContainerName, p.Name+service.Name)] = true
		for _, port := range service.Ports {
			all["port "+port.Published] = true
		}
		if service.Build != nil && service.Build.Labels[names.LabelGlobal] == "" {
			for _, tag := range append(service.Build.Tags, service.Image) {
				all["image "+tag] = true
			}
		}
		for _, network := range service.Networks {
			if network != nil && network.Ipv4Address != "" {
				all["address "+network.Ipv4Address] = true
			}
		}
		for _, volume := range service.Volumes {
			if volume.Type == types.VolumeTypeBind && !volume.ReadOnly {
				all["folder "+volume.Source] = true
			}
		}
	}
	for _, volume := range p.Volumes {
		all["volume "+volume.Name] = true
	}
	for _, network := range p.Networks {
		all["network "+network.Name], all["subnet "+network.Ipam.Config[0].Subnet] = true, true
	}
	return all
}

func TestTwoBranchesShareNothing(t *testing.T) {
	root := t.TempDir()
	templates, err := definition.Unpack(t.TempDir())
	assert.NilError(t, err)
	// So narrow that first choices often clash.
	ranges := []netip.Prefix{netip.MustParsePrefix("10.9.0.0/24")}
	rapid.Check(t, func(t *rapid.T) {
		assert.NilError(t, os.WriteFile(filepath.Join(root, "compose.yaml"), []byte(drawStack(t)), 0o644))
		branchNames := rapid.SampledFrom([]string{"a/b", "a-b", "A-b", "größe", "grüße", "x"})
		claimed, taken, seen := []int{}, []netip.Prefix{}, map[string]bool{}
		for _, branch := range rapid.SliceOfNDistinct(branchNames, 2, 2, rapid.ID).Draw(t, "branches") {
			id := names.ID("/repo", branch)
			model, err := definition.Load(context.Background(), definition.Source{Root: root, Templates: templates},
				definition.Identity{ID: id, Name: names.Project("/repo", id), Branch: branch, Worktree: filepath.Join(root, ".worktrees", id), NREPLPort: 17000})
			assert.NilError(t, err)
			ports, err := Ports(PortRequest{Branch: branch, Wanted: model.WantedPorts(), InUse: noneInUse}, claimed)
			assert.NilError(t, err)
			claimed = append(claimed, published(ports)...)
			subnets, err := Subnets(SubnetRequest{ID: id, Networks: model.Networks(), Ranges: ranges, Taken: taken})
			assert.NilError(t, err)
			taken = slices.AppendSeq(taken, maps.Values(subnets))
			environment, err := model.ResolveEnvironment()
			assert.NilError(t, err)
			generated, err := project.Generate(model, project.Placement{Environment: environment, Mode: config.Mount, Ports: ports, Subnets: subnets, GitLink: "/gitlink"})
			assert.NilError(t, err)
			for resource := range held(generated) {
				assert.Assert(t, !seen[resource] && !strings.Contains(resource, " fixed") && resource != "image app:dev", resource)
				seen[resource] = true
			}
		}
	})
}
