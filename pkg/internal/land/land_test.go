package land_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/land"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

type world struct {
	*sandboxtest.World
	t    *testing.T
	work func(branch, prompt string)
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return &world{World: sandboxtest.New(t, map[string]string{"shared.txt": "base\n", ".gitignore": "ignored\n"}), t: t}
}

// branch starts a sandbox in copy mode, and commits each NAME=CONTENT there. Nothing is synced.
func (w *world) branch(name string, files ...string) gittest.Dir {
	inside := w.Inside(w.Start(name, config.Copy))
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		inside.Commit(name, content+"\n")
	}
	return inside
}

func (w *world) try(branches string, options land.Options) (land.Result, error) {
	ops := w.Operations()
	lander := &land.Lander{
		States: ops.States, Finder: ops.Finder, Host: ops.Host, Trust: ops.Trust, Links: ops.Links, Remover: ops.Remover,
		Guard: ops.Guard, Engine: sandboxtest.Endpoint, Events: ops.Starter.Events,
		StarterFor: func(io.Writer) *start.Starter { return ops.Starter },
		Secrets:    func(context.Context, *workspace.Link) (secret.Set, error) { return secret.Set{}, nil },
		Work: func(_ context.Context, branch, prompt string) error {
			w.work(branch, prompt)
			return nil
		},
	}
	return lander.Land(w.t.Context(), strings.Fields(branches), options)
}

func (w *world) land(branches string, options land.Options) land.Result {
	w.t.Helper()
	result, err := w.try(branches, options)
	assert.NilError(w.t, err)
	return result
}

// refuses checks that a landing fails with the words, and leaves main as it is and no throwaway sandbox.
func (w *world) refuses(branches string, options land.Options, words ...string) error {
	w.t.Helper()
	describe := func() string { return w.Repo.Git("rev-parse", "main") + w.Repo.Git("status", "--porcelain") }
	before := describe()
	_, err := w.try(branches, options)
	for _, word := range words {
		assert.Check(w.t, cmp.ErrorContains(err, word))
	}
	assert.Equal(w.t, describe(), before)
	assert.Equal(w.t, w.Repo.Git("for-each-ref", "refs/heads/sandbox-landing", "refs/sandbox/sandbox-landing-*/**"), "")
	return err
}

// subjects lists the files that main's commits wrote, after the first two.
func (w *world) subjects() string {
	lines := strings.Split(w.Repo.Git("log", "--reverse", "--topo-order", "--format=%s", "main"), "\n")
	return strings.ReplaceAll(strings.Join(lines[2:], " "), "Write ", "")
}

// onHost is a shell command that runs git in the main checkout, from a sandbox of the stand-in engine.
func (w *world) onHost(args string) string {
	return "env -u GIT_DIR -u GIT_WORK_TREE git -C " + text.Quote(w.Repo.Path) + " " + args
}

func TestBranchesLandInOrderBesideUncommittedEdits(t *testing.T) {
	w := newWorld(t)
	tipA, tipB := w.branch("a", "a1", "a2").Head(), w.branch("b", "b1").Head()
	w.Repo.Write("README.md", "edited\n")
	w.Repo.Write("staged", "")
	w.Repo.Git("add", "staged")

	assert.Equal(t, w.land("a b", land.Options{DryRun: true}).Branches[1].Commits, 1)
	assert.Equal(t, w.subjects(), "")
	result := w.land("a b", land.Options{})
	assert.Equal(t, string(result.To), w.Repo.Head())
	assert.Equal(t, w.subjects(), "a1 a2 b1")
	assert.Equal(t, w.Repo.Git("rev-parse", "main~1", "a", "b"), tipA+"\n"+tipA+"\n"+tipB)
	assert.Equal(t, w.Repo.Git("status", "--porcelain"), " M README.md\nA  staged")

	again := w.land("a b", land.Options{})
	assert.Equal(t, again.To, again.From)
	w.Stop("a")
	w.Stop("b")
	finished, err := w.Operations().Remover.Candidates(t.Context())
	assert.NilError(t, err)
	isOther := func(c teardown.Candidate) bool { return c.Reason != "merged into main" }
	assert.Check(t, cmp.Len(slices.DeleteFunc(finished, isOther), 2))
}

func TestABaseThatIsNotCheckedOutAndABranchWithNoSandbox(t *testing.T) {
	w := newWorld(t)
	w.Repo.Git("switch", "--quiet", "--create", "plain")
	tip := w.Repo.Commit("plain", "")
	w.branch("a", "a1")
	w.land("a plain", land.Options{})
	assert.Equal(t, w.subjects(), "a1 plain")
	assert.Equal(t, w.Repo.Head(), tip)
}

func TestOnlyTheNewWorkOfALandedBranchLandsAgain(t *testing.T) {
	for name, squash := range map[string]bool{"replayed": false, "squashed": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			inside := w.branch("a", "file=1", "file=2")
			w.Repo.Commit("later", "")
			w.land("a", land.Options{Squash: squash})
			inside.Commit("file", "3\n")
			assert.Equal(t, w.land("a", land.Options{Squash: squash}).Branches[0].Commits, 1)
			assert.Equal(t, w.Repo.Read("file"), "3\n")
		})
	}
}

func TestSquashMakesOneCommitOfEachBranch(t *testing.T) {
	w := newWorld(t)
	w.branch("a", "a1", "a2")
	w.branch("b", "b1")
	w.land("a b", land.Options{Squash: true})
	assert.Equal(t, w.subjects(), "a1 b1")
	assert.Equal(t, w.Repo.Git("log", "-1", "--format=%B", "main~1"), "Write a1\n\n* Write a2\n")
}

func TestAChildLandsAfterItsParentAndBothAreCleaned(t *testing.T) {
	w := newWorld(t)
	w.branch("parent", "shared.txt=parent")
	_, err := w.Open("parent").SyncOut(t.Context())
	assert.NilError(t, err)
	child, err := w.TryStart(start.Request{Branch: "child", From: "parent", Yes: true})
	assert.NilError(t, err)
	w.Inside(child).Commit("shared.txt", "child\n")
	w.Repo.Commit("later", "")

	w.land("parent child", land.Options{Clean: true})
	assert.Equal(t, w.subjects(), "later shared.txt shared.txt")
	assert.Equal(t, w.Repo.Git("branch", "--format=%(refname:short)"), "main")
	w.land("parent child", land.Options{Clean: true}) // as after a kill
}

func TestTheRemotesCommitsAreNotCopied(t *testing.T) {
	w := newWorld(t)
	w.branch("a", "a1")
	remote := gittest.Dir{T: t, Path: filepath.Join(t.TempDir(), "remote")}
	w.Repo.Git("clone", "--quiet", ".", remote.Path)
	theirs := remote.Commit("theirs", "")
	w.Repo.Git("remote", "add", "origin", remote.Path)
	w.branch("b", "b1")

	w.Repo.Commit("mine", "")
	_ = w.refuses("a b", land.Options{}, "has diverged")
	w.Repo.Git("reset", "--quiet", "--hard", "HEAD~1")
	w.land("a b", land.Options{})
	assert.Equal(t, w.subjects(), "theirs a1 b1")
	assert.Equal(t, w.Repo.Git("rev-parse", "main~2"), theirs)
}

func TestAConflictChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.branch("a", "shared.txt=a")
	w.branch("fine", "fine")
	w.branch("b", "shared.txt=b", "README.md=b")
	assert.Assert(t, land.IsConflict(w.refuses("a fine b", land.Options{}, "b conflicts with a in shared.txt", "--fix")))
	w.Repo.Commit("README.md", "main\n")
	assert.Assert(t, land.IsConflict(w.refuses("fine b", land.Options{Squash: true}, "b conflicts with main in README.md")))

	w.Repo.Write("shared.txt", "uncommitted\n")
	assert.Assert(t, land.IsConflict(w.refuses("a", land.Options{}, "your uncommitted shared.txt")))
	w.Repo.Write("ignored", "mine\n")
	forced := w.branch("forced")
	forced.Write("ignored", "theirs\n")
	forced.Git("add", "--force", "ignored")
	forced.Git("commit", "--quiet", "--message", "Force")
	assert.Assert(t, land.IsConflict(w.refuses("forced", land.Options{}, "your uncommitted ignored")))
}

func TestWhatCannotLandIsRefused(t *testing.T) {
	w := newWorld(t)
	w.branch("dirty", "a1").Write("draft", "")
	_ = w.refuses("dirty", land.Options{}, "uncommitted work in draft")
	_ = w.refuses("missing", land.Options{}, `no local branch "missing"`)

	w.branch("busy", "b1")
	_, agent := activity.NewRecorder(t.Context())
	record := activity.Record{Sandbox: w.Open("busy").Record().ID, Branch: "busy", Agent: "claude"}
	assert.NilError(t, agent.Begin(w.Operations().Guard.Store, record))
	defer func() { _, _ = agent.End(activity.Ending{Reason: "complete"}, "", "") }()
	_ = w.refuses("busy", land.Options{Clean: true}, "stop busy --agent")

	w.Repo.Commit("later", "")
	_, _ = w.Repo.Try("rebase", "--exec", "false", "HEAD~1")
	_ = w.refuses("busy", land.Options{}, "in the middle of a rebase")
}

const notBoth = "! { test -e a1 && test -e b1; }"

func TestVerifyNamesTheFirstBranchThatBreaksTheResult(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "fine", "b", "last"} {
		w.branch(name, name+"1")
	}
	_ = w.refuses("a fine b last", land.Options{Verify: notBoth}, "b breaks the result: on top of main + a + fine, `"+notBoth)
	_ = w.refuses("a b", land.Options{Verify: "false"}, "no branch is to blame")
	assert.Assert(t, w.land("a fine", land.Options{Verify: notBoth}).Verified)
}

func TestAStackThatDoesNotStartFailsTheTrial(t *testing.T) {
	w := newWorld(t)
	w.Repo.Commit("sandbox.yaml", "hooks: {postCreate: '"+notBoth+"'}\n")
	w.branch("a", "a1")
	w.branch("b", "b1")
	err := w.refuses("a b", land.Options{Verify: "true"}, "b breaks the result", "does not start: hook postCreate failed")
	assert.Assert(t, !strings.Contains(err.Error(), "repeats the hook"))
}

func TestABaseThatMovesIsVerifiedAgain(t *testing.T) {
	w := newWorld(t)
	w.branch("a", "a1")
	w.Repo.Write("meanwhile", "")
	seen := filepath.Join(t.TempDir(), "seen")
	w.land("a", land.Options{Verify: "git rev-parse HEAD >>" + seen + "; test -e meanwhile || { " +
		w.onHost("add meanwhile") + " && " + w.onHost("commit -qm meanwhile") + "; }"})
	assert.Equal(t, w.subjects(), "meanwhile a1")
	verified, _ := os.ReadFile(seen)
	assert.Equal(t, strings.Fields(string(verified))[1], w.Repo.Head())
}

func TestFixHandsAConflictAndThenAFailureToTheAgent(t *testing.T) {
	for name, squash := range map[string]bool{"replayed": false, "squashed": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.branch("a", "shared.txt=a", "a1")
			inside := w.branch("b", "shared.txt=b", "b1")
			w.Repo.Commit("later", "")
			var prompts []string
			w.work = func(branch, prompt string) {
				if prompts = append(prompts, branch+": "+prompt); len(prompts) == 1 {
					inside.Git("rebase", "--quiet", "--strategy-option", "theirs", "landing")
					w.Repo.Commit("meanwhile", "")
					return
				}
				inside.Git("mv", "b1", "b2")
				inside.Git("commit", "--quiet", "--message", "Mend")
			}
			result := w.land("a b", land.Options{Verify: "echo the output; " + notBoth, Fix: true, Fixes: 3, Squash: squash})
			assert.Equal(t, result.Fixes, 2)
			assert.Check(t, cmp.Regexp(`(?s)^b: .*\(a\).*> shared.txt`, prompts[0]))
			assert.Check(t, cmp.Regexp(`(?s)^b: .*fails with exit code 1.*> the output`, prompts[1]))
			want := map[bool]string{false: "shared.txt a1 shared.txt b1 Mend", true: "shared.txt shared.txt"}[squash]
			assert.Equal(t, w.subjects(), "later meanwhile "+want)
		})
	}
}

func TestFixStopsAtItsLimit(t *testing.T) {
	w := newWorld(t)
	w.branch("a", "shared.txt=a")
	w.branch("b", "shared.txt=b")
	calls := 0
	w.work = func(string, string) { calls++ }
	_ = w.refuses("a b", land.Options{Fix: true, Fixes: 2}, "--fixes 2", "b conflicts with a in shared.txt")
	assert.Equal(t, calls, 2)
}

func TestTheNewCommitsAreSignedBeforeTheyAreVerified(t *testing.T) {
	w := newWorld(t)
	w.branch("a", "a1")
	w.branch("b", "b1")
	key := filepath.Join(t.TempDir(), "key")
	for name, value := range map[string]string{"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": key} {
		w.Repo.Git("config", name, value)
	}
	_ = w.refuses("a b", land.Options{}, "cannot sign")

	assert.NilError(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	w.land("a b", land.Options{Verify: "git cat-file commit HEAD | grep -q ^gpgsig"})
	assert.Equal(t, strings.Count(w.Repo.Git("rev-list", "--header", "main"), "\ngpgsig"), 2)
	again := w.land("a b", land.Options{})
	assert.Equal(t, again.To, again.From)
}

func TestALandedDefinitionNeedsApproval(t *testing.T) {
	w := newWorld(t)
	planted := filepath.Join(t.TempDir(), "planted")
	w.branch("a", "a1")
	w.branch("b", "sandbox.yaml=hooks: {postCreate: touch "+planted+"}")
	w.land("a b", land.Options{Verify: "true"})
	assert.Check(t, cmp.Contains(w.Said(), "warning: a sandbox's work has changed the main checkout's definition"))
	_, err := w.TryStart(start.Request{Branch: "next", Yes: true})
	assert.ErrorContains(t, err, "--branch-definition b")
	_, err = os.Stat(planted)
	assert.Assert(t, os.IsNotExist(err))
}

func TestADefinitionCanBeApprovedWithTheLanding(t *testing.T) {
	w := newWorld(t)
	w.branch("b", "sandbox.yaml=hooks: {postCreate: touch ignored}")
	w.land("b", land.Options{Verify: "test -e ignored", BranchDefinition: true})
	assert.Check(t, cmp.Contains(w.Said(), "+hooks: {postCreate: touch ignored}"))
	w.Start("next", "")
}

// The engine goes on with the kills of a landing that was cut short while it cleaned.
func TestAWorkspaceThatEndsJustAsItIsRead(t *testing.T) {
	w := newWorld(t)
	w.branch("a", "a1")
	project := w.Open("a").Record().Project
	w.Engine.BeforeExec = sync.OnceFunc(func() { assert.Check(t, w.Engine.KillAll(t.Context(), project)) })
	w.land("a", land.Options{})
	assert.Equal(t, w.subjects(), "a1")
}
