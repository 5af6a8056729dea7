package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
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

// IsNotLoggedIn reports whether err is an agent's lack of a working login or key.
func IsNotLoggedIn(err error) bool {
	problem, ok := errors.AsType[*failure](err)
	return ok && problem.kind == failureLogin
}

// IsOverBudget reports whether err is an agent stopped at Ask's Budget.
func IsOverBudget(err error) bool { return errors.Is(err, errBudget) }

func (f *failure) Error() string { return f.message }

// Ask runs the agent once, shows what it does, and syncs nothing.
func (s *Session) Ask(parent context.Context, ask Ask) (Outcome, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	activity := func() {}
	if ask.Idle > 0 {
		timer := time.AfterFunc(ask.Idle, func() { stop(errIdle) })
		defer timer.Stop()
		activity = func() { timer.Reset(ask.Idle) }
	}

	r := &reading{Ask: ask, console: s.Sandbox.Console, parser: s.newParser(), stop: stop, stderr: bounded.Tail{Limit: 2000}}
	r.secrets = hostSecrets(slices.Concat(s.keys(), s.config.Env))
	stdout, stderr := &lineWriter{handle: r.onOutput, activity: activity}, &lineWriter{handle: r.onError, activity: activity}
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
	stdout.flush()
	stderr.flush()
	r.apply(r.parser.parse(nil))
	if ctx.Err() != nil && r.failure == nil || parent.Err() != nil {
		return r.outcome, context.Cause(ctx)
	}
	return r.outcome, s.explain(r, err)
}

// explain turns the end of an agent into an error. It is never an
// *engine.ExitError, since a run's exit code is not the agent's.
func (s *Session) explain(r *reading, err error) error {
	problem := r.failure
	if exit := (*engine.ExitError)(nil); errors.As(err, &exit) && (problem == nil || exit.OutOfMemory) {
		problem = &failure{message: strings.TrimSpace(r.stderr.String())}
		if s.command == nil && !exit.OutOfMemory {
			problem = classify(problem.message)
		}
		problem.message = strings.TrimSuffix(exit.Error()+"\n"+ui.Indent(problem.message), "\n  ")
	}
	switch {
	case problem == nil && err != nil:
		return fmt.Errorf("%s failed: %w", s.name, err)
	case problem == nil:
		return nil
	case problem.kind == failureBudget:
		return errBudget
	case problem.kind == failureLogin:
		return fmt.Errorf("%s is not logged in; %s. It said: %w", s.name, s.loginHint(), problem)
	}
	return fmt.Errorf("%s failed: %w", s.name, problem)
}

// reading follows one run's streams, which arrive one after the other.
type reading struct {
	Ask
	console *ui.Console
	parser  parser
	secrets secrets
	stop    context.CancelCauseFunc
	stderr  bounded.Tail
	outcome Outcome
	failure *failure
}

func (r *reading) log(line []byte) []byte {
	line = r.secrets.hide(line)
	_, _ = fmt.Fprintf(cmp.Or(r.Log, io.Discard), "%s\n", line)
	return line
}

func (r *reading) onOutput(line []byte) { r.apply(r.parser.parse(r.log(line))) }

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func (r *reading) onError(line []byte) {
	_, _ = fmt.Fprintf(&r.stderr, "%s\n", colourCode.ReplaceAll(r.log(line), nil))
}

func (r *reading) apply(events []event) {
	for _, e := range events {
		r.show(e)
		r.outcome.Turns += e.turns
		r.outcome.Usage.add(e.usage)
		if e.reply != nil {
			r.outcome.Reply = *e.reply
		}
		if e.failure != nil {
			if r.failure = e.failure; e.failure.kind == failureLogin {
				r.stop(e.failure)
			}
		}
		// Only a tool call shows that more spending is to come.
		if e.tool != "" && r.Budget > 0 && r.outcome.Usage.Cost >= r.Budget {
			r.stop(errBudget)
		}
	}
}

func (r *reading) show(e event) {
	if text := strings.TrimSpace(e.text); text != "" {
		r.console.Say("%s", ui.Indent(shorten(strings.ReplaceAll(text, "\r", ""), 4000)))
	}
	if e.tool != "" {
		r.console.Say("  > %s", shorten(strings.Join(strings.Fields(shorten(e.tool, 1000)), " "), 140))
	}
	if e.notice != "" {
		r.console.Say("  ! %s", shorten(e.notice, 200))
	}
}

func shorten(text string, width int) string {
	return runewidth.Truncate(text[:min(len(text), 4*width+4)], width, "…")
}
