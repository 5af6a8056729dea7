package gateway

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

//go:embed keys.conf
var keysTemplate string

// These go into nginx's settings, where other characters would be syntax.
var (
	plainKey = regexp.MustCompile(`^[\w.~+/=:@%,|*!^-]+$`)
	plainURL = regexp.MustCompile(`^https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w.~+@:/-]*)?$`)
)

// Key is a secret and what the agent holds in its place.
type Key struct{ Value, Placeholder string }

// NewKey returns value with a new placeholder.
func NewKey(value string) (Key, error) {
	if value = strings.TrimSpace(value); !plainKey.MatchString(value) || len(value) > 4000 {
		return Key{}, errors.New("it has a space, a quote or another character that no key has, or over 4,000 characters; correct it")
	}
	return Key{Value: value, Placeholder: "sk-sandbox-placeholder-" + rand.Text()}, nil
}

// Route is the way to one model API.
type Route struct {
	URL    *url.URL
	Keys   []Key
	Listen int    // the gateway's port
	Tunnel string // the socket that leads to the API, in a gateway that has an Upstream
}

// NewRoute returns a route to the API at base, with no keys yet.
func NewRoute(base string) (Route, error) {
	if !plainURL.MatchString(base) {
		return Route{}, errors.New("the gateway takes an address such as https://api.example.com/v1, with no password or query; correct it")
	}
	address, err := url.Parse(strings.TrimRight(base, "/"))
	// The range lies below those of the relays and of the kernel's own choices.
	return Route{URL: address, Listen: 4000 + mathrand.N(16000)}, err
}

// RemotePort returns the API's port.
func (r Route) RemotePort() string {
	return cmp.Or(r.URL.Port(), map[string]string{"http": "80", "https": "443"}[r.URL.Scheme])
}

// Address is what the agent uses in place of the API's own.
func (r Route) Address() string { return fmt.Sprintf("http://%s:%d%s", Service, r.Listen, r.URL.Path) }

// KeyProxyConfig is what one agent may reach beyond network.allow.
type KeyProxyConfig struct {
	Keyed  []Route // the gateway adds the keys
	Direct []Route // the agent has its own login, and goes through the proxy
}

// Serve returns a command for the gateway that has these variables, and its input. The command prints
// a line, and keeps the pass in force until that input closes.
func (p KeyProxyConfig) Serve(variables []string) (command []string, input string, err error) {
	command = []string{"/gateway/pass.sh"}
	if slices.Contains(variables, tunnelSetting) && len(p.Keyed) > 0 {
		command, p.Keyed = []string{"sh", "-c", tunnelsScript, "sh"}, slices.Clone(p.Keyed)
		for n, route := range p.Keyed {
			p.Keyed[n].Tunnel = "/tmp/tunnel." + rand.Text()
			command = append(command, p.Keyed[n].Tunnel, net.JoinHostPort(route.URL.Hostname(), route.RemotePort()))
		}
	}
	input, err = p.Text()
	return command, input, err
}

// Text returns the input of Serve: the direct hosts, then nginx's settings, each ending in a dot.
func (p KeyProxyConfig) Text() (text string, err error) {
	for _, route := range p.Direct {
		text += strings.ToLower(route.URL.Hostname()) + " " + route.RemotePort() + "\n"
	}
	settings := ""
	if len(p.Keyed) > 0 {
		settings, err = render(keysTemplate, p.Keyed)
	}
	return text + ".\n" + settings + ".\n", err
}
