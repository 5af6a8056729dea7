package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/docker/docker/api/types/container"
)

// pause waits for a moment at which no exec is starting, as a health check's does.
// A pause that catches one half started hangs the engine's calls for that container.
func (e *Engine) pause(ctx context.Context, id string) error {
	info, err := e.api.Info(ctx)
	if err != nil {
		return err
	}
	asked := time.Now()
	engineTime, err := time.Parse(time.RFC3339Nano, info.SystemTime)
	if err != nil {
		return err
	}
	for ; time.Since(asked) < time.Minute; time.Sleep(20 * time.Millisecond) {
		c, err := e.api.ContainerInspect(ctx, id)
		if err != nil || !c.State.Running {
			return err
		}
		if !e.execIsStarting(ctx, c) && betweenChecks(c, engineTime.Add(time.Since(asked))) {
			return e.api.ContainerPause(context.WithoutCancel(ctx), id)
		}
	}
	return errors.New("its health check never rests")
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
func betweenChecks(c container.InspectResponse, now time.Time) bool {
	health, settings := c.State.Health, c.Config.Healthcheck
	if health == nil || settings == nil {
		return true
	}
	last, _ := time.Parse(time.RFC3339Nano, c.State.StartedAt)
	if n := len(health.Log); n > 0 && health.Log[n-1].End.After(last) {
		last = health.Log[n-1].End
	}
	gap := cmp.Or(settings.Interval, 30*time.Second)
	if health.Status == container.Starting && settings.StartPeriod > 0 {
		gap = min(gap, cmp.Or(settings.StartInterval, 5*time.Second))
	}
	return now.Before(last.Add(gap - min(gap*3/4, time.Second)))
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
