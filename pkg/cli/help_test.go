package cli

import (
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestTheHelpHasEachCommandUnderATask(t *testing.T) {
	inRepository(t)
	help := succeeds(t, "--help")
	assert.Check(t, cmp.Regexp(`\nShip the work:\n  land .*\n(  .*\n)+  Example: sandbox land `, help))
	for _, cmd := range NewRootCommand(nil).Commands() {
		assert.Check(t, strings.Contains(help, "\n  "+cmd.Name()+" ") != cmd.Hidden, cmd.Name())
	}
	for line := range strings.Lines(help) {
		assert.Check(t, len(strings.TrimSpace(line)) <= 78, line)
	}
}

func TestEachCommandHasExamplesThatItAccepts(t *testing.T) {
	inRepository(t)
	var visit func(*cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			assert.Check(t, cmd.Hidden || cmd.Example != "", cmd.CommandPath())
			visit(cmd)
		}
	}
	visit(NewRootCommand(nil))
	for name, lines := range examples {
		for _, line := range lines {
			words, err := shellwords.Parse(line)
			assert.NilError(t, err)
			cmd, args, err := NewRootCommand(nil).Find(words)
			assert.NilError(t, err)
			cmd.SetContext(t.Context())
			assert.Check(t, strings.HasPrefix(cmd.CommandPath(), "sandbox "+name), line)
			assert.Check(t, cmd.ParseFlags(args), line)
			assert.Check(t, cmd.ValidateArgs(cmd.Flags().Args()), line)
		}
	}
}

func TestTheDashboardNeedsATerminal(t *testing.T) {
	inRepository(t)
	assertExits(t, 1, "ui", "needs a terminal", "docker sandbox list")
}
