package publish

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// progress is what lets a command pick up where a killed one stopped.
type progress struct {
	Issues  []int    `json:"issues,omitempty"`  // done on this branch
	Working int      `json:"working,omitempty"` // the issue under way
	Since   git.ID   `json:"since,omitempty"`   // where the branch was when that began
	Pushed  []git.ID `json:"pushed,omitempty"`  // commits that we brought to the remote
	Title   string   `json:"title,omitempty"`   // as we last wrote it
	// Before is all the worktree's work at Since. Earlier releases did not record it.
	Before gitsync.Snapshot `json:"before,omitzero"`
}

func progressFile(record state.Record) string { return filepath.Join(record.Dir(), "publish.json") }

func readProgress(record state.Record) (progress, error) {
	p, _, err := store.Read[progress](progressFile(record))
	return p, err
}

func (p *progress) addIssues(numbers ...int) {
	p.Issues = slices.Compact(slices.Sorted(slices.Values(append(p.Issues, numbers...))))
}

// recordPushed notes commits as ours before they are pushed, so that a later push may replace them.
func recordPushed(ctx context.Context, record state.Record, commits []git.Commit) error {
	return store.Update(ctx, progressFile(record), func(p *progress) error {
		for _, commit := range commits {
			if !slices.Contains(p.Pushed, commit.ID) {
				p.Pushed = append(p.Pushed, commit.ID)
			}
		}
		return nil
	})
}

// IsIssueDone reports whether a sandbox's pull request is to close an issue.
func IsIssueDone(record state.Record, issue int) (bool, error) {
	p, err := readProgress(record)
	return slices.Contains(p.Issues, issue), err
}

// BeginIssue returns what a sandbox's worktree held when the work on an issue first began.
// That is recorded, since an earlier run that was killed may have made the commits.
func BeginIssue(ctx context.Context, link *workspace.Link, issue int) (before gitsync.Snapshot, err error) {
	err = store.Update(ctx, progressFile(link.Record()), func(p *progress) (err error) {
		if p.Working != issue {
			if p.Before, err = workNow(ctx, link); err != nil {
				return err
			}
			p.Working, p.Since = issue, p.Before.Head
		}
		if before = p.Before; before.Head != p.Since {
			before = gitsync.Snapshot{Head: p.Since}
		}
		return nil
	})
	return before, err
}

func workNow(ctx context.Context, link *workspace.Link) (gitsync.Snapshot, error) {
	if err := link.SyncOutUnlessPaused(ctx); err != nil {
		return gitsync.Snapshot{}, err
	}
	worktree, err := link.Tree().Open(ctx)
	if err != nil || worktree == nil {
		tip, tipErr := link.Tree().Tip(ctx)
		return gitsync.Snapshot{Head: tip}, cmp.Or(err, tipErr)
	}
	return gitsync.HostSnapshot(ctx, worktree)
}

// AbandonIssue records that no issue is under way.
func AbandonIssue(ctx context.Context, record state.Record) error {
	return store.Update(ctx, progressFile(record), func(p *progress) error {
		p.Working, p.Since, p.Before = 0, "", gitsync.Snapshot{}
		return nil
	})
}

// FinishIssue records that a sandbox's pull request is to close an issue.
func FinishIssue(ctx context.Context, record state.Record, issue int) error {
	return store.Update(ctx, progressFile(record), func(p *progress) error {
		p.addIssues(issue)
		return nil
	})
}
