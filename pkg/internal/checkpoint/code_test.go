package checkpoint_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

func TestMain(m *testing.M) { os.Exit(gittest.Isolate(m.Run)) }

// topic is a sandbox with a commit, a staged file, an edit, an untracked file and an edited .env.
type topic struct {
	*sandboxtest.World
	t            *testing.T
	record       state.Record
	inside, host gittest.Dir
}

func inBothModes(t *testing.T, test func(*testing.T, topic)) {
	t.Parallel()
	for _, mode := range []config.Mode{config.Mount, config.Copy} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			w := sandboxtest.New(t, map[string]string{".gitignore": ".env\ncache/\n", ".worktreeinclude": ".env\n"})
			w.Repo.Write(".env", "KEY=main\n")
			record := w.Start("topic", mode)
			b := topic{World: w, t: t, record: record, inside: w.Inside(record), host: w.Worktree(record)}
			b.inside.Commit("first.txt", "1\n")
			b.inside.Write("staged.txt", "staged\n")
			b.inside.Git("add", "staged.txt")
			b.inside.Write("first.txt", "edited\n")
			b.inside.Write("notes/untracked.txt", "untracked\n")
			b.inside.Write(".env", "KEY=own\n")
			w.Said()
			test(t, b)
		})
	}
}

// stateOf describes HEAD, the index, the files and .env.
func stateOf(d gittest.Dir) string {
	env, _ := os.ReadFile(d.Join(".env"))
	return strings.Join([]string{d.Head(), d.Git("status", "--porcelain", "-uall"), d.Git("diff"), d.Git("diff", "--cached"), string(env)}, "\n")
}

func (b topic) take(name string) {
	b.t.Helper()
	_, err := b.Operations().Checkpoints.Take(b.t.Context(), b.Open("topic"), name)
	assert.NilError(b.t, err)
}

func (b topic) tryRewind(options checkpoint.RewindOptions) error {
	_, err := b.Operations().Rewinder.Rewind(b.t.Context(), b.Open("topic"), options)
	return err
}

func (b topic) rewind(name string) {
	b.t.Helper()
	assert.NilError(b.t, b.tryRewind(checkpoint.RewindOptions{Name: name}))
}

func (b topic) syncOut() {
	b.t.Helper()
	_, err := b.Open("topic").SyncOut(b.t.Context())
	assert.NilError(b.t, err)
}

func (b topic) names() (names []string) {
	list, err := checkpoint.List(b.record, event.Reporter{})
	assert.NilError(b.t, err)
	for _, c := range list {
		names = append(names, c.Name)
	}
	return names
}

func (b topic) isSaved(commit string) bool {
	return b.Repo.Git("for-each-ref", "--contains", commit, "refs/sandbox/*/saved/*") != ""
}

func TestRewindUndoesTheDamageAndCanBeUndone(t *testing.T) {
	inBothModes(t, func(t *testing.T, b topic) {
		before, tip := stateOf(b.inside), b.inside.Head()
		b.take("good")
		b.inside.Git("commit", "--quiet", "--all", "--message", "Damage")
		damage := b.inside.Head()
		b.inside.Git("clean", "-fdxq")
		b.inside.Write("junk.txt", "junk\n")
		b.syncOut()
		damaged := stateOf(b.inside)
		b.Repo.Git("gc", "--quiet", "--prune=now")

		b.Said()
		b.rewind("")
		assert.Equal(t, stateOf(b.inside), before)
		assert.Equal(t, b.host.Head(), tip)
		assert.Equal(t, b.host.Read("notes/untracked.txt"), "untracked\n")
		assert.Assert(t, b.isSaved(damage))
		assert.Check(t, cmp.Contains(b.Said(), "This replaces:\n  1 commit\n  3 files: .env, junk.txt, notes/untracked.txt\n"))
		b.syncOut() // the damage does not return
		assert.Equal(t, stateOf(b.inside), before)

		b.rewind("")
		assert.Equal(t, stateOf(b.inside), damaged)
		assert.Equal(t, b.host.Head(), damage)
		assert.DeepEqual(t, b.names(), []string{"good", "undo-2", "undo-3"})
	})
}

func TestRewindRecoversFromWhateverTheSandboxHasDone(t *testing.T) {
	for name, damage := range map[string]func(topic){
		"another branch": func(b topic) {
			b.inside.Git("switch", "--quiet", "--create", "other")
			b.inside.Commit("other.txt", "")
		},
		"a detached HEAD": func(b topic) { b.inside.Git("switch", "--quiet", "--detach"); b.inside.Commit("other.txt", "") },
		"a hard reset":    func(b topic) { b.inside.Git("reset", "--quiet", "--hard", "HEAD~1") },
		"a merge in conflict": func(b topic) {
			b.inside.Git("commit", "--quiet", "--all", "--message", "Ours")
			b.inside.Git("switch", "--quiet", "--create", "other", "HEAD~1")
			b.inside.Commit("first.txt", "theirs\n")
			b.inside.Git("switch", "--quiet", "topic")
			_, _ = b.inside.Try("merge", "other")
		},
		"a new rule for ignoring": func(b topic) { b.inside.Write(".gitignore", "build/\n"); b.inside.Write("build/out", "") },
		"a link for .env": func(b topic) {
			assert.NilError(b.t, os.Remove(b.inside.Join(".env")))
			assert.NilError(b.t, os.Symlink("first.txt", b.inside.Join(".env")))
		},
		"no repository": func(b topic) {
			assert.NilError(b.t, os.RemoveAll(b.inside.Git("rev-parse", "--absolute-git-dir")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, b topic) {
				b.inside.Write("cache/file", "ignored\n")
				before := stateOf(b.inside)
				b.take("good")
				damage(b)
				b.rewind("good")
				assert.Equal(t, stateOf(b.inside), before)
				assert.Equal(t, b.inside.Git("branch", "--show-current"), "topic")
				assert.Equal(t, b.inside.Read("cache/file"), "ignored\n")
				b.syncOut()
			})
		})
	}
}

func TestTheHostsOwnWorkComesBackWithTheUndo(t *testing.T) {
	inBothModes(t, func(t *testing.T, b topic) {
		b.syncOut()
		b.take("good")
		mine := b.host.Commit("mine.txt", "committed\n")
		b.host.Write("draft.txt", "draft\n")
		b.host.Git("add", "draft.txt")
		before := stateOf(b.host)

		b.rewind("good")
		assert.Assert(t, b.isSaved(mine))
		_, err := os.Stat(b.host.Join("draft.txt"))
		assert.Assert(t, os.IsNotExist(err))
		b.rewind("")
		assert.Equal(t, stateOf(b.host), before)
	})
}

func TestRewindOfAStoppedSandboxLeavesItStopped(t *testing.T) {
	inBothModes(t, func(t *testing.T, b topic) {
		before := stateOf(b.inside)
		b.Stop("topic")
		b.take("good")
		b.inside.Git("clean", "-fdxq")
		b.rewind("")
		assert.Check(t, cmp.Len(b.Running(b.record), 0))
		b.Start("topic", "")
		assert.Equal(t, stateOf(b.inside), before)
	})
}

func TestRewindRefusesAndChangesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, b topic) {
		assert.ErrorContains(t, b.tryRewind(checkpoint.RewindOptions{}), "has no checkpoint")
		b.take("good")
		_, err := b.Operations().Checkpoints.Take(t.Context(), b.Open("topic"), "good")
		assert.ErrorContains(t, err, "--delete")
		b.inside.Write("later.txt", "")
		before := stateOf(b.inside)

		b.host.Git("switch", "--quiet", "--create", "elsewhere")
		assert.ErrorContains(t, b.tryRewind(checkpoint.RewindOptions{}), "is not on branch")
		b.host.Git("switch", "--quiet", "topic")

		_, agent := activity.NewRecorder(t.Context())
		assert.NilError(t, agent.Begin(b.Operations().Guard.Store, activity.Record{Sandbox: b.record.ID, Branch: "topic", Agent: "claude"}))
		assert.ErrorContains(t, b.tryRewind(checkpoint.RewindOptions{}), "stop topic --agent")
		_, _ = agent.End(activity.Ending{Reason: "complete"}, "", "")

		assert.Equal(t, stateOf(b.inside), before)
		assert.DeepEqual(t, b.names(), []string{"good"})
	})
}

func TestAStartFinishesARewindThatWasCutShort(t *testing.T) {
	inBothModes(t, func(t *testing.T, b topic) {
		before := stateOf(b.inside)
		b.take("good")
		b.inside.Git("clean", "-fdxq")
		link := b.Open("topic")
		assert.NilError(t, link.UpdateRecord(t.Context(), func(record *state.Record) {
			record.Rewind = &state.Rewind{Checkpoint: 1, CodeDue: true, StartDue: true}
		}))
		_, err := b.Operations().Checkpoints.Take(t.Context(), link, "")
		assert.ErrorContains(t, err, "has not finished")

		b.Start("topic", "")
		assert.Equal(t, stateOf(b.inside), before)
		assert.Assert(t, b.Open("topic").Record().Rewind == nil)
	})
}

func TestStartFromACheckpoint(t *testing.T) {
	inBothModes(t, func(t *testing.T, b topic) {
		want := stateOf(b.inside)
		b.take("good")
		b.inside.Git("clean", "-fdxq")
		for _, mode := range []config.Mode{config.Mount, config.Copy} {
			request := start.Request{Branch: "new-" + string(mode), Mode: mode, Yes: true, FromCheckpoint: "topic:good"}
			fork, err := b.TryStart(request)
			assert.NilError(t, err)
			assert.Equal(t, stateOf(b.Inside(fork)), want)
			assert.Equal(t, stateOf(b.Worktree(fork)), want)
			assert.Equal(t, fork.Base, "main")

			b.Inside(fork).Write("first.txt", "later\n")
			_, err = b.TryStart(request)
			assert.NilError(t, err)
			assert.Equal(t, b.Inside(fork).Read("first.txt"), "later\n")
		}
		b.Repo.Git("branch", "taken")
		for _, c := range [][3]string{
			{"taken", "topic:good", "exists already"},
			{"main", "topic", "exists already"},
			{"topic", "topic:good", "has a sandbox already"},
			{"next", "topic:bad", `no checkpoint "bad"`},
			{"next", "good", "takes BRANCH:NAME"},
		} {
			_, err := b.TryStart(start.Request{Branch: c[0], Yes: true, FromCheckpoint: c[1]})
			assert.Check(t, cmp.ErrorContains(err, c[2]))
		}
	})
}

func TestCleanKeepsTheCodeOfCheckpointsButNoSecret(t *testing.T) {
	inBothModes(t, func(t *testing.T, b topic) {
		b.take("good")
		b.inside.Git("clean", "-fdxq")
		assert.NilError(t, b.Clean("topic", teardown.Options{Worktree: true, Force: true}))
		b.Repo.Git("gc", "--quiet", "--prune=now")
		refs := strings.Fields(b.Repo.Git("for-each-ref", "--format=%(refname)", "refs/sandbox"))
		at := slices.IndexFunc(refs, func(ref string) bool { return strings.HasSuffix(ref, "checkpoint-good") })
		assert.Assert(t, at >= 0, "%v", refs)
		assert.Equal(t, b.Repo.Git("show", refs[at]+":notes/untracked.txt"), "untracked")
		assert.Assert(t, !strings.Contains(b.Repo.Git("cat-file", "--batch-all-objects", "--batch"), "KEY=own"))
	})
}

func TestAutomaticCheckpoints(t *testing.T) {
	inBothModes(t, func(t *testing.T, b topic) {
		b.take("mine")
		link := b.Open("topic")
		automatic := &checkpoint.Automatic{
			Keeper: b.Operations().Checkpoints, Link: link, Settings: config.Checkpoints{Keep: new(config.CheckpointCount(2))},
		}
		want, err := link.SandboxSnapshot(t.Context())
		assert.NilError(t, err)
		for range 3 {
			work, err := automatic.Take(t.Context(), "before a round")
			assert.NilError(t, err)
			assert.Equal(t, work, want)
		}
		assert.DeepEqual(t, b.names(), []string{"mine", "auto-3", "auto-4"})

		files := b.record.Dir() + "/checkpoint-files"
		assert.NilError(t, os.RemoveAll(files))
		assert.NilError(t, os.WriteFile(files, nil, 0o600))
		b.Said()
		work, err := automatic.Take(t.Context(), "before round 4")
		assert.NilError(t, err)
		assert.Equal(t, work, want)
		assert.Check(t, cmp.Contains(b.Said(), "warning: no checkpoint was taken before round 4"))
	})
}
