package agent

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
)

// passCloseTime is how long the gateway gets to drop a pass.
const passCloseTime = 5 * time.Second

// openPass returns the variables for one run of the agent. In a contained sandbox,
// the gateway holds the keys and lets the agent's API through until closePass.
func (s *Session) openPass(ctx context.Context) (inside variables, closePass func(), err error) {
	if !s.Sandbox.Contained() {
		return s.credentials.variables, func() {}, nil
	}
	for range 3 { // its port is a random one, which another agent may have
		var pass gateway.Pass
		if pass, inside, err = s.pass(s.credentials); err != nil {
			return nil, nil, err
		}
		if closePass, err = s.keepPass(ctx, pass); err == nil {
			break
		}
	}
	return inside, closePass, err
}

// keepPass hands the pass to each new gateway too, as a change to the allowlist replaces it.
func (s *Session) keepPass(ctx context.Context, pass gateway.Pass) (closePass func(), err error) {
	text, err := pass.Text()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	ended, err := s.handOver(ctx, text)
	if err != nil {
		stop()
		return nil, err
	}
	var keeping sync.WaitGroup
	keeping.Go(func() {
		for <-ended; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
			if ended, err := s.handOver(ctx, text); err == nil {
				<-ended
			}
		}
	})
	return func() {
		stop()
		keeping.Wait()
	}, nil
}

// handOver returns once the pass is in force. It stays so until ctx ends or the gateway does.
func (s *Session) handOver(ctx context.Context, pass string) (ended <-chan struct{}, err error) {
	_, container, err := s.Sandbox.Running(ctx, gateway.Service)
	if err != nil {
		return nil, err
	}
	lifeline, held := io.Pipe()
	reply, output := io.Pipe()
	defer reply.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer held.Close()
		// The pass ends when its input closes. A gateway that does not react is left behind.
		connection, disconnect := context.WithCancel(context.WithoutCancel(ctx))
		defer disconnect()
		defer context.AfterFunc(ctx, func() {
			_ = held.Close()
			time.AfterFunc(passCloseTime, disconnect)
		})()
		input := io.MultiReader(strings.NewReader(pass), lifeline)
		_ = output.CloseWithError(engine.Executor{Engine: s.engine, Container: container}.Exec(connection, gateway.Serve, input, output, nil))
	}()
	if !s.awaitReady(ctx, gateway.Service, bufio.NewScanner(reply), reply) {
		_ = held.Close()
		// What nginx said could quote a key.
		return nil, fmt.Errorf("the gateway could not open the way to the API of %s; restart %s and try again", s.name, gateway.Service)
	}
	return done, nil
}

// warnOfExposedKeys is for a user who expects containment to keep every model's key out.
func (s *Session) warnOfExposedKeys() {
	for _, entry := range s.config.Env {
		name, _, _ := strings.Cut(entry, "=")
		if s.Sandbox.Contained() && slices.ContainsFunc(adapters, func(a *adapter) bool { return slices.Contains(a.keys(), name) }) {
			s.Sandbox.Events.Warn("%s is under `env` in %s, so the real key is in the sandbox; the built-in agents need no such entry", name, config.FileName)
		}
	}
}
