package start_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

type files = map[string]string

const (
	dbStack  = "services: {db: {image: db, ports: ['5432:5432']}, web: {image: web, ports: ['8000:80']}}\n"
	localEnv = "DATABASE_URL=postgres://localhost:5432/shop\n"
)

func portOf(record state.Record, service string) int {
	return record.Ports[slices.IndexFunc(record.Ports, func(port names.Port) bool { return port.Service == service })].Published
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	assert.NilError(t, err)
	return string(content)
}

func TestOurCopyOfAnEnvFileLeadsToTheSandbox(t *testing.T) {
	t.Parallel()
	for _, mode := range []config.Mode{config.Mount, config.Copy} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			w := sandboxtest.New(t, files{
				"compose.yaml": dbStack, ".gitignore": "/.env\n", ".env": localEnv, "apps/web/.env": "API=http://localhost:8000\n",
				".env.example": localEnv,
			})
			w.Start("topic", mode)
			said := w.Said()
			assert.Check(t, cmp.Contains(said, "add to .worktreeinclude and start again:\n  /.env"))
			assert.Check(t, cmp.Contains(said, "your own stack:\n  apps/web/.env: localhost:8000\nSet them"))

			w.Repo.Write(".worktreeinclude", "/.env\n")
			record := w.Start("topic", mode)
			want := strings.Replace(localEnv, "5432", fmt.Sprint(portOf(record, "db")), 1)
			assert.Equal(t, read(t, record.Worktree(), ".env"), want)
			assert.Equal(t, read(t, w.Inside(record).Path, ".env"), want)
			assert.Equal(t, read(t, w.Repo.Path, ".env"), localEnv)
			assert.Check(t, !strings.Contains(w.Said(), "differs"))
			assert.Check(t, cmp.Contains(read(t, record.HostVariablesFile()), fmt.Sprintf("postgres://localhost:%d/shop", portOf(record, "db"))))

			// When the port moves, the copy follows, and keeps the user's edit.
			w.Worktree(record).Write(".env", want+"MINE=1\n")
			w.Stop("topic")
			w.Engine.HiddenPorts = []int{portOf(record, "db")}
			record = w.Start("topic", mode)
			assert.Equal(t, read(t, record.Worktree(), ".env"), strings.Replace(localEnv, "5432", fmt.Sprint(portOf(record, "db")), 1)+"MINE=1\n")
		})
	}
}

func TestWhichStackIsFound(t *testing.T) {
	t.Parallel()
	stack := func(service string) string { return "services: {" + service + ": {image: app}}" }
	for name, c := range map[string]struct {
		files               files
		workDir, runs, said string
	}{
		"in docker/":         {files: files{"docker/compose.yaml": stack("a")}, runs: "a"},
		"a development file": {files: files{"docker/docker-compose.yml": stack("prod"), "docker/docker-compose.dev.yml": stack("a")}, runs: "a"},
		"a folder for development": {
			files: files{"docker/production/compose.yml": stack("prod"), "docker/development/compose.yml": stack("a")}, runs: "a",
		},
		"where the user is": {
			files:   files{"apps/a/compose.yaml": stack("a"), "apps/b/compose.yaml": stack("b"), "apps/b/src/main": ""},
			workDir: "apps/b/src", runs: "b",
		},
		"only an example": {files: files{"examples/compose.yaml": stack("a")}, said: "set `compose: [examples/compose.yaml]`"},
		"the dev container's": {
			files: files{
				"compose.yaml": stack("prod"), ".devcontainer/compose.yaml": stack("a"),
				".devcontainer/devcontainer.json": `{"dockerComposeFile": "compose.yaml", "service": "a"}`,
			},
			runs: "a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sandboxtest.New(t, c.files)
			w.WorkDir = c.workDir
			assert.Equal(t, strings.Join(w.Start("topic", "").AppServices(), " "), c.runs)
			assert.Check(t, cmp.Contains(w.Said(), c.said))
			w.WorkDir = ""
			assert.Equal(t, strings.Join(w.Start("topic", "").AppServices(), " "), c.runs, "from another folder")
		})
	}
}

func TestASandboxKeepsWhatItBeganWith(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, files{"docker/compose.yaml": dbStack})
	before := w.Start("old", "")
	w.Repo.Commit("compose.yaml", "services: {other: {image: app, ports: ['8000:80']}}")
	w.Repo.Commit("Gemfile", "")
	w.Repo.Commit("sandbox.yaml", "network: {hostnames: true}\nworktrees: ../app.worktrees\n")

	after := w.Start("old", "")
	assert.Equal(t, after.ProjectDigest, before.ProjectDigest)
	assert.DeepEqual(t, after.URLs(), before.URLs())
	assert.Equal(t, after.Worktree(), before.Worktree())
	assert.Check(t, cmp.Contains(w.Said(), "a new one would get the template ruby and a host name of its own"))

	// Its record can be lost, too.
	assert.NilError(t, os.WriteFile(filepath.Join(after.Dir(), "state.json"), nil, 0o600))
	assert.DeepEqual(t, w.Start("old", "").Chosen(), before.Chosen())

	fresh := w.Start("fresh/one", "")
	assert.Equal(t, fresh.Chosen().Template, "ruby")
	assert.Check(t, cmp.Regexp(`^http://fresh-one[\w-]*\.localhost:\d+$`, strings.Join(fresh.URLs(), " ")))
	assert.Equal(t, fresh.Worktree(), filepath.Join(filepath.Dir(w.Repo.Path), "app.worktrees", "fresh", "one"))

	// A repository that the sandbox makes in its code is not taken for the user's.
	w.Worktree(fresh).Git("init", "--quiet", "nested")
	repo, err := git.Open(t.Context(), filepath.Join(fresh.Worktree(), "nested"))
	assert.NilError(t, err)
	assert.Equal(t, repo.Root, w.Repo.Path)

	assert.NilError(t, w.Clean("fresh/one", teardown.Options{Worktree: true, Force: true}))
	_, err = os.Stat(fresh.Worktrees())
	assert.Check(t, os.IsNotExist(err), err)
}

func TestAFolderForWorktreesMustNotHoldTheRepository(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{"..", ".", ".git/trees"} {
		_, err := sandboxtest.New(t, files{"sandbox.yaml": "worktrees: " + dir}).TryStart(start.Request{Branch: "topic", Yes: true})
		assert.ErrorContains(t, err, "such as ../app.worktrees")
	}
}

func TestHostnamesAreSuggestedAtTheSecondSandboxAndHazardsOnce(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, files{
		"compose.yaml": dbStack, "Dockerfile": "FROM scratch",
		"package.json": `{"workspaces": ["lib"], "devDependencies": {"jest": "29"}}`,
	})
	for n, branch := range []string{"a", "b", "c"} {
		w.Start(branch, "")
		said := w.Said()
		assert.Check(t, strings.Contains(said, "hostnames: true") == (n == 1), said)
		for _, hazard := range []string{"add the line `.worktrees` to .dockerignore", "modulePathIgnorePatterns", "its workspaces", "`worktrees: ../app.worktrees`"} {
			assert.Check(t, strings.Contains(said, hazard) == (n == 0), said)
		}
	}
	w.Repo.Write(".dockerignore", ".*\r\n")
	w.Repo.Write("package.json", `{"devDependencies": {"jest": "29"}, "jest": {"roots": ["src"], "testPathIgnorePatterns": [".worktrees"]}}`)
	assert.Check(t, cmp.Len(worktree.Hazards(w.Repo.Path, filepath.Join(w.Repo.Path, ".worktrees"), nil), 0))
}

func TestAStackThatRunsNothingWithoutAProfile(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, files{"compose.yaml": `services:
  a: {image: app, profiles: [full]}
  b: {image: app, profiles: [light]}
  proxy: {image: app, profiles: [full], volumes: ["/var/run/docker.sock:/var/run/docker.sock"]}`})
	_, err := w.TryStart(start.Request{Branch: "topic", Yes: true})
	assert.ErrorContains(t, err, "choose from full, light with `variables: {COMPOSE_PROFILES: full}`")

	w.User.Answers = map[string]int{"profile": 1, "create-branch": sandboxtest.Yes}
	_, err = w.TryStart(start.Request{Branch: "topic"})
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(w.Said(), "`share: [proxy]`"))
	record := w.Start("topic", "")
	assert.Equal(t, fmt.Sprint(record.AppServices(), record.Optional), "[b] [a]")

	record, err = w.TryStart(start.Request{Branch: "topic", Yes: true, Share: []string{"proxy"}})
	assert.NilError(t, err)
	assert.DeepEqual(t, record.Optional, []string{"a", "proxy"})
}

func TestRestartingAServiceTouchesNoOther(t *testing.T) {
	t.Parallel()
	const stack = "services: {api: {image: app, environment: [A]}, db: {image: db, environment: [A]}}"
	for name, c := range map[string]struct {
		change      func(w *sandboxtest.World)
		apiReplaced bool
	}{
		"both are defined anew": {apiReplaced: true, change: func(w *sandboxtest.World) {
			w.Repo.Write("compose.yaml", strings.ReplaceAll(stack, "[A]", "[A, B]"))
			w.Repo.Write("sandbox.yaml", "env: [B=1]")
		}},
		"the others are gone": {change: func(w *sandboxtest.World) { w.Repo.Write("compose.yaml", "services: {new: {image: app}}") }},
		"the file is gone":    {change: func(w *sandboxtest.World) { w.Repo.Git("switch", "--detach", "HEAD^") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sandboxtest.New(t, files{"compose.yaml": stack})
			record := w.Start("topic", "")
			ids := func() map[string]string {
				containers, _ := w.Engine.Containers(t.Context(), record.Project)
				ids := map[string]string{}
				for _, container := range containers {
					ids[container.Service] = container.ID
				}
				return ids
			}
			before := ids()
			c.change(w)
			result, err := w.Operations().Starter.Restart(t.Context(), record, start.Request{Restart: []string{"api"}})
			assert.NilError(t, err)
			result.Link.Close()
			after := ids()
			assert.Equal(t, after["api"] != before["api"], c.apiReplaced)
			after["api"] = before["api"]
			assert.DeepEqual(t, after, before)
			assert.DeepEqual(t, w.Running(record), []string{"api", "db", "workspace"})
			if c.apiReplaced {
				w.Start("topic", "")
				assert.Check(t, ids()["db"] != before["db"], "a start applies the rest")
			}
		})
	}
}

func TestTheVersionIsTheBranchs(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, files{"Gemfile": "", ".ruby-version": "3.3.1"})
	w.Repo.Git("switch", "--create", "upgrade")
	w.Repo.Commit(".ruby-version", "3.4.2")
	w.Repo.Git("switch", "main")
	assert.Check(t, cmp.Contains(read(t, w.Start("upgrade", "").ComposeFile()), "IMAGE: ruby:3.4.2"))
}

func TestADevContainersCommandsRunUntilTheySucceedAndThenNoMore(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, files{".devcontainer.json": `{"image": "dev", "onCreateCommand": "test -e ready && echo once >>count"}`})
	record, err := w.TryStart(start.Request{Branch: "topic", Yes: true})
	assert.ErrorContains(t, err, "onCreateCommand of .devcontainer.json failed with exit code 1")
	assert.ErrorContains(t, err, "`template: minimal`")

	w.Worktree(record).Write("ready", "")
	for range 2 {
		w.Start("topic", "")
		w.Stop("topic")
	}
	assert.Equal(t, read(t, record.Worktree(), "count"), "once\n")
}

func TestABranchsOwnDefinitionBelowTheRoot(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, files{"docker/compose.yaml": "services: {trusted: {image: app}}"})
	w.Repo.Git("switch", "--create", "topic")
	w.Repo.Commit("docker/compose.yaml", "services: {proposed: {image: app}}")
	w.Repo.Git("switch", "main")
	record, err := w.TryStart(start.Request{Branch: "topic", Yes: true, BranchDefinition: true})
	assert.NilError(t, err)
	assert.DeepEqual(t, record.AppServices(), []string{"proposed"})
}
