package gitlab

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// draftPrefix matches the ways in which a title marks a draft.
var draftPrefix = regexp.MustCompile(`(?i)^(Draft:|\[Draft\]|\(Draft\))\s*`)

// toPull takes the id of the project that has our branches.
func toPull(raw *sdk.BasicMergeRequest, source int64) forge.Pull {
	pull := forge.Pull{
		Number: int(raw.IID), Base: raw.TargetBranch, Head: raw.SHA, Title: draftPrefix.ReplaceAllString(raw.Title, ""),
		Body: fromText(raw.Description), URL: raw.WebURL, Draft: raw.Draft, Merged: raw.State == "merged",
	}
	if raw.Author != nil {
		pull.Author = raw.Author.Username
	}
	if raw.SourceProjectID == source {
		pull.Branch = raw.SourceBranch
	}
	return pull
}

// openAndMerged returns those that list gives and that keep accepts.
func (r *repository) openAndMerged(
	ctx context.Context, step string, list func() ([]*sdk.BasicMergeRequest, error), keep func(forge.Pull) bool,
) (pulls []forge.Pull, _ error) {
	source, target, err := r.projects(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := list()
	for _, raw := range listed {
		if pull := toPull(raw, source); raw.TargetProjectID == target && raw.State != "closed" && keep(pull) {
			pulls = append(pulls, pull)
		}
	}
	return forge.NewestFirst(pulls), r.fail(step, err)
}

func (r *repository) Pulls(ctx context.Context, branch string, _ time.Time) ([]forge.Pull, error) {
	options := &sdk.ListProjectMergeRequestsOptions{SourceBranch: &branch, ListOptions: fullPage}
	return r.openAndMerged(ctx, "list the merge requests", func() ([]*sdk.BasicMergeRequest, error) {
		return sdk.ScanAndCollect(func(page sdk.PaginationOptionFunc) ([]*sdk.BasicMergeRequest, *sdk.Response, error) {
			return r.client.MergeRequests.ListProjectMergeRequests(r.project, options, sdk.WithContext(ctx), page)
		})
	}, func(pull forge.Pull) bool { return pull.Branch == branch })
}

// PullsClosing reads those that mention the issue. GitLab's list of closing ones has only those for the default branch.
func (r *repository) PullsClosing(ctx context.Context, issue int) ([]forge.Pull, error) {
	step := fmt.Sprintf("find the merge requests for #%d", issue)
	return r.openAndMerged(ctx, step, func() ([]*sdk.BasicMergeRequest, error) {
		return allPages(ctx, r.client.Issues.ListMergeRequestsRelatedToIssue, r.project, int64(issue),
			&sdk.ListMergeRequestsRelatedToIssueOptions{ListOptions: fullPage})
	}, func(pull forge.Pull) bool { return r.conn.Location.Closes(pull.Title+"\n"+pull.Body, issue) })
}

func (r *repository) CreatePull(ctx context.Context, pull forge.Pull) (forge.Pull, error) {
	source, target, err := r.projects(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	if pull.Draft {
		pull.Title = "Draft: " + pull.Title
	}
	created, _, err := r.client.MergeRequests.CreateMergeRequest(source, &sdk.CreateMergeRequestOptions{
		SourceBranch: &pull.Branch, TargetBranch: &pull.Base, TargetProjectID: &target,
		Title: &pull.Title, Description: asText(pull.Body),
	}, sdk.WithContext(ctx))
	if err != nil {
		return forge.Pull{}, r.fail(fmt.Sprintf("open a merge request for branch %q", pull.Branch), err)
	}
	return toPull(&created.BasicMergeRequest, source), nil
}

func (r *repository) mergeRequest(ctx context.Context, number int) (*sdk.MergeRequest, error) {
	raw, _, err := r.client.MergeRequests.GetMergeRequest(r.project, int64(number), nil, sdk.WithContext(ctx))
	return raw, r.fail(fmt.Sprintf("read merge request !%d", number), err)
}

func (r *repository) UpdatePull(ctx context.Context, pull forge.Pull) error {
	current, err := r.mergeRequest(ctx, pull.Number)
	if err != nil {
		return err
	}
	_, _, err = r.client.MergeRequests.UpdateMergeRequest(r.project, current.IID, &sdk.UpdateMergeRequestOptions{
		Title: new(draftPrefix.FindString(current.Title) + pull.Title), Description: asText(pull.Body),
	}, sdk.WithContext(ctx))
	return r.fail(fmt.Sprintf("update merge request !%d", pull.Number), err)
}

func (r *repository) MergeStatus(ctx context.Context, number int) (forge.MergeStatus, error) {
	raw, err := r.mergeRequest(ctx, number)
	if err != nil {
		return forge.MergeStatus{}, err
	}
	status := toMergeStatus(&raw.BasicMergeRequest)
	if len(raw.Reviewers) == 0 {
		return status, nil
	}
	reviewers, _, err := r.client.MergeRequests.GetMergeRequestReviewers(r.project, raw.IID, sdk.WithContext(ctx))
	for _, asked := range reviewers {
		if asked.User != nil && slices.Contains([]string{"unreviewed", "review_started"}, asked.State) {
			status.Reviewers = append(status.Reviewers, forge.Reviewer{
				Login: asked.User.Username, IsBot: asked.User.Username == "GitLabDuo",
			})
		}
	}
	return status, r.fail(fmt.Sprintf("read the reviewers of !%d", number), err)
}

// toMergeStatus reads detailed_merge_status, which names only the first rule that is not met.
func toMergeStatus(raw *sdk.BasicMergeRequest) forge.MergeStatus {
	status := forge.MergeStatus{State: forge.Mergeable, Head: raw.SHA, Base: raw.TargetBranch, Draft: raw.Draft}
	if raw.UpdatedAt != nil {
		status.Changed = *raw.UpdatedAt
	}
	needs := func(what string) { status.Blocked, status.Needs = true, []string{what} }
	switch detail := raw.DetailedMergeStatus; {
	case raw.State == "merged":
		status.State = forge.Merged
	case raw.State == "closed":
		status.State = forge.Closed
	case slices.Contains([]string{"", "unchecked", "checking", "preparing", "approvals_syncing", "not_open"}, detail):
		status.State = forge.Undetermined
	case detail == "conflict", raw.HasConflicts && detail != "need_rebase":
		status.State = forge.Conflicting
	case detail == "mergeable", detail == "draft_status":
	case detail == "need_rebase":
		status.Behind = true
	case detail == "ci_must_pass", detail == "ci_still_running":
		status.Blocked, status.Required = true, []string{forge.AnyCheck}
	case detail == "not_approved":
		needs(forge.NeedsApproval)
	case detail == "requested_changes":
		needs(forge.NeedsNewReview)
	case detail == "discussions_not_resolved":
		needs(forge.NeedsResolution)
	default:
		needs(fmt.Sprintf("to pass GitLab's rule %q", strings.ReplaceAll(detail, "_", " ")))
	}
	return status
}
