package launcher

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// loginEnvironment returns what the login's container has in place of a workspace's variables: the proxy, then `env`.
// It leaves out keys, which would make the agent think that it is logged in.
func loginEnvironment(proxy company.Proxy, env config.Env) (entries []string) {
	variables := maps.Collect(maps.All(proxy.Variables()))
	configured := map[string]string{}
	for _, entry := range env {
		name, value, isSet := strings.Cut(entry, "=")
		if !isSet {
			value, isSet = os.LookupEnv(name)
		}
		if isSet && !agent.IsKey(name) {
			configured[name] = value
			maps.DeleteFunc(variables, func(ours, _ string) bool { return strings.EqualFold(ours, name) })
		}
	}
	maps.Copy(variables, configured)
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		entries = append(entries, name+"="+variables[name])
	}
	return entries
}
