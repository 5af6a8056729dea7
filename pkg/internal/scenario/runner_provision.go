package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func baselineFile(s *sandbox.Sandbox) string { return filepath.Join(s.Dir(), "scenario.json") }

// Provision starts a scenario's sandbox from the checkout as it stands, in place
// of any earlier one, and runs its set-up. The sandbox may come beside an error.
func (r *Runner) Provision(ctx context.Context, scenario Scenario) (*sandbox.Sandbox, error) {
	unlock, err := r.Manager.LockTemporary(ctx, scenario.Branch())
	if err != nil {
		return nil, err
	}
	defer unlock()
	return r.setUp(ctx, scenario)
}

// setUp is Provision for a caller that holds the scenario's lock.
func (r *Runner) setUp(ctx context.Context, scenario Scenario) (*sandbox.Sandbox, error) {
	if err := r.Manager.ClearTemporary(ctx, scenario.Branch(), r.Checkout); err != nil {
		return nil, err
	}
	commit, err := gitsync.CommitAll(ctx, r.Checkout)
	if err != nil {
		return nil, err
	}
	s, err := r.Manager.Start(ctx, scenario.Branch(), sandbox.StartOptions{Yes: true, Mode: config.Copy, From: string(commit), Temporary: true})
	if err != nil {
		return s, err
	}
	if scenario.Setup != "" {
		s.Events.Say("Setting up %s", scenario.Target)
		ctx, cancel := r.limit(ctx)
		defer cancel()
		if err := s.Exec(ctx, names.Workspace, engine.Process{Args: []string{"sh", "-ec", scenario.Setup}, Stdout: s.Events, Stderr: s.Events}); err != nil {
			// Not wrapped, or the script's exit code would become ours.
			return s, fmt.Errorf("%s: setup failed: %s", scenario.Path, cmp.Or(context.Cause(ctx), err).Error())
		}
	}
	baseline, err := s.Hold(ctx)
	if err != nil {
		return s, err
	}
	return s, store.Write(baselineFile(s), baseline)
}

// Verify scores a provisioned sandbox as it stands.
func (r *Runner) Verify(ctx context.Context, scenario Scenario, arm Arm) (Verdict, error) {
	s, err := r.Manager.Open(ctx, scenario.Branch())
	if _, missing := errors.AsType[*sandbox.NotFoundError](err); missing {
		return Verdict{}, notProvisioned(scenario)
	} else if err != nil {
		return Verdict{}, err
	}
	defer s.Close()
	return score(ctx, s, scenario, arm, nil)
}

func notProvisioned(scenario Scenario) error {
	return fmt.Errorf("scenario %q is not provisioned; run `docker sandbox scenario provision %s`", scenario.Target, text.Quote(scenario.Target))
}
