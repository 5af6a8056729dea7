package sandbox

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// OtherEngineError means that the sandbox's address or context now leads to another engine.
type OtherEngineError struct {
	state State
	host  string // where it leads
}

func (e *OtherEngineError) Error() string {
	made := e.state.Engine
	cause, back := "another engine answers there now", "bring that engine back"
	if e.host != made.Host {
		cause = fmt.Sprintf("context %q now leads to another, at %s", made.Context, e.host)
		back = "run this with DOCKER_HOST=" + text.Quote(made.Host)
	}
	return fmt.Sprintf("sandbox %q has its work and data on the engine that was at %s, but %s; %s\n%s",
		e.state.Branch, made.Host, cause, back, forgetAdvice(e.state.Branch))
}

func forgetAdvice(branch string) string {
	return "Only if that engine is gone for good, `docker sandbox clean --force " + text.Quote(branch) + "` forgets the sandbox, with any work that was not synced"
}

// checkSameEngine is for when e has no container of the sandbox. The volumes are the
// surest sign, since some engines change their identity when they restart.
func (s State) checkSameEngine(ctx context.Context, e *engine.Engine, dir string) error {
	volumes, err := e.Volumes(ctx, s.Project)
	if err != nil || len(volumes) > 0 || !gitsync.HasBegun(dir) {
		return err
	}
	identity, err := e.Identity(ctx)
	if err != nil || s.wasMadeOn(identity, e.Host()) {
		return err
	}
	return &OtherEngineError{state: s, host: e.Host()}
}

// wasMadeOn has only the address to go by for a record of the first release.
func (s State) wasMadeOn(identity, host string) bool {
	if s.EngineID == "" {
		return host == s.Engine.Host
	}
	return identity == s.EngineID
}
