package gateway

import (
	_ "embed"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
)

// nginx cannot use a proxy. So behind one, it reaches each API through a tunnel that socat opens by way of Squid.
const (
	// TunnelPackage is what such a gateway's image needs besides.
	TunnelPackage = "socat"
	// tunnelPort is Squid's port for them, which only the gateway itself can reach.
	tunnelPort = "3999"
	// tunnelSetting is among the variables of such a gateway.
	tunnelSetting = "GATEWAY_TUNNEL_PORT=" + tunnelPort
)

//go:embed tunnels.sh
var tunnelsScript string

// Upstream is a company's proxy, through which the gateway reaches what it allows.
type Upstream struct {
	Peers []Peer
	// DirectNames, which are patterns, and DirectAddresses are reached without it.
	DirectNames     []string
	DirectAddresses []netip.Prefix
}

// Peer is the proxy for either HTTPS or plain HTTP.
type Peer struct {
	Host, Port string
	Login      string // escaped as in a URL
	UsesTLS    bool
	ForHTTPS   bool
}

// TunnelPort is for the template.
func (Upstream) TunnelPort() string { return tunnelPort }

// CanUse reports whether a gateway can use all of a proxy's servers. Squid speaks no SOCKS.
func CanUse(proxy company.Proxy) bool {
	for _, server := range proxy.Servers {
		if !strings.HasPrefix(server.Scheme, "http") {
			return false
		}
	}
	return true
}

// NewUpstream returns nil if the gateway is to connect directly. direct are more entries of NO_PROXY.
func NewUpstream(proxy company.Proxy, direct []string) *Upstream {
	if !proxy.IsSet() || !CanUse(proxy) {
		return nil
	}
	u := &Upstream{}
	for _, name := range slices.Sorted(maps.Keys(proxy.Servers)) {
		server := proxy.Servers[name]
		u.Peers = append(u.Peers, Peer{
			Host: server.Hostname(), Port: server.Port(), Login: server.User.String(),
			UsesTLS: server.Scheme == "https", ForHTTPS: name == company.HTTPSVariable,
		})
	}
	for _, entry := range company.SplitNoProxy(proxy.Variables(direct...)[company.NoProxyVariable]) {
		u.addDirect(entry)
	}
	u.DirectAddresses = widest(u.DirectAddresses)
	return u
}

var domainName = regexp.MustCompile(`^[\w-][\w.-]*$`)

// addDirect takes an entry for all ports, and passes over one that names no host.
func (u *Upstream) addDirect(entry string) {
	if host, _, err := net.SplitHostPort(entry); err == nil {
		entry = host
	}
	if address, err := netip.ParseAddr(entry); err == nil {
		entry = netip.PrefixFrom(address, address.BitLen()).String()
	}
	name := strings.TrimLeft(entry, "*.")
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		u.DirectAddresses = append(u.DirectAddresses, prefix.Masked())
	} else if entry == "*" {
		u.DirectNames = append(u.DirectNames, ".")
	} else if domainName.MatchString(name) {
		u.DirectNames = append(u.DirectNames, `(^|\.)`+regexp.QuoteMeta(name)+"$")
	}
}
