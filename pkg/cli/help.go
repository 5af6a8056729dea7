package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// section is the commands for one thing that a user does. The help shows the first example of its first command.
type section struct {
	title    string
	commands []*cobra.Command
}

func (a *app) sections() []section {
	return []section{
		{"Work on a branch", []*cobra.Command{
			a.startCommand(), a.shellCommand(), a.execCommand(), a.openCommand(), a.logsCommand(), a.restartCommand(),
		}},
		{"Hand work to an agent", []*cobra.Command{
			a.runCommand(), a.claudeCommand(), a.agentCommand(), a.loginCommand(), a.mcpCommand(),
		}},
		{"Keep track", []*cobra.Command{
			a.uiCommand(), a.listCommand(), a.inspectCommand(), a.attachCommand(), a.waitCommand(),
		}},
		{"Review and undo", []*cobra.Command{
			a.diffCommand(), a.checkpointCommand(), a.rewindCommand(), a.syncOutCommand(), a.syncInCommand(),
		}},
		{"Ship the work", []*cobra.Command{a.landCommand(), a.publishCommand(), a.checkCommand(), a.scenarioCommand()}},
		{"Tidy up", []*cobra.Command{a.cleanCommand(), a.stopCommand(), a.pruneCommand(), a.dfCommand()}},
		{"Look into a stack", []*cobra.Command{
			a.portCommand(), a.envCommand(), a.configCommand(), a.composeCommand(), a.networkCommand(),
		}},
		{"Set up", []*cobra.Command{a.doctorCommand(), a.initCommand(), a.installCommand(), a.versionCommand()}},
	}
}

// examples has command lines by their command, without "docker sandbox".
var examples = map[string][]string{
	"start":   {"start feature/login -d", "start retry -d --from-checkpoint feature/login:auto-3"},
	"shell":   {"shell feature/login", "shell feature/login --service db"},
	"exec":    {"exec feature/login -- npm test"},
	"open":    {"open feature/login", "open feature/login api --print"},
	"logs":    {"logs feature/login api --tail 50", "logs feature/login --agent", "logs issue-12 --swarm"},
	"restart": {"restart feature/login api --build"},

	"run": {
		"run fix/typo -d -p 'Fix the typo on the first page'", "run fix/typo --resume -p 'Keep the old address too'",
		"run --label ready --parallel 3", "run --label ready --swarm",
	},
	"claude": {"claude feature/login", "claude feature/login -- --continue"},
	"agent":  {"agent feature/login --agent codex"},
	"login":  {"login", "login codex"},
	"mcp":    {"mcp"},

	"ui":      {"ui", "ui --all-repos"},
	"list":    {"list", "list --format '{{.Branch}} {{.AgentState}}'"},
	"inspect": {"inspect feature/login"},
	"attach":  {"attach feature/login"},
	"wait":    {"wait fix/typo feature/login --any"},

	"diff":       {"diff fix/typo --stat", "diff fix/typo -- docs"},
	"checkpoint": {"checkpoint feature/login seeded", "checkpoint feature/login --list"},
	"rewind":     {"rewind feature/login", "rewind feature/login seeded --data-only"},
	"sync-out":   {"sync-out feature/login"},
	"sync-in":    {"sync-in feature/login --uncommitted"},

	"land":               {"land fix/typo feature/login --verify 'npm test'", "land fix/typo --squash --clean"},
	"publish":            {"publish feature/login", "publish feature/login --wait -d"},
	"check":              {"check"},
	"scenario":           {"scenario list"},
	"scenario list":      {"scenario list"},
	"scenario coverage":  {"scenario coverage"},
	"scenario provision": {"scenario provision login"},
	"scenario run":       {"scenario run login"},
	"scenario verify":    {"scenario verify login"},

	"clean": {"clean fix/typo --worktree"},
	"stop":  {"stop feature/login", "stop feature/login --agent", "stop --all", "stop --all --swarm"},
	"prune": {"prune --dry-run", "prune --images --caches"},
	"df":    {"df", "df --format json"},

	"port":        {"port feature/login db"},
	"env":         {"env feature/login"},
	"config":      {"config feature/login"},
	"compose":     {"compose feature/login -- ps"},
	"network":     {"network log feature/login"},
	"network log": {"network log feature/login"},

	"doctor":  {"doctor --deep"},
	"init":    {"init", "init node --eject"},
	"install": {"install --name box"},
	"version": {"version"},
}

// addExamples gives the commands below cmd theirs. path is that of cmd, from below the root.
func addExamples(cmd *cobra.Command, path string) {
	for _, sub := range cmd.Commands() {
		name := strings.TrimSpace(path + " " + sub.Name())
		if lines := examples[name]; len(lines) > 0 {
			sub.Example = text.Indent("docker sandbox " + strings.Join(lines, "\ndocker sandbox "))
		}
		addExamples(sub, name)
	}
}

// groupHelp has the root's help list its commands by section. The commands below keep Docker's layout.
func groupHelp(root *cobra.Command, sections []section) {
	standard := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd != root {
			standard(cmd, args)
			return
		}
		out, path := cmd.OutOrStdout(), cmd.CommandPath()
		fmt.Fprintf(out, "Usage:  %s COMMAND\n\n%s\n", path, cmd.Short)
		for _, s := range sections {
			fmt.Fprintf(out, "\n%s:\n", s.title)
			for _, sub := range s.commands {
				fmt.Fprintf(out, "  %-11s %s\n", sub.Name(), sub.Short)
			}
			fmt.Fprintf(out, "  Example: %s %s\n", path, examples[s.commands[0].Name()][0])
		}
		fmt.Fprintf(out, "\nRun '%s COMMAND --help' for a command's options and examples.\n", path)
	})
}
