package run

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Task is a prompt and the limits of the loop that works on it.
// A zero Timeout, IdleTimeout or MaxCost is no limit.
type Task struct {
	Prompt      string
	Iterations  int // 1 or more
	Timeout     time.Duration
	IdleTimeout time.Duration
	MaxCost     float64
	Verify      string // a shell command that must pass before completion counts
	// MustCommit refuses completion while there is uncommitted work.
	MustCommit bool
	// IdleBoundsRetries ends the run when the agent has only retried its API for IdleTimeout. Otherwise that is an outage.
	IdleBoundsRetries bool
	// Earlier, if set, tells the agent what came of the task before this run.
	Earlier string
}

// Progress is all that the loop remembers about a task. It is plain data, so it can be saved.
type Progress struct {
	Round     int         `json:"round"`              // how many have begun
	Unchanged int         `json:"unchanged"`          // how many in a row made no change
	Feedback  string      `json:"feedback,omitempty"` // why the last claim of completion did not count
	Usage     agent.Usage `json:"usage"`
	Start     git.ID      `json:"start,omitempty"` // the sandbox's commit before the first round

	// These count the present round's waits for a rate limit.
	Waits  int           `json:"waits,omitempty"`
	Waited time.Duration `json:"waited,omitempty"`
	// These count the waits for an outage, since the agent last got an answer.
	Outages    int           `json:"outages,omitempty"`
	OutageTime time.Duration `json:"outageTime,omitempty"`
}

// RoundResult is what the loop has observed of a round.
type RoundResult struct {
	Agent      string        // its name
	Err        error         // why it did not answer; the fields below Ended are then unused
	Took       time.Duration // until then
	GotAnswers bool          // from its API, before that
	Ended      time.Time     // when it stopped

	Claimed      bool                 // it said that the task is complete
	Blocked      bool                 // it asked a question that it cannot go on without
	Paused       *gitsync.PausedError // set if it left the sandbox off its branch, or in a merge or rebase
	Changed      bool                 // the sandbox's commits or files differ from those before the round
	Uncommitted  bool
	Verification *Verification // nil until the task's command has run
}

// Verification is the result of a task's Verify command.
type Verification struct {
	Failure error  // nil if it passed
	Output  string // its end
}

// Action is what the loop does next.
type Action string

// The actions.
const (
	Again  Action = "again"  // begin another round
	Wait   Action = "wait"   // wait out a rate limit or an outage, then ask again in the same round
	Verify Action = "verify" // run the task's command, then call Next again with its result
	Done   Action = "done"   // the task is complete
	Stop   Action = "stop"   // a limit is reached, or the agent has failed
)

// Step is an action, and what it needs.
type Step struct {
	Action Action
	Notice string        // to tell the user first, if not empty
	Wait   time.Duration // for Wait
	Outage string        // for Wait: what the agent said, unless it hit a rate limit
	Err    error         // for Stop
}

const (
	// maxUnchanged is how many rounds in a row may make no change.
	maxUnchanged = 2

	// These bound the waits for a rate limit, in a run that has no --timeout.
	maxRateLimitWaits = 100                // about a day, when the agent gives no reset time
	maxRateLimitTime  = 8 * 24 * time.Hour // the longest limits are weekly

	// maxOutageTime is how long a failing API or a lost network is waited out.
	maxOutageTime = 6 * time.Hour
)

// Next decides how the loop goes on. progress already counts the round and its usage.
func Next(task Task, progress Progress, result RoundResult) (Progress, Step) {
	if result.Err != nil {
		return afterFailure(task, progress, result)
	}
	progress.Waits, progress.Waited, progress.Feedback = 0, 0, ""
	progress.Outages, progress.OutageTime = 0, 0
	var notice string
	switch {
	case result.Blocked:
		return progress, Step{Action: Stop, Err: incomplete.New(ReasonBlocked, "the agent has a question")}
	case result.Paused != nil:
		progress.Feedback, notice = pausedFeedback(result.Paused), "Sync is paused: "+result.Paused.Obstacle
	case result.Claimed:
		progress.Feedback, notice = rejectionReason(task, result)
		switch {
		case progress.Feedback != "":
		case task.Verify != "" && result.Verification == nil:
			return progress, Step{Action: Verify}
		default:
			return progress, Step{Action: Done}
		}
	}
	progress.Unchanged++
	if result.Changed {
		progress.Unchanged = 0
	}
	if err := limitReached(task, progress); err != nil {
		if result.Paused != nil {
			err = result.Paused
		}
		return progress, Step{Action: Stop, Notice: notice, Err: err}
	}
	return progress, Step{Action: Again, Notice: notice}
}

// rejectionReason returns why a claim of completion does not count, for the agent and for the user.
// Both are empty if nothing speaks against it so far.
func rejectionReason(task Task, result RoundResult) (feedback, notice string) {
	const claim = "In the last round you reported the task as done, but "
	if task.MustCommit && result.Uncommitted {
		// Some of it may be the user's, from before the run.
		const advice = "Commit it. Discard only scratch files that you are sure you made yourself."
		return claim + "left uncommitted work. " + advice, "The agent left uncommitted work"
	}
	if result.Verification == nil || result.Verification.Failure == nil {
		return "", ""
	}
	failure, output := result.Verification.Failure, strings.TrimSpace(result.Verification.Output)
	lines := strings.Split(output, "\n")
	lastLines := strings.Join(lines[max(len(lines)-15, 0):], "\n")
	feedback = fmt.Sprintf(claim+"that command failed with %v. The end of its output:\n\n%s", failure, text.Indent(output))
	notice = fmt.Sprintf("Verification failed with %v\n%s", failure, text.Indent(lastLines))
	return feedback, notice
}

// limitReached returns why there can be no further round, or nil.
func limitReached(task Task, progress Progress) error {
	if _, err := budgetLeft(task.MaxCost, progress.Usage); err != nil {
		return err
	}
	switch {
	case progress.Unchanged >= maxUnchanged:
		return incomplete.New("no-change",
			"two rounds in a row made no change; read the log, and make the prompt more specific")
	case progress.Round >= task.Iterations:
		return incomplete.AtLimit("iterations", task.Iterations)
	}
	return nil
}

// budgetLeft returns what may still be spent, which is 0 if there is no limit. It fails when nothing is left.
func budgetLeft(maxCost float64, spent agent.Usage) (float64, error) {
	if maxCost > 0 && spent.Cost >= maxCost {
		return 0, incomplete.AtLimit("max-cost", maxCost)
	}
	return max(maxCost-spent.Cost, 0), nil
}

func afterFailure(task Task, progress Progress, result RoundResult) (Progress, Step) {
	err := result.Err
	_, onlyRetried := errors.AsType[*agent.RetryingError](err)
	failure, reported := errors.AsType[*agent.Failure](err)
	switch {
	case onlyRetried && !task.IdleBoundsRetries, reported && failure.Kind == agent.FailureOutage:
		return afterOutage(progress, result)
	case onlyRetried:
		err = incomplete.New("idle-timeout", fmt.Sprintf(
			"for --idle-timeout %s, %v; check the way to its API, then run it again", task.IdleTimeout, err))
	case errors.Is(err, agent.ErrIdle):
		err = incomplete.AtLimit("idle-timeout", task.IdleTimeout)
	case errors.Is(err, agent.ErrOverBudget):
		err = incomplete.AtLimit("max-cost", task.MaxCost)
	case reported && failure.Kind == agent.FailureRateLimit:
		backoff := min(5*time.Second<<min(progress.Waits, 10), 15*time.Minute)
		wait := max(backoff, failure.ResetAt.Sub(result.Ended))
		if progress.Waits < maxRateLimitWaits && wait <= maxRateLimitTime-progress.Waited {
			progress.Waits++
			progress.Waited += wait
			return progress, Step{Action: Wait, Wait: wait}
		}
		err = fmt.Errorf("the rate limit of %s lasts too long to wait for; run this again when it has ended. "+
			"It said: %w", result.Agent, failure)
	}
	return progress, Step{Action: Stop, Err: err}
}

func afterOutage(progress Progress, result RoundResult) (Progress, Step) {
	if result.GotAnswers {
		progress.Outages, progress.OutageTime = 0, 0
	} else {
		// The agent's own retries count, but not a sleep of the computer during them.
		progress.OutageTime += min(result.Took, 30*time.Minute)
	}
	if progress.OutageTime >= maxOutageTime {
		err := fmt.Errorf("the API of %s has not answered for %.0f hours; go on with --resume when it is back: %w",
			result.Agent, maxOutageTime.Hours(), result.Err)
		return progress, Step{Action: Stop, Err: err}
	}
	wait := min(5*time.Second<<min(progress.Outages, 10), 5*time.Minute)
	progress.Outages++
	progress.OutageTime += wait
	said := result.Err.Error()
	if failure, reported := errors.AsType[*agent.Failure](result.Err); reported {
		said = failure.Message
	}
	return progress, Step{Action: Wait, Wait: wait, Outage: said}
}
