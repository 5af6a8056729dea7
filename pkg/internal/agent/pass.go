package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
)

// openPass returns the variables for one run of the agent. In a contained sandbox,
// the gateway holds the keys and lets the agent's API through until closePass.
func (s *Session) openPass(ctx context.Context) (inside variables, closePass func(), err error) {
	host := s.hostVariables()
	if !s.Sandbox.Contained() {
		return host, func() {}, nil
	}
	_, container, err := s.Sandbox.Running(ctx, gateway.Service)
	if err != nil {
		return nil, nil, err
	}
	for range 3 { // its port is a random one, which another agent may have
		pass, inside, err := s.pass(host)
		if err != nil {
			return nil, nil, err
		}
		text, err := pass.Text()
		if err != nil {
			return nil, nil, err
		}
		if closePass = s.holdPass(ctx, container, text); closePass != nil {
			return inside, closePass, nil
		}
	}
	// What nginx said could quote a key.
	return nil, nil, errors.Join(ctx.Err(), fmt.Errorf("the gateway could not open the way to the API of %s; restart %s and try again", s.name, gateway.Service))
}

// holdPass returns nil if the gateway did not take the pass.
func (s *Session) holdPass(ctx context.Context, container, pass string) (closePass func()) {
	lifeline, held := io.Pipe()
	reply, output := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		input := io.MultiReader(strings.NewReader(pass), lifeline)
		_ = output.CloseWithError(engine.Executor{Engine: s.engine, Container: container}.Exec(ctx, gateway.Serve, input, output, nil))
	}()
	closePass = func() {
		_, _ = held.Close(), reply.Close()
		<-ended
	}
	if !bufio.NewScanner(reply).Scan() {
		closePass()
		return nil
	}
	return closePass
}

// warnOfExposedKeys is for a user who expects containment to keep every model's key out.
func (s *Session) warnOfExposedKeys() {
	for _, entry := range s.config.Env {
		name, _, _ := strings.Cut(entry, "=")
		if s.Sandbox.Contained() && slices.ContainsFunc(adapters, func(a *adapter) bool { return slices.Contains(a.keys(), name) }) {
			s.Sandbox.Console.Warn("%s is under `env` in %s, so the real key is in the sandbox; the built-in agents need no such entry", name, config.FileName)
		}
	}
}
