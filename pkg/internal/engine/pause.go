package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/docker/docker/api/types/container"
)

// Pause pauses a container at a moment when no exec, such as a health check, is starting in it.
// Pausing it during the start of an exec hangs the engine's calls for that container.
// resumed is when we last resumed it, by our own clock, if that is known.
func (e *Engine) Pause(ctx context.Context, id string, resumed time.Time) error {
	info, err := e.api.Info(ctx)
	if err != nil {
		return err
	}
	asked := time.Now()
	engineTime, err := time.Parse(time.RFC3339Nano, info.SystemTime)
	if err != nil {
		return err
	}
	if !resumed.IsZero() {
		resumed = engineTime.Add(resumed.Sub(asked))
	}
	for ; time.Since(asked) < time.Minute; time.Sleep(20 * time.Millisecond) {
		c, err := e.api.ContainerInspect(ctx, id)
		if err != nil || !c.State.Running || c.State.Paused {
			return err
		}
		if !e.execIsStarting(ctx, c) && betweenChecks(c, resumed, engineTime.Add(time.Since(asked))) {
			return e.api.ContainerPause(context.WithoutCancel(ctx), id)
		}
	}
	return errors.New("its health check runs too often to pause the container safely")
}

func (e *Engine) execIsStarting(ctx context.Context, c container.InspectResponse) bool {
	for _, id := range c.ExecIDs {
		if exec, err := e.api.ContainerExecInspect(ctx, id); err == nil && exec.Running && exec.Pid == 0 {
			return true
		}
	}
	return false
}

// betweenChecks reports whether the next health check is safely far off.
func betweenChecks(c container.InspectResponse, resumed, now time.Time) bool {
	health, settings := c.State.Health, c.Config.Healthcheck
	if health == nil || settings == nil {
		return true
	}
	last, _ := time.Parse(time.RFC3339Nano, c.State.StartedAt)
	if n := len(health.Log); n > 0 && health.Log[n-1].End.After(last) {
		last = health.Log[n-1].End
	}
	// The interval begins anew after a pause, which leaves this status until the next check.
	if health.Status == container.Unhealthy && health.FailingStreak == 0 && resumed.After(last) {
		last = resumed
	}
	gap := cmp.Or(settings.Interval, 30*time.Second)
	if health.Status == container.Starting && settings.StartPeriod > 0 {
		gap = min(gap, cmp.Or(settings.StartInterval, 5*time.Second))
	}
	return now.Before(last.Add(gap - min(gap*3/4, time.Second)))
}

// Resume undoes Pause, even after ctx is cancelled.
func (e *Engine) Resume(ctx context.Context, id string) error {
	ctx = context.WithoutCancel(ctx)
	if err := e.api.ContainerUnpause(ctx, id); err != nil && e.isPaused(ctx, id) {
		return err
	}
	return nil
}

func (e *Engine) isPaused(ctx context.Context, id string) bool {
	c, err := e.api.ContainerInspect(ctx, id)
	return err == nil && c.State.Paused
}

// awaitResumption is for a command that has met a checkpoint's pause. It reports whether that has ended.
func (e *Engine) awaitResumption(ctx context.Context, id string) bool {
	for began := time.Now(); e.isPaused(ctx, id); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			return false
		}
	}
	return ctx.Err() == nil
}

// Unpause resumes a project's containers, such as those that a killed copy left paused.
func (e *Engine) Unpause(ctx context.Context, project string) error {
	paused := projectFilter(project)
	paused.Add("status", container.StatePaused)
	containers, err := e.list(ctx, container.ListOptions{Filters: paused})
	for _, c := range containers {
		err = errors.Join(err, e.api.ContainerUnpause(ctx, c.ID))
	}
	return err
}
