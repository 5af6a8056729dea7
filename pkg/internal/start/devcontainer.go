package start

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/devcontainer"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// setUpDevContainer runs the commands that a dev container runs once. What they install outside the volumes would
// be lost at a stop, and hidden from an agent, so it goes into an image. The workspace must then be replaced.
func (a *attempt) setUpDevContainer(ctx context.Context, containerID string) (replaced bool, err error) {
	dev, record := a.plan.model.DevContainer, a.sandbox.Record()
	if dev == nil || record.SetUp != nil {
		return false, nil
	}
	steps := slices.DeleteFunc(slices.Clone(dev.Steps), devcontainer.Step.RunsAtEachStart)
	for _, step := range steps {
		if err := a.runStep(ctx, step); err != nil {
			return false, err
		}
	}
	setUp := state.SetUp{Base: record.GitImage, Image: fmt.Sprintf("%s:%d", names.SetUpImage(record.Project), time.Now().Unix())}
	if len(steps) > 0 {
		if replaced, err = a.plan.engine.Images.SaveChanges(ctx, containerID, setUp.Image); err != nil {
			return false, fmt.Errorf("save what the commands of %s have installed: %w", dev.Name, err)
		}
	}
	if !replaced {
		setUp = state.SetUp{}
	}
	return replaced, a.sandbox.Update(ctx, func(record *state.Record) { record.SetUp = &setUp })
}

// runStartCommands runs those of a dev container that follow each start of the workspace.
func (a *attempt) runStartCommands(ctx context.Context) error {
	if a.plan.model == nil || a.plan.model.DevContainer == nil {
		return nil
	}
	for _, step := range a.plan.model.DevContainer.Steps {
		if !step.RunsAtEachStart() {
			continue
		}
		err := a.runStep(ctx, step)
		if err != nil && step.Name == devcontainer.PostAttach && ctx.Err() == nil { // it often calls an editor
			a.events.Warn("%s failed, and the start goes on without it", step.Name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

//go:embed in-background.sh
var inBackgroundScript string

// patience is how long a start waits for a command that may be a server.
var patience = map[string]time.Duration{devcontainer.PostStart: 10 * time.Second, devcontainer.PostAttach: 3 * time.Second}

func (a *attempt) runStep(ctx context.Context, step devcontainer.Step) error {
	var group errgroup.Group
	a.events.Say("Running %s", step.Name)
	for _, command := range step.Commands {
		if step.RunsAtEachStart() {
			tenths := strconv.Itoa(int(patience[step.Name].Seconds() * 10))
			command = append([]string{"sh", "-c", inBackgroundScript, "sh", step.Name, tenths}, command...)
		}
		group.Go(func() error { return a.link.RunInWorkspace(ctx, command) })
	}
	err := group.Wait()
	if exit, ok := errors.AsType[*engine.ExitError](err); ok {
		return fmt.Errorf("%s of %s failed with %w; correct the cause and start again, which repeats it. "+
			"A sandbox has no root and no Docker; to do without the dev container, set `template: %s` in %s",
			step.Name, a.plan.model.DevContainer.Name, exit, a.plan.model.Choices.Template, config.FileName)
	}
	return err
}
