package land

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// landingName is what a branch's sandbox calls the commit that the branch is to be put on.
const landingName = "landing"

// problem is an error that one branch's agent can correct.
type problem interface {
	error
	summary() string
	assignment() assignment
}

type assignment struct {
	branch string
	onto   git.ID
	prompt string
}

func (e *ConflictError) assignment() assignment {
	prompt := introduction(e.base, e.earlier) + fmt.Sprintf("This branch conflicts with that, in these files:\n\n%s\n"+
		"Run `git rebase %s`, and resolve the conflicts so that the work of both sides is kept.\n",
		publish.Quote(strings.Join(e.Paths, "\n")), landingName)
	return assignment{branch: e.Branch, onto: e.onto, prompt: prompt}
}

func (e *VerifyError) assignment() assignment {
	prompt := introduction(e.base, e.earlier) + "With this branch on top of that:\n\n" + publish.Quote(e.failure.what)
	if strings.TrimSpace(e.failure.output) != "" {
		prompt += "\nThe end of the output:\n\n" + publish.Quote(e.failure.output)
	}
	prompt += fmt.Sprintf("\nRun `git rebase %s` to see that here. Correct the cause, without weakening the check, and commit. "+
		"The check runs in a new sandbox, whose data may differ from yours.\n", landingName)
	return assignment{branch: e.Branch, onto: e.onto, prompt: prompt}
}

func introduction(base string, earlier []string) string {
	with := ""
	if len(earlier) > 0 {
		with = fmt.Sprintf(", with the branches that land before this one (%s)", strings.Join(earlier, ", "))
	}
	return fmt.Sprintf("The user is landing this branch on %s. The ref `%s` is %[1]s as it will then be%[3]s; "+
		"do not change its commits. ", base, landingName, with)
}

// fix returns nil if the landing is to be tried again.
func (l *landing) fix(ctx context.Context, found problem) error {
	if l.fixes == l.options.Fixes {
		return incomplete.New("fixes", fmt.Sprintf("nothing was landed within --fixes %d, since %s\n"+
			"Run this again to go on, or correct it yourself", l.options.Fixes, found.summary()))
	}
	l.fixes++
	task := found.assignment()
	b := l.branches[slices.IndexFunc(l.branches, func(b *branch) bool { return b.name == task.branch })]
	l.Events.Say("%s\nHanding that to the agent of %s (fix %d of at most %d).", found.summary(), b.name, l.fixes, l.options.Fixes)
	if b.sandbox != nil {
		if agents := l.Guard.Others(ctx, b.sandbox.ID); len(agents) > 0 {
			return fmt.Errorf("nothing was landed: %s, and a rebase would get in its way; end that with "+
				"`docker sandbox stop %s --agent`, or wait for it", activity.Describe(b.name, agents, 0), text.Quote(b.name))
		}
	}
	if err := l.offer(ctx, b, task.onto); err != nil {
		return fmt.Errorf("nothing was landed: %w", err)
	}
	if err := l.Work(ctx, b.name, task.prompt); err != nil {
		return fmt.Errorf("nothing was landed: %w", err)
	}
	return nil
}

// offer starts the branch's sandbox, if need be, and gives it the commit to build on.
func (l *landing) offer(ctx context.Context, b *branch, onto git.ID) error {
	started, err := l.StarterFor(io.Discard).Start(ctx, start.Request{
		Branch: b.name, Engine: l.Engine, Yes: true, Use: worktree.Local, NoFetch: true, KeepRunning: true, Share: l.options.Share,
	})
	if started.Link != nil {
		defer started.Link.Close()
	}
	if err != nil {
		return err
	}
	b.sandbox, b.tree, b.offered = new(started.Link.Record()), started.Link.Tree(), append(b.offered, onto)
	return started.Link.Offer(ctx, "refs/"+landingName, onto)
}
