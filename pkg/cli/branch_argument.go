package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// afterBranch is what a command takes after its BRANCH, and so what else its first argument may be.
type afterBranch int

const (
	nothingElse    afterBranch = iota // or more branches
	someServices                      // services of the sandbox
	wordsAfterDash                    // only after "--"
	aCommandLine                      // with or without "--"
	aName                             // one, of the user's choice
)

// optionalBranches lists the commands whose BRANCH may be left out inside a sandbox's worktree.
var optionalBranches = map[afterBranch][]string{
	nothingElse: {
		"start", "stop", "inspect", "env", "config", "shell", "network log",
		"run", "publish", "attach", "wait", "sync-in", "sync-out",
	},
	someServices:   {"restart", "logs", "port", "open"},
	wordsAfterDash: {"agent", "claude", "diff"},
	aCommandLine:   {"exec", "compose"},
	aName:          {"checkpoint"},
}

// supplyBranches has those commands see the branch as their first argument, whether or not the user gave it.
func (a *app) supplyBranches(root *cobra.Command) {
	for after, paths := range optionalBranches {
		for _, path := range paths {
			cmd, _, _ := root.Find(strings.Fields(path))
			a.supplyBranch(cmd, after)
		}
	}
}

func (a *app) supplyBranch(cmd *cobra.Command, after afterBranch) {
	help := "Inside a sandbox's worktree, BRANCH may be left out."
	if cmd.Name() == "run" {
		help = "Inside a sandbox's worktree, BRANCH may be left out if there is a prompt."
	}
	cmd.Long = cmp.Or(cmd.Long, cmd.Short+".") + "\n\n" + help

	var full []string
	var here *state.Record
	validate, prepare, run := cmd.Args, cmd.PreRunE, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		if full = args; a.relayedBy != nil || !takesBranch(cmd) || !mayLackBranch(after, len(args), cmd.ArgsLenAtDash()) {
			return validate(cmd, full)
		}
		var sandboxes []state.Record
		if repo, err := a.repository(cmd.Context()); err == nil {
			here, sandboxes = sandboxHere(cmd, repo), allSandboxes(cmd, repo)
		}
		switch {
		case !lacksBranch(after, args, cmd.ArgsLenAtDash(), here, sandboxes):
		case here != nil:
			full = slices.Concat([]string{here.Branch}, args)
		default:
			return usage(cmd, "name a branch, or run %q inside a sandbox's worktree", cmd.CommandPath())
		}
		return validate(cmd, full)
	}
	if prepare != nil {
		cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return prepare(cmd, full) }
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		err := run(cmd, full)
		if _, unknown := errors.AsType[*lookup.NotFoundError](err); unknown && after == someServices && here != nil {
			return fmt.Errorf("%w\nIt is also no service of sandbox %q, which has %s",
				err, here.Branch, strings.Join(here.Services, ", "))
		}
		return err
	}
}

// takesBranch reports whether a command, with its flags, works on a branch.
func takesBranch(cmd *cobra.Command) bool {
	flags := cmd.Flags()
	if cmd.Name() == "run" { // without a prompt, it would begin on every open issue
		isBatch := flags.Changed("issue") || flags.Changed("label")
		return !isBatch && (flags.Changed("prompt") || flags.Changed("prompt-file"))
	}
	all, _ := flags.GetBool("all")
	onSwarm, _ := flags.GetBool("swarm") // whose branches are no sandboxes here
	return !all && !onSwarm
}

// mayLackBranch is false if the form of the arguments shows that the first is the branch.
// beforeDash is negative if there is no "--".
func mayLackBranch(after afterBranch, count, beforeDash int) bool {
	switch after {
	case someServices:
		return true
	case wordsAfterDash:
		return count == 0 || beforeDash == 0
	case aCommandLine:
		return beforeDash <= 0
	case aName:
		return count <= 1
	}
	return count == 0
}

// lacksBranch decides the cases that mayLackBranch leaves open. here is nil outside a sandbox's worktree.
func lacksBranch(after afterBranch, args []string, beforeDash int, here *state.Record, sandboxes []state.Record) bool {
	if len(args) == 0 {
		return true
	}
	namesSandbox := slices.ContainsFunc(sandboxes, func(sandbox state.Record) bool { return sandbox.Branch == args[0] })
	switch {
	case after == someServices:
		return here != nil && !namesSandbox && slices.Contains(slices.Concat(here.Services, here.Optional), args[0])
	case beforeDash == 0: // a program or a path may have a sandbox's name
		return here != nil || !namesSandbox
	}
	return here != nil && !namesSandbox
}

// sandboxHere returns the sandbox whose worktree holds the working folder, or nil.
func sandboxHere(cmd *cobra.Command, repo *git.Repo) *state.Record {
	dir, _ := os.Getwd()
	if record, found, _ := lookup.InFolder(cmd.Context(), newStore(repo, event.Reporter{}), dir); found {
		return &record
	}
	return nil
}

func allSandboxes(cmd *cobra.Command, repo *git.Repo) []state.Record {
	records, _ := newStore(repo, event.Reporter{}).All(cmd.Context())
	return records
}
