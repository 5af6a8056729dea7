package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// keptRequests is how many different requests outlive a gateway's container.
const keptRequests = 5000

// Contained reports whether the sandbox was started with network.allow.
func (s State) Contained() bool { return slices.Contains(s.Services, gateway.Service) }

// NetworkLog returns what the gateway has allowed and denied since the sandbox was made.
func (s *Sandbox) NetworkLog(ctx context.Context) ([]gateway.Request, error) {
	requests, err := s.requests(ctx)
	if err == nil && len(requests) == 0 && !s.Contained() {
		return nil, fmt.Errorf("sandbox %q has no gateway, so nothing is logged; set network.allow in %s, even to [], and run `docker sandbox start -d %s`", s.Branch, config.FileName, text.Quote(s.Branch))
	}
	return gateway.Tally(requests), err
}

// WatchDenials returns a function that returns the denials from now on.
func (s *Sandbox) WatchDenials(ctx context.Context) func() []gateway.Request {
	if !s.Contained() {
		return func() []gateway.Request { return nil }
	}
	var since time.Time
	if before, _ := s.requests(ctx); len(before) > 0 {
		since = before[len(before)-1].Time
	}
	return func() []gateway.Request {
		requests, err := s.requests(context.WithoutCancel(ctx))
		if err != nil {
			s.Events.Warn("the gateway's log cannot be read: %v", err)
		}
		return gateway.Denied(requests, since)
	}
}

func (s *Sandbox) networkFile() string { return filepath.Join(s.Dir(), "network.json") }

// requests returns the kept ones, then the newer ones of the gateway's container.
func (s *Sandbox) requests(ctx context.Context) ([]gateway.Request, error) {
	requests, _, err := store.ReadOrSetAside[[]gateway.Request](s.networkFile(), s.warn)
	if err != nil {
		return nil, err
	}
	e, containers, err := s.containers(ctx)
	at := slices.IndexFunc(containers, func(c engine.Container) bool { return c.Service == gateway.Service && !c.OneOff })
	if at < 0 {
		return requests, err
	}
	services := map[string]string{}
	for _, c := range containers {
		for _, address := range c.Addresses {
			services[address] = c.Service
		}
	}
	var kept time.Time
	if len(requests) > 0 {
		kept = requests[len(requests)-1].Time
	}
	lines, err := e.TimedLog(ctx, containers[at].ID)
	addresses := map[string]string{}
	for line := range strings.Lines(lines) {
		request, ok := gateway.ParseRequest(line, services)
		if !ok || !request.Time.After(kept) {
			continue
		}
		if _, known := addresses[request.Host]; request.Reason == gateway.Private && !known && len(addresses) < 20 {
			addresses[request.Host] = lookUp(ctx, e, containers[at].ID, request.Host)
		}
		if request.Reason == gateway.Private {
			request.Rule = addresses[request.Host]
		}
		requests = append(requests, request)
	}
	return requests, err
}

// lookUp returns the address that the gateway has for an allowed name, preferably a private one.
func lookUp(ctx context.Context, e *engine.Engine, container, host string) (found string) {
	var out strings.Builder
	_ = e.Exec(ctx, container, engine.Process{Args: []string{"getent", "ahosts", "--", host}, Stdout: &out})
	for word := range strings.FieldsSeq(out.String()) {
		if address, err := netip.ParseAddr(word); err == nil && (address.IsPrivate() || !address.IsGlobalUnicast()) {
			return word
		} else if err == nil {
			found = cmp.Or(found, word)
		}
	}
	return found
}

// keepNetworkLog is for when the gateway's container may be about to go. The log is worth no failure.
func (s *Sandbox) keepNetworkLog(ctx context.Context, containers []engine.Container) {
	if !hasGateway(containers) {
		return
	}
	requests, err := s.requests(ctx)
	if requests = gateway.Tally(requests); err == nil {
		err = store.Write(s.networkFile(), requests[max(len(requests)-keptRequests, 0):])
	}
	if err != nil && ctx.Err() == nil {
		s.Events.Warn("the gateway's log could not be kept: %v", err)
	}
}

func hasGateway(containers []engine.Container) bool {
	return slices.ContainsFunc(containers, func(c engine.Container) bool { return c.Service == gateway.Service })
}
