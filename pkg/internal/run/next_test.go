package run

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

var (
	testTask  = Task{Prompt: "Work", Iterations: 3, IdleTimeout: 6 * time.Second, IdleBoundsRetries: true}
	roundsEnd = time.Unix(1_800_000_000, 0)

	midRebase = RoundResult{Claimed: true, Paused: &gitsync.PausedError{Obstacle: "the sandbox is in a rebase"}}
	cutOff    = failedWith(&agent.Failure{Kind: agent.FailureOutage, Message: "HTTP 500"})

	worked   = RoundResult{Changed: true}
	idled    = RoundResult{}
	finished = RoundResult{Changed: true, Claimed: true}
	dirty    = RoundResult{Changed: true, Claimed: true, Uncommitted: true}
	passed   = RoundResult{Changed: true, Claimed: true, Verification: &Verification{}}
	refuted  = RoundResult{
		Changed: true, Claimed: true,
		Verification: &Verification{Failure: &engine.ExitError{Code: 1}, Output: "42 failures\n"},
	}
)

func failedWith(err error) RoundResult {
	return RoundResult{Agent: "claude", Err: err, Ended: roundsEnd}
}

func rateLimited(resetAt time.Time) RoundResult {
	failure := &agent.Failure{Kind: agent.FailureRateLimit, Message: "HTTP 429", ResetAt: resetAt}
	return failedWith(fmt.Errorf("claude failed: %w", failure))
}

// play gives Next the results in turn. As the loop does, it counts each round and its cost.
func play(task Task, costPerRound float64, results []RoundResult) (actions []string, progress Progress, step Step) {
	step.Action = Again
	for _, result := range results {
		if step.Action == Again {
			progress.Round++
			progress.Usage.Cost += costPerRound
		}
		progress, step = Next(task, progress, result)
		actions = append(actions, string(step.Action))
	}
	return actions, progress, step
}

func TestNextEndsTheLoop(t *testing.T) {
	claimedOnly := RoundResult{Claimed: true}
	refutedUnchanged := RoundResult{Claimed: true, Verification: refuted.Verification}
	limited := rateLimited(time.Time{})
	for name, c := range map[string]struct {
		verify, mustCommit bool
		maxCost            float64 // a round costs 1
		results            []RoundResult
		actions, reason    string
		rounds             int
		message            string
	}{
		"complete at once":           {results: []RoundResult{finished}, actions: "done", reason: "complete", rounds: 1},
		"complete with no change":    {results: []RoundResult{idled, claimedOnly}, actions: "again done", reason: "complete", rounds: 2},
		"complete in the last round": {results: []RoundResult{worked, worked, finished}, actions: "again again done", reason: "complete", rounds: 3},
		"never complete": {
			results: []RoundResult{worked, worked, worked}, actions: "again again stop", rounds: 3,
			reason: "iterations", message: "it reached --iterations 3",
		},
		"two rounds change nothing": {
			results: []RoundResult{idled, idled}, actions: "again stop", rounds: 2,
			reason: "no-change", message: "two rounds in a row made no change",
		},
		"a change between two idle rounds": {
			results: []RoundResult{idled, worked, idled}, actions: "again again stop", rounds: 3, reason: "iterations",
		},
		"no change comes before iterations": {
			results: []RoundResult{worked, idled, idled}, actions: "again again stop", rounds: 3, reason: "no-change",
		},

		"verified": {verify: true, results: []RoundResult{finished, passed}, actions: "verify done", reason: "complete", rounds: 1},
		"only a claim is verified": {
			verify: true, results: []RoundResult{worked, finished, passed}, actions: "again verify done", reason: "complete", rounds: 2,
		},
		"mended after a failed verification": {
			verify: true, results: []RoundResult{finished, refuted, finished, passed},
			actions: "verify again verify done", reason: "complete", rounds: 2,
		},
		"verification fails in the last round": {
			verify: true, results: []RoundResult{worked, worked, finished, refuted},
			actions: "again again verify stop", reason: "iterations", rounds: 3,
		},
		"false claims change nothing": {
			verify: true, results: []RoundResult{claimedOnly, refutedUnchanged, claimedOnly, refutedUnchanged},
			actions: "verify again verify stop", reason: "no-change", rounds: 2,
		},
		"uncommitted work is allowed": {results: []RoundResult{dirty}, actions: "done", reason: "complete", rounds: 1},
		"uncommitted work is refused before it is verified": {
			verify: true, mustCommit: true, results: []RoundResult{dirty, finished, passed},
			actions: "again verify done", reason: "complete", rounds: 2,
		},

		"the money is spent": {
			maxCost: 2, results: []RoundResult{worked, worked}, actions: "again stop", rounds: 2,
			reason: "max-cost", message: "it reached --max-cost 2",
		},
		"cost comes before no change":  {maxCost: 2, results: []RoundResult{idled, idled}, actions: "again stop", reason: "max-cost", rounds: 2},
		"complete with the last money": {maxCost: 1, results: []RoundResult{finished}, actions: "done", reason: "complete", rounds: 1},
		"stopped at its budget": {
			maxCost: 5, results: []RoundResult{failedWith(agent.ErrOverBudget)}, actions: "stop", rounds: 1,
			reason: "max-cost", message: "it reached --max-cost 5",
		},
		"silent": {
			results: []RoundResult{failedWith(agent.ErrIdle)}, actions: "stop", rounds: 1,
			reason: "idle-timeout", message: "it reached --idle-timeout 6s",
		},
		"only retrying": {
			results: []RoundResult{failedWith(&agent.RetryingError{Notice: "Reconnecting"})}, actions: "stop", rounds: 1,
			reason: "idle-timeout", message: "for --idle-timeout 6s, the agent only retried, saying: Reconnecting; check the way",
		},
		"out of time": {
			results: []RoundResult{failedWith(incomplete.AtLimit("timeout", 8*time.Second))}, actions: "stop", rounds: 1,
			reason: "timeout", message: "it reached --timeout 8s",
		},
		"the agent fails": {
			results: []RoundResult{worked, failedWith(&agent.Failure{Message: "Out of luck"})}, actions: "again stop", rounds: 2,
			reason: "failed", message: "Out of luck",
		},
		"not logged in": {
			results: []RoundResult{failedWith(&agent.Failure{Kind: agent.FailureLogin, Message: "HTTP 401"})},
			actions: "stop", rounds: 1, reason: "failed", message: "HTTP 401",
		},
		"a question": {
			results: []RoundResult{{Blocked: true, Claimed: true}}, actions: "stop", rounds: 1, reason: "blocked",
		},
		"a rebase is left, and then finished": {
			results: []RoundResult{midRebase, finished}, actions: "again done", reason: "complete", rounds: 2,
		},
		"a rebase is never finished": {
			results: []RoundResult{midRebase, midRebase}, actions: "again stop", rounds: 2,
			reason: "conflict", message: "sync is paused: the sandbox is in a rebase",
		},
		"an outage costs no round": {
			results: []RoundResult{cutOff, cutOff, finished}, actions: "wait wait done", reason: "complete", rounds: 1,
		},
		"a rate limit costs no round": {
			results: []RoundResult{limited, limited, limited, finished}, actions: "wait wait wait done", reason: "complete", rounds: 1,
		},
		"a rate limit lasts too long": {
			results: []RoundResult{rateLimited(time.Unix(1<<40, 0))}, actions: "stop", rounds: 1,
			reason: "failed", message: "the rate limit of claude lasts too long to wait for; run this again when it has ended. It said: HTTP 429",
		},
	} {
		t.Run(name, func(t *testing.T) {
			task := testTask
			task.MaxCost, task.MustCommit = c.maxCost, c.mustCommit
			if c.verify {
				task.Verify = "make test"
			}
			actions, progress, step := play(task, 1, c.results)
			summary := Ended(t.Context(), Summary{}, step.Err)
			assert.Check(t, cmp.Equal(strings.Join(actions, " "), c.actions))
			assert.Check(t, cmp.Equal(progress.Round, c.rounds))
			assert.Check(t, cmp.Equal(summary.Reason, c.reason))
			assert.Check(t, cmp.Equal(summary.Completed, c.reason == "complete"))
			assert.Check(t, cmp.Contains(summary.Error, c.message))
		})
	}
}

func TestTheNextPromptSaysWhyAClaimWasRejected(t *testing.T) {
	task := testTask
	task.Verify, task.MustCommit = "make test", true
	for name, c := range map[string]struct {
		results        []RoundResult
		prompt, notice string
	}{
		"verification": {
			[]RoundResult{finished, refuted},
			"but that command failed with exit code 1. The end of its output:\n\n  42 failures\n",
			"Verification failed with exit code 1\n  42 failures",
		},
		"uncommitted work":    {[]RoundResult{dirty}, "but left uncommitted work. Commit it.", "The agent left uncommitted work"},
		"only the last round": {[]RoundResult{dirty, worked}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, progress, step := play(task, 0, c.results)
			progress.Round++
			prompt := roundPrompt(task, progress, "SHIP IT")
			assert.Check(t, cmp.Equal(step.Notice, c.notice))
			assert.Check(t, cmp.Contains(prompt, c.prompt))
			assert.Check(t, cmp.Equal(strings.Contains(prompt, "In the last round"), c.prompt != ""))
			assert.Check(t, cmp.Contains(prompt, fmt.Sprintf("in round %d of at most 3", progress.Round)))
			assert.Check(t, cmp.Contains(prompt, "SHIP IT"))
			assert.Check(t, !signals(prompt, "SHIP IT"), "an agent that echoes its prompt would be done")
			assert.Check(t, !isBlocked(prompt), "an agent that echoes its prompt would be blocked")
		})
	}
}

func TestRateLimitWaitsEnd(t *testing.T) {
	const week = 7 * 24 * time.Hour
	all := func(resetAt time.Time) (waits []time.Duration) {
		progress, step := Next(testTask, Progress{Round: 1}, rateLimited(resetAt))
		for step.Action == Wait {
			waits = append(waits, step.Wait)
			progress, step = Next(testTask, progress, rateLimited(resetAt))
		}
		return waits
	}
	unknown := all(time.Time{})
	assert.Equal(t, len(unknown), maxRateLimitWaits)
	assert.DeepEqual(t, unknown[:2], []time.Duration{5 * time.Second, 10 * time.Second})
	assert.Equal(t, unknown[99], 15*time.Minute)
	assert.DeepEqual(t, all(roundsEnd.Add(week)), []time.Duration{week})

	limited := rateLimited(time.Time{})
	_, _, step := play(testTask, 0, []RoundResult{limited, limited, worked, limited})
	assert.Equal(t, step.Wait, 5*time.Second, "each round begins with the shortest wait")
}

func TestProgressSurvivesBeingSaved(t *testing.T) {
	progress := Progress{
		Round: 2, Unchanged: 1, Feedback: "Commit it.", Start: "abc", Waits: 3, Waited: time.Minute,
		Usage: agent.Usage{InputTokens: 10, OutputTokens: 20, Cost: 0.5},
	}
	file := filepath.Join(t.TempDir(), "progress.json")
	assert.NilError(t, store.Write(file, progress))
	saved, _, err := store.Read[Progress](file)
	assert.NilError(t, err)
	assert.Equal(t, saved, progress)
}

func TestAnInterruptComesBeforeALimit(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, Ended(ctx, Summary{}, incomplete.AtLimit("iterations", 1)).Reason, "interrupted")
	assert.Equal(t, Ended(ctx, Summary{}, nil).Reason, "complete")
}

func TestAWorkersPromptsShareItsLimits(t *testing.T) {
	limited := Task{Timeout: time.Minute, MaxCost: 2}
	for name, c := range map[string]struct {
		task  Task
		cost  float64
		spent time.Duration
		want  Task
	}{
		"no limits":    {Task{}, 9, time.Hour, Task{}},
		"some is left": {limited, 0.5, 20500 * time.Millisecond, Task{Timeout: 40 * time.Second, MaxCost: 1.5}},
		"no time left": {limited, 0, time.Hour, Task{Timeout: time.Second, MaxCost: 2}},
	} {
		left, err := Remainder(c.task, agent.Usage{Cost: c.cost}, c.spent)
		assert.NilError(t, err, name)
		assert.Check(t, cmp.Equal(left, c.want), name)
	}
	_, err := Remainder(limited, agent.Usage{Cost: 2}, 0)
	assert.ErrorContains(t, err, "it reached --max-cost 2")
}

func TestAnOutageIsWaitedOutWithinABound(t *testing.T) {
	task := Task{Iterations: 1, IdleTimeout: 15 * time.Minute}
	for _, result := range []RoundResult{cutOff, failedWith(&agent.RetryingError{Notice: "Reconnecting"})} {
		var waited time.Duration
		progress, step := Next(task, Progress{Round: 1}, result)
		for ; step.Action == Wait; progress, step = Next(task, progress, result) {
			assert.Check(t, step.Outage != "" && step.Wait <= 5*time.Minute)
			waited += step.Wait
		}
		assert.Equal(t, waited.Round(time.Hour), maxOutageTime)
		assert.ErrorContains(t, step.Err, "has not answered for 6 hours; go on with --resume")

		result.GotAnswers = true
		_, step = Next(task, progress, result)
		assert.Equal(t, step.Wait, 5*time.Second, "an answer in between makes it a new outage")
	}
}
