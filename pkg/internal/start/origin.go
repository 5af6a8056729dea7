package start

import (
	"context"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// planOrigin is for --from-checkpoint, whose value is BRANCH:NAME, or BRANCH for its newest.
func (s *Starter) planOrigin(ctx context.Context, flag string, p *plan) error {
	record := &p.record
	if flag == "" || record.Origin != nil && record.Origin.Flag == flag {
		return nil
	}
	branch, name, _ := strings.Cut(flag, ":")
	if !p.isNew {
		return fmt.Errorf("branch %q has a sandbox already, and --from-checkpoint makes a new one; choose another branch, "+
			"or use `docker sandbox rewind` to go back to one of its own checkpoints", record.Branch)
	}
	owner, err := s.Finder.Open(ctx, branch)
	if err != nil {
		return fmt.Errorf("--from-checkpoint takes BRANCH:NAME, and %w", err)
	}
	origin, err := checkpoint.Find(owner, name, s.Events)
	if err != nil {
		return fmt.Errorf("--from-checkpoint: %w", err)
	}
	hasData := len(origin.Copies) > 0
	if hasData && owner.Engine.Host != record.Engine.Host {
		return fmt.Errorf("--from-checkpoint: the data of sandbox %q is on the engine at %s; start this one there too",
			branch, owner.Engine.Host)
	}
	if origin.CodeOnly {
		s.Events.For(record.ID).Warn("checkpoint %q holds only the code, so the data starts empty; "+
			"`docker sandbox checkpoint %s` takes one with the data", origin.Name, text.Quote(branch))
	}
	record.DataDue = hasData
	record.Origin = &state.Origin{Flag: flag, Sandbox: owner.ID, Checkpoint: origin.Number, WorktreeDue: true, WorkspaceDue: true}
	return nil
}

// planBranchAtOrigin makes a sibling of the checkpoint's branch: one with the same base, which can take its place.
func (s *Starter) planBranchAtOrigin(ctx context.Context, request Request, p *plan) (*worktree.BranchPlan, error) {
	owner, origin, err := s.Checkpoints.Origin(ctx, p.record)
	if err != nil {
		return nil, err
	}
	head := origin.Code.Sandbox.Head
	branch, err := s.Host.PlanBranch(ctx, worktree.BranchRequest{
		Branch: p.record.Branch, Base: p.record.Base, Yes: request.Yes, NoFetch: request.NoFetch,
		From: string(head), Checkpoint: fmt.Sprintf("%s of %s", origin, owner.Branch),
	})
	if err != nil || len(owner.Bases) == 0 {
		return &branch, err
	}
	branch.Bases = owner.Bases
	branch.Fork, err = s.Host.Tree(state.Unstored(owner)).ForkPoint(ctx, head)
	return &branch, err
}

// finishRewind is for a start that follows a rewind. Its result must be called when the start ends.
func (s *Starter) finishRewind(ctx context.Context, record *state.Record) (ended func(), err error) {
	if record.Rewind == nil {
		return func() {}, nil
	}
	link := s.Links.Open(*record)
	defer link.Close()
	if err := s.Checkpoints.FinishRewind(ctx, link); err != nil {
		return nil, err
	}
	*record = link.Record()
	// Until then, running the rewind again must not undo it.
	return func() { _ = link.UpdateRecord(ctx, func(record *state.Record) { record.Rewind = nil }) }, nil
}

// StartAfterRewind implements checkpoint.Rewinder.Start.
func (s *Starter) StartAfterRewind(ctx context.Context, sandbox state.Record, options checkpoint.RewindOptions) error {
	result, err := s.Start(ctx, Request{
		Branch: sandbox.Branch, Engine: sandbox.Engine, KeepRunning: true, Yes: options.Yes, Force: options.Force,
	})
	if result.Link != nil {
		result.Link.Close()
	}
	return err
}
