package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// fixLoop takes one pull request to green.
type fixLoop struct {
	publisher *Publisher
	upstream  *Upstream
	forge     forge.Forge
	fixer     Fixer
	options   Options
	events    event.Reporter
	notices   *notices

	writer *pullWriter // nil until a pull request that was taken up again needs a sandbox
	// answered are the comments handled so far. An app's token writes as no
	// collaborator, so its own markers would not count.
	answered []string
	trial    trialMerge // the latest
}

func (l *fixLoop) useSandbox(link *workspace.Link) {
	l.writer = &pullWriter{
		publisher: l.publisher, upstream: l.upstream, repo: l.publisher.Repo, link: link, fixer: l.fixer,
		options: l.options, events: l.events, notices: l.notices,
	}
}

// publishFrom publishes a sandbox's branch, and makes that the sandbox of the later fixes.
func (l *fixLoop) publishFrom(ctx context.Context, link *workspace.Link) (forge.Pull, error) {
	l.useSandbox(link)
	pull, err := l.writer.publish(ctx)
	failure, isUnverified := errors.AsType[*verifyError](err)
	if !isUnverified || !l.options.Wait || l.options.Limits.Fixes == 0 {
		return pull, err
	}
	l.events.Say("Handing to the agent: `%s` fails", failure.command)
	if err := l.fixer.Work(ctx, failure.prompt()); err != nil {
		return pull, err
	}
	return l.writer.publish(ctx)
}

// problems are what an agent can correct.
type problems struct {
	standing standing
	comments []forge.Comment
}

func (p problems) String() string {
	var parts []string
	if problem := p.standing.baseProblem(); problem != "" {
		parts = append(parts, "it "+problem)
	}
	for _, check := range p.standing.failed {
		parts = append(parts, fmt.Sprintf("check %q fails", check.Name))
	}
	if len(p.comments) > 0 {
		parts = append(parts, text.Count(len(p.comments), "review comment")+" to answer")
	}
	if len(parts) == 0 {
		return ""
	}
	return text.List(parts)
}

// run waits and has problems fixed, until there is none or a limit is reached.
func (l *fixLoop) run(ctx context.Context, pull forge.Pull) (result Result, err error) {
	defer func() { result.Pull, result.Notices = pull, l.notices.said }()
	l.events.Emit(event.PullPublished{URL: pull.URL})
	var earlier []forge.Check
	for fixes := 0; !pull.Merged; {
		l.events.Emit(event.StageBegan{Name: event.StageChecks})
		var found problems
		switch found.standing, err = l.await(ctx, &pull, earlier); {
		case err != nil:
			return result, err
		case found.standing.merge == merged:
			l.events.Say("Pull request #%d has been merged.", pull.Number)
			pull.Merged = true
			return result, nil
		case found.standing.merge == closed:
			return result, fmt.Errorf("pull request %s was closed without merging; "+
				"reopen it, or publish again to open a new one", pull.URL)
		}
		found.comments, err = l.unanswered(ctx, pull.Number)
		switch {
		case err != nil:
			return result, err
		case found.String() == "":
			pull.Draft, result.NoChecks = found.standing.status.Draft, len(found.standing.checks) == 0
			return result, l.conclude(pull, found.standing)
		case fixes == l.options.Limits.Fixes && found.standing.baseProblem() != "":
			return result, l.baseError(pull, found.standing, fmt.Sprintf(" after --fixes %d", fixes))
		case fixes == l.options.Limits.Fixes:
			return result, incomplete.New("fixes", fmt.Sprintf("%s after --fixes %d; see %s", found, fixes, pull.URL))
		}
		judged := pull.Head
		if pull, err = l.readySandbox(ctx, pull); err != nil {
			return result, err
		} else if pull.Head != judged || pull.Merged {
			continue // the branch had commits that were not published, and they may be the fix
		}
		if pull, err = l.fix(ctx, pull, found); err != nil {
			return result, err
		}
		// While a conflict lasts there may be no checks to learn from.
		if fixes++; found.standing.baseProblem() == "" {
			earlier = found.standing.checks
		}
	}
	return result, nil
}

// conclude is for a pull request that has nothing left for the agent.
func (l *fixLoop) conclude(pull forge.Pull, now standing) error {
	for _, check := range now.ignored {
		outcome := "failed"
		if check.State == forge.Held {
			outcome = check.Description
		}
		l.notices.add(fmt.Sprintf("Check %q %s, and is not required.", check.Name, outcome))
	}
	l.notices.add(now.status.Unknown)
	checks := text.Count(len(now.checks)-len(now.ignored)-len(now.held), "check") + " passed"
	if len(now.checks) == 0 {
		checks = fmt.Sprintf("No check started within %s, so the repository seems to have none", l.options.Limits.Grace)
	}
	needs := now.personNeeds()
	if len(needs) == 0 && now.status.Blocked && !now.status.Draft {
		needs = []string{"to meet a rule of " + now.status.Base + " that the forge does not name"}
	}
	if len(needs) > 0 && now.status.Draft {
		needs = append(needs, "to be marked as ready")
	}
	switch {
	case len(needs) > 0:
		l.events.Say("%s.", checks)
		return incomplete.New(incomplete.NeedsPerson,
			fmt.Sprintf("only a person can make pull request %s mergeable; it needs %s",
				pull.URL, strings.Join(needs, ", and ")))
	case now.status.Draft:
		l.events.Say("%s. The pull request is a draft, and cannot be merged until you mark it as ready.", checks)
	case len(now.checks) == 0:
		l.events.Say("%s. The pull request can be merged.", checks)
	default:
		l.events.Say("Green: %s.", checks)
	}
	return nil
}

func (l *fixLoop) fix(ctx context.Context, pull forge.Pull, found problems) (_ forge.Pull, err error) {
	failed, catchUp := found.standing.failed, ""
	if found.standing.baseProblem() != "" {
		if catchUp, err = l.catchUpPrompt(ctx, pull, found.standing); err != nil {
			return pull, err
		}
	}
	l.events.Say("Handing to the agent: %s", found)
	l.events.Emit(event.StageBegan{Name: "fixing"})
	logs := make([]string, len(failed))
	for i, check := range failed {
		if logs[i], err = l.forge.CheckLog(ctx, check); err != nil {
			logs[i] = check.Description
			l.events.Warn("cannot read the log of %q: %v", check.Name, err)
		}
	}
	if err := l.fixer.Work(ctx, fixPrompt(catchUp, failed, logs, found.comments)); err != nil {
		return pull, err
	}
	fixed, err := l.writer.publish(ctx)
	if err != nil {
		return pull, err
	}
	for _, comment := range found.comments {
		l.answered = append(l.answered, comment.ID)
	}
	if len(found.comments) > 0 {
		if err := l.forge.AddComment(ctx, pull.Number, answer(found.comments, pull.Head, fixed.Head)); err != nil {
			return fixed, err
		}
	}
	const unchanged = ", and the agent changed nothing"
	switch {
	case fixed.Head != pull.Head:
	case catchUp != "":
		return fixed, l.baseError(pull, found.standing, unchanged)
	case len(failed) > 0:
		return fixed, incomplete.New("no-change", fmt.Sprintf("%s%s; see %s",
			problems{standing: found.standing}, unchanged, pull.URL))
	}
	return fixed, nil
}
