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
		if err := e.Pause(ctx, c.ID, time.Time{}); err != nil {
			return fmt.Errorf("pause %s for the copy; stop that sandbox and try again: %w", c.Service, err)
		}
	}
	if err := e.Exec(ctx, id, Process{Args: []string{"sh", "-c", cloneScript}, Stderr: e.events}); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("the copy failed: %s", err.Error()))
	}
	return nil
}
