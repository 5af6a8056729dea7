package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/google/go-github/v93/github"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

const checksPermission = `read access to "Actions" and "Commit statuses"`

func (r *repository) Checks(ctx context.Context, pull forge.Pull) ([]forge.Check, error) {
	step := "read the checks on " + pull.Head
	checks, err := r.checksOn(ctx, pull.Head)
	if statusOf(err) == http.StatusForbidden {
		return nil, r.conn.Lacks(step, checksPermission)
	}
	return checks, r.fail(step, err)
}

func (r *repository) checksOn(ctx context.Context, commit string) ([]forge.Check, error) {
	// Workflows come first: one that ends between the two requests then still counts as pending.
	workflows, workflowsErr := collect(r.client.Actions.ListRepositoryWorkflowRunsIter(ctx, r.owner, r.name,
		&sdk.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: fullPage}))
	if statusOf(workflowsErr) == http.StatusNotFound { // a server may have Actions off
		workflowsErr = nil
	}
	if workflowsErr != nil && statusOf(workflowsErr) != http.StatusForbidden {
		return nil, workflowsErr
	}
	runs, err := collect(r.client.Checks.ListCheckRunsForRefIter(ctx, r.owner, r.name, commit,
		&sdk.ListCheckRunsOptions{ListOptions: fullPage}))
	if statusOf(err) == http.StatusForbidden && workflowsErr == nil {
		runs, err = r.jobsAsCheckRuns(ctx, workflows)
	}
	if err != nil {
		return nil, err
	}
	checks := runChecks(workflows, runs)
	for options := fullPage; ; {
		combined, response, err := r.client.Repositories.GetCombinedStatus(ctx, r.owner, r.name, commit, &options)
		if err != nil {
			return nil, err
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

// jobsAsCheckRuns is for a fine-grained token, which cannot read check runs. Those of other apps stay unseen.
func (r *repository) jobsAsCheckRuns(ctx context.Context, workflows []*sdk.WorkflowRun) (runs []*sdk.CheckRun, _ error) {
	r.seesNoCheckRuns.Store(true)
	for _, workflow := range workflows {
		jobs, err := collect(r.client.Actions.ListWorkflowJobsIter(ctx, r.owner, r.name, workflow.GetID(),
			&sdk.ListWorkflowJobsOptions{ListOptions: fullPage}))
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			runs = append(runs, &sdk.CheckRun{
				ID: job.ID, Name: job.Name, Status: job.Status, Conclusion: job.Conclusion, HTMLURL: job.HTMLURL,
				CheckSuite: &sdk.CheckSuite{ID: workflow.CheckSuiteID}, App: &sdk.App{Slug: new(actionsApp)},
			})
		}
	}
	return runs, nil
}

const actionsApp = "github-actions"

// newCheck reads the status and conclusion of a check run or a workflow.
func newCheck(name, url, status, conclusion string) forge.Check {
	check := forge.Check{Name: name, URL: url, State: forge.StateOf(conclusion), Description: cmp.Or(conclusion, status)}
	switch {
	case status == "waiting":
		check.State, check.Optional, check.Description = forge.Held, true, "awaits the approval of a deployment"
	case status == "action_required", conclusion == "action_required":
		check.State, check.Description = forge.Held, "awaits permission"
	case conclusion == "cancelled":
		check.Description = "was cancelled"
	}
	return check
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
		check := newCheck(run.GetName(), run.GetHTMLURL(), run.GetStatus(), run.GetConclusion())
		if check.Run = run.GetID(); check.State != forge.Held {
			check.Description = strings.TrimSpace(output.GetTitle() + "\n" + output.GetSummary() + "\n" + output.GetText())
		}
		if run.GetApp().GetSlug() == actionsApp {
			check.Job = run.GetID()
		}
		checks, states[suite] = append(checks, check), append(states[suite], check.State)
	}
	for _, workflow := range workflows {
		suite := workflow.GetCheckSuiteID()
		check := newCheck(workflow.GetName(), workflow.GetHTMLURL(), workflow.GetStatus(), workflow.GetConclusion())
		if !superseded[suite] && check.State != forge.Passed && !slices.Contains(states[suite], check.State) {
			checks = append(checks, check)
		}
	}
	return checks
}

// maxAnnotations is the most of a check's annotations that is kept, in bytes.
const maxAnnotations = forge.MaxLog / 4

func (r *repository) CheckLog(ctx context.Context, check forge.Check) (string, error) {
	log, err := r.conn.ReadLog(ctx, check, "repos", r.owner, r.name, "actions/jobs", fmt.Sprint(check.Job), "logs")
	if err != nil || check.Run == 0 {
		return log, err
	}
	// The log is of use without them.
	annotations, _, _ := r.client.Checks.ListCheckRunAnnotations(ctx, r.owner, r.name, check.Run, new(fullPage))
	places := ""
	for _, note := range annotations {
		line := fmt.Sprintf("\n%s:%d: %s", note.GetPath(), note.GetStartLine(), note.GetMessage())
		isOfRunner := note.GetPath() == ".github" // it repeats the exit code
		if note.GetAnnotationLevel() == "failure" && !isOfRunner && len(places)+len(line) <= maxAnnotations {
			places += line
		}
	}
	return bounded.LastBytes(log+places, forge.MaxLog), nil
}
