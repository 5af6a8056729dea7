package bring_test

import (
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bring"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

const (
	briefing   = "# Where you are\n"
	repository = "/code/shop"
)

type files = map[string]string

// world is a host's home folder and a sandbox's, with a real shell between them.
type world struct {
	t            *testing.T
	host, inside string
	wanted       config.Bring
	commands     int
}

func newWorld(t *testing.T, onHost files) *world {
	t.Helper()
	w := &world{t: t, host: t.TempDir(), inside: t.TempDir()}
	t.Setenv("HOME", w.host)
	t.Setenv("USERPROFILE", w.host)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
	}
	w.write(w.host, onHost)
	return w
}

func (w *world) write(home string, contents files) {
	w.t.Helper()
	for name, content := range contents {
		assert.NilError(w.t, store.WriteFile(filepath.Join(home, name), []byte(content), 0o644))
	}
}

func (w *world) link(target, name string) {
	w.t.Helper()
	link := filepath.Join(w.host, name)
	assert.NilError(w.t, os.MkdirAll(filepath.Dir(link), 0o755))
	assert.NilError(w.t, os.Symlink(filepath.Join(w.host, target), link))
}

func (w *world) Exec(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	w.commands++
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, stderr
	return command.Run()
}

func (w *world) deliver(bundle bring.Bundle, err error) (said string) {
	w.t.Helper()
	assert.NilError(w.t, err)
	var log strings.Builder
	home := bring.Home{Executor: w, Dir: w.inside, Events: event.Reporter{}.ToLog(&log)}
	assert.NilError(w.t, home.Deliver(w.t.Context(), bundle, briefing))
	return log.String()
}

// start does what an agent's start does, and returns what the user is told.
func (w *world) start(name string) (said string) {
	w.t.Helper()
	chosen, err := agent.Choose(config.Agent{}, name, "")
	assert.NilError(w.t, err)
	return w.deliver(chosen.UserSetup(w.wanted, repository, agent.Invocation{}))
}

// all returns the sandbox's files.
func (w *world) all() files {
	w.t.Helper()
	found := files{}
	assert.NilError(w.t, fs.WalkDir(os.DirFS(w.inside), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(w.inside, name))
		found[name] = string(content)
		return err
	}))
	return found
}

func (w *world) assertHas(name string, words ...string) {
	w.t.Helper()
	content, found := w.all()[name]
	assert.Check(w.t, found, "the sandbox lacks %s", name)
	for _, word := range words {
		assert.Check(w.t, strings.Contains(content, word), "%s lacks %q:\n%s", name, word, content)
	}
}

// assertNowhere looks in the files' names too.
func (w *world) assertNowhere(words ...string) {
	w.t.Helper()
	for name, content := range w.all() {
		for _, word := range words {
			assert.Check(w.t, !strings.Contains(name+" "+content, word), "%s has %q:\n%s", name, word, content)
		}
	}
}

// instructions returns the text before the briefing, of which there must be one.
func (w *world) instructions(name string) string {
	w.t.Helper()
	content := w.all()[name]
	assert.Equal(w.t, strings.Count(content, briefing), 1, content)
	own, _, _ := strings.Cut(content, "\n<!-- docker sandbox")
	return own
}
