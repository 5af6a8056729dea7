package launcher

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/control"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
)

// keyProxyCloseTime is how long the gateway gets to close a key proxy.
const keyProxyCloseTime = 5 * time.Second

// openKeyProxy returns the variables for one run of the agent. In a contained sandbox,
// the gateway holds the keys and lets the agent's API through until closeProxy.
func (s *Session) openKeyProxy(ctx context.Context) (variables agent.Variables, closeProxy func(), err error) {
	if !s.Link.Record().Contained() {
		return s.credentials.Variables, func() {}, nil
	}
	for range 3 { // its port is a random one, which another agent may have
		var proxy gateway.KeyProxyConfig
		if proxy, variables, err = s.Agent.KeyProxyConfig(s.credentials); err != nil {
			return nil, nil, err
		}
		if closeProxy, err = s.keepKeyProxy(ctx, proxy); err == nil {
			break
		}
	}
	return variables, closeProxy, err
}

// keepKeyProxy installs the proxy in each new gateway too, as a change to the allowlist replaces the gateway.
func (s *Session) keepKeyProxy(ctx context.Context, proxy gateway.KeyProxyConfig) (closeProxy func(), err error) {
	ctx, stop := context.WithCancel(ctx)
	ended, err := s.installKeyProxy(ctx, proxy)
	if err != nil {
		stop()
		return nil, err
	}
	var keeping sync.WaitGroup
	keeping.Go(func() {
		<-ended
		for ctx.Err() == nil {
			if ended, err := s.installKeyProxy(ctx, proxy); err == nil {
				<-ended
			}
			time.Sleep(250 * time.Millisecond)
		}
	})
	return func() {
		stop()
		keeping.Wait()
	}, nil
}

// installKeyProxy returns once the proxy is serving. It goes on until ctx ends or the gateway does.
func (s *Session) installKeyProxy(ctx context.Context, proxy gateway.KeyProxyConfig) (ended <-chan struct{}, _ error) {
	container, err := s.Link.Stack().Running(ctx, gateway.Service)
	if err != nil {
		return nil, err
	}
	variables, err := s.engine.Environment(ctx, container)
	if err != nil {
		return nil, err
	}
	command, settings, err := proxy.Serve(variables)
	if err != nil {
		return nil, err
	}
	stdin, stdinWriter := io.Pipe()
	stdout, stdoutWriter := io.Pipe()
	defer stdout.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stdinWriter.Close()
		// The proxy ends when its input closes. If the gateway does not react, we disconnect from it.
		connection, disconnect := context.WithCancel(context.WithoutCancel(ctx))
		defer disconnect()
		defer context.AfterFunc(ctx, func() {
			_ = stdinWriter.Close()
			time.AfterFunc(keyProxyCloseTime, disconnect)
		})()
		input := io.MultiReader(strings.NewReader(settings), stdin)
		serve := engine.Process{Args: command, Stdin: input, Stdout: stdoutWriter}
		_ = stdoutWriter.CloseWithError(s.engine.ExecUntilInputEnds(connection, container, serve))
	}()
	if !control.AwaitFirstLine(ctx, s.events, gateway.Service, bufio.NewScanner(stdout), stdout) {
		_ = stdinWriter.Close()
		// What nginx said is left out, as it could quote a key.
		return nil, fmt.Errorf("the gateway could not open the way to the API of %s; restart %s and try again",
			s.Agent.Name(), gateway.Service)
	}
	return done, nil
}

// warnOfExposedKeys is for a user who expects containment to keep every model's key out.
func (s *Session) warnOfExposedKeys() {
	if !s.Link.Record().Contained() {
		return
	}
	for _, entry := range s.config.Env {
		if name, _, _ := strings.Cut(entry, "="); agent.IsKey(name) {
			s.events.Warn("%s is under `env` in %s, so the real key is in the sandbox; "+
				"the built-in agents need no such entry", name, config.FileName)
		}
	}
}
