package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// storeSandboxAt gives branch a worktree, and the record of a sandbox whose service "api" is published on port.
func storeSandboxAt(repo gittest.Dir, branch, worktree string, port int) gittest.Dir {
	if worktree != "." {
		repo.Git("worktree", "add", "-b", branch, worktree)
	}
	repo.Write(".git/sandbox/"+branch+"-1/state.json", fmt.Sprintf(`{"version": 1, "data": {
		"id": "%[1]s-1", "branch": %[1]q, "project": "app-%[1]s-1", "mode": "copy", "worktree": %[2]q,
		"engine": {"host": %[3]q}, "services": ["workspace", "api", "other"],
		"ports": [{"service": "api", "target": 80, "published": %[4]d, "protocol": "tcp"}]
	}}`, branch, filepath.ToSlash(worktree), os.Getenv("DOCKER_HOST"), port))
	return gittest.Dir{T: repo.T, Path: filepath.Join(repo.Path, worktree)}
}

func TestTheWorkingFolderGivesTheBranch(t *testing.T) {
	repo := inRepository(t)
	topic := storeSandboxAt(repo, "topic", ".worktrees/topic", 20001)
	outside := storeSandboxAt(repo, "other", "../app.worktrees/other", 20002)
	topic.Write("src/deep/file", "")
	link := filepath.Join(t.TempDir(), "link")
	assert.NilError(t, os.Symlink(topic.Join("src"), link))

	for folder, port := range map[string]string{
		topic.Path: "20001", topic.Join("src/deep"): "20001", link: "20001", outside.Path: "20002",
	} {
		t.Chdir(folder)
		assertHas(t, succeeds(t, "port"), port)
	}

	t.Chdir(topic.Path)
	assert.Equal(t, succeeds(t, "port api 80"), "127.0.0.1:20001\n")
	assertHas(t, succeeds(t, "open api --print"), "20001")
	assertHas(t, succeeds(t, "port other"), "20002") // a sandbox, though a service has that name too
	assertHas(t, succeeds(t, "port -- other"), "20002")
	assertHas(t, succeeds(t, "config"), "FEATURE_NAME: topic")
	assertRefused(t, "logs nope", `"nope" has no sandbox`, `no service of sandbox "topic"`, "api")
	assertRefused(t, "exec nope -- true", `"nope" has no sandbox`)
	for _, line := range []string{"wait", "attach", "logs --agent"} {
		assertRefused(t, line, `no agent has worked in sandbox "topic"`)
	}
	for _, line := range []string{"exec -s db -- other", "exec -s db ls", "shell -s db"} {
		assertRefused(t, line, `no service "db"`)
	}

	topic.Git("branch", "--move", "renamed")
	assertHas(t, succeeds(t, "port"), "20001")
	topic.Git("switch", "--detach")
	assertHas(t, succeeds(t, "port"), "20001")
}

func TestSomeCommandsAlwaysNeedTheBranch(t *testing.T) {
	t.Chdir(storeSandboxAt(inRepository(t), "topic", ".worktrees/topic", 20001).Path)
	for _, line := range []string{"clean", "run", "run --resume", "exec", "exec topic", "open api api", "diff topic a"} {
		assert.Check(t, cmp.Equal(sandbox(t, line).code, exitUsage), line)
	}
	assertRefused(t, "run --issue 1 --parallel 2 -p text", "no remote") // a batch, which takes no branch
}

func TestOutsideAWorktreeTheBranchIsNeeded(t *testing.T) {
	repo := inRepository(t)
	storeSandboxAt(repo, "main", ".", 20001)
	repo.Git("worktree", "add", "plain")
	assertHas(t, succeeds(t, "port"), "20001")
	repo.Git("switch", "--create", "another")

	for _, folder := range []string{repo.Path, repo.Join("plain"), t.TempDir()} {
		t.Chdir(folder)
		for _, line := range []string{"start", "stop", "port", "network log", "exec -- ls -l", "diff -- a", "run -p text"} {
			result := sandbox(t, line)
			assert.Check(t, cmp.Equal(result.code, exitUsage), line)
			assertHas(t, result.stderr, "name a branch", "worktree")
		}
	}
	t.Chdir(repo.Path)
	assertRefused(t, "exec -s db -- main ls", `no service "db"`)
}

func TestCompletionInAWorktree(t *testing.T) {
	defer func(args []string) { os.Args = args }(os.Args)
	t.Chdir(storeSandboxAt(inRepository(t), "topic", ".worktrees/topic", 20001).Path)
	for line, want := range map[string]string{
		"logs ":           "topic\nworkspace\napi\nother\n:4",
		"logs api ":       "workspace\nother\n:4",
		"open api ":       ":4",
		"open topic a":    "api\n:4",
		"exec --service ": "workspace\napi\nother\n:4",
		"diff ":           "topic\n:4",
		"diff topic -- ":  ":0",
		"diff -- ":        ":0",
	} {
		os.Args = strings.Split("docker-sandbox __complete "+line, " ")
		assert.Check(t, cmp.Equal(strings.TrimSpace(succeeds(t, "__complete "+line)), want), line)
	}
}

func TestEachUsageLineAllowsForTheWorktree(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if strings.Contains(cmd.Use, "BRANCH") && !slices.Contains([]string{"clean", "rewind", "land"}, cmd.Name()) {
			assertHas(t, cmd.Use, "[BRANCH")
			assertHas(t, cmd.Long, "BRANCH may be left out")
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(NewRootCommand(nil))
}
