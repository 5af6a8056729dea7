// Package netlog reads the log of a sandbox's gateway, and keeps it when the gateway's container is removed.
package netlog

import (
	"cmp"
	"context"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// keptRequests is how many different requests outlive a gateway's container.
const keptRequests = 5000

// maxLookups is how many host names one reading asks the gateway about.
const maxLookups = 20

// Engine is what reading the log needs.
type Engine interface {
	TimedLog(ctx context.Context, containerID string) (string, error)
	Exec(ctx context.Context, containerID string, process engine.Process) error
}

// Log is one sandbox's log.
type Log struct {
	StateDir string
	Engine   Engine
	Events   event.Reporter
}

func (l Log) file() string { return filepath.Join(l.StateDir, "network.json") }

// Requests returns the kept requests, then the newer ones of the gateway among containers.
func (l Log) Requests(ctx context.Context, containers []engine.Container) ([]gateway.Request, error) {
	requests, _, err := store.ReadOrSetAside[[]gateway.Request](l.file(), l.Events.Warning)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(containers, func(c engine.Container) bool { return c.Service == gateway.Service && !c.OneOff })
	if at < 0 {
		return requests, nil
	}
	gatewayID := containers[at].ID
	serviceAt := map[string]string{}
	for _, c := range containers {
		for _, address := range c.Addresses {
			serviceAt[address] = c.Service
		}
	}
	var keptUntil time.Time
	if len(requests) > 0 {
		keptUntil = requests[len(requests)-1].Time
	}
	lines, err := l.Engine.TimedLog(ctx, gatewayID)
	addressOf := map[string]string{}
	for line := range strings.Lines(lines) {
		request, ok := gateway.ParseRequest(line, serviceAt)
		if !ok || !request.Time.After(keptUntil) {
			continue
		}
		if request.Reason == gateway.Private {
			if _, known := addressOf[request.Host]; !known && len(addressOf) < maxLookups {
				addressOf[request.Host] = l.lookUp(ctx, gatewayID, request.Host)
			}
			request.Rule = addressOf[request.Host]
		}
		requests = append(requests, request)
	}
	return requests, err
}

// lookUp returns the address that the gateway has for an allowed name, preferably a private one.
func (l Log) lookUp(ctx context.Context, gatewayID, host string) (found string) {
	var out strings.Builder
	_ = l.Engine.Exec(ctx, gatewayID, engine.Process{Args: []string{"getent", "ahosts", "--", host}, Stdout: &out})
	for word := range strings.FieldsSeq(out.String()) {
		address, err := netip.ParseAddr(word)
		if err != nil {
			continue
		}
		if address.IsPrivate() || !address.IsGlobalUnicast() {
			return word
		}
		found = cmp.Or(found, word)
	}
	return found
}

// Keep writes the log to the state folder.
func (l Log) Keep(ctx context.Context, containers []engine.Container) error {
	requests, err := l.Requests(ctx, containers)
	if err != nil {
		return err
	}
	requests = gateway.Tally(requests)
	return store.Write(l.file(), requests[max(len(requests)-keptRequests, 0):])
}

// HasGateway reports whether one of the containers is a gateway.
func HasGateway(containers []engine.Container) bool {
	return slices.ContainsFunc(containers, func(c engine.Container) bool { return c.Service == gateway.Service })
}
