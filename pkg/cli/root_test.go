package cli

import (
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gotest.tools/v3/assert"
)

// eachFlag visits the flags of cmd and of all commands below it.
func eachFlag(cmd *cobra.Command, visit func(where string, flag *pflag.Flag)) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { visit(cmd.CommandPath()+" --"+flag.Name, flag) })
	for _, sub := range cmd.Commands() {
		eachFlag(sub, visit)
	}
}

func TestFlagsAgreeAcrossCommands(t *testing.T) {
	shorthands := map[string]string{}
	eachFlag(NewRootCommand(nil), func(where string, flag *pflag.Flag) {
		assert.Check(t, unicode.IsUpper(rune(flag.Usage[0])) && !strings.HasSuffix(flag.Usage, "."), "%s: %q", where, flag.Usage)
		if other, seen := shorthands[flag.Name]; seen {
			assert.Check(t, other == flag.Shorthand, "%s has another shorthand elsewhere", where)
		}
		shorthands[flag.Name] = flag.Shorthand
		if flag.Name == "format" {
			assert.Check(t, flag.Value.Set("json"), where)
		}
	})
}

func TestListingsTakeTheFormatTable(t *testing.T) {
	for _, name := range []string{"list", "network log", "scenario list", "scenario coverage"} {
		cmd, _, err := NewRootCommand(nil).Find(strings.Fields(name))
		assert.NilError(t, err)
		assert.Check(t, cmd.Flags().Set("format", "table"), name)
	}
}
