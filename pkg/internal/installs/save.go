package installs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// runAndSave fails only if the hook does. If its result cannot be saved, it says why.
func (t *task) runAndSave(ctx context.Context, ingredients state.Installed, volume string) error {
	obstacle := t.lookBefore(ctx)
	if err := t.link.RunDuePostSyncIn(ctx, t.Hook); err != nil {
		return err
	}
	if ran := t.link.Record().Installed; obstacle == nil && (ran == nil || *ran != ingredients) {
		obstacle = errors.New("its inputs changed just before it ran")
	}
	if obstacle == nil {
		obstacle = t.save(ctx, volume)
	}
	if obstacle != nil && ctx.Err() == nil {
		t.link.Events().Say("New sandboxes will run postSyncIn too, and not copy its result: %v.", obstacle)
	}
	return ctx.Err()
}

func (t *task) lookBefore(ctx context.Context) error {
	output, err := t.link.RunScript(ctx, effectsScript, append([]string{"before"}, t.layout.overlooked...)...)
	if err == nil && strings.TrimSpace(output) != string(t.BaseTree) {
		return errors.New("the sandbox's files differ from the base's")
	}
	return err
}

func (t *task) lookAfter(ctx context.Context) error {
	output, err := t.link.RunScript(ctx, effectsScript, append([]string{"after"}, t.layout.overlooked...)...)
	if err != nil {
		return err
	}
	containers, err := t.link.Stack().Containers(ctx)
	if err != nil {
		return err
	}
	return judgeEffects(output, containers)
}

// judgeEffects returns why a copy of the volumes would not be all of a hook's result. report is that of effects.sh.
func judgeEffects(report string, containers []engine.Container) error {
	changed, addresses, _ := strings.Cut("\n"+report, "\n\n")
	if changed != "" {
		return fmt.Errorf("it changed %s, outside the volumes that can be copied. Move that step to postCreate",
			text.List(strings.Split(changed[1:], "\n")))
	}
	wasReached := func(address string) bool { return slices.Contains(strings.Fields(addresses), address) }
	for _, c := range containers {
		if c.Service != names.Workspace && c.Service != gateway.Service && slices.ContainsFunc(c.Addresses, wasReached) {
			return fmt.Errorf("it talked to service %q, whose data is not copied. Move that step to postCreate", c.Service)
		}
	}
	return nil
}

var errVisited = errors.New("a shell or another command was in the sandbox meanwhile")

func (t *task) save(ctx context.Context, volume string) error {
	if err := t.lookAfter(ctx); err != nil {
		return err
	}
	defer t.link.Events().Step("Saving the result of postSyncIn")()
	if err := t.engine.EnsureInstallVolume(ctx, volume, t.keeper.repository()); err != nil {
		return err
	}
	saved, err := t.copyOut(ctx, volume)
	if !saved {
		// The engine refuses while another start uses it. At worst, this loses a copy that another has just made.
		_ = t.engine.RemoveVolume(context.WithoutCancel(ctx), volume)
		return err
	}
	t.link.NoteCaches(ctx, volume)
	return t.link.UpdateRecord(ctx, func(record *state.Record) { record.SavedInstall = volume })
}

func (t *task) copyOut(ctx context.Context, volume string) (saved bool, _ error) {
	h, err := t.startHelper(ctx, volume, true)
	if err != nil {
		return false, err
	}
	defer h.remove(ctx)
	draft := rand.Text()
	copied, err := h.run(ctx, "save", draft)
	// Only now is it known that nobody else has written to the volumes. Agents wait for the sandbox's lock, and shells do not.
	if copied && t.keeper.Activity.HasHadShell(t.link.Record().ID) {
		copied, err = false, errVisited
	}
	if !copied {
		_, _ = h.run(ctx, "drop", draft)
		return false, err
	}
	return h.run(ctx, "keep", draft)
}
