package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/toolchain"
)

// ejectedTemplate is where --eject puts the template, as sandbox.yaml names it.
const ejectedTemplate = "./sandbox-template"

func (a *app) initCommand() *cobra.Command {
	var eject bool
	cmd := &cobra.Command{
		Use:   "init [OPTIONS] [TEMPLATE]",
		Short: "Write a sandbox.yaml to start from",
		Long: `Write a sandbox.yaml to start from, in the main checkout.

Without TEMPLATE, the one that suits the repository is used. The file has a hook
that installs the repository's dependencies. No file is ever overwritten.`,
		Args:              cobra.MatchAll(between(0, 1), firstNames("template", definition.Templates())),
		ValidArgsFunction: cobra.FixedCompletions(definition.Templates(), cobra.ShellCompDirectiveNoFileComp),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			return a.initialize(ctx, ops, strings.Join(args, ""), eject)
		}),
	}
	cmd.Flags().BoolVar(&eject, "eject", false, "Also copy the template to "+ejectedTemplate+", for editing")
	return cmd
}

func (a *app) initialize(ctx context.Context, ops *operations, template string, eject bool) error {
	existing := ""
	if present := config.Present(ops.repo.Root); len(present) > 0 {
		existing = a.events().Path(filepath.Join(ops.repo.Root, present[0]))
	}
	if existing != "" && !eject {
		return fmt.Errorf("%s exists already; edit it, or move it away first", existing)
	}
	cfg, err := ops.trust.Config()
	if err != nil {
		return err
	}
	keepsDevContainer := template == "" && !eject && len(definition.DevContainers(ops.repo.Root)) > 0
	template = cmp.Or(template, cfg.Template, toolchain.Detect(os.DirFS(ops.repo.Root), ""))
	if !slices.Contains(definition.Templates(), template) {
		return fmt.Errorf("%q is not a built-in template; use %s", template, oneOf(definition.Templates()))
	}
	hook := cfg.Hooks.PostSyncIn // that of .sandcastle.json, which the new file replaces
	if hook.Run == "" && !keepsDevContainer {
		tracked, err := ops.repo.Git(ctx, "ls-files", "-z").Records()
		if err != nil {
			return err
		}
		install := toolchain.InstallFor(template, tracked)
		hook = config.Hook{Run: install.Run, Inputs: install.Inputs}
	}
	if eject {
		dir := filepath.Join(ops.repo.Root, ejectedTemplate)
		if err := definition.Eject(template, dir); err != nil {
			return err
		}
		fmt.Fprintf(a.Out(), "Copied template %s to %s\n", template, a.events().Path(dir))
		template = ejectedTemplate
	}
	if existing != "" {
		ops.events.Say("%s is left as it is. To use the copy, set `template: %s` there.", existing, template)
		return nil
	}
	file := filepath.Join(ops.repo.Root, config.FileName)
	starter := config.Starter{
		Template: template, KeepsDevContainer: keepsDevContainer, PostSyncIn: hook,
		Templates: definition.Templates(), Addons: definition.Addons(),
	}
	if err := starter.Create(file); err != nil {
		return err
	}
	fmt.Fprintln(a.Out(), "Wrote", a.events().Path(file))
	return nil
}
