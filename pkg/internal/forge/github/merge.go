package github

import (
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

func (r *repository) MergeStatus(ctx context.Context, pull int) (forge.MergeStatus, error) {
	step := fmt.Sprintf("read pull request #%d", pull)
	raw, _, err := r.client.PullRequests.Get(ctx, r.owner, r.name, pull)
	if err != nil {
		return forge.MergeStatus{}, r.fail(step, err)
	}
	status := forge.MergeStatus{
		State: forge.Conflicting, Head: raw.GetHead().GetSHA(), Base: raw.GetBase().GetRef(), Draft: raw.GetDraft(),
		Behind: raw.GetMergeableState() == "behind", Blocked: raw.GetMergeableState() == "blocked",
		Changed: raw.GetUpdatedAt().Time,
	}
	switch {
	case raw.MergedAt != nil:
		status.State = forge.Merged
	case raw.GetState() != "open":
		status.State = forge.Closed
	case raw.Mergeable == nil, raw.GetMergeableState() == "unknown": // this request has started the check
		status.State = forge.Undetermined
	case *raw.Mergeable:
		status.State = forge.Mergeable
	}
	if raw.GetMergeableState() == "unstable" && r.seesNoCheckRuns.Load() {
		status.Unknown = "GitHub says that a check has not passed. A fine-grained token sees only Actions and statuses."
	}
	if status.State == forge.Merged || status.State == forge.Closed {
		return status, nil
	}
	found, err := askAboutPull[mergeRules](ctx, r, rulesQuery, pull, "")
	if err != nil {
		return status, r.fail(step, err)
	}
	found.describe(&status)
	if r.seesNoCheckRuns.Load() && len(status.Needs) > 0 {
		status.Required = nil // one of them may have passed unseen, and would be awaited in vain
	}
	return status, nil
}

// rulesQuery reads both kinds of rule. refUpdateRule is the part of a branch's protection that anyone may see.
const rulesQuery = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewDecision
    reviewRequests(first: 100) { nodes { requestedReviewer { __typename ... on Bot { login } ... on User { login } } } }
    reviewThreads(last: 100) { nodes { isResolved } }
    commits(last: 100) { nodes { commit { signature { isValid } } } }
    baseRef {
      refUpdateRule { requiredStatusCheckContexts requiresConversationResolution requiresSignatures }
      branchProtectionRule {
        requiredStatusCheckContexts requiresConversationResolution requiresSignatures: requiresCommitSignatures
      }
      rules(first: 100) { nodes { type parameters {
        ... on RequiredStatusChecksParameters { requiredStatusChecks { context } }
        ... on PullRequestParameters { requiredApprovingReviewCount requiredReviewThreadResolution }
      } } }
    }
  } }
}`

type connection[T any] struct{ Nodes []T }

type protection struct {
	RequiredStatusCheckContexts    []string
	RequiresConversationResolution bool
	RequiresSignatures             bool
}

type rule struct {
	Type       string
	Parameters struct {
		RequiredStatusChecks           []struct{ Context string }
		RequiredApprovingReviewCount   int
		RequiredReviewThreadResolution bool
	}
}

type (
	reviewRequest struct {
		RequestedReviewer struct {
			Type  string `json:"__typename"`
			Login string
		}
	}
	thread     struct{ IsResolved bool }
	pullCommit struct {
		Commit struct{ Signature struct{ IsValid bool } }
	}
)

// mergeRules is the answer to rulesQuery.
type mergeRules struct {
	ReviewDecision string
	ReviewRequests connection[reviewRequest]
	ReviewThreads  connection[thread]
	Commits        connection[pullCommit]
	BaseRef        struct {
		RefUpdateRule, BranchProtectionRule protection
		Rules                               connection[rule]
	}
}

// describe adds the reviewers to a status and, if that is blocked, what blocks it.
func (m *mergeRules) describe(status *forge.MergeStatus) {
	for _, request := range m.ReviewRequests.Nodes {
		if who := request.RequestedReviewer; who.Login != "" {
			status.Reviewers = append(status.Reviewers, forge.Reviewer{Login: who.Login, IsBot: who.Type == "Bot"})
		}
	}
	if !status.Blocked {
		return
	}
	var approval, resolution, signatures bool
	for _, classic := range []protection{m.BaseRef.RefUpdateRule, m.BaseRef.BranchProtectionRule} {
		status.Required = append(status.Required, classic.RequiredStatusCheckContexts...)
		resolution = resolution || classic.RequiresConversationResolution
		signatures = signatures || classic.RequiresSignatures
	}
	for _, rule := range m.BaseRef.Rules.Nodes {
		for _, check := range rule.Parameters.RequiredStatusChecks {
			status.Required = append(status.Required, check.Context)
		}
		approval = approval || rule.Parameters.RequiredApprovingReviewCount > 0
		resolution = resolution || rule.Parameters.RequiredReviewThreadResolution
		signatures = signatures || rule.Type == "REQUIRED_SIGNATURES"
	}
	status.Required = slices.Compact(slices.Sorted(slices.Values(status.Required)))
	switch {
	case m.ReviewDecision == "CHANGES_REQUESTED":
		status.Needs = append(status.Needs, forge.NeedsNewReview)
	case m.ReviewDecision == "REVIEW_REQUIRED", m.ReviewDecision == "" && approval: // a ruleset may give no decision
		status.Needs = append(status.Needs, forge.NeedsApproval)
	}
	if resolution && slices.Contains(m.ReviewThreads.Nodes, thread{IsResolved: false}) {
		status.Needs = append(status.Needs, forge.NeedsResolution)
	}
	if signatures && slices.ContainsFunc(m.Commits.Nodes, func(c pullCommit) bool { return !c.Commit.Signature.IsValid }) {
		status.Needs = append(status.Needs, forge.NeedsSignatures)
	}
}
