package project

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/fs"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func generateWith(t *testing.T, cfg config.Config, placement Placement, files ...fs.PathOp) *types.Project {
	t.Helper()
	m := model(t, "topic", cfg, files...)
	placement.Mode, placement.Ports, placement.Subnets = config.Copy, m.WantedPorts(), map[string]netip.Prefix{}
	for _, key := range m.Networks() {
		placement.Subnets[key] = netip.MustParsePrefix("10.200.0.0/26")
	}
	out, err := resolveAndGenerate(t, m, placement)
	assert.NilError(t, err)
	return out
}

func TestTheProjectChangesWithWhatTheLayersAdd(t *testing.T) {
	label := func(workspace config.Workspace) string {
		out := generateWith(t, config.Config{Workspace: workspace}, Placement{GitImage: "built earlier"})
		return out.Services[names.Workspace].Labels[names.LabelLayers]
	}
	first := label(config.Workspace{Packages: config.Packages{"a", "b"}})
	assert.Equal(t, label(config.Workspace{Packages: config.Packages{"b", "a"}}), first)
	for _, changed := range []config.Workspace{
		{Packages: config.Packages{"a"}},
		{Packages: config.Packages{"a", "b"}, Setup: "true"},
		{Packages: config.Packages{"a", "b"}, Image: "other"},
	} {
		assert.Check(t, label(changed) != first, changed)
	}
	assert.Equal(t, label(config.Workspace{}), "")
}

func TestOnlyASetUpThatInstallsBrowsersMovesThem(t *testing.T) {
	variables := func(setup string) types.Mapping {
		out := generateWith(t, config.Config{Workspace: config.Workspace{Setup: setup}}, Placement{})
		return out.Services[names.Workspace].Environment.ToMapping()
	}
	const install = "npx playwright install --with-deps chromium"
	folder := variables(install)["PLAYWRIGHT_BROWSERS_PATH"]
	assert.Equal(t, Layers{}.Setup(install).Files["variables.txt"], "PLAYWRIGHT_BROWSERS_PATH="+folder+"\n")
	assert.Equal(t, variables("pip install uv")["PLAYWRIGHT_BROWSERS_PATH"], "")
}

func TestEveryTemplateIsBuiltOnAnImageWithTheCertificates(t *testing.T) {
	for _, template := range definition.Templates() {
		out := generateWith(t, config.Config{Template: template, Network: config.Network{Allow: &config.Hosts{}}}, Placement{})
		before := out.Services[names.Workspace].Image
		assert.Check(t, cmp.Len(Layers{}.PutUnder(out), 0))
		assert.Equal(t, out.Services[names.Workspace].Image, before)

		first := Layers{Certificates: company.Certificates{"authority"}}.PutUnder(out)
		assert.Check(t, out.Services[names.Workspace].Image != before, template)
		for _, name := range out.ServiceNames() {
			if service := out.Services[name]; service.Build != nil {
				_, base := baseOf(service)
				assert.Equal(t, base, first[0].Image, "%s of %s", name, template)
				first = first[1:]
			}
		}
	}
}

func companyProxy(t *testing.T) company.Proxy {
	t.Helper()
	variables := map[string]string{"HTTP_PROXY": "ada:secret@proxy:1", "HTTPS_PROXY": "ada:secret@proxy:1"}
	proxy, err := company.ParseProxy(func(name string) string { return variables[name] })
	assert.NilError(t, err)
	return proxy
}

func TestTheProxyGoesWhereTheUserWorks(t *testing.T) {
	stack := fs.WithFile("compose.yaml", "services: {db: {image: db}}")
	cfg := config.Config{Template: "clojure", Env: config.Env{"http_proxy=", "NO_PROXY=own.test"}}
	out := generateWith(t, cfg, Placement{Proxy: companyProxy(t)}, stack)

	workspace := out.Services[names.Workspace].Environment.ToMapping()
	assert.Check(t, strings.HasSuffix(workspace["https_proxy"], "@proxy:1"))
	assert.Equal(t, workspace["HTTP_PROXY"]+workspace["http_proxy"], "")
	for _, direct := range []string{"db", "repl", "localhost", "10.200.0.0/26", "own.test"} {
		assert.Check(t, cmp.Contains(strings.Split(workspace["no_proxy"], ","), direct))
	}
	assert.Check(t, cmp.Contains(out.Services["repl"].Environment, "HTTP_PROXY"))
	assert.Check(t, out.Services["db"].Environment["NO_PROXY"] == nil && out.Services["db"].Environment["HTTP_PROXY"] == nil)
	saved, err := Render(out, "yaml")
	assert.NilError(t, err)
	assert.Check(t, !strings.Contains(string(saved), "secret"))
}

func TestOnlyTheGatewayOfAContainedSandboxGetsTheProxysLogin(t *testing.T) {
	out := generateWith(t, config.Config{Network: config.Network{Allow: &config.Hosts{}}}, Placement{Proxy: companyProxy(t)})
	for name, service := range out.Services {
		assert.Check(t, cmp.Equal(service.Labels[names.LabelProxy] != "", name == gateway.Service), name)
	}
	assert.Equal(t, *out.Services[names.Workspace].Environment["HTTPS_PROXY"], "http://sandbox-gateway:3128")
}
