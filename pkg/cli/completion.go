package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// A completer lists the candidates for one argument. It asks no engine, so that
// the shell stays quick.
type completer func(cmd *cobra.Command, repo *git.Repo, args []string) []string

// complete uses one completer for each argument. A nil one ends the completions;
// otherwise the last one repeats.
func complete(completers ...completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		var candidates []string
		if list := completers[min(len(args), len(completers)-1)]; list != nil {
			dir, _ := os.Getwd()
			if repo, err := openRepo(cmd.Context(), dir); err == nil {
				candidates = list(cmd, repo, args)
			}
		}
		return slices.DeleteFunc(candidates, func(candidate string) bool {
			return !strings.HasPrefix(candidate, prefix) || slices.Contains(args, candidate)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func sandboxes(cmd *cobra.Command, repo *git.Repo, _ []string) (names []string) {
	for _, record := range allSandboxes(cmd, repo) {
		names = append(names, record.Branch)
	}
	return names
}

func serviceNames(cmd *cobra.Command, repo *git.Repo, args []string) []string {
	for _, record := range allSandboxes(cmd, repo) {
		if len(args) > 0 && record.Branch == args[0] {
			return record.Services
		}
	}
	if here := sandboxHere(cmd, repo); here != nil {
		return here.Services
	}
	return nil
}

// sandboxesOrServices is for a first argument, which inside a worktree may be a service.
func sandboxesOrServices(cmd *cobra.Command, repo *git.Repo, _ []string) []string {
	return slices.Concat(sandboxes(cmd, repo, nil), serviceNames(cmd, repo, nil))
}

// serviceOfSandbox is for a command that takes one service, which the first argument may have been.
func serviceOfSandbox(cmd *cobra.Command, repo *git.Repo, args []string) []string {
	if !slices.Contains(sandboxes(cmd, repo, nil), args[0]) {
		return nil
	}
	return serviceNames(cmd, repo, args)
}

func checkpointsOf(sandbox state.Record) (names []string) {
	list, _ := checkpoint.List(sandbox, event.Reporter{})
	for _, c := range list {
		names = append(names, c.Name)
	}
	return names
}

func checkpointNames(cmd *cobra.Command, repo *git.Repo, args []string) []string {
	for _, sandbox := range allSandboxes(cmd, repo) {
		if sandbox.Branch == args[0] {
			return checkpointsOf(sandbox)
		}
	}
	return nil
}

// allCheckpoints gives each as BRANCH:NAME.
func allCheckpoints(cmd *cobra.Command, repo *git.Repo, _ []string) (names []string) {
	for _, sandbox := range allSandboxes(cmd, repo) {
		for _, name := range checkpointsOf(sandbox) {
			names = append(names, sandbox.Branch+":"+name)
		}
	}
	return names
}

// filesAfterDash leaves what follows a "--" to the shell, which completes file names.
func filesAfterDash(before cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		// ArgsLenAtDash cannot tell, since cobra has parsed the line with a "--" of its own at the end.
		if len(args) > 0 || slices.Contains(os.Args, "--") {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return before(cmd, args, prefix)
	}
}

func branches(cmd *cobra.Command, repo *git.Repo, _ []string) (names []string) {
	prefixes := []string{git.BranchRef(""), git.RemoteRef(repo.Remote(""), "")}
	refs, _ := repo.Refs(cmd.Context(), prefixes...)
	for ref := range refs {
		for _, prefix := range prefixes {
			if name, ok := strings.CutPrefix(ref, prefix); ok && name != "HEAD" {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func scenarios(cmd *cobra.Command, repo *git.Repo, _ []string) (targets []string) {
	dir, _ := os.Getwd()
	checkout, _ := repo.Containing(cmd.Context(), dir)
	if checkout == nil {
		return nil
	}
	all, _ := scenario.LoadAll(checkout.Root)
	for _, s := range all {
		targets = append(targets, s.Target)
	}
	return targets
}
