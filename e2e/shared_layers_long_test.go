//go:build long

package e2e

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"

	"gotest.tools/v3/assert"
)

var gitLayer = regexp.MustCompile(`docker-sandbox/git:\w+`)

// Clones share our layers, as the jobs on a Swarm's node do, and know nothing of each other's sandboxes.
func TestAnotherCloneTakesOrRemovesALayerAtTheWorstMoment(t *testing.T) {
	t.Parallel()
	proxy := newEngineProxy(t, "unix", filepath.Join(newUser(t).home, "engine.sock"))
	var wasRemoved, wasTaken atomic.Bool
	r, unique := newStackRepo(t, idleAnchor+`
services:
  app:
    <<: *idle
    build: {context: ., args: [IDLE_IMAGE, UNIQUE]}
    volumes: [".:/app"]
`)
	proxy.observe = func(data []byte) {
		switch layer := string(gitLayer.Find(data)); {
		case layer == "":
		case bytes.Contains(data, []byte(`"HostConfig"`)) && !wasRemoved.Swap(true):
			assert.Check(t, exec.Command("docker", "rmi", layer).Run())
		case bytes.HasPrefix(data, []byte("DELETE ")) && !wasTaken.Swap(true):
			assert.Check(t, exec.Command("docker", "create", "--name", unique, layer).Run())
			t.Cleanup(func() {
				assert.Check(t, exec.Command("docker", "rm", unique).Run())
				_ = exec.Command("docker", "rmi", layer).Run()
			})
		}
	}
	r.commitFiles(map[string]string{
		"sandbox.yaml": "workspace: {service: app}",
		"Dockerfile":   "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\nARG UNIQUE\nRUN echo $UNIQUE >/unique\n",
	})
	watched := r.with("DOCKER_HOST=" + proxy.host)

	watched.start("topic")
	assert.Equal(t, watched.sh("topic", "cat /unique"), unique)
	watched.must("clean", "topic", "--images")
	assert.Assert(t, wasRemoved.Load() && wasTaken.Load())
}
