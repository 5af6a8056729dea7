// Package engine is the only caller of the Compose service and the Engine API.
package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/flags"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/client"
	"github.com/spf13/pflag"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// Engine is a connection to one engine.
type Engine struct {
	cli      command.Cli
	api      client.APIClient
	events   event.Reporter
	quiet    bool
	watchdog *watchdog
}

// Pool connects to each engine once, when it is first needed.
type Pool struct {
	CLI    command.Cli
	Events event.Reporter

	parent  *Pool
	mu      sync.Mutex
	engines map[string]func() (*Engine, error)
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

// Connect returns the engine at endpoint, once it has answered.
func (p *Pool) Connect(ctx context.Context, endpoint Endpoint) (*Engine, error) {
	if p.parent != nil {
		e, err := p.parent.Connect(ctx, endpoint)
		if err != nil {
			return nil, err
		}
		return &Engine{cli: e.cli, api: e.api, events: p.Events, quiet: true, watchdog: e.watchdog}, nil
	}
	p.mu.Lock()
	if p.engines == nil {
		p.engines = map[string]func() (*Engine, error){}
	}
	connect := p.engines[endpoint.Host]
	if connect == nil {
		connect = sync.OnceValues(func() (*Engine, error) { return p.connect(ctx, endpoint) })
		p.engines[endpoint.Host] = connect
	}
	p.mu.Unlock()
	return connect()
}

func (p *Pool) connect(ctx context.Context, endpoint Endpoint) (*Engine, error) {
	cli, err := p.cliFor(endpoint)
	if err != nil {
		return nil, err
	}
	wait, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	done := p.Events.SlowStep("Waiting for the engine at %s", endpoint.Host)
	ping, err := cli.Client().Ping(wait)
	done()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("no Docker engine answers at %s; start Docker, or choose an engine with `docker context use` (%w)", endpoint.Host, err)
	}
	cli.Client().NegotiateAPIVersionPing(ping)
	watchdog, err := watchClient(cli.Client(), cli.DockerEndpoint().Host, p.Events)
	if err != nil {
		return nil, err
	}
	return &Engine{cli: cli, api: cli.Client(), events: p.Events, watchdog: watchdog}, nil
}

// Host returns the address at which the engine was reached.
func (e *Engine) Host() string { return e.cli.DockerEndpoint().Host }

func (p *Pool) cliFor(endpoint Endpoint) (command.Cli, error) {
	if endpoint.Host == p.Current().Host {
		return p.CLI, nil
	}
	options, defaults := flags.NewClientOptions(), pflag.NewFlagSet("", pflag.ContinueOnError)
	options.InstallFlags(defaults)
	options.SetDefaultOptions(defaults)
	if _, err := p.CLI.ContextStore().GetMetadata(endpoint.Context); err == nil && endpoint.Context != command.DefaultContextName {
		options.Context = endpoint.Context
	} else {
		options.Hosts = []string{endpoint.Host}
	}
	cli, err := command.NewDockerCli()
	if err != nil {
		return nil, err
	}
	return cli, cli.Initialize(options)
}

// HasStartInterval reports whether the engine can check a starting container's health more often.
func (e *Engine) HasStartInterval() bool {
	return versions.GreaterThanOrEqualTo(e.api.ClientVersion(), "1.44")
}

// HasSubpaths reports whether the engine can mount a folder of a volume.
func (e *Engine) HasSubpaths() bool {
	return versions.GreaterThanOrEqualTo(e.api.ClientVersion(), "1.45")
}
