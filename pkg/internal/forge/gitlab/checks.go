package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// maxDepth is how far pipelines that start others are followed.
const maxDepth = 2

// Checks lists the jobs of the merge request's pipeline, and the statuses that other systems have added to it.
func (r *repository) Checks(ctx context.Context, pull forge.Pull) ([]forge.Check, error) {
	raw, err := r.mergeRequest(ctx, pull.Number)
	if err != nil || raw.HeadPipeline == nil {
		return nil, err
	}
	step, pipeline := "read the pipeline of "+pull.Head, raw.HeadPipeline
	if isOurs, err := r.isFor(ctx, pipeline, pull.Head); err != nil || !isOurs {
		return nil, r.fail(step, err)
	}
	checks, err := r.jobsOf(ctx, sdk.PipelineInfo{ID: pipeline.ID, ProjectID: pipeline.ProjectID, Status: pipeline.Status}, 0)
	if err != nil {
		return nil, r.fail(step, err)
	}
	options := &sdk.GetCommitStatusesOptions{PipelineID: &pipeline.ID, Stage: new("external"), ListOptions: fullPage}
	statuses, err := sdk.ScanAndCollect(func(page sdk.PaginationOptionFunc) ([]*sdk.CommitStatus, *sdk.Response, error) {
		return r.client.Commits.GetCommitStatuses(pipeline.ProjectID, pipeline.SHA, options, sdk.WithContext(ctx), page)
	})
	for _, status := range statuses {
		check := newCheck(status.Name, status.TargetURL, status.Status, status.AllowFailure)
		if check.State != forge.Held {
			check.Description = status.Description
		}
		checks = append(checks, check)
	}
	// The pipeline itself counts where no job shows its state, as when its file is invalid.
	whole := newCheck("pipeline", pipeline.WebURL, pipeline.Status, false)
	whole.Description = cmp.Or(pipeline.YamlErrors, whole.Description)
	showsState := func(check forge.Check) bool { return check.State == whole.State && !check.Optional }
	if whole.State != forge.Passed && !slices.ContainsFunc(checks, showsState) {
		checks = append(checks, whole)
	}
	return checks, r.fail(step, err)
}

// isFor allows for a pipeline that runs on the result of merging head.
func (r *repository) isFor(ctx context.Context, pipeline *sdk.Pipeline, head string) (bool, error) {
	if pipeline.SHA == head || !strings.HasPrefix(pipeline.Ref, "refs/merge-requests/") ||
		strings.HasSuffix(pipeline.Ref, "/head") {
		return pipeline.SHA == head, nil
	}
	commit, _, err := r.client.Commits.GetCommit(pipeline.ProjectID, pipeline.SHA, nil, sdk.WithContext(ctx))
	return err == nil && slices.Contains(commit.ParentIDs, head), err
}

func (r *repository) jobsOf(ctx context.Context, pipeline sdk.PipelineInfo, depth int) (checks []forge.Check, _ error) {
	project, options := fmt.Sprint(pipeline.ProjectID), &sdk.ListJobsOptions{ListOptions: fullPage}
	// Nothing waits for an optional manual job, and the jobs after any other cannot start.
	counts := func(status string, isOptional bool) bool {
		return (status != "manual" || !isOptional) && (status != "created" || pipeline.Status != "manual")
	}
	jobs, err := allPages(ctx, r.client.Jobs.ListPipelineJobs, project, pipeline.ID, options)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if counts(job.Status, job.AllowFailure) {
			check := newCheck(job.Name, job.WebURL, job.Status, job.AllowFailure)
			check.Job, check.Project = job.ID, pipeline.ProjectID
			checks = append(checks, check)
		}
	}
	//nolint:staticcheck // servers before 19.2 lack the route that replaces it
	bridges, err := allPages(ctx, r.client.Jobs.ListPipelineBridges, project, pipeline.ID, options)
	for _, bridge := range bridges {
		if !counts(bridge.Status, bridge.AllowFailure) {
			continue
		}
		check := newCheck(bridge.Name, bridge.WebURL, bridge.Status, bridge.AllowFailure)
		if check.State == forge.Failed && bridge.DownstreamPipeline != nil && depth < maxDepth {
			below, err := r.jobsOf(ctx, *bridge.DownstreamPipeline, depth+1)
			if status := statusOf(err); err != nil && status != http.StatusForbidden && status != http.StatusNotFound {
				return nil, err
			}
			if at := slices.IndexFunc(below, func(c forge.Check) bool { return c.State == forge.Failed && !c.Optional }); at >= 0 {
				check.Job, check.Project = below[at].Job, below[at].Project
			}
		}
		checks = append(checks, check)
	}
	return checks, err
}

func newCheck(name, url, status string, isOptional bool) forge.Check {
	check := forge.Check{Name: name, URL: url, State: forge.Pending, Description: status, Optional: isOptional}
	switch status {
	case "success", "skipped":
		check.State = forge.Passed
	case "failed":
		check.State = forge.Failed
	case "canceled":
		check.State, check.Description = forge.Held, "was cancelled"
	case "manual":
		check.State, check.Description = forge.Held, "must be started by hand"
	}
	return check
}

func (r *repository) CheckLog(ctx context.Context, check forge.Check) (string, error) {
	return r.conn.ReadLog(ctx, check, "projects", fmt.Sprint(check.Project), "jobs", fmt.Sprint(check.Job), "trace")
}
