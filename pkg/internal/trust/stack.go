package trust

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// ChooseStack returns cfg with the Compose files to adopt, when sandbox.yaml does not
// name them. An ambiguous choice is asked once, and remembered for the repository.
func (l *Ledger) ChooseStack(ctx context.Context, sandbox state.Record, cfg config.Config, mayAsk bool) (config.Config, error) {
	if cfg.Compose != nil || cfg.Variables["COMPOSE_FILE"] != "" {
		return cfg, nil
	}
	stacks := definition.Stacks(definition.InSnapshot(sandbox.ApprovedDefinition(), l.Repo.Root))
	if len(stacks) == 0 {
		return cfg, nil
	}
	file := l.file("stack.json")
	remembered, _, err := store.ReadOrSetAside[[]string](file, l.Events.Warning)
	if err != nil {
		return cfg, err
	}
	at := slices.IndexFunc(stacks, func(stack []string) bool { return len(stacks) == 1 || slices.Equal(stack, remembered) })
	if at < 0 {
		if at, err = l.askForStack(ctx, stacks, mayAsk); err != nil {
			return cfg, err
		}
		if err := store.Write(file, stacks[at]); err != nil {
			return cfg, err
		}
	}
	cfg.Compose = new(config.List(stacks[at]))
	return cfg, nil
}

func (l *Ledger) askForStack(ctx context.Context, stacks [][]string, mayAsk bool) (int, error) {
	choices := make([]string, len(stacks))
	for i, stack := range stacks {
		choices[i] = "[" + strings.Join(stack, ", ") + "]"
	}
	if !mayAsk || !l.Asker.CanAsk() {
		return 0, fmt.Errorf("the development stack could be %s; set `compose` to one of these in %s",
			strings.Join(choices, " or "), config.FileName)
	}
	return event.Choose(ctx, l.Asker, event.Question{
		ID: "stack", Text: "Which Compose files are for development?", Choices: choices, Flag: "`compose` in " + config.FileName,
	})
}
