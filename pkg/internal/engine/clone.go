package engine

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/docker/docker/api/types/container"
)

//go:embed clone.sh
var cloneScript string

// Clone is a copy of volumes from one project to another.
type Clone struct {
	From, To       string            // projects
	Volumes        map[string]string // each target's source
	Folders        map[Mount]string  // each target's source on the host
	DisableSELinux bool
	Image          string // one with a shell and the usual utilities
}

// CloneVolumes pauses the containers that use the sources for as long as the copy
// takes. The copy is then crash-consistent, which is enough for a database to
// recover from, and the source's processes need no restart.
func (e *Engine) CloneVolumes(ctx context.Context, clone Clone) (err error) {
	helper := Helper{Image: clone.Image, User: "0:0", DisableSELinux: clone.DisableSELinux}
	users := projectFilter(clone.From)
	users.Add("status", container.StateRunning)
	for target, source := range clone.Volumes {
		n := len(helper.Mounts)
		helper.Mounts = append(helper.Mounts,
			Mount{Source: source, Target: fmt.Sprint("/from/", n), ReadOnly: true},
			Mount{Source: target, Target: fmt.Sprint("/to/", n)})
		if len(clone.Folders) == 0 { // the engine cannot say who uses a folder, so then all pause
			users.Add("volume", source)
		}
	}
	for target, source := range clone.Folders {
		n := len(helper.Mounts)
		from := Mount{Source: source, Target: fmt.Sprint("/from/", n), Bind: true, ReadOnly: true}
		target.Target = fmt.Sprint("/to/", n)
		helper.Mounts = append(helper.Mounts, from, target)
	}
	id, err := e.StartHelper(ctx, clone.To, helper)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Remove(ctx, id), e.Unpause(context.WithoutCancel(ctx), clone.From)) }()
	running, err := e.list(ctx, container.ListOptions{Filters: users})
	if err != nil {
		return err
	}
	for _, c := range running {
		if err := e.pause(ctx, c.ID); err != nil {
			return fmt.Errorf("pause %s for the copy; stop that sandbox and try again: %w", c.Service, err)
		}
	}
	if err := e.Exec(ctx, id, Process{Args: []string{"sh", "-c", cloneScript}, Stderr: e.events}); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("the copy failed: %s", err.Error()))
	}
	return nil
}

// pause pauses a container at a moment when no exec, such as a health check, is starting in it.
// Pausing it during the start of an exec hangs the engine's calls for that container.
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
