// Package forge is the interface to code hosts such as GitHub and Gitea, and what their
// packages share: finding a remote's forge and token, retries, and the wording of errors.
// It has no way to close an issue: the forge does that, when a pull request merges.
package forge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
)

// ErrUnknown means that a remote is on no forge that we know.
var ErrUnknown = errors.New("no known forge")

// Forge is one repository on a forge. Lists are complete, whatever the paging,
// and calls wait out rate limits. It is safe for concurrent use.
type Forge interface {
	// Issue fails for a number that is a pull request's.
	Issue(ctx context.Context, number int) (Issue, error)
	// OpenIssues lists them oldest first, without pull requests. label may be
	// empty; one that the repository lacks matches nothing.
	OpenIssues(ctx context.Context, label string) ([]Issue, error)
	// Comments lists the conversation of an issue or a pull request, oldest first.
	Comments(ctx context.Context, number int) ([]Comment, error)
	AddComment(ctx context.Context, number int, body string) error
	// CanPush reports whether login is a collaborator: one who may write to the repository.
	CanPush(ctx context.Context, login string) (bool, error)

	// Pulls lists the open and merged pull requests from a branch of this repository, newest first.
	Pulls(ctx context.Context, branch string) ([]Pull, error)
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

	// Checks lists the latest result of each check and status of a commit.
	Checks(ctx context.Context, commit string) ([]Check, error)
	// CheckLog returns at most MaxLog bytes from the end of a check's log, or else
	// its description. It contacts only the forge, and addresses that the forge's API redirects to.
	CheckLog(ctx context.Context, check Check) (string, error)
}

// MaxLog is the most of a check's log that is kept, in bytes.
const MaxLog = 16 << 10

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
}

// Pull is a pull request.
type Pull struct {
	Number int
	Branch string // empty if it comes from a fork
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
}

// CheckState is how a check stands. Skipped and neutral ones have passed.
type CheckState string

// The states of a check.
const (
	Pending CheckState = "pending"
	Passed  CheckState = "passed"
	Failed  CheckState = "failed"
)

// Check is a check run or a commit status.
type Check struct {
	Name        string
	State       CheckState
	Description string
	URL         string
	Job         int64 // the id of its log, or 0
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
	case "", "pending":
		return Pending
	case "success", "neutral", "skipped", "warning":
		return Passed
	}
	return Failed
}
