package sandbox

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// chooseStack settles which Compose files to adopt when sandbox.yaml does not
// say. An ambiguous choice is asked once, and remembered for the repository.
func (s *Sandbox) chooseStack(ctx context.Context, cfg *config.Config, mayAsk bool) error {
	if cfg.Compose != nil || cfg.Variables["COMPOSE_FILE"] != "" {
		return nil
	}
	stacks := definition.Stacks(definition.InSnapshot(s.snapshot(), s.Repo.Root))
	if len(stacks) == 0 {
		return nil
	}
	file := filepath.Join(s.Repo.CommonDir, "sandbox", "stack.json")
	remembered, _, err := store.ReadOrSetAside[[]string](file, s.warn)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(stacks, func(stack []string) bool { return len(stacks) == 1 || slices.Equal(stack, remembered) })
	if at < 0 {
		names := make([]string, len(stacks))
		for i, stack := range stacks {
			names[i] = "[" + strings.Join(stack, ", ") + "]"
		}
		if !mayAsk || !s.Asker.CanAsk() {
			return fmt.Errorf("the development stack could be %s; set `compose` to one of these in %s", strings.Join(names, " or "), config.FileName)
		}
		if at, err = event.Choose(ctx, s.Asker, event.Question{ID: "stack", Text: "Which Compose files are for development?", Choices: names, Flag: "`compose` in " + config.FileName}); err != nil {
			return err
		}
		if err := store.Write(file, stacks[at]); err != nil {
			return err
		}
	}
	cfg.Compose = new(config.List(stacks[at]))
	return nil
}
