package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/flags"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// inRepository moves to a new repository with one commit. No engine answers there.
func inRepository(t *testing.T) gittest.Dir {
	t.Helper()
	home := gittest.Dir{T: t, Path: t.TempDir()}
	home.Write("gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	t.Setenv("GIT_CONFIG_GLOBAL", home.Join("gitconfig"))
	t.Setenv("DOCKER_SANDBOX_HOME", home.Join("state"))
	t.Setenv("DOCKER_CONFIG", home.Join("docker"))
	t.Setenv("DOCKER_HOST", "unix://"+home.Join("absent.sock"))
	t.Setenv("DOCKER_TLS_VERIFY", "")
	t.Setenv("XDG_CACHE_HOME", home.Join("cache"))
	repo := gittest.Init(t, home.Join("app"))
	t.Chdir(repo.Path)
	return repo
}

// finished is a command that has ended. Its stderr includes the message that Main would print.
type finished struct {
	code           int
	stdout, stderr string
}

// sandbox runs a command line, whose words are separated by single spaces.
func sandbox(t *testing.T, line string) finished {
	t.Helper()
	var stdout, stderr strings.Builder
	dockerCLI, err := command.NewDockerCli(command.WithOutputStream(&stdout), command.WithErrorStream(&stderr))
	assert.NilError(t, err)
	assert.NilError(t, dockerCLI.Initialize(flags.NewClientOptions()))
	root := NewRootCommand(dockerCLI)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	root.SetArgs(strings.Split(line, " "))
	code, message := outcome(root.ExecuteContext(t.Context()))
	return finished{code: code, stdout: stdout.String(), stderr: stderr.String() + message}
}

// succeeds returns the command's output.
func succeeds(t *testing.T, line string) string {
	t.Helper()
	result := sandbox(t, line)
	assert.Equal(t, result.code, 0, result.stderr)
	return result.stdout
}

func assertHas(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		assert.Check(t, cmp.Contains(text, word))
	}
}

// assertRefused checks for a failure that is explained in a line or two, and nothing else.
func assertRefused(t *testing.T, line string, words ...string) {
	t.Helper()
	result := sandbox(t, line)
	assert.Check(t, result.code == exitFailed && result.stdout == "" && strings.Count(result.stderr, "\n") <= 1, "%s: %+v", line, result)
	assertHas(t, result.stderr, words...)
}

func assertNothingMade(t *testing.T, repo gittest.Dir) {
	t.Helper()
	assert.Check(t, cmp.Equal(repo.Git("for-each-ref", "--format=%(refname)"), "refs/heads/main"))
	for _, pattern := range []string{".worktrees", ".git/worktrees", ".git/sandbox/*/state.json"} {
		made, _ := filepath.Glob(repo.Join(pattern))
		assert.Check(t, cmp.Len(made, 0))
	}
}

func TestBadUsage(t *testing.T) {
	inRepository(t)
	for line, word := range map[string]string{
		"start":                  "start",
		"start topic --wrong":    "--wrong",
		"start topic --use both": "--use",
		"starx":                  "starx",
		"check --timeout -1s":    "--timeout",
		"init cobol":             `"cobol"`,
	} {
		result := sandbox(t, line)
		assert.Check(t, cmp.Equal(result.code, exitUsage), line)
		assertHas(t, result.stderr, word)
	}
}

func TestStartNeedsAnEngine(t *testing.T) {
	repo := inRepository(t)
	assertRefused(t, "start topic -d -y", "Docker", "absent.sock")
	assertNothingMade(t, repo)
}

func TestStartNeedsARepositoryWithACommit(t *testing.T) {
	inRepository(t)
	folder := t.TempDir()
	t.Chdir(folder)
	assertRefused(t, "start topic -d -y", "git repository")
	gittest.Empty(t, folder)
	assertRefused(t, "start topic -d -y", "no commits")
}

func TestGitTooOld(t *testing.T) {
	inRepository(t)
	realGit, err := exec.LookPath("git")
	assert.NilError(t, err)
	folder := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ncase \" $* \" in *' version '*) echo git version 2.30.2; exit; esac\nexec %q \"$@\"\n", realGit)
	assert.NilError(t, os.WriteFile(filepath.Join(folder, "git"), []byte(script), 0o755))
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	assertRefused(t, "start topic -d -y", "2.30", "2.38")
}

func TestBadConfiguration(t *testing.T) {
	repo := inRepository(t)
	repo.Write(".sandcastle.json", `{"postSyncIn": `)
	assertRefused(t, "start topic -d -y", ".sandcastle.json")
	assert.NilError(t, os.Remove(".sandcastle.json"))

	for yaml, words := range map[string][]string{
		"base: main\naddons: [postgres\n":  {"sandbox.yaml"},
		"base: main\ntemplat: minimal\n":   {"sandbox.yaml", "line 2", "templat", `"template"`},
		"template: cobol\n":                {"cobol", "minimal"},
		"addons: [oracle]\n":               {"oracle", "postgres"},
		"compose: [docker-compose.yaml]\n": {"compose"},
	} {
		repo.Write("sandbox.yaml", yaml)
		assertRefused(t, "start topic -d -y", words...)
	}
	assertNothingMade(t, repo)
}

// storeSandbox writes the record of a sandbox "topic", whose only service is the workspace.
func storeSandbox(repo gittest.Dir) {
	repo.Git("branch", "topic")
	repo.Write(".git/sandbox/topic-1/state.json", fmt.Sprintf(`{"version": 1, "data": {
		"id": "topic-1", "branch": "topic", "project": "app-topic-1", "mode": "copy",
		"worktree": ".worktrees/topic", "engine": {"host": %q}, "services": ["workspace"]
	}}`, os.Getenv("DOCKER_HOST")))
}

func TestUnknownSandboxOrService(t *testing.T) {
	storeSandbox(inRepository(t))
	for _, line := range []string{"stop nope", "inspect nope", "logs nope", "port nope", "shell nope", "clean nope", "exec nope -- true"} {
		assertRefused(t, line, `"nope" has no sandbox`)
	}
	for _, line := range []string{"logs topic db", "port topic db", "exec topic --service db -- true"} {
		assertRefused(t, line, `no service "db"`, "workspace")
	}
}

func TestCompletion(t *testing.T) {
	repo := inRepository(t)
	storeSandbox(repo)
	repo.Git("branch", "unstarted")
	for line, want := range map[string]string{
		"start ":      "main\ntopic\nunstarted\n",
		"start un":    "unstarted\n",
		"stop ":       "topic\n",
		"stop topic ": "",
		"logs topic ": "workspace\n",
	} {
		candidates, _, _ := strings.Cut(succeeds(t, "__complete "+line), ":")
		assert.Check(t, cmp.Equal(candidates, want), line)
	}
}

func TestConfigNeedsNoEngineAndMakesNothing(t *testing.T) {
	repo := inRepository(t)
	repo.Write("deps.edn", "{}")
	assertHas(t, succeeds(t, "config topic"), "workspace:", "repl:", "postgres:", "localstack:", repo.Join(".worktrees/topic"))
	assertNothingMade(t, repo)
}

func TestInitWritesAFileThatLoadsAndNeverOverwrites(t *testing.T) {
	repo := inRepository(t)
	repo.Write("deps.edn", "{}")
	assertHas(t, sandbox(t, "init cobol").stderr, "minimal")
	before := succeeds(t, "config topic")

	succeeds(t, "init")
	written := repo.Read("sandbox.yaml")
	assertHas(t, written, "template: clojure")
	assert.Equal(t, succeeds(t, "config topic"), before)

	assertRefused(t, "init minimal", "sandbox.yaml exists")
	assertHas(t, sandbox(t, "init --eject").stderr, "template: ./sandbox-template")
	assertHas(t, repo.Read("sandbox-template/repl/Dockerfile"), "FROM")
	assertRefused(t, "init --eject", "sandbox-template exists")
	assert.Equal(t, repo.Read("sandbox.yaml"), written)

	repo.Write("sandbox.yaml", regexp.MustCompile(`(?m)^# (\w+:|  )`).ReplaceAllString(written, "$1"))
	assertHas(t, succeeds(t, "config topic"), "DEBUG")
}

func TestDoctorFindsErrorsInTheDefinition(t *testing.T) {
	repo := inRepository(t)
	repo.Write("own/compose.yaml", "services: {workspace: {imgae: x}}\n")
	for yaml, want := range map[string]string{
		"":                   `ok +config +a new sandbox would run workspace`,
		"templat: minimal\n": `problem +config .*templat`,
		"template: ./own\n":  `problem +config .*imgae`,
	} {
		repo.Write("sandbox.yaml", yaml)
		result := sandbox(t, "doctor")
		assert.Check(t, cmp.Regexp(want, result.stdout))
		assertHas(t, result.stderr, fmt.Sprint("found ", strings.Count(result.stdout, "problem "), " problem"))
	}
}

func TestInitLeavesTheWorkspaceToADevContainer(t *testing.T) {
	inRepository(t).Write(".devcontainer.json", `{"image": "my-dev-image"}`)
	succeeds(t, "init")
	assertHas(t, succeeds(t, "config topic"), "image: my-dev-image")
}

func TestDoctorNamesWhatTheWorktreesWouldUpset(t *testing.T) {
	repo := inRepository(t)
	repo.Write("compose.yaml", "services: {app: {build: {context: ., dockerfile: docker/Dockerfile}}}")
	assertHas(t, sandbox(t, "doctor").stdout, "add the line `.worktrees` to .dockerignore", "worktrees: ../app.worktrees")
	repo.Write("sandbox.yaml", "worktrees: ../app.worktrees")
	assert.Check(t, !strings.Contains(sandbox(t, "doctor").stdout, ".dockerignore"))
}

func TestConfigAndDoctorNameWhatIsLeftOut(t *testing.T) {
	inRepository(t).Write(".devcontainer.json", `{"image": `)
	assertHas(t, sandbox(t, "config topic").stderr, ".devcontainer.json")
	assertHas(t, sandbox(t, "doctor").stdout, ".devcontainer.json")
}
