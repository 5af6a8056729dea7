// Package forge is the interface to code hosts such as GitHub, GitLab and Gitea, and what their
// packages share: finding a remote's forge and token, retries, and the wording of errors.
// It has no way to close an issue: the forge does that, when a pull request merges.
package forge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"
)

// ErrUnknown means that a remote is on no forge that we know.
var ErrUnknown = errors.New("no known forge")

// Forge is one repository on a forge. Lists are complete, whatever the paging,
// and calls wait out rate limits. It is safe for concurrent use.
// "Our" branches are those of the repository that is pushed to, which may be a fork.
type Forge interface {
	// About describes the repository, and whose token is in use. It may fail with ErrNoFork.
	About(ctx context.Context) (About, error)
	// CheckToken fails if the token may not write pull requests or, with wait, comment on them and read
	// the checks of base. It changes nothing.
	CheckToken(ctx context.Context, base string, wait bool) error

	// Issue fails for a number that is a pull request's.
	Issue(ctx context.Context, number int) (Issue, error)
	// OpenIssues lists them oldest first, without pull requests. label may be
	// empty; one that the repository lacks matches nothing.
	OpenIssues(ctx context.Context, label string) ([]Issue, error)
	// IssueComments and PullComments list a conversation, oldest first. A forge may number the two kinds apart.
	IssueComments(ctx context.Context, issue int) ([]Comment, error)
	PullComments(ctx context.Context, pull int) ([]Comment, error)
	AddComment(ctx context.Context, pull int, body string) error
	// CanPush reports whether login is a collaborator: one who may write to the repository.
	CanPush(ctx context.Context, login string) (bool, error)

	// Pulls lists the open and merged pull requests from one of our branches, newest first.
	// It may leave out those that were merged before since.
	Pulls(ctx context.Context, branch string, since time.Time) ([]Pull, error)
	// PullsClosing lists the open and merged pull requests that say they close an issue.
	PullsClosing(ctx context.Context, issue int) ([]Pull, error)
	// CreatePull uses the Branch, Base, Title, Body and Draft of pull.
	CreatePull(ctx context.Context, pull Pull) (Pull, error)
	// UpdatePull sets the Title and Body of the pull request with pull's Number. A draft stays one.
	UpdatePull(ctx context.Context, pull Pull) error
	// MergeStatus tells what the forge knows, at this moment, about merging a pull request.
	MergeStatus(ctx context.Context, pull int) (MergeStatus, error)
	// Reviews lists the unresolved inline comments and the texts of the reviews
	// that are submitted, not dismissed and no approvals.
	Reviews(ctx context.Context, pull int) ([]Comment, error)

	// Checks lists the latest result of each check and status of a pull request's Head.
	Checks(ctx context.Context, pull Pull) ([]Check, error)
	// CheckLog returns at most MaxLog bytes of a check's log, from where it failed, or else
	// its description. It contacts only the forge, and addresses that the forge's API redirects to.
	CheckLog(ctx context.Context, check Check) (string, error)
}

// About is what a forge says of a repository and a token.
type About struct {
	Login  string // empty for a token that is no user's
	Parent string // the web address of the repository that this one is a fork of
	// CannotPush is true of a user who may only read our branches, on a forge that would let git try.
	CannotPush bool
	// ClosingBase, if set, is the only base whose pull requests close issues.
	ClosingBase string
}

// Issue is an issue.
type Issue struct {
	Number int
	Title  string
	Body   string
	Author string
	URL    string
	Open   bool
}

// Comment is a comment, or the text of a review.
type Comment struct {
	ID     string // unique among all comments and reviews, and without spaces
	Author string
	Body   string
	Path   string // for an inline comment
	Line   int
	// Resolved is for a forge on which the conversation has threads too.
	Resolved bool
}

// Pull is a pull request.
type Pull struct {
	Number int
	Author string
	Branch string // empty unless it is one of ours
	Base   string
	Head   string // its commit
	Title  string // without a draft's prefix
	Body   string
	URL    string
	Draft  bool
	Merged bool
}

// MergeState is what a forge says about merging a pull request.
type MergeState string

// The states of a pull request's merge. Mergeable means only that there is no conflict.
const (
	Mergeable   MergeState = "mergeable"
	Conflicting MergeState = "conflicting"
	// Undetermined is for one that the forge is still checking. Gitea says the same of one that conflicts.
	Undetermined MergeState = "undetermined"
	// UndisclosedDraft is for a draft on Gitea, which never says whether one conflicts.
	UndisclosedDraft MergeState = "undisclosed draft"
	Merged           MergeState = "merged"
	Closed           MergeState = "closed"
)

// MergeStatus is whether a pull request can be merged.
type MergeStatus struct {
	State MergeState
	Head  string // the commit that State is about, which may lag behind a push
	Base  string
	// BaseCommit is set by a forge that never says Conflicting, for the caller to try the merge itself.
	BaseCommit string
	Draft      bool
	Changed    time.Time // by the forge's clock; a push is among the changes

	// Behind means that a rule wants the base's newest commit in the branch.
	Behind bool
	// NeedsBase is that rule alone, from a forge that sets BaseCommit, for the caller to apply.
	NeedsBase bool
	// Blocked means that the forge refuses the merge by a rule, which the next two fields may name.
	Blocked bool
	// Required are the checks that must pass, as names or as patterns in which * is any text.
	Required []string
	// Needs is what only a person can give, each as the end of "it needs ...".
	Needs []string
	// Unknown is what the token cannot see, as a sentence for the user.
	Unknown string
	// Reviewers are those whose review is requested and not yet given.
	Reviewers []Reviewer
}

// AnyCheck, among the Required ones, asks that there be a check. Optional ones stay so.
const AnyCheck = "*"

// Reviewer is someone who was asked for a review.
type Reviewer struct {
	Login string
	IsBot bool // as far as the forge knows
}

// What all forges' rules may need.
const (
	NeedsApproval   = "an approval"
	NeedsNewReview  = "a new review from whoever requested changes"
	NeedsResolution = "its conversations to be resolved"
	NeedsSignatures = "verified signatures on its commits (with git's commit.gpgsign, new ones are signed)"
)

// CheckState is how a check stands. Skipped and neutral ones have passed.
type CheckState string

// The states of a check.
const (
	Pending CheckState = "pending"
	Passed  CheckState = "passed"
	Failed  CheckState = "failed"
	// Held is for a check that only a person can start: it awaits permission, or was cancelled.
	Held CheckState = "held"
)

// Check is a check run or a commit status.
type Check struct {
	Name        string
	State       CheckState
	Description string
	URL         string
	// Optional means that its result counts only if a rule requires it.
	Optional bool

	// These are the forge's ids for CheckLog, or 0.
	Job, Run, Project int64
}

// CommentID returns a Comment's ID, for a forge that numbers each kind of comment apart.
func CommentID(kind string, id int64) string { return kind + "-" + strconv.FormatInt(id, 10) }

// OldestFirst sorts issues, and drops those that were listed twice.
func OldestFirst(issues []Issue) []Issue {
	slices.SortFunc(issues, func(a, b Issue) int { return cmp.Compare(a.Number, b.Number) })
	return slices.CompactFunc(issues, func(a, b Issue) bool { return a.Number == b.Number }) // pages can shift
}

// NewestFirst sorts pull requests, and drops those that were listed twice.
func NewestFirst(pulls []Pull) []Pull {
	slices.SortFunc(pulls, func(a, b Pull) int { return cmp.Compare(b.Number, a.Number) })
	return slices.CompactFunc(pulls, func(a, b Pull) bool { return a.Number == b.Number })
}

// StateOf reads a status, or the conclusion of a check run.
func StateOf(result string) CheckState {
	switch result {
	case "", "pending", "stale":
		return Pending
	case "action_required", "cancelled":
		return Held
	case "success", "neutral", "skipped", "warning":
		return Passed
	}
	return Failed
}
