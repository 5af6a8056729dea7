package agent

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

//go:embed lifeline.sh
var lifelineScript string

const promptFile = "/sandbox/prompt"

// Outcome is what came of giving the agent one prompt.
type Outcome struct {
	Reply string // its final message
	Turns int
	Usage Usage
}

// Ask is one headless run of the agent.
type Ask struct {
	Prompt string
	Idle   time.Duration // the longest silence, or 0 for no limit
	Budget float64       // USD, or 0 for no limit
	Log    io.Writer     // gets the full stream
}

var (
	errIdle   = errors.New("idle")
	errBudget = errors.New("over budget")
)

// retryingError is an agent that has done nothing but retry its API for Ask's Idle time.
type retryingError struct{ notice string }

func (e *retryingError) Error() string { return "the agent only retried, saying: " + e.notice }
func (e *retryingError) Unwrap() error { return errIdle }

// IsNotLoggedIn reports whether err is an agent's lack of a working login or key.
func IsNotLoggedIn(err error) bool {
	problem, ok := errors.AsType[*failure](err)
	return ok && problem.kind == failureLogin
}

// IsOverBudget reports whether err is an agent stopped at Ask's Budget.
func IsOverBudget(err error) bool { return errors.Is(err, errBudget) }

// Ask runs the agent on a prompt, shows what it does, and syncs nothing.
func (s *Session) Ask(ctx context.Context, ask Ask) (Outcome, error) {
	var spent Usage
	var retries loginRetries
	for {
		outcome, err := s.askOnce(ctx, ask)
		cost := outcome.Usage.Cost
		outcome.Usage.add(spent)
		if !s.shouldRetryLogin(ctx, err, &retries) {
			if err != nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return outcome, err
		}
		if ask.Budget > 0 && cost >= ask.Budget {
			return outcome, errBudget
		}
		spent, ask.Budget = outcome.Usage, max(ask.Budget-cost, 0)
	}
}

func (s *Session) askOnce(parent context.Context, ask Ask) (Outcome, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	activity, stopWatching := watchSilence(ask.Idle, func() { stop(errIdle) })
	defer stopWatching()

	r := newReading(ask, s.Sandbox.Events, s.newParser(), s.secrets, stop)
	stdout, stderr := &bounded.Lines{Handle: r.onOutput, Activity: activity}, &bounded.Lines{Handle: r.onError, Activity: activity}
	lifeline, held := io.Pipe()
	defer held.Close()
	inside, closePass, err := s.openPass(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer closePass()
	run, err := s.oneOff(ctx, invocation{headless: true, budget: ask.Budget, variables: inside}, engine.Process{Stdin: lifeline, Stdout: stdout, Stderr: stderr})
	if err != nil {
		return Outcome{}, err
	}
	run.Args = append([]string{"sh", "-c", lifelineScript, "lifeline", promptFile}, run.Args...)
	run.Files = append(run.Files, engine.TextFile(promptFile, 0o600, []byte(ask.Prompt), run.Owner))

	err = s.attend(ctx, run)
	stdout.Flush()
	stderr.Flush()
	r.finish()
	if ctx.Err() != nil && r.failure == nil || parent.Err() != nil {
		return r.outcome, context.Cause(ctx)
	}
	return r.outcome, s.explain(r, err)
}

// explain turns the end of an agent into an error. It is never an
// *engine.ExitError, since a run's exit code is not the agent's.
func (s *Session) explain(r *reading, err error) error {
	problem := r.failure
	if exit, ok := errors.AsType[*engine.ExitError](err); ok && (problem == nil || exit.OutOfMemory) {
		problem = &failure{message: strings.TrimSpace(r.stderr.String())}
		if s.command == nil && !exit.OutOfMemory {
			problem = classify(problem.message)
		}
		problem.message = strings.TrimSuffix(exit.Error()+"\n"+text.Indent(problem.message), "\n  ")
	}
	switch {
	case problem == nil && err != nil:
		return fmt.Errorf("%s failed: %w", s.name, err)
	case problem == nil:
		return nil
	case problem.kind == failureBudget:
		return errBudget
	case problem.kind == failureLogin:
		return fmt.Errorf("%s is not logged in; %s. It said: %w", s.name, s.loginHint(s.credentials), problem)
	}
	return fmt.Errorf("%s failed: %w", s.name, problem)
}
