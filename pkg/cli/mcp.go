package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Let an agent on the host use sandboxes, as an MCP server",
		Long: `Let an agent on the host use sandboxes, as an MCP server.

It speaks on stdin and stdout, and serves the repository that it is started in. A client
cannot force, share the host, approve a definition, publish or land.`,
		Args:              between(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			program, err := a.program(cmd)
			if err != nil {
				return err
			}
			if a.In().IsTerminal() {
				a.events().Say("Waiting for an MCP client on stdin. To give it to Claude Code: " +
					"claude mcp add sandbox -- docker sandbox mcp")
			}
			return interruptible(cmd.Context(), func(ctx context.Context) error {
				server := &mcpserver.Server{Version: currentVersion(), Run: program.Run}
				// Outside a repository each call fails, which the client shows better than a server that does not start.
				if repo, err := a.repository(ctx); err == nil {
					server.Dir = repo.Root
				}
				return server.Serve(ctx, a.In(), a.Out())
			})
		},
	}
}
