package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/datacopy"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Automatic takes the checkpoints before one agent's turns.
type Automatic struct {
	Keeper   *Keeper
	Link     *workspace.Link
	Settings config.Checkpoints

	// isTooLarge spares the later turns a container that would only measure the data again.
	isTooLarge bool
}

// Take returns the sandbox's work, as Link.SandboxSnapshot does. A checkpoint that fails gives only a warning.
func (a *Automatic) Take(ctx context.Context, reason string) (gitsync.Snapshot, error) {
	if a.Settings.Kept() > 0 {
		work, err := a.take(ctx, reason)
		if err == nil || ctx.Err() != nil {
			return work, err
		}
		a.Link.Events().Warn("no checkpoint was taken %s: %v", reason, err)
	}
	return a.Link.SandboxSnapshot(ctx)
}

func (a *Automatic) take(ctx context.Context, reason string) (gitsync.Snapshot, error) {
	t, unlock, err := a.Keeper.lock(ctx, a.Link)
	if err != nil {
		return gitsync.Snapshot{}, err
	}
	defer unlock()
	if err := t.forgetIdleRewind(ctx); err != nil {
		return gitsync.Snapshot{}, err
	}
	c, err := a.takeWhatFits(ctx, t, reason)
	if err != nil {
		return gitsync.Snapshot{}, err
	}
	c.Reason = reason
	t.sayOnce(c.omissions)
	_, err = t.record(ctx, c, "auto", func(x *index) { x.dropOld(a.Settings.Kept(), 0) })
	return c.work, err
}

func (a *Automatic) takeWhatFits(ctx context.Context, t *task, reason string) (taken, error) {
	const topic = "size"
	limit := a.Settings.DataLimit()
	if a.isTooLarge {
		c, err := t.take(ctx, 0)
		c.omissions = append(c.omissions, omission{topic: topic})
		return c, err
	}
	c, dataErr := t.take(ctx, limit)
	if dataErr == nil || limit == 0 || ctx.Err() != nil {
		return c, dataErr
	}
	c, err := t.take(ctx, 0)
	if large, ok := errors.AsType[*datacopy.TooLargeError](dataErr); ok {
		a.isTooLarge = true
		c.omissions = append(c.omissions, omission{topic: topic, notice: fmt.Sprintf(
			"the data has %s, so automatic checkpoints hold only the code; raise checkpoints.data from %s, "+
				"or take one with `docker sandbox checkpoint %s`",
			text.Size(large.Size), text.Size(limit), text.Quote(a.Link.Record().Branch))})
	} else if err == nil {
		t.events.Warn("the checkpoint %s holds only the code: %v", reason, t.withAdvice(dataErr))
	}
	return c, err
}

// sayOnce tells of each omission again only after a checkpoint that was without it.
func (t *task) sayOnce(omissions []omission) {
	var topics []string
	for _, o := range omissions {
		if !slices.Contains(t.index.Said, o.topic) && o.notice != "" {
			t.events.Warning(o.notice)
		}
		topics = append(topics, o.topic)
	}
	t.index.Said = topics
}
