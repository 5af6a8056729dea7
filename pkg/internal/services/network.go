package services

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/netlog"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// NetworkLog returns what the gateway has allowed and denied since the sandbox was made.
func (s Stack) NetworkLog(ctx context.Context) ([]gateway.Request, error) {
	requests, err := s.Requests(ctx)
	if err == nil && len(requests) == 0 && !s.sandbox.Contained() {
		return nil, fmt.Errorf("sandbox %q has no gateway, so nothing is logged; "+
			"set network.allow in %s, even to [], and run `docker sandbox start -d %s`",
			s.sandbox.Branch, config.FileName, text.Quote(s.sandbox.Branch))
	}
	return gateway.Tally(requests), err
}

// Requests returns the gateway's requests in order. Beside an error, it returns those that were kept.
func (s Stack) Requests(ctx context.Context) ([]gateway.Request, error) {
	e, containers, listErr := s.list(ctx)
	requests, err := s.log(e).Requests(ctx, containers)
	return requests, cmp.Or(err, listErr)
}

// WatchDenials returns a function that returns the denials from now on.
func (s Stack) WatchDenials(ctx context.Context) func() []gateway.Request {
	if !s.sandbox.Contained() {
		return func() []gateway.Request { return nil }
	}
	var since time.Time
	if before, _ := s.Requests(ctx); len(before) > 0 {
		since = before[len(before)-1].Time
	}
	return func() []gateway.Request {
		requests, err := s.Requests(context.WithoutCancel(ctx))
		if err != nil {
			s.events.Warn("the gateway's log cannot be read: %v", err)
		}
		return gateway.Denied(requests, since)
	}
}

// KeepNetworkLog is for when the gateway's container may be about to be removed.
// Losing the network log must not fail the command.
func (s Stack) KeepNetworkLog(ctx context.Context, containers []engine.Container) {
	if !netlog.HasGateway(containers) {
		return
	}
	e, containers, err := s.list(ctx)
	if err == nil {
		err = s.log(e).Keep(ctx, containers)
	}
	if err != nil && ctx.Err() == nil {
		s.events.Warn("the gateway's log could not be kept: %v", err)
	}
}

func (s Stack) log(e Engine) netlog.Log {
	return netlog.Log{StateDir: s.sandbox.Dir(), Engine: e, Events: s.events}
}
