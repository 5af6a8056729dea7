package company

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// The proxy's variables. Each is also read and set in lower case.
const (
	HTTPVariable    = "HTTP_PROXY"
	HTTPSVariable   = "HTTPS_PROXY"
	NoProxyVariable = "NO_PROXY"
)

// Proxy is the way out of a company's network. The zero Proxy is a direct connection.
type Proxy struct {
	// Servers has the proxy of each kind of request that has one, by HTTPVariable or HTTPSVariable.
	Servers map[string]url.URL
	// Direct are the entries of NO_PROXY.
	Direct []string
	// FromDocker means that Docker's own configuration names it, so Compose gives it to every service.
	FromDocker bool
	// LeftOut says why a proxy that the user has is not among Servers, and how to get it.
	LeftOut string
}

// ParseProxy reads the proxy's variables. Its errors do not quote them, as they may hold a password.
func ParseProxy(lookup func(name string) string) (Proxy, error) {
	read := func(name string) string {
		return strings.TrimSpace(cmp.Or(lookup(name), lookup(strings.ToLower(name))))
	}
	proxy := Proxy{Servers: map[string]url.URL{}, Direct: SplitNoProxy(read(NoProxyVariable))}
	for _, name := range []string{HTTPVariable, HTTPSVariable} {
		if read(name) == "" {
			continue
		}
		server, ok := parseServer(read(name))
		if !ok {
			return Proxy{}, fmt.Errorf("%s is not a proxy's address; write it like http://proxy.example.com:3128, "+
				"or http://USER:PASSWORD@proxy.example.com:3128", name)
		}
		proxy.Servers[name] = server
	}
	return proxy, nil
}

// SplitNoProxy returns the entries of a value of NO_PROXY.
func SplitNoProxy(value string) []string {
	return strings.Fields(strings.NewReplacer(",", " ", ";", " ").Replace(value))
}

var (
	// serverForm takes a login as people type it, with a backslash or an @ that is not escaped.
	serverForm   = regexp.MustCompile(`^(?:(\w+)://)?(?:(.*)@)?([\w.-]+|\[[0-9a-fA-F:.]+\])(?::(\d{1,5}))?/?$`)
	defaultPorts = map[string]string{
		"http": "80", "https": "443", "socks": "1080", "socks4": "1080", "socks4a": "1080", "socks5": "1080",
		"socks5h": "1080",
	}
)

func parseServer(address string) (server url.URL, ok bool) {
	match := serverForm.FindStringSubmatch(address)
	if match == nil {
		return server, false
	}
	server.Scheme = strings.ToLower(cmp.Or(match[1], "http"))
	server.Host = match[3] + ":" + cmp.Or(match[4], defaultPorts[server.Scheme])
	if login := match[2]; login != "" {
		user, password, _ := strings.Cut(login, ":")
		server.User = url.UserPassword(unescape(user), unescape(password))
	}
	return server, defaultPorts[server.Scheme] != ""
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// IsSet reports whether any request goes to a proxy.
func (p Proxy) IsSet() bool { return len(p.Servers) > 0 }

// Variables returns the proxy's variables, in both cases. Requests for localhost and for direct go past the proxy.
func (p Proxy) Variables(direct ...string) map[string]string {
	if !p.IsSet() {
		return nil
	}
	direct = slices.Concat(p.Direct, direct, []string{"localhost", names.Loopback, "::1", HostAlias})
	values := map[string]string{NoProxyVariable: strings.Join(slices.Compact(slices.Sorted(slices.Values(direct))), ",")}
	if slices.Contains(direct, "*") { // most programs know it only when it stands alone
		values[NoProxyVariable] = "*"
	}
	for name, server := range p.Servers {
		values[name] = server.String()
	}
	both := map[string]string{}
	for name, value := range values {
		both[name], both[strings.ToLower(name)] = value, value
	}
	return both
}

// HostAlias is the host's name in a container, on engines that run in a virtual machine.
const HostAlias = "host.docker.internal"

// ForContainers returns the proxy with each server on the host's localhost moved to where containers find it.
// locate returns that host for a port, or why there is none.
func (p Proxy) ForContainers(locate func(port string) (host string, err error)) Proxy {
	servers := map[string]url.URL{}
	for _, name := range slices.Sorted(maps.Keys(p.Servers)) {
		server := p.Servers[name]
		if isLocalhost(server.Hostname()) {
			host, err := locate(server.Port())
			if err != nil {
				p.LeftOut = fmt.Sprintf("containers cannot reach your proxy at %s, and go without it; %v",
					server.Host, err)
				continue
			}
			server.Host = net.JoinHostPort(host, server.Port())
		}
		servers[name] = server
	}
	p.Servers = servers
	return p
}

func isLocalhost(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// maskOf stands for a login wherever that would be stored or shown. It changes with the password,
// and is too short to give that away.
func maskOf(login *url.Userinfo) string { return "hidden-login-" + names.Digest(login.String())[:4] }

var anyMask = regexp.MustCompile(`\bhidden-login-[0-9a-f]{4}\b`)

// Masked returns the proxy without its logins, which Unmask puts back.
func (p Proxy) Masked() Proxy {
	p.Servers = maps.Clone(p.Servers)
	for name, server := range p.Servers {
		if server.User != nil {
			server.User = url.User(maskOf(server.User))
			p.Servers[name] = server
		}
	}
	return p
}

// Unmask returns text with the proxy's logins in place of their masks, escaped as in a URL.
func (p Proxy) Unmask(text string) (string, error) {
	for _, server := range p.Servers {
		if server.User != nil {
			text = strings.ReplaceAll(text, maskOf(server.User), server.User.String())
		}
	}
	if anyMask.MatchString(text) {
		return "", errors.New("the sandbox was started with a proxy's password that this command does not have; " +
			"set " + HTTPSVariable + " as it was, or apply the present one with `docker sandbox start`")
	}
	return text, nil
}

// Passwords returns those in the proxy's variables, as they are written there and as they are sent.
func Passwords(variables map[string]string) (passwords []string) {
	for _, name := range []string{HTTPVariable, HTTPSVariable} {
		for _, value := range []string{variables[name], variables[strings.ToLower(name)]} {
			if match := serverForm.FindStringSubmatch(value); match != nil && strings.Contains(match[2], ":") {
				_, password, _ := strings.Cut(match[2], ":")
				passwords = append(passwords, password, unescape(password))
			}
		}
	}
	return passwords
}
