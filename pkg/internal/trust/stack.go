package trust

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/consts"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/toolchain"
)

// ChoiceRequest is how a sandbox's choices are to be made, where it has none yet.
type ChoiceRequest struct {
	MayAsk bool
	// WorkDir is the folder of the repository that the user is in, or "".
	WorkDir string
	// Anew chooses the files again, for a definition that has just been approved.
	Anew bool
}

// Choose returns a sandbox's choices, and cfg with the Compose files to adopt. A sandbox that has
// made them keeps them. An ambiguous stack is asked about once, and remembered for the repository.
func (l *Ledger) Choose(
	ctx context.Context, sandbox state.Record, cfg config.Config, request ChoiceRequest,
) (definition.Choices, config.Config, error) {
	root := definition.InSnapshot(sandbox.ApprovedDefinition(), l.Repo.Root)
	choices := sandbox.Chosen().WithShell()
	isNew := sandbox.HasYetToChoose()
	if (isNew || request.Anew) && !sandbox.IsOfFirstRelease() {
		choices.DevContainer = cmp.Or(append(definition.DevContainers(root), "")...)
	}
	if choices.NamesFiles(root, cfg) {
		choices.Compose = nil
	} else {
		kept := keptFiles(root, choices)
		if choices.Compose == nil || request.Anew || kept == nil {
			var err error
			if choices, err = l.chooseStack(ctx, sandbox, cfg, choices, request); err != nil {
				return choices, cfg, err
			}
			kept = choices.Compose
		}
		cfg.Compose = new(config.List(kept))
	}
	if isNew {
		choices.Template = toolchain.Detect(os.DirFS(l.Repo.Root), choices.Folder)
	}
	return choices, cfg, nil
}

// keptFiles returns the files that a sandbox has chosen, or nil if one is gone. Compose's usual override file may come and go.
func keptFiles(root string, choices definition.Choices) []string {
	files := choices.Compose
	if len(files) == 0 {
		return files
	}
	usual := definition.UsualFiles(root, path.Dir(files[0]))
	isUsual := len(usual) > 0 && usual[0] == files[0] && (len(files) == 1 || len(files) == 2 && strings.Contains(files[1], ".override."))
	if isUsual && (choices.DevContainer == "" || !slices.Equal(files, definition.DevContainerStack(root, choices.DevContainer))) {
		return usual
	}
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(root, file)); err != nil {
			return nil
		}
	}
	return files
}

// chooseStack sets the choices' Compose files, and with them the folder that Compose is run from.
func (l *Ledger) chooseStack(
	ctx context.Context, sandbox state.Record, cfg config.Config, choices definition.Choices, request ChoiceRequest,
) (definition.Choices, error) {
	root, before := definition.InSnapshot(sandbox.ApprovedDefinition(), l.Repo.Root), choices.Compose
	stacks := definition.Stacks(root)
	var ofDevContainer []string
	if choices.DevContainer != "" && definition.OverridesDevContainer(cfg) == "" {
		ofDevContainer = definition.DevContainerStack(root, choices.DevContainer)
	}
	if len(stacks) == 0 && len(ofDevContainer) == 0 && !sandbox.IsOfFirstRelease() {
		below := definition.StacksBelow(root)
		stacks, choices.Folder = definition.LikelyStacks(below, cmp.Or(choices.Folder, request.WorkDir))
		if len(stacks) == 0 && len(below) > 0 {
			l.Events.Say("No Compose files are clearly for development, so none are used. There are %s; to use one, set `compose: %s` in %s.",
				text.List(describeStacks(below)), describeStacks(below)[0], config.FileName)
		}
	}
	file := l.file("stack.json")
	remembered, _, err := store.ReadOrSetAside[[]string](file, l.Events.Warning)
	isAmong := func(wanted []string) bool {
		return slices.ContainsFunc(stacks, func(stack []string) bool { return slices.Equal(stack, wanted) })
	}
	switch {
	case err != nil:
		return choices, err
	case isAmong(remembered):
		choices.Compose = remembered
	case len(ofDevContainer) > 0:
		choices.Compose = ofDevContainer
	case isAmong(before):
	case len(stacks) == 1:
		choices.Compose = stacks[0]
	case len(stacks) == 0 && len(before) > 0 && !request.Anew:
		return choices, &definition.MissingFileError{Name: before[0]}
	case len(stacks) == 0:
		choices.Compose = []string{}
	default:
		at, err := l.askForStack(ctx, stacks, request.MayAsk)
		if err != nil {
			return choices, err
		}
		choices.Compose = stacks[at]
		return choices, store.Write(file, stacks[at])
	}
	return choices, nil
}

// MentionOtherChoices tells the user of a sandbox that exists what a new one would get and it does not.
func (l *Ledger) MentionOtherChoices(sandbox state.Record, m *definition.Model) {
	var lacking []string
	if template := toolchain.Detect(os.DirFS(l.Repo.Root), m.Choices.Folder); m.DevContainer == nil && m.Config.Template == "" && template != m.Template {
		lacking = append(lacking, "the template "+template)
	}
	if stacks := definition.Stacks(l.Repo.Root); m.Choices.Compose != nil && len(m.Adopted) == 0 && len(stacks) > 0 {
		lacking = append(lacking, "the stack "+describeStacks(stacks)[0])
	}
	if files := definition.DevContainers(l.Repo.Root); len(files) > 0 && m.Choices.DevContainer == "" && definition.OverridesDevContainer(m.Config) == "" {
		lacking = append(lacking, "the workspace of "+files[0])
	}
	if m.Config.Network.Hostnames.IsOn() && m.Choices.Hostname == "" {
		lacking = append(lacking, "a host name of its own")
	}
	if len(lacking) > 0 {
		l.Events.For(sandbox.ID).Say("This sandbox keeps what it began with; a new one would get %s. "+
			"`template` and `compose` in %s apply at once; for the rest, run `docker sandbox clean %s`, which removes its data, and start again.",
			strings.Join(lacking, " and "), config.FileName, text.Quote(sandbox.Branch))
	}
}

// ChooseProfile asks which profile to turn on, for a stack that runs nothing without one.
func (l *Ledger) ChooseProfile(
	ctx context.Context, choices definition.Choices, problem *definition.NoServiceError, mayAsk bool,
) (definition.Choices, error) {
	if !mayAsk || !l.Asker.CanAsk() {
		return choices, problem
	}
	at, err := event.Choose(ctx, l.Asker, event.Question{
		ID: "profile", Text: "Every service has a profile. Which one should run?", Choices: problem.Profiles, Flag: consts.ComposeProfiles,
	})
	return choices.With(consts.ComposeProfiles, problem.Profiles[at]), err
}

func describeStacks(stacks [][]string) []string {
	described := make([]string, len(stacks))
	for i, stack := range stacks {
		described[i] = "[" + strings.Join(stack, ", ") + "]"
	}
	return described
}

func (l *Ledger) askForStack(ctx context.Context, stacks [][]string, mayAsk bool) (int, error) {
	choices := describeStacks(stacks)
	if !mayAsk || !l.Asker.CanAsk() {
		return 0, fmt.Errorf("the development stack could be %s; set `compose` to one of these in %s, as in `compose: %s`",
			strings.Join(choices, " or "), config.FileName, choices[len(choices)-1])
	}
	return event.Choose(ctx, l.Asker, event.Question{
		ID: "stack", Text: "Which Compose files are for development?", Choices: choices, Flag: "`compose` in " + config.FileName,
	})
}
