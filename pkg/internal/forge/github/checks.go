package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/google/go-github/v93/github"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

func (r *repository) Checks(ctx context.Context, commit string) ([]forge.Check, error) {
	step := "read the checks on " + commit
	// Workflows come first: one that ends between the two requests then still counts as pending.
	workflows, err := collect(r.client.Actions.ListRepositoryWorkflowRunsIter(ctx, r.owner, r.name,
		&sdk.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: fullPage}))
	if err != nil && statusOf(err) != http.StatusNotFound { // a server may have Actions off
		return nil, r.fail(step, err)
	}
	runs, err := collect(r.client.Checks.ListCheckRunsForRefIter(ctx, r.owner, r.name, commit,
		&sdk.ListCheckRunsOptions{ListOptions: fullPage}))
	if err != nil {
		return nil, r.fail(step, err)
	}
	checks := runChecks(workflows, runs)
	for options := fullPage; ; {
		combined, response, err := r.client.Repositories.GetCombinedStatus(ctx, r.owner, r.name, commit, &options)
		if err != nil {
			return nil, r.fail(step, err)
		}
		for _, status := range combined.Statuses {
			checks = append(checks, forge.Check{
				Name: status.GetContext(), State: forge.StateOf(status.GetState()),
				Description: status.GetDescription(), URL: status.GetTargetURL(),
			})
		}
		options.Page = response.NextPage
		if options.Page == 0 {
			return checks, nil
		}
	}
}

// runChecks lists the check runs, and each workflow whose state they do not show:
// one with jobs yet to start, or one that failed before any did.
func runChecks(workflows []*sdk.WorkflowRun, runs []*sdk.CheckRun) (checks []forge.Check) {
	slices.SortFunc(workflows, func(a, b *sdk.WorkflowRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	seen, superseded := map[string]bool{}, map[int64]bool{}
	for _, workflow := range workflows {
		key := fmt.Sprint(workflow.GetWorkflowID(), workflow.GetEvent())
		superseded[workflow.GetCheckSuiteID()], seen[key] = seen[key], true
	}
	states := map[int64][]forge.CheckState{}
	for _, run := range runs {
		suite := run.GetCheckSuite().GetID()
		if superseded[suite] {
			continue
		}
		output := run.GetOutput()
		check := forge.Check{
			Name: run.GetName(), State: forge.StateOf(run.GetConclusion()), URL: run.GetHTMLURL(),
			Description: strings.TrimSpace(output.GetTitle() + "\n" + output.GetSummary() + "\n" + output.GetText()),
		}
		if run.GetApp().GetSlug() == "github-actions" {
			check.Job = run.GetID()
		}
		checks, states[suite] = append(checks, check), append(states[suite], check.State)
	}
	for _, workflow := range workflows {
		suite, state := workflow.GetCheckSuiteID(), forge.StateOf(workflow.GetConclusion())
		if !superseded[suite] && state != forge.Passed && !slices.Contains(states[suite], state) {
			checks = append(checks, forge.Check{
				Name: workflow.GetName(), State: state, URL: workflow.GetHTMLURL(),
				Description: cmp.Or(workflow.GetConclusion(), workflow.GetStatus()),
			})
		}
	}
	return checks
}

func (r *repository) CheckLog(ctx context.Context, check forge.Check) (string, error) {
	return r.conn.ActionsLog(ctx, check)
}
