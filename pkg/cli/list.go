package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/docker/cli/cli/command/formatter"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func (a *app) listCommand() *cobra.Command {
	var allRepos, quiet bool
	var format string
	cmd := &cobra.Command{
		Use:               "list [OPTIONS]",
		Aliases:           []string{"ls"},
		Short:             "List sandboxes",
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				ops, err := a.operations(ctx)
				if err != nil && !allRepos {
					return err
				}
				infos, err := ops.lister.List(ctx, allRepos)
				if err != nil {
					return err
				}
				if err := a.printList(infos, listFormat(format, quiet, allRepos)); err != nil {
					return usage(cmd, "--format: %v", err)
				}
				return nil
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&allRepos, "all-repos", false, "List the sandboxes of every repository")
	flags.BoolVarP(&quiet, "quiet", "q", false, "Print only the branches")
	flags.StringVar(&format, "format", "table", "Output format: table, json or a Go template")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"table", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func listFormat(format string, quiet, allRepos bool) formatter.Format {
	switch {
	case quiet:
		return "{{.Branch}}"
	case format != "table":
		return formatter.Format(format)
	case allRepos:
		return "table {{.Repository}}\t{{.Branch}}\t{{.State}}\t{{.Mode}}\t{{.PortList}}\t{{.AgentStatus}}"
	}
	return "table {{.Branch}}\t{{.State}}\t{{.Mode}}\t{{.PortList}}\t{{.Folder}}\t{{.AgentStatus}}"
}

func (a *app) printList(infos []inventory.Info, format formatter.Format) error {
	header := &listRow{}
	header.Header = formatter.SubHeaderContext{
		"ID": "ID", "Branch": "BRANCH", "Project": "PROJECT", "State": "STATE", "Mode": "MODE", "Worktree": "WORKTREE", "Folder": "WORKTREE",
		"NREPLPort": "NREPL PORT", "Ports": "PORTS", "PortList": "PORTS", "Base": "BASE", "Repository": "REPOSITORY", "Engine": "ENGINE",
		"Problem": "PROBLEM", "Agent": "AGENT", "AgentStatus": "AGENT", "AgentState": "AGENT STATE", "LastMessage": "LAST MESSAGE",
		"Cost": "COST", "PullRequest": "PULL REQUEST", "URLs": "URLS",
	}
	output := formatter.Context{Output: a.Out(), Format: format}
	return output.Write(header, func(write func(formatter.SubContext) error) error {
		for _, info := range infos {
			if err := write(&listRow{Info: info, workDir: a.events().WorkDir}); err != nil {
				return err
			}
		}
		return nil
	})
}

type listRow struct {
	formatter.HeaderContext
	inventory.Info
	workDir string
}

func (r *listRow) MarshalJSON() ([]byte, error) { return json.Marshal(r.Info) }

func (r *listRow) Folder() string { return text.ShortPath(r.workDir, r.Worktree) }

func (r *listRow) AgentStatus() string {
	if r.Agent == "" {
		return ""
	}
	return fmt.Sprintf("%s (%s)", r.AgentState, r.Agent)
}

func (r *listRow) PortList() string {
	ports := make([]string, len(r.Ports))
	for i, port := range r.Ports {
		ports[i] = fmt.Sprintf("%s:%d", port.Service, port.Published)
	}
	return strings.Join(ports, ", ")
}
