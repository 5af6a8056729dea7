package workflowtest

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
)

// Stranger may not push, and neither may a login with "bot" in it. All others may.
const Stranger = "stranger"

// Self is the user whose token is in use.
const Self = "owner"

// Forge stands in for a forge, beside a real remote. Set its fields only while
// no operation is under way, or from an agent's Act or one of the functions here.
type Forge struct {
	Remote gittest.Dir // a bare repository

	Issues         []forge.Issue // each has every label
	PullRequests   []forge.Pull  // oldest first
	Conversations  map[int][]forge.Comment
	ReviewComments []forge.Comment // of every pull request
	// ChecksOf, if set, returns a commit's checks.
	ChecksOf func(commit string) []forge.Check
	// StatusOf, if set, is in place of every pull request being mergeable.
	StatusOf func(forge.Pull) forge.MergeStatus
	// CreateErr, if set, is why no pull request can be opened.
	CreateErr error
	// TokenErr, if set, is what the token lacks.
	TokenErr error

	mu sync.Mutex
}

// NewForge pushes the world's main to a new remote named origin.
func NewForge(t *testing.T, w *sandboxtest.World) *Forge {
	t.Helper()
	remote := gittest.Dir{T: t, Path: filepath.Join(t.TempDir(), "origin.git")}
	w.Repo.Git("init", "--quiet", "--bare", remote.Path)
	w.Repo.Git("remote", "add", "origin", remote.Path)
	w.Repo.Git("push", "--quiet", "--set-upstream", "origin", "main")
	return &Forge{Remote: remote, Conversations: map[int][]forge.Comment{}}
}

// Tip returns a branch's commit on the remote, or "".
func (f *Forge) Tip(branch string) string {
	return f.Remote.Git("for-each-ref", "--format=%(objectname)", "refs/heads/"+branch)
}

// Clone returns a colleague's clone of the remote, on a branch.
func (f *Forge) Clone(t *testing.T, branch string) gittest.Dir {
	t.Helper()
	clone := gittest.Dir{T: t, Path: t.TempDir()}
	clone.Git("clone", "--quiet", "--branch", branch, "--config", "user.email=colleague@example.com", f.Remote.Path, ".")
	return clone
}

// Issue and the methods below are those of forge.Forge.
func (f *Forge) Issue(_ context.Context, number int) (forge.Issue, error) {
	at := slices.IndexFunc(f.Issues, func(issue forge.Issue) bool { return issue.Number == number })
	if at < 0 {
		return forge.Issue{}, fmt.Errorf("there is no issue #%d", number)
	}
	return f.Issues[at], nil
}

func (f *Forge) OpenIssues(context.Context, string) ([]forge.Issue, error) {
	return slices.DeleteFunc(slices.Clone(f.Issues), func(issue forge.Issue) bool { return !issue.Open }), nil
}

func (f *Forge) About(context.Context) (forge.About, error) {
	return forge.About{Login: Self, ClosingBase: "main"}, nil
}

func (f *Forge) CheckToken(context.Context, string, bool) error { return f.TokenErr }

func (f *Forge) PullComments(ctx context.Context, pull int) ([]forge.Comment, error) {
	return f.IssueComments(ctx, pull)
}

func (f *Forge) IssueComments(_ context.Context, number int) ([]forge.Comment, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.Conversations[number]), nil
}

func (f *Forge) AddComment(_ context.Context, number int, body string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := fmt.Sprintf("added-%d-%d", number, len(f.Conversations[number]))
	f.Conversations[number] = append(f.Conversations[number], forge.Comment{ID: id, Author: Self, Body: body})
	return nil
}

func (f *Forge) CanPush(_ context.Context, login string) (bool, error) {
	return login != Stranger && !strings.Contains(login, "bot"), nil
}

func (f *Forge) pulls(keep func(forge.Pull) bool) (kept []forge.Pull) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, pull := range slices.Backward(f.PullRequests) {
		if !keep(pull) {
			continue
		}
		if !pull.Merged {
			pull.Head = f.Tip(pull.Branch)
		}
		kept = append(kept, pull)
	}
	return kept
}

func (f *Forge) Pulls(_ context.Context, branch string, _ time.Time) ([]forge.Pull, error) {
	return f.pulls(func(pull forge.Pull) bool { return pull.Branch == branch }), nil
}

func (f *Forge) PullsClosing(_ context.Context, issue int) ([]forge.Pull, error) {
	return f.pulls(func(pull forge.Pull) bool { return strings.Contains(pull.Body, fmt.Sprintf("Closes #%d\n", issue)) }), nil
}

func (f *Forge) CreatePull(_ context.Context, pull forge.Pull) (forge.Pull, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.CreateErr != nil {
		return forge.Pull{}, f.CreateErr
	}
	pull.Number, pull.Author = 101+len(f.PullRequests), Self
	pull.URL = fmt.Sprint("https://forge.test/pull/", pull.Number)
	f.PullRequests = append(f.PullRequests, pull)
	return pull, nil
}

func (f *Forge) UpdatePull(_ context.Context, pull forge.Pull) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, stored := range f.PullRequests {
		if stored.Number == pull.Number {
			f.PullRequests[i].Title, f.PullRequests[i].Body = pull.Title, pull.Body
		}
	}
	return nil
}

func (f *Forge) MergeStatus(_ context.Context, number int) (forge.MergeStatus, error) {
	pull := f.pulls(func(pull forge.Pull) bool { return pull.Number == number })[0]
	if f.StatusOf != nil {
		return f.StatusOf(pull), nil
	}
	return forge.MergeStatus{State: forge.Mergeable, Head: pull.Head, Base: pull.Base, Draft: pull.Draft}, nil
}

func (f *Forge) Reviews(context.Context, int) ([]forge.Comment, error) { return f.ReviewComments, nil }

func (f *Forge) Checks(_ context.Context, pull forge.Pull) ([]forge.Check, error) {
	if f.ChecksOf == nil {
		return nil, nil
	}
	return f.ChecksOf(pull.Head), nil
}

func (f *Forge) CheckLog(_ context.Context, check forge.Check) (string, error) {
	return check.Description, nil
}
