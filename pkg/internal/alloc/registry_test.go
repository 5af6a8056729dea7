package alloc

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestARebuiltRegistryStillHoldsEachSandboxsPorts(t *testing.T) {
	for name, remains := range map[string]string{"cut short": "{", "empty": ""} {
		t.Run(name, func(t *testing.T) {
			home, root := t.TempDir(), t.TempDir()
			t.Setenv("DOCKER_SANDBOX_HOME", home)
			states := &state.Store{Repo: &git.Repo{Root: root, CommonDir: filepath.Join(root, ".git")}}
			port := names.Port{Service: "db", Target: 5432, Protocol: "tcp"}
			port.Published = port.Choice("topic", 0)
			assert.NilError(t, states.Create(t.Context(), state.Record{
				Identity: state.Identity{ID: "old", Branch: "old", Project: "p", WorktreePath: "old", Mode: config.Copy, Engine: engine.Endpoint{Host: "h"}},
				Network:  state.Network{Ports: []names.Port{port}},
			}))
			assert.NilError(t, os.WriteFile(filepath.Join(home, "registry.json"), []byte(remains), 0o600))

			var events event.Buffer
			noContainers := func(context.Context) ([]engine.Container, error) { return nil, nil }
			registry := &Registry{States: states, Containers: noContainers, Events: event.Reporter{Sink: &events}}
			ports, err := registry.ClaimPorts(t.Context(), state.Record{Identity: state.Identity{ID: "new"}},
				PortRequest{Branch: "topic", Wanted: []names.Port{port}, InUse: noneInUse})
			assert.NilError(t, err)
			assert.Equal(t, ports[0].Published, port.Choice("topic", 1))
			assert.Equal(t, len(events.Take()), 1, "one warning")
		})
	}
}
