// Package publish pushes a sandbox's branch, and takes its pull request to green.
// The host talks to the remote and the forge, so no credentials enter a sandbox.
package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// Options are the flags of publish.
type Options struct {
	Issues []int
	Draft  bool
	Wait   bool
	Limits WaitLimits
	// Verify, if set, is a command that must pass in the workspace before each push. It may be silent for VerifyIdle.
	Verify     string        `json:",omitempty"`
	VerifyIdle time.Duration `json:",omitempty"`
	Check      CheckOptions  `json:",omitzero"`
}

// WaitLimits bound the wait for a green pull request.
type WaitLimits struct {
	Fixes   int           // rounds of handing problems to the agent
	Timeout time.Duration // for the checks of one commit
	Grace   time.Duration // for checks to appear
}

// Fixer corrects a branch as a prompt asks, and commits.
type Fixer interface {
	// Open starts the branch's sandbox, which it makes if there is none.
	Open(ctx context.Context) (*workspace.Link, error)
	Work(ctx context.Context, prompt string) error
	// RenameCommits is told the new ids of commits that were signed.
	RenameCommits(map[git.ID]git.ID)
}

// Publisher publishes the branches of one repository.
type Publisher struct {
	Upstream *Upstream
	Repo     *git.Repo
	// Secrets returns the values that a pull request must not quote from a sandbox's commits.
	Secrets func(context.Context, *workspace.Link) (secret.Set, error)
	// Check runs `check` on a sandbox's worktree, and fails on a failed verdict.
	Check func(context.Context, *git.Repo, CheckOptions) (workspace.Verified, error)
	// BeforePush, if set, can prevent each push.
	BeforePush func(context.Context) error
	Events     event.Reporter
}

// Result is a pull request, and what the user must know of it. With no known forge, it has no Number.
type Result struct {
	forge.Pull
	// NoChecks means that a wait ended without any check having appeared.
	NoChecks bool
	// Notices say what was left out. They have been emitted too.
	Notices []string
}

// notices says each thing once, and keeps it for the Result.
type notices struct {
	events event.Reporter
	said   []string
}

func (n *notices) add(notice string) {
	if notice != "" && !slices.Contains(n.said, notice) {
		n.said = append(n.said, notice)
		n.events.Say("%s", notice)
	}
}

// Publish pushes a sandbox's branch and writes its pull request. With Wait, it then hands conflicts, failed
// checks and unanswered review comments to fixer, until the pull request can be merged. Otherwise fixer may be nil.
func (p *Publisher) Publish(ctx context.Context, link *workspace.Link, fixer Fixer, options Options) (Result, error) {
	loop := p.newLoop(fixer, options, p.Events.For(link.Record().ID))
	pull, err := loop.publishFrom(ctx, link)
	if err != nil || !options.Wait || pull.Merged {
		return Result{Pull: pull, Notices: loop.notices.said}, err
	}
	return loop.run(ctx, pull)
}

func (p *Publisher) newLoop(fixer Fixer, options Options, events event.Reporter) *fixLoop {
	return &fixLoop{
		publisher: p, upstream: p.Upstream, forge: p.Upstream.Forge, fixer: fixer, options: options,
		events: events, notices: &notices{events: events},
	}
}

// pullWriter brings one sandbox's commits to the remote, and to a pull request.
type pullWriter struct {
	publisher *Publisher
	upstream  *Upstream
	repo      *git.Repo
	link      *workspace.Link
	fixer     Fixer // may be nil
	options   Options
	events    event.Reporter
	notices   *notices

	checked    git.ID // the tree that `check` last passed
	hasChanged bool   // it has pushed commits or opened the pull request, so checks may be yet to start
}

// publish syncs out, pushes the branch, and opens or updates its pull request. Each step can be repeated.
func (w *pullWriter) publish(ctx context.Context) (forge.Pull, error) {
	if record := w.link.Record(); record.Branch == record.Base {
		return forge.Pull{}, fmt.Errorf("branch %q is the base branch, so there is no pull request to make; "+
			"work on another branch", record.Branch)
	}
	if err := w.checkIssues(ctx); err != nil {
		return forge.Pull{}, err
	}
	w.notices.add(w.upstream.Notice)
	if _, err := w.link.SyncOut(ctx); err != nil {
		return forge.Pull{}, err
	}
	tip, err := w.link.Tree().CommittedTip(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	if err := w.refreshParent(ctx); err != nil {
		return forge.Pull{}, err
	}
	existing, err := w.existingPull(ctx, tip)
	if err != nil {
		return forge.Pull{}, err
	}
	if existing.Merged {
		w.events.Say("Pull request #%d is merged already", existing.Number)
		return existing, nil
	}
	if err := w.checkParent(ctx, existing, tip); err != nil {
		return forge.Pull{}, err
	}
	tip, commits, err := w.prepareAndPush(ctx, tip)
	if err != nil {
		return existing, err
	}
	if w.upstream.Forge == nil {
		w.events.Say("Pushed. Remote %q is on no known forge, so no pull request was opened; "+
			"`forge` in sandbox.yaml names one.", w.upstream.Remote)
		return forge.Pull{}, nil
	}
	pull, err := w.writePull(ctx, existing, tip, commits)
	if err != nil {
		return pull, fmt.Errorf("the branch is pushed, but its pull request is not written; run this again: %w", err)
	}
	pull.Head = string(tip)
	return pull, w.link.RecordPullRequest(ctx, pull.URL)
}

// prepareAndPush verifies, signs and pushes. It replaces only commits that came
// from here, and only if the remote has not moved since we looked.
func (w *pullWriter) prepareAndPush(ctx context.Context, tip git.ID) (pushed git.ID, commits []git.Commit, err error) {
	if w.upstream.Remote != w.repo.Remote(w.link.Record().Base) { // nothing else fetches from there
		if err := w.upstream.Fetch(ctx, w.events, w.link.Record().Base); err != nil {
			return "", nil, err
		}
	}
	published, err := w.upstream.pushedTip(ctx, w.events, w.link.Record().Branch)
	if err != nil {
		return "", nil, err
	}
	if w.options.Wait {
		if tip, err = w.takeInOthersCommits(ctx, tip, published); err != nil {
			return "", nil, err
		}
	}
	if commits, err = w.commits(ctx, tip); err != nil {
		return "", nil, err
	}
	if err := w.checkReplaceable(ctx, published, tip); err != nil {
		return "", nil, err
	}
	if err := w.verify(ctx, tip); err != nil {
		return "", nil, err
	}
	if pushed, err = w.sign(ctx, tip, published); err != nil {
		return "", nil, err
	}
	if pushed != tip {
		if commits, err = w.commits(ctx, pushed); err != nil {
			return "", nil, err
		}
	}
	if commits, err = w.withoutSecrets(ctx, commits); err != nil {
		return "", nil, err
	}
	return pushed, commits, w.push(ctx, pushed, published, commits)
}

func (w *pullWriter) checkIssues(ctx context.Context) error {
	if w.upstream.Forge == nil {
		return nil
	}
	for _, number := range w.options.Issues {
		if _, err := w.upstream.Forge.Issue(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

// existingPull returns the pull request that merged tip or, if none did, the branch's newest open one.
// If there is neither, the result has no Number.
func (w *pullWriter) existingPull(ctx context.Context, tip git.ID) (open forge.Pull, err error) {
	if w.upstream.Forge == nil {
		return forge.Pull{}, nil
	}
	newest, err := w.repo.Log(ctx, "-1", string(tip))
	if err != nil {
		return forge.Pull{}, err
	}
	// It cannot have been merged before it was made, whatever the clocks say within a day.
	pulls, err := w.upstream.Forge.Pulls(ctx, w.link.Record().Branch, newest[0].Time.Add(-24*time.Hour))
	if err != nil {
		return forge.Pull{}, err
	}
	for _, pull := range pulls {
		if pull.Merged && pull.Head == string(tip) {
			return pull, nil
		}
		if !pull.Merged && open.Number == 0 {
			open = pull
		}
	}
	return open, nil
}

// commits returns what the pull request holds, oldest first. That includes
// commits that are only on the local base branch.
func (w *pullWriter) commits(ctx context.Context, tip git.ID) (commits []git.Commit, err error) {
	base, err := w.repo.Resolve(ctx, git.RemoteRef(w.upstream.Remote, w.link.Record().Base))
	if err != nil {
		return nil, err
	}
	if base != "" {
		commits, err = w.repo.Log(ctx, "--reverse", "--topo-order", string(tip), "^"+string(base))
	} else {
		commits, err = w.link.Tree().CommitsSince(ctx, "")
	}
	if err == nil && len(commits) == 0 {
		record := w.link.Record()
		err = fmt.Errorf("branch %q has no commit that %s lacks, so there is nothing to publish; "+
			"see `docker sandbox diff %s`", record.Branch, record.Base, text.Quote(record.Branch))
	}
	return commits, err
}

// withoutSecrets returns commits as the pull request's text may quote them.
func (w *pullWriter) withoutSecrets(ctx context.Context, commits []git.Commit) ([]git.Commit, error) {
	secrets, err := w.publisher.Secrets(ctx, w.link)
	if err != nil {
		return nil, err
	}
	hidden := agent.HideInCommits(secrets, commits)
	for n, commit := range commits {
		if commit != hidden[n] {
			w.events.Warn("the message of commit %s holds an API key or a value from `env`. "+
				"The pull request's text hides it, but the commit is pushed as it is; "+
				"if that value is secret, revoke it", commit.ID.Short())
		}
	}
	return hidden, nil
}

// writePull creates a pull request, or updates open. A title that a person has changed stays.
func (w *pullWriter) writePull(
	ctx context.Context, open forge.Pull, tip git.ID, commits []git.Commit,
) (pull forge.Pull, err error) {
	record := w.link.Record()
	content := description{commits: commits}
	if content.tree, err = w.treeOf(ctx, tip); err != nil {
		return open, err
	}
	if content.verified, err = w.link.Verified(); err != nil {
		return open, err
	}
	err = store.Update(ctx, progressFile(record), func(done *progress) (err error) {
		done.addIssues(w.options.Issues...)
		pull, content.issues = open, done.Issues
		pull.Body = content.body(open.Body)
		if open.Number == 0 || open.Title == done.Title {
			pull.Title = w.title(ctx, done.Issues, commits)
			done.Title = pull.Title
		}
		switch {
		case open.Number == 0:
			pull.Branch, pull.Base, pull.Draft = record.Branch, record.Base, w.options.Draft
			pull.Body = strings.TrimSpace(pull.Body + "\n\n" + w.template(ctx))
			w.hasChanged = true
			if pull, err = w.upstream.Forge.CreatePull(ctx, pull); err == nil {
				w.mentionSurprises(ctx, pull, done.Issues)
			}
		case pull.Title != open.Title || strings.TrimSpace(pull.Body) != strings.TrimSpace(open.Body):
			err = w.upstream.Forge.UpdatePull(ctx, pull)
		}
		return err
	})
	return pull, err
}

func (w *pullWriter) title(ctx context.Context, issues []int, commits []git.Commit) string {
	if len(issues) == 0 {
		return title("", 0, commits)
	}
	first, _ := w.upstream.Forge.Issue(ctx, issues[0]) // it may have been deleted since
	return title(first.Title, len(issues)-1, commits)
}

// mentionSurprises says what a new pull request will not do that its user may expect.
func (w *pullWriter) mentionSurprises(ctx context.Context, pull forge.Pull, issues []int) {
	about := w.upstream.About(ctx)
	if len(issues) > 0 && !w.upstream.ClosesIssuesOn(ctx, pull.Base) {
		w.notices.add(fmt.Sprintf("Merging this pull request closes no issue, since its base is not %s. "+
			"An issue closes when a commit that says \"Closes #%d\" reaches that branch.", about.ClosingBase, issues[0]))
	}
	if _, isChosen := w.repo.UpstreamRemote(); about.Parent != "" && !isChosen &&
		w.upstream.Remote == w.upstream.PushRemote {
		w.notices.add(fmt.Sprintf("The pull request is inside your fork. To open them on the original, run "+
			"`git remote add upstream %s`.", text.Quote(about.Parent)))
	}
}
