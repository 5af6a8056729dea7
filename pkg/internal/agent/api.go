package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/tunnel"
)

// api is a model API that an agent can use.
type api struct {
	keys    []string // host variables that hold a secret
	address string   // the host variable that moves it
	url     string   // where it is otherwise
	logins  []string // the addresses that a subscription needs

	provider        string // its name in the login of an agent that has several
	subscriptionKey string // the one of keys that holds a subscription's token
	proxyKey        string // the one of keys that is for another server at address
}

// Variables are an agent's keys and settings, by the names that they have on the host.
type Variables map[string]string

// ParseVariables reads NAME=value entries.
func ParseVariables(entries []string) Variables {
	values := Variables{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return values
}

// first returns the name of the first variable that has a value.
func (v Variables) first(names ...string) string {
	for _, name := range names {
		if v[name] != "" {
			return name
		}
	}
	return ""
}

func (a *Adapter) keys() (names []string) {
	for _, api := range a.apis {
		names = append(names, api.keys...)
	}
	return names
}

// IsKey reports whether a variable holds the key of any built-in agent.
func IsKey(name string) bool {
	return slices.ContainsFunc(adapters, func(a *Adapter) bool { return slices.Contains(a.keys(), name) })
}

// KeyNames returns the variables that may hold one of the agent's keys.
func (a *Adapter) KeyNames() []string { return a.keys() }

// Secrets returns the values of the keys, and of the custom headers that are secret.
func (v Variables) Secrets() []string {
	values := v.headerSecrets()
	for name, value := range v {
		if IsKey(name) {
			values = append(values, value)
		}
	}
	return values
}

// HostVariables returns the agent's keys and settings that are set on the host.
func (a *Adapter) HostVariables() Variables {
	names := slices.Concat(a.keys(), a.settings)
	for _, api := range a.apis {
		names = append(names, api.address)
	}
	values := Variables{}
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			values[name] = value
		}
	}
	return values
}

// KeyProxyConfig returns what the gateway needs to serve the agent, and the variables that the
// agent gets in place of the host's: placeholders for keys, and the gateway for addresses.
func (a *Adapter) KeyProxyConfig(c Credentials) (proxy gateway.KeyProxyConfig, inside Variables, err error) {
	host := c.Variables
	inside = maps.Clone(host)
	if c.cloudAdvice != "" {
		return proxy, inside, nil
	}
	allow := func(addresses ...string) {
		for _, address := range addresses {
			route, _ := gateway.NewRoute(address)
			proxy.Direct = append(proxy.Direct, route)
		}
	}
	for _, api := range a.apis {
		if strings.HasPrefix(host[api.address], "http://"+tunnel.Placeholder) {
			if slices.Contains(c.loggedIn, api.provider) {
				allow(api.logins...)
			}
			continue
		}
		route, err := gateway.NewRoute(cmp.Or(host[api.address], api.url))
		if err != nil {
			return proxy, nil, fmt.Errorf("%s: %w", api.address, err)
		}
		for _, name := range api.keys {
			if host[name] == "" {
				continue
			}
			key, err := gateway.NewKey(host[name])
			if err != nil {
				return proxy, nil, fmt.Errorf("%s: %w", name, err)
			}
			route.Keys, inside[name] = append(route.Keys, key), key.Placeholder
		}
		if len(route.Keys) > 0 {
			proxy.Keyed, inside[api.address] = append(proxy.Keyed, route), route.Address()
			continue
		}
		// An agent that has a key for one API needs no way to the others, unless it is logged in there.
		if host.first(a.keys()...) == "" || slices.Contains(c.loggedIn, api.provider) {
			proxy.Direct = append(proxy.Direct, route)
			allow(api.logins...)
		}
	}
	for _, provider := range c.loggedIn {
		if address, known := a.otherLogins[provider]; known {
			allow(address)
		}
	}
	return proxy, inside, nil
}
