package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/flags"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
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
	for _, name := range []string{"network log", "scenario list", "scenario coverage"} {
		cmd, _, err := NewRootCommand(nil).Find(strings.Fields(name))
		assert.NilError(t, err)
		assert.Check(t, cmd.Flags().Set("format", "table"), name)
	}
}

// list takes any text as a template, so only its output shows that it knows the two words.
func TestListTakesTheFormatsTableAndJSON(t *testing.T) {
	home := t.TempDir()
	t.Setenv("DOCKER_SANDBOX_HOME", filepath.Join(home, "state"))
	t.Setenv("DOCKER_CONFIG", filepath.Join(home, "docker"))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	emptyEngine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") }))
	defer emptyEngine.Close()
	host := "tcp://" + emptyEngine.Listener.Addr().String()
	t.Setenv("DOCKER_HOST", host)
	t.Setenv("DOCKER_TLS_VERIFY", "")
	repo := gittest.Empty(t, filepath.Join(home, "app"))
	repo.Write(".git/sandbox/topic-1/state.json", fmt.Sprintf(`{"version": 1, "data": {
		"id": "topic-1", "branch": "topic", "project": "app-topic-1", "mode": "copy",
		"worktree": ".worktrees/topic", "engine": {"host": %q}
	}}`, host))
	t.Chdir(repo.Path)

	list := func(format string) string {
		var out strings.Builder
		dockerCLI, err := command.NewDockerCli(command.WithOutputStream(&out), command.WithErrorStream(io.Discard))
		assert.NilError(t, err)
		assert.NilError(t, dockerCLI.Initialize(flags.NewClientOptions()))
		root := NewRootCommand(dockerCLI)
		root.SetArgs([]string{"list", "--format", format})
		assert.NilError(t, root.ExecuteContext(t.Context()))
		return out.String()
	}

	assert.Check(t, cmp.Regexp(`^BRANCH +STATE +MODE .*\ntopic +\w+ +copy .*\n$`, list("table")))
	var row struct{ Branch, Mode string }
	assert.NilError(t, json.Unmarshal([]byte(list("json")), &row))
	assert.Equal(t, row.Branch+" "+row.Mode, "topic copy")
}
