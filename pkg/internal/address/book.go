package address

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Route is a TCP port that a sandbox publishes.
type Route struct {
	// Original is where the user's own stack publishes it, or 0.
	Original  int    `json:"original,omitempty"`
	Service   string `json:"service"`
	Target    int    `json:"target"`
	Published int    `json:"published"`
	// Scheme is http or https, or "" for a port that is not for a browser.
	Scheme string `json:"scheme,omitempty"`
}

// Book says where each address of the user's own stack leads in one sandbox.
type Book struct {
	Routes []Route `json:"routes,omitempty"`
	// Site is the host of the sandbox's URLs: 127.0.0.1, a name below localhost, or "" for localhost.
	Site string `json:"site,omitempty"`
	// Keep are the variables that are never rewritten.
	Keep []string `json:"keep,omitempty"`
}

// User is who reads an address.
type User int

// The users.
const (
	// Anyone is for a file, which a browser's code, a container or a tool on the host may read.
	Anyone User = iota
	// Container is for a service's settings.
	Container
	// HostTool is a program on the host, which may be unable to resolve a name below localhost.
	HostTool
)

// HasOwnName reports whether the sandbox has a host name of its own.
func (b Book) HasOwnName() bool { return strings.HasSuffix(b.Site, "."+localhost) }

// URL returns where a browser finds a route.
func (b Book) URL(route Route) string {
	return cmp.Or(route.Scheme, "http") + "://" + cmp.Or(b.Site, localhost) + ":" + strconv.Itoa(route.Published)
}

// Route returns where a port of the user's own stack leads.
func (b Book) Route(original int) (_ Route, found bool) {
	at := slices.IndexFunc(b.Routes, func(route Route) bool { return route.Original == original && original != 0 })
	if at < 0 {
		return Route{}, false
	}
	return b.Routes[at], true
}

// Rewrite returns a variable's value, or any text if name is "", with the addresses of the user's own
// stack replaced. It also returns the routes that the result reaches by way of localhost.
func (b Book) Rewrite(name, value string, user User) (string, []Route) {
	if b.leavesAlone(name) {
		return value, nil
	}
	var used []Route
	found := find(value)
	// From the end, so that the earlier offsets hold.
	slices.SortFunc(found, func(x, y mention) int { return y.hostStart - x.hostStart })
	done := len(value)
	for _, m := range found {
		route, ours := b.Route(m.port)
		if !ours || m.portEnd > done {
			continue
		}
		host, port := b.hostFor(m, route, user), route.Published
		if user == Container && strings.EqualFold(m.host, dockerHost) {
			host, port = route.Service, route.Target
		} else {
			used = append(used, route)
		}
		between := value[m.hostEnd:m.portStart]
		if m.impliesPort() && port == m.port {
			value = value[:m.hostStart] + host + value[m.portEnd:]
		} else {
			value = value[:m.hostStart] + host + cmp.Or(between, ":") + strconv.Itoa(port) + value[m.portEnd:]
		}
		done = m.hostStart
	}
	return value, used
}

func (b Book) leavesAlone(name string) bool {
	return slices.Contains(b.Keep, name) || saysWhereToListen(name)
}

func (b Book) hostFor(m mention, route Route, user User) string {
	host := strings.ToLower(m.host)
	forBrowser := m.isWeb() || m.scheme == "" && route.Scheme != "" && m.portStart <= m.hostEnd+1
	switch {
	case strings.HasSuffix(host, "."+localhost), host == dockerHost: // the app may route by that name
		return m.host
	case forBrowser && b.HasOwnName() && user != HostTool:
		return b.Site
	case host == "[::1]": // ports are published for IPv4 only
		return localhost
	}
	return m.host
}

// RewriteCommand is Rewrite for a container's command, in which an option may be apart from its value.
func (b Book) RewriteCommand(words []string) (rewritten []string, used []Route) {
	rewritten = slices.Clone(words)
	for i, word := range words {
		if i > 0 && listenOption.MatchString(words[i-1]+" ") {
			continue
		}
		var routes []Route
		rewritten[i], routes = b.Rewrite("", word, Container)
		used = append(used, routes...)
	}
	return rewritten, used
}

// Ports returns the ports of the user's machine that a variable's value, or any text if name is "", leads to.
func (b Book) Ports(name, value string) (ports []int) {
	if b.leavesAlone(name) {
		return nil
	}
	for _, m := range find(value) {
		ports = append(ports, m.port)
	}
	return ports
}

// Learn adjusts the book to the way the user's settings write their URLs: each port gets its scheme,
// and if they all say 127.0.0.1, the site is that. A browser takes it for another site than localhost.
func (b *Book) Learn(texts []string) {
	hosts := map[string]bool{}
	for _, text := range texts {
		for _, m := range find(text) {
			for i, route := range b.Routes {
				if route.Original != m.port || m.scheme == "" {
					continue
				}
				if _, known := schemePorts[m.scheme]; known && !m.isWeb() {
					b.Routes[i].Scheme = ""
				} else if m.isWeb() {
					b.Routes[i].Scheme = strings.Replace(m.scheme, "ws", "http", 1)
					hosts[strings.ToLower(m.host)] = true
				}
			}
		}
	}
	if b.Site == "" && hosts[loopback] && !hosts[localhost] {
		b.Site = loopback
	}
}

// otherProtocols are the usual ports of databases, queues, mail, debuggers and the like.
var otherProtocols = []int{
	21, 22, 25, 53, 110, 143, 389, 465, 587, 636, 993, 1025, 1433, 1521, 1883, 2181, 2345, 2500, 2525, 3306, 4222, 4317, 5005,
	5432, 5671, 5672, 5678, 6379, 6432, 7233, 7687, 7888, 9042, 9092, 9093, 9229, 9300, 11211, 26257, 27017, 29092, 50051,
}

// UsualScheme guesses a Route's Scheme from the container's port.
func UsualScheme(target int) string {
	switch {
	case slices.Contains(otherProtocols, target):
		return ""
	case target == 443 || target == 8443:
		return "https"
	}
	return "http"
}

// Since returns a book that also leads the ports which the sandbox had under an earlier book to those it has now.
func (b Book) Since(earlier Book) Book {
	routes := slices.Clone(b.Routes)
	for _, was := range earlier.Routes {
		if now, found := b.Route(was.Original); found && now.Published != was.Published {
			now.Original = was.Published
			routes = append(routes, now)
		}
	}
	b.Routes = routes
	return b
}
