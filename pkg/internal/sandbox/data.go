package sandbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// planData checks --data-from. Only a sandbox that has never had data takes another's.
func (l *launch) planData(ctx context.Context) error {
	from := l.options.DataFrom
	if from == "" || from == l.DataFrom {
		return nil
	}
	if from == l.Branch || !l.isNew && !l.DataDue {
		return fmt.Errorf("sandbox %q has data of its own, which --data-from would replace; run `docker sandbox clean %s` first", l.Branch, ui.Quote(l.Branch))
	}
	source, err := l.Open(ctx, from)
	if err != nil {
		return fmt.Errorf("--data-from: %w", err)
	}
	if source.Engine.Host != l.Engine.Host {
		return fmt.Errorf("--data-from: sandbox %q is on the engine at %s; start this one there too", from, source.Engine.Host)
	}
	l.DataFrom, l.DataDue = from, true
	return nil
}

// copyData runs between the creation of the containers and their first start.
func (l *launch) copyData(ctx context.Context) error {
	if !l.DataDue {
		return nil
	}
	source, err := l.Open(ctx, l.DataFrom)
	if err != nil {
		return fmt.Errorf("--data-from: %w", err)
	}
	available, err := l.engine.Volumes(ctx, source.Project)
	if err != nil {
		return err
	}
	clone := engine.Clone{From: source.Project, To: l.Project, Image: l.Image, Volumes: map[string]string{}}
	var copied []string
	for _, key := range project.DataVolumes(l.generated) {
		if name := source.Project + "_" + key; slices.Contains(available, name) {
			clone.Volumes[l.generated.Volumes[key].Name], copied = name, append(copied, key)
		}
	}
	if len(copied) == 0 {
		l.Console.Warn("sandbox %q has no volume that this one's services use, so no data is copied", l.DataFrom)
	} else {
		done := l.Console.Step("Copying the data of %s", l.DataFrom)
		err := l.engine.CloneVolumes(ctx, clone)
		if done(); err != nil {
			return err
		}
		l.Console.Say("Copied from %s: %s", l.DataFrom, ui.List(copied))
		// The data is seeded already, if the source's hook has run.
		l.PostCreateDue = source.PostCreateDue
	}
	l.DataDue = false
	return l.record()
}
