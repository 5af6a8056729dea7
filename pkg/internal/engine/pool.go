package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/flags"
	"github.com/docker/cli/cli/streams"
	"github.com/spf13/pflag"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// connectTimeout is how long an engine has to answer the first ping.
const connectTimeout = 30 * time.Second

// Pool connects to each engine when it is first needed, and keeps the connections that succeed.
type Pool struct {
	CLI    command.Cli
	Events event.Reporter

	parent   *Pool // set by ForLog
	mu       sync.Mutex
	attempts map[string]*attempt // by the engine's address
}

// attempt is one try to connect, shared by all who ask meanwhile.
type attempt struct {
	done chan struct{} // closed once the other fields are set

	engine    *Engine
	err       error
	cancelled bool // by the caller who began it, so err says nothing about the engine
}

// Current returns the engine that Docker's flags, variables and context select.
func (p *Pool) Current() Endpoint {
	return Endpoint{Context: p.CLI.CurrentContext(), Host: p.CLI.DockerEndpoint().Host}
}

// EndpointAt returns the endpoint with an address, by way of a context if one has it.
// For "" it returns the current one.
func (p *Pool) EndpointAt(host string) Endpoint {
	if host == "" || host == p.Current().Host {
		return p.Current()
	}
	contexts, _ := p.CLI.ContextStore().List()
	for _, known := range contexts {
		if endpoint, err := docker.EndpointFromContext(known); err == nil && endpoint.Host == host {
			return Endpoint{Context: known.Name, Host: host}
		}
	}
	return Endpoint{Context: command.DefaultContextName, Host: host}
}

// ForLog returns a pool with the same connections whose engines print only to events, never to the terminal.
func (p *Pool) ForLog(events event.Reporter) *Pool {
	return &Pool{CLI: p.CLI, Events: events, parent: p}
}

// Connect returns the engine at endpoint, once it has answered. After a failure, the next call tries again.
func (p *Pool) Connect(ctx context.Context, endpoint Endpoint) (*Engine, error) {
	if p.parent != nil {
		e, err := p.parent.Connect(ctx, endpoint)
		if err != nil {
			return nil, err
		}
		return &Engine{cli: e.cli, api: e.api, events: p.Events, logOnly: true, watchdog: e.watchdog, proxy: e.proxy}, nil
	}
	for {
		try, isNew := p.attemptFor(endpoint.Host)
		if isNew {
			p.run(ctx, try, endpoint)
			return try.engine, try.err
		}
		if !try.wait(ctx) {
			return nil, ctx.Err()
		}
		if !try.cancelled {
			return try.engine, try.err
		}
	}
}

// attemptFor returns the attempt for an engine. The caller must run a new one.
func (p *Pool) attemptFor(host string) (_ *attempt, isNew bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if try := p.attempts[host]; try != nil {
		return try, false
	}
	if p.attempts == nil {
		p.attempts = map[string]*attempt{}
	}
	p.attempts[host] = &attempt{done: make(chan struct{})}
	return p.attempts[host], true
}

func (p *Pool) run(ctx context.Context, try *attempt, endpoint Endpoint) {
	defer close(try.done)
	began := time.Now()
	try.engine, try.err = p.connect(ctx, endpoint)
	if try.err == nil {
		return
	}
	try.cancelled = ctx.Err() != nil
	if !try.cancelled && time.Since(began) >= connectTimeout {
		// Otherwise a command such as prune would wait out the timeout again for each sandbox on a silent engine.
		time.AfterFunc(connectTimeout, func() { p.forget(endpoint.Host) })
		return
	}
	p.forget(endpoint.Host)
}

func (p *Pool) forget(host string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.attempts, host)
}

// wait reports whether the attempt has ended. One that has ended already counts even if ctx is
// cancelled, since an interrupted command still needs its engine to clean up.
func (a *attempt) wait(ctx context.Context) bool {
	select {
	case <-a.done:
	case <-ctx.Done():
	}
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

func (p *Pool) connect(ctx context.Context, endpoint Endpoint) (*Engine, error) {
	cli, err := p.cliFor(endpoint)
	if err != nil {
		return nil, err
	}
	wait, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	done := p.Events.SlowStep("Waiting for the engine at %s", endpoint.Host)
	ping, err := cli.Client().Ping(wait)
	done()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("no Docker engine answers at %s; start Docker, "+
			"or choose an engine with `docker context use` (%w)", endpoint.Host, err)
	}
	cli.Client().NegotiateAPIVersionPing(ping)
	watchdog, err := watchClient(cli.Client(), cli.DockerEndpoint().Host, p.Events)
	if err != nil {
		return nil, err
	}
	api := &recentImages{APIClient: cli.Client()}
	return &Engine{cli: cli, api: api, events: p.Events, watchdog: watchdog, proxy: &knownProxy{}}, nil
}

func (p *Pool) cliFor(endpoint Endpoint) (command.Cli, error) {
	if endpoint.Host == p.Current().Host {
		return p.CLI, nil
	}
	options := flags.NewClientOptions()
	defaults := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.InstallFlags(defaults)
	options.SetDefaultOptions(defaults)
	_, err := p.CLI.ContextStore().GetMetadata(endpoint.Context)
	if err == nil && endpoint.Context != command.DefaultContextName {
		options.Context = endpoint.Context
	} else {
		options.Hosts = []string{endpoint.Host}
	}
	cli, err := command.NewDockerCli()
	if err != nil {
		return nil, err
	}
	return withStreams{Cli: cli, streams: p.CLI}, cli.Initialize(options)
}

// withStreams gives another engine's CLI the streams of the pool's own, in place of the process's.
type withStreams struct {
	command.Cli
	streams command.Streams
}

func (w withStreams) In() *streams.In   { return w.streams.In() }
func (w withStreams) Out() *streams.Out { return w.streams.Out() }
func (w withStreams) Err() *streams.Out { return w.streams.Err() }
