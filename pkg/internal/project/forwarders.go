package project

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

//go:embed forward.js
var forwardScript string

// AwaitForwarder is a command that returns once a forwarder listens. A health
// check would instead start a process every second for as long as the sandbox runs.
var AwaitForwarder = []string{"sh", "-c", "until [ -f /tmp/ready ]; do sleep 0.05; done"}

// Forwarders returns those of a generated project's services that are forwarders.
func Forwarders(project *types.Project) []string {
	return slices.DeleteFunc(project.ServiceNames(), func(name string) bool {
		return name != names.Forwarder(strings.TrimPrefix(project.Services[name].NetworkMode, types.ServicePrefix))
	})
}

// relays are the rules of one forwarder, as arguments of forward.js.
type relays struct {
	rules []string
	taken []int // the ports that something in its network listens on
}

// add makes a port of localhost lead to a host's port, unless it is taken.
func (r *relays) add(from int, host string, to int) {
	if from != 0 && !slices.Contains(r.taken, from) {
		r.taken = append(r.taken, from)
		r.rules = append(r.rules, fmt.Sprintf("%s,%d,%s,%d", names.Loopback, from, host, to))
	}
}

// relaysIn begins the rules for the network of a service.
func (g *generator) relaysIn(owner string) *relays {
	r := &relays{}
	for _, port := range g.Ports {
		if g.networkOwner(port.Service) == owner {
			r.taken = append(r.taken, port.Target)
		}
	}
	return r
}

// repl returns the service of the nREPL, or "".
func (g *generator) repl() string {
	if at := slices.IndexFunc(g.Ports, func(port names.Port) bool { return port.NREPL }); at >= 0 {
		return g.Ports[at].Service
	}
	return ""
}

// workplaceRules make a port of localhost lead, in the workspace or the REPL, to the same service as it does on the host.
func (g *generator) workplaceRules(service string) []string {
	r, isNew, repl := g.relaysIn(service), !g.model.FirstRelease, g.repl()
	for _, port := range g.Ports {
		relay, ok := g.relayPort(port)
		switch {
		case !ok || service != names.Workspace && !isNew:
		case service == names.Workspace && isNew && repl != "" && g.networkOwner(repl) != service:
			// The app may have been started in the REPL.
			r.rules = append(r.rules, fmt.Sprintf("0.0.0.0,%d,localhost,%d,%s,%[1]d", relay, port.Target, repl))
		default:
			r.rules = append(r.rules, fmt.Sprintf("0.0.0.0,%d,localhost,%d", relay, port.Target))
		}
		if ok && isNew {
			r.taken = append(r.taken, port.Target)
			r.add(port.Published, names.Workspace, relay)
		}
	}
	for _, route := range g.Addresses.Routes {
		host, isOwn := route.Service, g.networkOwner(route.Service) == service
		if route.Original == 0 || g.model.FromTemplate(route.Service) || isOwn && !isNew {
			continue
		}
		if isOwn {
			host = "localhost"
		} else if isNew {
			host = g.networkOwner(host)
		}
		if !g.model.IsOptional(route.Service) { // the same app may be run by hand instead
			r.add(route.Original, host, route.Target)
		}
		// The sandbox's own port works too, for the addresses that were rewritten to it.
		r.add(route.Published, host, route.Target)
	}
	return r.rules
}

// addForwarders adds one for the workspace, whose network the agent shares, one for the REPL,
// and one for each service that is given its own public address.
func (g *generator) addForwarders() {
	for _, name := range g.out.ServiceNames() {
		if g.out.Services[name].NetworkMode != "" {
			continue
		}
		if name == names.Workspace || name == g.repl() {
			g.addForwarder(name, g.workplaceRules(name))
			continue
		}
		r := g.relaysIn(name)
		for _, route := range g.Addresses.Routes {
			if slices.Contains(g.ownAddresses[name], route.Published) {
				r.add(route.Published, "localhost", route.Target)
			}
		}
		if len(r.rules) > 0 {
			g.addForwarder(name, r.rules)
			allowForForwarder(g.out.Services[name].HealthCheck)
		}
	}
}

func (g *generator) addForwarder(name string, rules []string) {
	if len(rules) == 0 {
		return
	}
	script, restart := forwardScript, types.RestartPolicyOnFailure
	if g.model.FirstRelease {
		script, restart = firstReleaseForwardScript, ""
	}
	dependency := types.ServiceDependency{Condition: types.ServiceConditionStarted, Required: true, Restart: true}
	g.out.Services[names.Forwarder(name)] = types.ServiceConfig{
		Name:        names.Forwarder(name),
		Profiles:    g.out.Services[name].Profiles,
		Image:       g.model.ToolImage(),
		Entrypoint:  append([]string{"node", "-e", script}, rules...),
		User:        "65534:65534",
		NetworkMode: types.ServicePrefix + name,
		Restart:     restart,
		StopSignal:  "SIGKILL",
		CapDrop:     []string{"ALL"},
		SecurityOpt: []string{noNewPrivileges},
		Tmpfs:       types.StringList{"/tmp"}, // so that a restart forgets /tmp/ready
		DependsOn:   types.DependsOnConfig{name: dependency},
		HealthCheck: &types.HealthCheckConfig{Disable: true},
		Labels:      types.Labels{names.LabelID: g.model.ID, names.LabelBranch: g.model.Branch},
	}
}

// forwarderLag is how much later than its service a forwarder may begin to listen, on a busy machine.
const forwarderLag = types.Duration(15 * time.Second)

// allowForForwarder keeps a quick health check that calls the service's own URL from failing too soon.
func allowForForwarder(check *types.HealthCheckConfig) {
	if check == nil || check.Interval == nil || *check.Interval <= 0 {
		return
	}
	if needed := uint64(forwarderLag / *check.Interval); needed > *cmp.Or(check.Retries, new(uint64(defaultRetries))) {
		check.Retries = &needed
	}
}
