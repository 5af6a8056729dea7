package publish

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// fixLoop takes one pull request to green.
type fixLoop struct {
	writer *pullWriter
	forge  forge.Forge
	fixer  Fixer
	limits WaitLimits
	events event.Reporter

	// answered are the comments handled so far. An app's token writes as no
	// collaborator, so its own markers would not count.
	answered []string
	trial    trialMerge // the latest
}

// run waits for the checks and has problems fixed, until there is none or a limit is reached.
func (l *fixLoop) run(ctx context.Context, pull forge.Pull) (_ forge.Pull, err error) {
	var checks []forge.Check
	for fixes := 0; ; fixes++ {
		l.events.Emit(event.StageBegan{Name: event.StageChecks})
		checks, err = l.awaitChecks(ctx, pull, checks)
		if errors.Is(err, errMerged) {
			l.events.Say("Pull request #%d has been merged.", pull.Number)
			pull.Merged = true
			return pull, nil
		}
		if err != nil {
			return pull, err
		}
		failed := slices.DeleteFunc(slices.Clone(checks), func(check forge.Check) bool {
			return check.State != forge.Failed
		})
		comments, err := l.unanswered(ctx, pull.Number)
		switch {
		case err != nil:
			return pull, err
		case len(failed)+len(comments) == 0:
			return pull, l.confirmGreen(ctx, pull, checks)
		case fixes == l.limits.Fixes:
			detail := fmt.Sprintf("%s after --fixes %d; see %s", problems(failed, comments), fixes, pull.URL)
			return pull, incomplete.New("fixes", detail)
		}
		if pull, err = l.fix(ctx, pull, failed, comments); err != nil {
			return pull, err
		}
	}
}

// confirmGreen is for a pull request whose checks have all passed.
func (l *fixLoop) confirmGreen(ctx context.Context, pull forge.Pull, checks []forge.Check) error {
	if err := l.awaitMergeable(ctx, pull); err != nil {
		return err
	}
	if len(checks) == 0 {
		l.events.Say("No check started within %s, so the repository seems to have none.", l.limits.Grace)
	} else {
		l.events.Say("Green: %s passed.", text.Count(len(checks), "check"))
	}
	return nil
}

func problems(failed []forge.Check, comments []forge.Comment) string {
	var parts []string
	for _, check := range failed {
		parts = append(parts, fmt.Sprintf("check %q fails", check.Name))
	}
	if len(comments) > 0 {
		parts = append(parts, text.Count(len(comments), "review comment")+" to answer")
	}
	return text.List(parts)
}

func (l *fixLoop) fix(ctx context.Context, pull forge.Pull, failed []forge.Check, comments []forge.Comment) (forge.Pull, error) {
	l.events.Say("Handing to the agent: %s", problems(failed, comments))
	l.events.Emit(event.StageBegan{Name: "fixing"})
	logs := make([]string, len(failed))
	for i, check := range failed {
		var err error
		if logs[i], err = l.forge.CheckLog(ctx, check); err != nil {
			logs[i] = check.Description
			l.events.Warn("cannot read the log of %q: %v", check.Name, err)
		}
	}
	if err := l.fixer.Work(ctx, fixPrompt(failed, logs, comments)); err != nil {
		return pull, err
	}
	fixed, err := l.writer.publish(ctx)
	if err != nil {
		return pull, err
	}
	for _, comment := range comments {
		l.answered = append(l.answered, comment.ID)
	}
	if len(comments) > 0 {
		if err := l.forge.AddComment(ctx, pull.Number, answer(comments, pull.Head, fixed.Head)); err != nil {
			return fixed, err
		}
	}
	if fixed.Head == pull.Head && len(failed) > 0 {
		detail := fmt.Sprintf("%s, and the agent changed nothing; see %s", problems(failed, nil), pull.URL)
		return fixed, incomplete.New("no-change", detail)
	}
	return fixed, nil
}

// errMerged ends the wait for a pull request that someone has merged meanwhile.
var errMerged = errors.New("merged")

// awaitChecks returns the checks of pull's commit once none is pending. Those of the
// commit before it are expected again, and hold the wait up if they are late.
func (l *fixLoop) awaitChecks(ctx context.Context, pull forge.Pull, earlier []forge.Check) ([]forge.Check, error) {
	start, settled := time.Now(), -1
	defer l.events.Step("Waiting for checks, for at most %s", l.limits.Timeout)()
	for {
		// A conflict can arise at any time, and on GitHub it keeps the checks from starting.
		if result, _, err := l.checkMerge(ctx, pull); err != nil {
			return nil, err
		} else if result == merged {
			return nil, errMerged
		}
		checks, err := l.forge.Checks(ctx, pull.Head)
		if err != nil {
			return nil, err
		}
		waited := time.Since(start)
		waiting := awaited(checks, earlier, waited < l.limits.Grace)
		// One check often starts as another ends, so the result must hold for two polls.
		if len(waiting) == 0 && settled == len(checks) {
			return checks, nil
		}
		settled = -1
		if len(waiting) == 0 {
			settled = len(checks)
		} else if waited > l.limits.Timeout {
			return nil, incomplete.New("wait-timeout", fmt.Sprintf(
				"still waiting for %s after %s; run this again, or raise --wait-timeout", text.List(waiting), l.limits.Timeout))
		}
		if err := pause(ctx, waited); err != nil {
			return nil, err
		}
	}
}

// pause waits between two polls, the longer the more time has been waited.
func pause(ctx context.Context, waited time.Duration) error {
	select {
	case <-time.After(min(time.Second+waited/10, 20*time.Second)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaited names the checks that have not finished. One that failed before must
// report again, however long that takes, or its silence would pass for green.
func awaited(checks, earlier []forge.Check, inGrace bool) (names []string) {
	for _, check := range checks {
		if check.State == forge.Pending {
			names = append(names, check.Name)
		}
	}
	for _, before := range earlier {
		started := slices.ContainsFunc(checks, func(check forge.Check) bool { return check.Name == before.Name })
		if !started && (inGrace || before.State == forge.Failed) {
			names = append(names, before.Name)
		}
	}
	if len(checks)+len(names) == 0 && inGrace {
		return []string{"the first check"}
	}
	return names
}

// The forge itself remembers which comments are answered, so this survives a crash or a clean.
var answeredMarker = regexp.MustCompile(`<!-- docker-sandbox answered: (.*?) -->`)

// answer holds none of the agent's words, which could carry anything out of the sandbox.
func answer(comments []forge.Comment, before, after string) string {
	ids := make([]string, len(comments))
	for i, comment := range comments {
		ids[i] = comment.ID
	}
	result := "made no change"
	if before != after {
		result = "pushed " + git.ID(after).Short()
	}
	return fmt.Sprintf("A coding agent read %s and %s.\n\n<!-- docker-sandbox answered: %s -->",
		text.Count(len(comments), "review comment"), result, strings.Join(ids, " "))
}

func (l *fixLoop) unanswered(ctx context.Context, pull int) ([]forge.Comment, error) {
	conversation, err := l.forge.Comments(ctx, pull)
	if err != nil {
		return nil, err
	}
	reviews, err := l.forge.Reviews(ctx, pull)
	if err != nil {
		return nil, err
	}
	comments, err := l.writer.upstream.TrustedComments(ctx, slices.Concat(reviews, conversation))
	answered := slices.Clone(l.answered)
	for _, comment := range comments {
		if match := answeredMarker.FindStringSubmatch(comment.Body); match != nil {
			answered = append(answered, strings.Fields(match[1])...)
			if strings.HasPrefix(comment.Body, "A coding agent") { // and not a reply that quotes it
				answered = append(answered, comment.ID)
			}
		}
	}
	return slices.DeleteFunc(comments, func(comment forge.Comment) bool {
		return slices.Contains(answered, comment.ID) || strings.TrimSpace(comment.Body) == ""
	}), err
}
