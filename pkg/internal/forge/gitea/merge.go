package gitea

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// MergeStatus applies the base's rules itself, since Gitea's "mergeable" means only that there is no conflict.
func (r *repository) MergeStatus(ctx context.Context, number int) (forge.MergeStatus, error) {
	step := fmt.Sprintf("read pull request #%d", number)
	raw, response, err := r.client(ctx).GetPullRequest(r.owner, r.name, int64(number))
	if err != nil {
		return forge.MergeStatus{}, r.fail(step, response, err)
	}
	pull := toPull(raw, forge.Repository{})
	status := forge.MergeStatus{
		State: forge.Undetermined, Head: pull.Head, Base: pull.Base, Draft: raw.Draft || pull.Draft,
	}
	if raw.Updated != nil {
		status.Changed = *raw.Updated
	}
	switch {
	case pull.Merged:
		status.State = forge.Merged
	case raw.State != sdk.StateOpen:
		status.State = forge.Closed
	case raw.Mergeable:
		status.State = forge.Mergeable
	case status.Draft:
		status.State = forge.UndisclosedDraft
	}
	if raw.Base == nil || raw.State != sdk.StateOpen {
		return status, nil
	}
	status.BaseCommit = raw.Base.Sha
	rule, isWhole, err := r.ruleOf(ctx, pull.Base)
	if err != nil {
		return status, err
	}
	reviews, response, err := r.reviews(ctx, number)
	if err != nil {
		return status, r.fail(step, response, err)
	}
	if !isWhole {
		status.Unknown = fmt.Sprintf("Gitea shows some rules of %s only to administrators, such as one for signed commits.", pull.Base)
	}
	status.NeedsBase = rule.BlockOnOutdatedBranch
	if status.Required = rule.StatusCheckContexts; !rule.EnableStatusCheck {
		status.Required = nil
	} else if len(status.Required) == 0 {
		status.Required = []string{forge.AnyCheck}
	}
	status.Reviewers, status.Needs = judgeReviews(rule, reviews)
	if rule.RequireSignedCommits {
		needs, err := r.missingSignatures(ctx, raw.Index)
		if err != nil {
			return status, err
		}
		status.Needs = append(status.Needs, needs...)
	}
	// This fails where dependencies are turned off.
	dependencies, _, _ := r.client(ctx).ListIssueDependencies(r.owner, r.name, raw.Index,
		sdk.ListIssueDependenciesOptions{})
	for _, issue := range dependencies {
		if issue.State == sdk.StateOpen {
			status.Needs = append(status.Needs, fmt.Sprintf("#%d to be closed", issue.Index))
		}
	}
	status.Blocked = len(status.Needs) > 0
	return status, nil
}

// ruleOf returns a branch's protection. Unless isWhole, the token sees only a part, and the rest is the safe guess.
func (r *repository) ruleOf(ctx context.Context, name string) (_ sdk.BranchProtection, isWhole bool, _ error) {
	step := fmt.Sprintf("read the rules for branch %q", name)
	branch, response, err := r.client(ctx).GetRepoBranch(r.owner, r.name, name)
	if err != nil || !branch.Protected {
		return sdk.BranchProtection{}, true, r.fail(step, response, err)
	}
	rules, response, err := r.client(ctx).ListBranchProtections(r.owner, r.name, sdk.ListBranchProtectionsOptions{})
	if err != nil && statusOf(response) != http.StatusForbidden {
		return sdk.BranchProtection{}, false, r.fail(step, response, err)
	}
	for _, rule := range rules {
		if cmp.Or(rule.RuleName, rule.BranchName) == cmp.Or(branch.EffectiveBranchProtectionName, name) {
			return *rule, true, nil
		}
	}
	return sdk.BranchProtection{
		RequiredApprovals: branch.RequiredApprovals, EnableStatusCheck: branch.EnableStatusCheck,
		StatusCheckContexts: branch.StatusCheckContexts, BlockOnOutdatedBranch: true, BlockOnRejectedReviews: true,
	}, false, nil
}

// judgeReviews takes the reviews oldest first. Gitea marks as official only each writer's latest verdict.
func judgeReviews(rule sdk.BranchProtection, reviews []*sdk.PullReview) (asked []forge.Reviewer, needs []string) {
	var approvals int64
	var rejected, requested bool
	for _, review := range reviews {
		who := forge.Reviewer{Login: userName(review.Reviewer)}
		if review.State != sdk.ReviewStatePending {
			asked = slices.DeleteFunc(asked, func(other forge.Reviewer) bool { return other == who })
		}
		counts := review.Official && !review.Dismissed
		switch review.State {
		case sdk.ReviewStateRequestReview:
			if requested = requested || counts; who.Login != "" {
				asked = append(asked, who)
			}
		case sdk.ReviewStateRequestChanges:
			rejected = rejected || counts
		case sdk.ReviewStateApproved:
			if counts && (!review.Stale || !rule.DismissStaleApprovals) {
				approvals++
			}
		}
	}
	if rejected && rule.BlockOnRejectedReviews {
		needs = append(needs, forge.NeedsNewReview)
	}
	if approvals < rule.RequiredApprovals {
		needs = append(needs, forge.NeedsApproval)
	}
	if requested && rule.BlockOnOfficialReviewRequests {
		needs = append(needs, "the reviews that were requested")
	}
	return asked, needs
}

// missingSignatures is for a base that takes only signed commits. The server must then sign the merge too.
func (r *repository) missingSignatures(ctx context.Context, pull int64) (needs []string, _ error) {
	commits, response, err := allPages(func(page sdk.ListOptions) ([]*sdk.Commit, *sdk.Response, error) {
		return r.client(ctx).ListPullRequestCommits(r.owner, r.name, pull,
			sdk.ListPullRequestCommitsOptions{ListOptions: page})
	})
	if slices.ContainsFunc(commits, func(c *sdk.Commit) bool {
		return c.RepoCommit == nil || c.RepoCommit.Verification == nil || !c.RepoCommit.Verification.Verified
	}) {
		needs = append(needs, forge.NeedsSignatures)
	}
	if !r.servesFile(ctx, "signing-key.gpg") && !r.servesFile(ctx, "signing-key.pub") {
		needs = append(needs, "the server to have a key with which to sign the merge")
	}
	return needs, r.fail(fmt.Sprintf("read the commits of #%d", pull), response, err)
}

// servesFile reports whether the repository's API has a file that is not empty.
func (r *repository) servesFile(ctx context.Context, name string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet,
		r.conn.API.JoinPath("repos", r.owner, r.name, name).String(), nil)
	if err != nil {
		return false
	}
	response, err := r.conn.HTTP.Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.CopyN(io.Discard, response.Body, 1)
	return err == nil && response.StatusCode == http.StatusOK
}
