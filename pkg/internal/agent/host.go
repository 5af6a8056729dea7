package agent

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bring"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/tunnel"
)

// This file takes what the agent would see on the host, and makes it hold in a sandbox.

const customHeadersVariable = "ANTHROPIC_CUSTOM_HEADERS"

// HostEnvironment returns the variables that the user has set for the agent. Those in the agent's own
// settings win over the exported ones, as they do on the host, and those in config.yaml win over both.
//
// A cloud that sandbox.yaml's `env` names is left out: the agent then calls it by itself, with what that list gives.
func (a *Adapter) HostEnvironment(cfg config.Config) Variables {
	values := ParseVariables(os.Environ())
	maps.Copy(values, bring.Variables(a.layout))
	for _, entry := range cfg.Env {
		name, value, hasValue := strings.Cut(entry, "=")
		switch isUsers := slices.Contains(cfg.User.Env, entry); {
		case isUsers && hasValue:
			values[name] = value
		case !isUsers && slices.ContainsFunc(a.clouds, func(c cloud) bool { return c.toggle == name }):
			delete(values, name)
		}
	}
	return values
}

// Preferences returns the host's variables that choose the agent's models and features. The workspace's own win.
func (a *Adapter) Preferences(host, workspace Variables, contained bool) Variables {
	values := Variables{}
	if contained {
		maps.Copy(values, a.offline)
	}
	for name, value := range host {
		if a.preference != nil && a.preference.MatchString(name) {
			values[name] = value
		}
	}
	maps.DeleteFunc(values, func(name, _ string) bool {
		_, isSet := workspace[name]
		return isSet
	})
	return values
}

// address returns the base URL in a variable, or "" if it is not set.
func (v Variables) address(name string) (string, error) {
	base := strings.TrimRight(strings.TrimSpace(v[name]), "/")
	parsed, err := url.Parse(base)
	isPlain := err == nil && parsed.Host != "" && parsed.User == nil && !strings.ContainsAny(base, "?#") &&
		(parsed.Scheme == "http" || parsed.Scheme == "https")
	if base != "" && !isPlain {
		return "", fmt.Errorf("%s is not an address such as https://models.example.com/v1, "+
			"with no password or query; correct it", name)
	}
	return base, nil
}

// customHeaders returns the headers that the user has Claude add, one "Name: value" a line.
func (v Variables) customHeaders() http.Header {
	header := http.Header{}
	for line := range strings.Lines(v[customHeadersVariable]) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) != "" {
			header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return header
}

// headerSecrets returns the values of those custom headers whose names suggest a secret.
func (v Variables) headerSecrets() (values []string) {
	header := v.customHeaders()
	for name := range header {
		if secret.LooksSecret(strings.ReplaceAll(name, "-", "_")) || strings.Contains(name, "Auth") {
			values = append(values, strings.TrimPrefix(header.Get(name), "Bearer "))
		}
	}
	return values
}

// modelCall matches what agents ask of a model's server. Such a server may do more, such as delete its models.
var modelCall = regexp.MustCompile(`^(POST (/v1\w*)?/((messages|responses)(/count_tokens|/compact)?|` +
	`chat/completions|models/[^/]+:\w+)|GET (/v1\w*)?/models(/[^/]+)?)$`)

// modelCallsAt is a tunnel.Route's Target for a server. Each path that leads there begins with prefix.
func modelCallsAt(server, prefix string) func(method, path string) string {
	return func(method, path string) string {
		if below, found := strings.CutPrefix(path, prefix); found && modelCall.MatchString(method+" "+below) {
			return server + path
		}
		return ""
	}
}

// ThroughHost returns c with a route through the tunnel for each API that needs one: an API on the host's
// localhost, and, in a contained sandbox, one whose custom headers hold a secret. Their keys stay on the host.
func (a *Adapter) ThroughHost(c Credentials, contained bool) (Credentials, error) {
	return a.throughHost(c, func(_ api, base *url.URL) bool {
		return isLocal(base.Hostname()) || contained && len(c.Variables.headerSecrets()) > 0
	})
}

// KeysOnHost is ThroughHost for every API that has a key, wherever it is.
func (a *Adapter) KeysOnHost(c Credentials) (Credentials, error) {
	return a.throughHost(c, func(api api, _ *url.URL) bool { return c.Variables.first(api.keys...) != "" })
}

func (a *Adapter) throughHost(c Credentials, needsRoute func(api, *url.URL) bool) (Credentials, error) {
	host := c.Variables
	c.Variables = maps.Clone(host)
	for n, api := range a.apis {
		base, err := url.Parse(strings.TrimRight(strings.TrimSpace(cmp.Or(host[api.address], api.url)), "/"))
		if err != nil || !needsRoute(api, base) {
			continue
		}
		if _, err := host.address(api.address); err != nil {
			return Credentials{}, err
		}
		route := tunnel.Route{
			Name: fmt.Sprint("api", n), Target: modelCallsAt(base.Scheme+"://"+base.Host, base.EscapedPath()),
			Header: host.customHeaders(), Keys: map[string]string{},
		}
		for _, name := range api.keys {
			if host[name] == "" {
				continue
			}
			key, err := gateway.NewKey(host[name])
			if err != nil {
				return Credentials{}, fmt.Errorf("%s: %w", name, err)
			}
			route.Keys[key.Placeholder], c.Variables[name] = key.Value, key.Placeholder
		}
		delete(c.Variables, customHeadersVariable)
		c.Variables[api.address] = route.Address() + base.EscapedPath()
		c.Routes = append(slices.Clip(c.Routes), route)
	}
	return c, nil
}

// isLocal is false for host.docker.internal, which leads to the host already.
func isLocal(name string) bool { return address.IsLocal(name) && !strings.HasSuffix(name, ".internal") }
