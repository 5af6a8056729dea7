package services

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Connector reaches the engine that a sandbox was made on, whichever one is current.
type Connector struct{ Engines *engine.Pool }

// Connect returns a sandbox's engine.
func (c Connector) Connect(ctx context.Context, sandbox state.Record) (*engine.Engine, error) {
	e, err := c.Engines.Connect(ctx, sandbox.Engine)
	if err != nil && sandbox.Engine.Host != c.Engines.Current().Host {
		return nil, fmt.Errorf("sandbox %q stays on the engine that it was made on: %w\n%s", sandbox.Branch, err, sandbox.ForgetAdvice())
	}
	return e, err
}

// OtherEngineError means that the sandbox's address or context now leads to another engine.
type OtherEngineError struct {
	sandbox state.Record
	host    string // where it leads
}

func (e *OtherEngineError) Error() string {
	made := e.sandbox.Engine
	cause, remedy := "another engine answers there now", "bring that engine back"
	if e.host != made.Host {
		cause = fmt.Sprintf("context %q now leads to another, at %s", made.Context, e.host)
		remedy = "run this with DOCKER_HOST=" + text.Quote(made.Host)
	}
	return fmt.Sprintf("sandbox %q has its work and data on the engine that was at %s, but %s; %s\n%s",
		e.sandbox.Branch, made.Host, cause, remedy, e.sandbox.ForgetAdvice())
}

// EngineIdentity is what tells one engine from another.
type EngineIdentity interface {
	Host() string
	Identity(ctx context.Context) (string, error)
	Volumes(ctx context.Context, project string) ([]string, error)
}

// CheckSameEngine is for when e has no container of the sandbox. The volumes are the
// surest sign, since some engines change their identity when they restart.
func CheckSameEngine(ctx context.Context, e EngineIdentity, sandbox state.Record) error {
	volumes, err := e.Volumes(ctx, sandbox.Project)
	if err != nil || len(volumes) > 0 || !gitsync.HasBegun(sandbox.Dir()) {
		return err
	}
	identity, err := e.Identity(ctx)
	if err != nil || sandbox.WasMadeOn(identity, e.Host()) {
		return err
	}
	return &OtherEngineError{sandbox: sandbox, host: e.Host()}
}
