package swarmjob

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
)

const remote = "origin"

// ProgressBranch names the forge's branch on which jobs keep their work on an issue until it is published.
func ProgressBranch(issue int) string { return "docker-sandbox/" + issues.Branch(issue) }

// ErrSuperseded ends a job whose issue another has taken over, as happens when Swarm takes its node for dead.
var ErrSuperseded = errors.New("another job has taken this issue over, so this one publishes nothing")

// tally is what the jobs of one submission have spent on an issue.
type tally struct {
	Order  string
	Task   string // the last to write, which makes each job's commits its own
	Rounds int
	Cost   float64
	Time   time.Duration
}

// after returns the limits that are left. A restart always gets one round, so that it can finish.
func (t tally) after(task run.Task) (run.Task, error) {
	task.Iterations = max(task.Iterations-t.Rounds, 1)
	return run.Remainder(task, agent.Usage{Cost: t.Cost}, t.Time)
}

// mark is a commit of the progress branch. Its first parent is the issue's branch, its
// tree has the uncommitted work too, and the body of its message is the tally.
type mark struct {
	id    git.ID
	work  gitsync.Snapshot
	tally tally
}

const markSubject = "Work in progress of docker sandbox"

// progress is one job's hold on an issue. Each push names the mark that it replaces, and git refuses it once
// another job has pushed. So the branch is both the saved work and the lock.
type progress struct {
	repo   *git.Repo
	branch string
	last   mark
}

// readProgress returns one with no mark if the forge has none.
func readProgress(ctx context.Context, repo *git.Repo, issue int) (*progress, error) {
	p := &progress{repo: repo, branch: ProgressBranch(issue)}
	tip, err := repo.RemoteTip(ctx, remote, p.branch)
	if tip == "" || err != nil {
		return p, err
	}
	commits, err := repo.Log(ctx, "--first-parent", "-2", string(tip))
	if err != nil {
		return nil, err
	}
	p.last.id = tip
	if len(commits) < 2 || commits[0].Subject != markSubject {
		commits = []git.Commit{commits[0], commits[0]} // someone has committed on top, which is work like any other
	}
	p.last.tally = tallyIn(commits[0])
	trees, err := repo.Trees(ctx, commits[1].ID, tip)
	if err != nil {
		return nil, err
	}
	p.last.work = gitsync.Snapshot{Head: commits[1].ID, Tree: trees[0], Index: trees[0], Work: trees[1]}
	return p, nil
}

// save pushes a mark, or fails with ErrSuperseded. The earlier marks stay in its history.
func (p *progress) save(ctx context.Context, work gitsync.Snapshot, spent tally) error {
	body, err := json.Marshal(spent)
	if err != nil {
		return err
	}
	id, err := p.repo.CommitTree(ctx, work.Work, markSubject+"\n\n"+string(body)+"\n\n[skip ci]", work.Head, p.last.id)
	if err != nil {
		return err
	}
	if err := p.repo.Push(ctx, remote, p.branch, id, p.last.id); err != nil {
		tip, askErr := p.repo.RemoteTip(ctx, remote, p.branch)
		switch {
		case askErr != nil || tip == p.last.id:
			return fmt.Errorf("cannot push the work so far to branch %q: %w", p.branch, err)
		case tip != id && !p.isOwn(ctx, tip, spent):
			return ErrSuperseded
		case tip != id: // an earlier push of ours arrived, though it seemed to fail
			p.last.id = tip
			return p.save(ctx, work, spent)
		}
	}
	p.last = mark{id: id, work: work, tally: spent}
	return nil
}

func (p *progress) isOwn(ctx context.Context, tip git.ID, own tally) bool {
	if tip == "" {
		return false
	}
	commits, err := p.repo.Log(ctx, "-1", string(tip))
	return err == nil && tallyIn(commits[0]).Task == own.Task
}

func tallyIn(commit git.Commit) (t tally) {
	_ = json.NewDecoder(strings.NewReader(commit.Body)).Decode(&t) // any other commit has spent nothing
	return t
}

// isAllIn reports whether a commit's history has all the work of the last mark.
func (p *progress) isAllIn(ctx context.Context, tip git.ID) bool {
	contained, _ := p.repo.IsAncestor(ctx, p.last.work.Head, tip)
	return contained && p.last.work.Work == p.last.work.Tree
}

// remove deletes the branch, unless another job has pushed to it.
func (p *progress) remove(ctx context.Context) error {
	if p.last.id == "" {
		return nil
	}
	return p.repo.DeleteOnRemote(ctx, remote, p.branch, p.last.id)
}
