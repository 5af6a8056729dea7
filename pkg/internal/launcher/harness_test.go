package launcher_test

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
)

func TestMain(m *testing.M) { os.Exit(workflowtest.Isolate(m.Run)) }

const customAgent = "agent: {command: [my-agent]}\n"

// newSandbox returns a world whose branch topic has a running sandbox.
func newSandbox(t *testing.T, settings string) *sandboxtest.World {
	t.Helper()
	w := sandboxtest.New(t, map[string]string{"sandbox.yaml": settings})
	w.Start("topic", config.Copy)
	w.Events()
	return w
}

// tryOpen readies the named agent, or else the configured one, on topic.
func tryOpen(t *testing.T, w *sandboxtest.World, l *launcher.Launcher, name string) (*launcher.Session, error) {
	t.Helper()
	chosen, err := l.Choose(launcher.Choice{Name: name}, 0)
	assert.NilError(t, err)
	return l.Open(t.Context(), chosen, w.Open("topic"), false)
}

func open(t *testing.T, w *sandboxtest.World, l *launcher.Launcher, name string) *launcher.Session {
	t.Helper()
	session, err := tryOpen(t, w, l, name)
	assert.NilError(t, err)
	return session
}
