package land

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// trialBranch is that of the throwaway sandbox.
const trialBranch = "sandbox-landing"

// failure is how some code has failed its trial.
type failure struct {
	what    string // such as "`make test` fails with exit code 2"
	output  string // its end
	atStart bool
}

// VerifyError means that a branch is the first with which --verify fails. Nothing has landed.
type VerifyError struct {
	Branch string

	failure *failure
	base    string
	earlier []string
	onto    git.ID
}

func (e *VerifyError) Error() string {
	return fmt.Sprintf("nothing was landed: %s\nCorrect that on %s, or pass --fix to have its agent do it", e.summary(), e.Branch)
}

func (e *VerifyError) summary() string {
	return fmt.Sprintf("%s breaks the result: on top of %s, %s",
		e.Branch, strings.Join(append([]string{e.base}, e.earlier...), " + "), e.failure.what)
}

// verify tries the result and, if that fails, its beginnings.
func (l *landing) verify(ctx context.Context, p plan) error {
	if l.options.Verify == "" {
		return nil
	}
	steps := slices.DeleteFunc(slices.Clone(p.steps), func(s step) bool { return s.commits == 0 })
	tryFirst := func(count int) (*failure, error) {
		commit := p.start
		if count == len(steps) {
			commit = p.result
		} else if count > 0 {
			commit = steps[count-1].after
		}
		return l.trial(ctx, commit, strings.Join(append([]string{l.base}, namesOf(steps[:count])...), " + "))
	}
	whole, err := tryFirst(len(steps))
	if err != nil || whole == nil {
		return err
	}
	if len(steps) > 1 {
		l.Events.Say("That failed. Looking for the first branch that breaks it.")
	}
	culprit, failed, err := firstToBreak(len(steps), whole, tryFirst)
	if err != nil {
		return err
	} else if culprit == 0 {
		return fmt.Errorf("nothing was landed, and no branch is to blame: on %s alone too, %s\nCorrect that first", l.base, failed.what)
	}
	step := steps[culprit-1]
	return &VerifyError{
		Branch: step.branch.name, failure: failed, base: l.base, earlier: namesOf(steps[:culprit-1]), onto: step.before,
	}
}

// firstToBreak returns the number of the first branch after which the trial fails, where it passed before.
// It is 0 if the trial never passes. whole is how all the branches together have failed.
func firstToBreak(branches int, whole *failure, tryFirst func(count int) (*failure, error)) (int, *failure, error) {
	// A command that fails for one branch is that branch's to correct, but a stack may fail to start for any code.
	if branches == 1 && !whole.atStart {
		return 1, whole, nil
	}
	var ofBase *failure
	passedBefore := false
	for count := 1; count <= branches; count++ {
		failed, err := tryFirst(count)
		if err == nil && failed != nil && count == 1 {
			ofBase, err = tryFirst(0)
			passedBefore = ofBase == nil
		}
		if err != nil || failed != nil && passedBefore {
			return count, failed, err
		}
		passedBefore = failed == nil
	}
	return 0, ofBase, nil
}

// trial returns nil if a commit's code passes. It tries the same code only once.
func (l *landing) trial(ctx context.Context, commit git.ID, description string) (*failure, error) {
	trees, err := l.repo.Trees(ctx, commit)
	if err != nil {
		return nil, err
	}
	if failed, tried := l.trials[trees[0]]; tried {
		return failed, nil
	}
	if err := l.Remover.ClearTemporary(ctx, trialBranch, l.repo); err != nil {
		return nil, err
	}
	l.Events.Say("Verifying %s in a throwaway sandbox", description)
	failed, err := l.tryInSandbox(ctx, commit)
	if err != nil {
		return nil, fmt.Errorf("nothing was landed: %w", err)
	}
	l.trials[trees[0]] = failed
	return failed, nil
}

func (l *landing) tryInSandbox(ctx context.Context, commit git.ID) (_ *failure, err error) {
	output := &bounded.Tail{Limit: 8000}
	started, err := l.StarterFor(output).Start(ctx, start.Request{
		Branch: trialBranch, Engine: l.Engine, Yes: true, From: string(commit), Temporary: true,
		DataFrom: l.options.DataFrom, Share: l.options.Share, BranchDefinition: l.options.BranchDefinition,
	})
	link := started.Link
	defer func() {
		if link != nil {
			link.Close()
		}
		err = errors.Join(err, l.discardLeftTrial(context.WithoutCancel(ctx)))
	}()
	if link == nil || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	secrets, secretsErr := l.Secrets(ctx, link)
	if secretsErr != nil {
		return nil, secretsErr
	}
	if err != nil { // as when a service runs the migrations
		cause, _, _ := strings.Cut(secrets.Hide(err.Error()), start.CorrectTheCause)
		cause, _, _ = strings.Cut(cause, workspace.RepeatTheHook)
		return &failure{what: "the stack does not start: " + cause, output: secrets.Hide(output.String()), atStart: true}, nil
	}
	command := secrets.Hide(l.options.Verify)
	l.Events.Say("Running: %s", command)
	output = &bounded.Tail{Limit: output.Limit}
	err = link.Verify(ctx, workspace.Verification{
		Command: l.options.Verify, Idle: l.options.VerifyIdle, Secrets: secrets, Output: io.MultiWriter(output, l.Events),
	})
	if exit, exited := errors.AsType[*engine.ExitError](err); exited {
		return &failure{what: fmt.Sprintf("`%s` fails with %v", command, exit), output: output.String()}, nil
	} else if _, hung := errors.AsType[*incomplete.Error](err); hung {
		what := fmt.Sprintf("`%s` prints nothing for --idle-timeout %s", command, l.options.VerifyIdle)
		return &failure{what: what, output: output.String()}, nil
	}
	return nil, err
}

// discardLeftTrial removes the throwaway sandbox, also that of a landing which was killed.
func (l *landing) discardLeftTrial(ctx context.Context) error {
	sandbox, found, err := l.States.Find(ctx, trialBranch)
	if err != nil || !found || !sandbox.Temporary {
		return err
	}
	defer l.Events.Step("Removing the throwaway sandbox")()
	if err := l.Remover.Discard(ctx, l.Links.Open(sandbox)); err != nil {
		return fmt.Errorf("the throwaway sandbox stays; remove it with `docker sandbox clean %s`: %w", text.Quote(trialBranch), err)
	}
	return nil
}
