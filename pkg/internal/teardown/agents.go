package teardown

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// StopAgents ends the agents and runs of a branch, and brings their work to the host. The services stay up.
// It returns the records of those that it has ended.
func (r *Remover) StopAgents(ctx context.Context, branch string) ([]activity.Record, error) {
	record, found, err := r.States.Find(ctx, branch)
	if err != nil {
		return nil, err
	}
	// An issue of a batch is at work before it has a sandbox.
	agents := r.Guard.Others(ctx, record.ID)
	if !found && len(agents) == 0 {
		return nil, r.Finder.NotFound(ctx, record)
	}
	done := r.Events.For(record.ID).Step("Ending the agent")
	ended, err := activity.Stop(ctx, agents)
	done()
	if err != nil || !found || record.Problem != nil {
		return ended, err
	}
	link := r.Links.Open(record)
	defer link.Close()
	e, containers, err := r.engineAndContainers(ctx, link)
	if err != nil {
		return ended, err
	}
	for _, abandoned := range r.Guard.Store.Abandoned(record.ID, containers) {
		if err := e.Remove(ctx, abandoned.ID); err != nil {
			return ended, err
		}
	}
	// An agent whose process was killed has not synced.
	if _, running := services.FindRunning(containers, names.Workspace); running && len(r.Guard.Store.Of(record.ID)) > 0 {
		_, err = link.SyncOut(ctx)
	}
	return ended, err
}

// StopAllAgents ends every agent of the repository at once, so that a batch begins no further issue. It returns their branches.
func (r *Remover) StopAllAgents(ctx context.Context) (branches []string, err error) {
	var agents []activity.Record
	for _, id := range r.Guard.Store.Sandboxes() {
		agents = append(agents, r.Guard.Others(ctx, id)...)
	}
	defer r.Events.Step("Ending the agents")()
	ended, err := activity.Stop(ctx, agents)
	for _, record := range ended {
		branches = append(branches, record.Branch)
	}
	return slices.Compact(branches), err
}

// StopQueued is for stopping every sandbox: it ends the issues of a batch that have no sandbox yet, and would start one next.
func (r *Remover) StopQueued(ctx context.Context, yes bool) error {
	var queued []activity.Record
	for _, id := range r.Guard.Store.Sandboxes() {
		if !state.HasFiles(r.Host.Repo.CommonDir, id) {
			queued = append(queued, r.Guard.Others(ctx, id)...)
		}
	}
	if len(queued) == 0 {
		return nil
	}
	facts := fmt.Sprintf("A batch has %s queued, and stopping ends that.", text.Count(len(queued), "issue"))
	if yes || !r.Guard.Asker.CanAsk() {
		r.Events.Say("%s", facts)
	} else if err := event.Confirm(ctx, r.Guard.Asker, event.Question{ID: "end-work", Text: facts + " Go on?", Flag: "-y"}); err != nil {
		return err
	}
	_, err := activity.Stop(ctx, queued)
	return err
}
