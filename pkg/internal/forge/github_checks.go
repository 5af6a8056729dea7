package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

func (g *githubForge) Checks(ctx context.Context, commit string) ([]Check, error) {
	step := "read the checks on " + commit
	// Workflows come first: one that ends between the two requests then still counts as pending.
	workflows, err := collect(g.client.Actions.ListRepositoryWorkflowRunsIter(ctx, g.owner, g.name,
		&github.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: fullPage}))
	if err != nil && githubStatus(err) != http.StatusNotFound { // a server may have Actions off
		return nil, g.fail(step, err)
	}
	runs, err := collect(g.client.Checks.ListCheckRunsForRefIter(ctx, g.owner, g.name, commit, &github.ListCheckRunsOptions{ListOptions: fullPage}))
	if err != nil {
		return nil, g.fail(step, err)
	}
	checks := runChecks(workflows, runs)
	for options := fullPage; ; {
		combined, response, err := g.client.Repositories.GetCombinedStatus(ctx, g.owner, g.name, commit, &options)
		if err != nil {
			return nil, g.fail(step, err)
		}
		for _, status := range combined.Statuses {
			checks = append(checks, Check{
				Name: status.GetContext(), State: stateOf(status.GetState()), Description: status.GetDescription(), URL: status.GetTargetURL(),
			})
		}
		if options.Page = response.NextPage; options.Page == 0 {
			return checks, nil
		}
	}
}

// runChecks lists the check runs, and each workflow whose state they do not show:
// one with jobs yet to start, or one that failed before any did.
func runChecks(workflows []*github.WorkflowRun, runs []*github.CheckRun) (checks []Check) {
	slices.SortFunc(workflows, func(a, b *github.WorkflowRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	seen, superseded := map[string]bool{}, map[int64]bool{}
	for _, workflow := range workflows {
		key := fmt.Sprint(workflow.GetWorkflowID(), workflow.GetEvent())
		superseded[workflow.GetCheckSuiteID()], seen[key] = seen[key], true
	}
	states := map[int64][]CheckState{}
	for _, run := range runs {
		suite := run.GetCheckSuite().GetID()
		if superseded[suite] {
			continue
		}
		output := run.GetOutput()
		check := Check{
			Name: run.GetName(), State: stateOf(run.GetConclusion()), URL: run.GetHTMLURL(),
			Description: strings.TrimSpace(output.GetTitle() + "\n" + output.GetSummary() + "\n" + output.GetText()),
		}
		if run.GetApp().GetSlug() == "github-actions" {
			check.Job = run.GetID()
		}
		checks, states[suite] = append(checks, check), append(states[suite], check.State)
	}
	for _, workflow := range workflows {
		suite, state := workflow.GetCheckSuiteID(), stateOf(workflow.GetConclusion())
		if !superseded[suite] && state != Passed && !slices.Contains(states[suite], state) {
			checks = append(checks, Check{
				Name: workflow.GetName(), State: state, URL: workflow.GetHTMLURL(),
				Description: cmp.Or(workflow.GetConclusion(), workflow.GetStatus()),
			})
		}
	}
	return checks
}
