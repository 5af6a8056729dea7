package project

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

//go:embed repl-proxy.sh
var replProxyScript string

// useCompanyProxy gives the proxy to the services in which the user works, and keeps the sandbox's own requests off it.
// Compose itself gives Docker's `proxies` to all the others.
func (g *generator) useCompanyProxy() {
	inside := g.insideNames()
	for name, service := range g.out.Services {
		isWorkplace := name == names.Workspace || g.model.FromTemplate(name) && !slices.Contains(g.model.Addons, name)
		if !isWorkplace && !g.Proxy.FromDocker {
			continue
		}
		own := types.MappingWithEquals{}.OverrideBy(g.Environment[name])
		if name == names.Workspace {
			own.OverrideBy(g.Environment[g.model.Config.Workspace.Service])
		}
		own.OverrideBy(service.Environment)
		direct := slices.Concat(g.directNames(&service, inside), slices.Collect(maps.Keys(service.ExtraHosts)))
		for _, variable := range []string{company.NoProxyVariable, strings.ToLower(company.NoProxyVariable)} {
			direct = append(direct, company.SplitNoProxy(own.ToMapping()[variable])...)
		}
		for variable, value := range g.Proxy.Masked().Variables(direct...) {
			_, hasUpper := own[strings.ToUpper(variable)]
			_, hasLower := own[strings.ToLower(variable)]
			if strings.EqualFold(variable, company.NoProxyVariable) || isWorkplace && !hasUpper && !hasLower {
				service.Environment[variable] = &value
			}
		}
		if isWorkplace {
			service.Labels = service.Labels.Add(names.LabelProxy, "true")
		}
		if name == g.repl() && g.model.Template == "clojure" && isWorkplace {
			service.Command = types.ShellCommand{"bash", "-c", replProxyScript}
		}
		g.out.Services[name] = service
	}
}

// directNames are the hosts inside the sandbox, as entries of NO_PROXY.
func (g *generator) directNames(service *types.ServiceConfig, inside []string) []string {
	direct := slices.Concat([]string{"localhost", names.Loopback, "0.0.0.0", "::1"}, inside)
	for _, key := range g.model.OwnNetworks() {
		direct = append(direct, g.Subnets[key].String())
	}
	for name, addresses := range service.ExtraHosts {
		if g.leadsInside(addresses) {
			direct = append(direct, name)
		}
	}
	return direct
}
