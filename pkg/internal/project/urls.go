package project

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

var (
	localURL     = regexp.MustCompile(`\b((?:https?|wss?)://(?:localhost|127\.0\.0\.1):)(\d+)\b`)
	portVariable = regexp.MustCompile(`\$\{?(SANDBOX_PORT_\w+)`)
)

// mentionedPorts returns the port variables that the definition's files use.
func (d Definition) mentionedPorts() (names []string) {
	for _, content := range ReadDefinition(d.source(d.Root), "") {
		for _, match := range portVariable.FindAllSubmatch(content, -1) {
			names = append(names, string(match[1]))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// UsesPortVariables reports whether the model must be loaded again when a port moves.
func (m *Model) UsesPortVariables() bool { return len(m.portVariables) > 0 }

// rewriteURLs points the URLs that a browser will be given at the sandbox's own
// ports, and returns the variables that changed.
func rewriteURLs(values types.MappingWithEquals, ports []names.Port) types.MappingWithEquals {
	changed := types.MappingWithEquals{}
	for name, value := range values {
		if value == nil {
			continue
		}
		rewritten := localURL.ReplaceAllStringFunc(*value, func(url string) string {
			parts := localURL.FindStringSubmatch(url)
			if at := slices.IndexFunc(ports, func(p names.Port) bool { return p.Protocol == "tcp" && strconv.Itoa(p.Original) == parts[2] }); at >= 0 {
				return parts[1] + strconv.Itoa(ports[at].Published)
			}
			return url
		})
		if rewritten != *value {
			changed[name] = &rewritten
		}
	}
	return changed
}

func (g *generator) rewriteURLs(service *types.ServiceConfig) {
	if _, fromTemplate := g.options[service.Name]; fromTemplate {
		return
	}
	service.Environment.OverrideBy(rewriteURLs(g.resolved.Services[service.Name].Environment, g.Ports))
	if service.Build != nil {
		service.Build.Args.OverrideBy(rewriteURLs(service.Build.Args, g.Ports))
	}
}

// rewrittenVariables names a service's variables and build arguments whose URLs
// change. Their values, which may hold passwords, are not for showing.
func rewrittenVariables(service types.ServiceConfig, ports []names.Port) []string {
	changed := rewriteURLs(service.Environment, ports)
	if service.Build != nil {
		changed.OverrideBy(rewriteURLs(service.Build.Args, ports))
	}
	return slices.Sorted(maps.Keys(changed))
}
