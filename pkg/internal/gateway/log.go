package gateway

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// The reasons for a denial.
const (
	Unlisted = "unlisted"
	Private  = "private" // the name is listed, and its address is not
)

// Request is one or more requests with the same outcome. Its fields are a promise to users' scripts.
type Request struct {
	Time    time.Time // of the last, by the engine's clock
	Service string
	Host    string
	Port    int
	Allowed bool
	Reason  string `json:",omitempty"`
	Rule    string `json:",omitempty"` // the entry of network.allow that would allow it
	Count   int
}

// ParseRequest reads a line of the gateway's log that starts with the engine's timestamp.
// services names the clients' addresses.
func ParseRequest(line string, services map[string]string) (Request, bool) {
	fields := strings.Fields(line)
	if len(fields) != 6 || fields[1] != "request" || !slices.Contains([]string{"allowed", Unlisted, Private}, fields[5]) {
		return Request{}, false
	}
	at, timeErr := time.Parse(time.RFC3339Nano, fields[0])
	port, portErr := strconv.Atoi(fields[4])
	r := Request{Time: at, Service: cmp.Or(services[fields[2]], fields[2]), Host: strings.Trim(fields[3], "[]"), Port: port, Allowed: fields[5] == "allowed", Count: 1}
	if !r.Allowed {
		r.Reason = fields[5]
	}
	if r.Reason == Unlisted && isOutsideHost(r.Host) {
		r.Rule = r.Host
		if port != 80 && port != 443 {
			r.Rule = r.Address()
		}
		if _, err := config.ParseHost(r.Rule); err != nil {
			r.Rule = ""
		}
	}
	return r, timeErr == nil && portErr == nil
}

// isOutsideHost also makes sure that this text, which the sandbox chose, stands for only one.
func isOutsideHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !address.IsLoopback() && !address.IsUnspecified()
	}
	return strings.Contains(host, ".") && !strings.ContainsAny(host, "*/")
}

// Address returns the host with its port.
func (r Request) Address() string { return net.JoinHostPort(r.Host, strconv.Itoa(r.Port)) }

// Tally adds up equal requests, and sorts them by their last time.
func Tally(requests []Request) (tally []Request) {
	seen := map[Request]int{}
	for _, r := range requests {
		key := Request{Service: r.Service, Host: r.Host, Port: r.Port, Reason: r.Reason}
		if at, found := seen[key]; found {
			r.Count, r.Rule = r.Count+tally[at].Count, cmp.Or(r.Rule, tally[at].Rule)
			tally[at] = r
		} else {
			seen[key], tally = len(tally), append(tally, r)
		}
	}
	slices.SortStableFunc(tally, func(a, b Request) int { return a.Time.Compare(b.Time) })
	return tally
}

// Denied returns the denials after since, less those of hosts that were then allowed.
func Denied(requests []Request, since time.Time) []Request {
	allowed := map[string]time.Time{}
	for _, r := range requests {
		if r.Allowed {
			allowed[r.Address()] = r.Time
		}
	}
	return Tally(slices.DeleteFunc(slices.Clone(requests), func(r Request) bool {
		return r.Allowed || !r.Time.After(since) || allowed[r.Address()].After(r.Time)
	}))
}

// Advice names the denied hosts, with the lines that would allow them. It is "" for none.
func Advice(denied []Request) string {
	const shown = 20
	var hosts, lines []string
	for _, r := range denied {
		if !slices.Contains(hosts, r.Address()) {
			hosts = append(hosts, r.Address())
		}
		line := "\n  - " + r.Rule
		if strings.Count(r.Rule, ":") > 1 {
			line = fmt.Sprintf("\n  - %q", r.Rule)
		}
		if r.Reason == Private {
			line += " # the private address of " + r.Host
		}
		if r.Rule != "" && !slices.Contains(lines, line) && len(lines) < shown {
			lines = append(lines, line)
		}
	}
	if len(hosts) == 0 {
		return ""
	}
	advice := "Denied: " + text.List(hosts)
	if len(lines) > 0 {
		advice += fmt.Sprintf("\nTo allow one that you trust, add its line under network.allow in %s:%s", config.FileName, strings.Join(lines, ""))
	}
	return text.Printable(advice)
}
