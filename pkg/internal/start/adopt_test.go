package start_test

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

func TestARefusedStackMakesNothing(t *testing.T) {
	t.Parallel()
	const privileged = "services: {app: {image: app, privileged: true}}"
	for name, c := range map[string]struct {
		files   map[string]string
		share   []string
		refusal string
	}{
		"it reaches the host": {files: map[string]string{"compose.yaml": privileged}, refusal: "pass --share app"},
		"it cannot be contained, even if shared": {
			files:   map[string]string{"compose.yaml": privileged, "sandbox.yaml": "network:\n  allow:\n"},
			share:   []string{"app"},
			refusal: `service "app" cannot be contained`,
		},
		"there are two": {
			files:   map[string]string{"compose.yaml": privileged, "compose.dev.yaml": "services: {dev: {image: dev}}"},
			refusal: "[compose.dev.yaml]; set `compose`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sandboxtest.New(t, c.files)
			_, err := w.TryStart(start.Request{Branch: "topic", Yes: true, Share: c.share})
			assert.ErrorContains(t, err, c.refusal)
			assert.Equal(t, w.Repo.Git("branch", "--list", "topic"), "")
			assert.Assert(t, !w.Operations().States.Exists(t.Context(), "topic"))
		})
	}
}

func TestAStartUsesOnlyTheDefinitionThatWasApproved(t *testing.T) {
	t.Parallel()
	stackOf := func(service string) string { return "services: {" + service + ": {image: app}}\n" }
	w := sandboxtest.New(t, map[string]string{"compose.yaml": stackOf("trusted")})
	w.Repo.Git("switch", "--create", "topic")
	w.Repo.Commit("compose.yaml", stackOf("proposed"))
	w.Repo.Git("switch", "main")

	for _, step := range []struct {
		edit    string
		approve bool
		runs    string
		notices int
	}{
		{runs: "trusted", notices: 1},
		{approve: true, runs: "proposed"},
		{runs: "proposed"},
		{edit: "unseen", runs: "proposed", notices: 1},
	} {
		if step.edit != "" {
			w.Repo.Write(".worktrees/topic/compose.yaml", stackOf(step.edit))
		}
		record, err := w.TryStart(start.Request{Branch: "topic", Yes: true, BranchDefinition: step.approve})
		assert.NilError(t, err)
		assert.DeepEqual(t, record.AppServices(), []string{step.runs})
		said := w.Said()
		assert.Equal(t, strings.Count(said, "--branch-definition"), step.notices, said)
		assert.Equal(t, strings.Contains(said, "-"+stackOf("trusted")+"+"+stackOf("proposed")), step.approve, said)
	}
}

func TestADefinitionFromSyncOutBlocksEveryStartUntilItIsApproved(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, map[string]string{"compose.yaml": "services: {trusted: {image: app}}\n"})
	record := w.Start("main", "")
	w.Inside(record).Commit("compose.yaml", "services: {proposed: {image: app}}\n")
	_, err := w.Open("main").SyncOut(t.Context())
	assert.NilError(t, err)

	for _, branch := range []string{"main", "other"} {
		_, err := w.TryStart(start.Request{Branch: branch, Yes: true})
		assert.ErrorContains(t, err, "in compose.yaml; undo that")
	}
	assert.DeepEqual(t, w.Running(record), []string{"trusted", "workspace"})

	record, err = w.TryStart(start.Request{Branch: "main", BranchDefinition: true})
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(w.Said(), "+services: {proposed"))
	assert.DeepEqual(t, record.AppServices(), []string{"proposed"})
}

func TestABindThatBecomesALinkDuringAStartIsRefused(t *testing.T) {
	t.Parallel()
	// The hook runs after the first check of the paths, and before the service starts.
	w := sandboxtest.New(t, map[string]string{
		"compose.yaml": "services: {app: {image: app, volumes: [./site:/site]}}",
		"sandbox.yaml": fmt.Sprintf("hooks: {postSyncIn: rm -r site; ln -s '%s' site}", t.TempDir()),
		"site/index":   "index",
	})
	const refusal = `service "app" binds "site", which leaves the worktree through a symbolic link`
	record, err := w.TryStart(start.Request{Branch: "topic", Yes: true})
	assert.ErrorContains(t, err, refusal)
	assert.DeepEqual(t, w.Running(record), []string{"workspace"})

	w.Stop("topic")
	_, err = w.TryStart(start.Request{Branch: "topic"})
	assert.ErrorContains(t, err, refusal)
	assert.Check(t, cmp.Len(w.Running(record), 0))

	assert.NilError(t, w.Clean("topic", teardown.Options{}), "a failed start can be cleaned")
	assert.Assert(t, !w.Operations().States.Exists(t.Context(), "topic"))
}

func TestAStartSaysHowTheCopyDiffersAndWhatWouldHelp(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, map[string]string{".gitignore": "vendor/\n", "vendor/runtime/Dockerfile": "FROM scratch\n", "compose.yaml": `
services:
  app: {build: vendor/runtime, volumes: [".:/app"], ports: ["8000:80"]}
  worker: {build: vendor/runtime, environment: {API_URL: "http://localhost:8000"}}`})
	record := w.Start("topic", "")

	said := w.Said()
	for _, line := range []string{
		"Running a private copy of compose.yaml",
		fmt.Sprint("ports: app 8000 is now ", record.Ports[0].Published),
		"rewritten localhost URLs: worker API_URL",
		"taken from the main checkout, read-only: vendor/runtime",
		"The code of worker is baked",
		"add `workspace: {service: app}`",
	} {
		assert.Check(t, cmp.Contains(said, line))
	}
	saved, err := w.Open("topic").Stack().SavedProject(t.Context())
	assert.NilError(t, err)
	assert.Equal(t, saved.Services["worker"].Build.Context, w.Repo.Join("vendor/runtime"))
}

func TestOriginalPortsAreTakenOnlyIfFree(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NilError(t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	w := sandboxtest.New(t, map[string]string{"compose.yaml": fmt.Sprintf(
		"services: {api: {image: api, ports: ['%d:80'], environment: {URL: 'http://localhost:%[1]d'}}}", port)})
	try := func(branch string, original bool) (int, error) {
		record, err := w.TryStart(start.Request{Branch: branch, Yes: true, OriginalPorts: &original})
		if err != nil {
			return 0, err
		}
		return record.Ports[0].Published, nil
	}
	refusal := fmt.Sprintf("port %d of api is in use or belongs to another sandbox", port)

	_, err = try("one", true)
	assert.ErrorContains(t, err, refusal)
	assert.Assert(t, !w.Operations().States.Exists(t.Context(), "one"))
	assert.NilError(t, listener.Close())

	published, err := try("one", true)
	assert.NilError(t, err)
	assert.Equal(t, published, port)
	assert.Check(t, !strings.Contains(w.Said(), "rewritten"))
	_, err = try("two", true)
	assert.ErrorContains(t, err, refusal)

	published, err = try("one", false)
	assert.NilError(t, err)
	assert.Check(t, published != port)
}

func TestIncludedFilesArriveOnceAndThenBelongToTheSandbox(t *testing.T) {
	t.Parallel()
	for _, mode := range []config.Mode{config.Mount, config.Copy} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			w := sandboxtest.New(t, map[string]string{".gitignore": ".env\n*.key\n*.log", ".worktreeinclude": ".env\n*.key\nuntracked.txt"})
			included := []string{".env", "config/dev/my app.key"}
			all := append([]string{"build.log", "untracked.txt"}, included...)
			for _, name := range all {
				w.Repo.Write(name, "from the host\n")
			}
			record := w.Start("topic", mode)
			inside := w.Inside(record)
			for _, name := range all {
				for _, path := range []string{inside.Join(name), w.Worktree(record).Join(name)} {
					_, err := os.Stat(path)
					assert.Check(t, (err == nil) == slices.Contains(included, name), path)
				}
			}

			inside.Write(".env", "edited")
			w.Stop("topic")
			w.Start("topic", "")
			assert.Equal(t, inside.Read(".env"), "edited")
			assert.Equal(t, w.Repo.Read(".env"), "from the host\n")
		})
	}
}
