package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

func (r *repository) Checks(ctx context.Context, pull forge.Pull) (checks []forge.Check, _ error) {
	commit := pull.Head
	statuses, response, err := allPages(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return r.client(ctx).ListStatuses(r.owner, r.name, commit, sdk.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(statuses, func(a, b *sdk.Status) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID))
	})
	for _, status := range slices.CompactFunc(statuses, func(a, b *sdk.Status) bool { return a.Context == b.Context }) {
		check := forge.Check{
			Name: status.Context, State: forge.StateOf(string(status.State)), Description: status.Description, URL: status.TargetURL,
		}
		if strings.HasPrefix(check.URL, "/") {
			check.URL = r.conn.Location.Site.Scheme + "://" + r.conn.Location.Site.Host + check.URL
		}
		switch _, page, isJob := strings.Cut(check.URL, "/actions/runs/"); {
		case !isJob:
		case check.Description == "Has been cancelled":
			check.State, check.Description = forge.Held, "was cancelled"
		case check.Description == "Blocked by required conditions":
			// It says the same of a job that waits for another, but that one is then pending.
			check.State, check.Description = forge.Held, "awaits permission"
		case check.State == forge.Failed:
			check.Job = r.findJob(ctx, commit, "/actions/runs/"+page)
		}
		checks = append(checks, check)
	}
	return checks, r.fail("read the checks on "+commit, response, err)
}

// findJob returns the id of the Actions job whose web address ends in page. It
// is 0 on a server that lacks this part of the API.
func (r *repository) findJob(ctx context.Context, commit, page string) int64 {
	first := sdk.ListOptions{Page: 1, PageSize: 50}
	runs, _, err := r.client(ctx).ListRepoActionRuns(r.owner, r.name,
		sdk.ListRepoActionRunsOptions{ListOptions: first, HeadSHA: commit})
	if err != nil {
		return 0
	}
	for _, run := range runs.WorkflowRuns {
		jobs, _, err := r.client(ctx).ListRepoActionRunJobs(r.owner, r.name, run.ID,
			sdk.ListRepoActionJobsOptions{ListOptions: first})
		if err != nil {
			return 0
		}
		for _, job := range jobs.Jobs {
			if strings.HasSuffix(job.HTMLURL, page) {
				return job.ID
			}
		}
	}
	return 0
}

func (r *repository) CheckLog(ctx context.Context, check forge.Check) (string, error) {
	return r.conn.ReadLog(ctx, check, "repos", r.owner, r.name, "actions/jobs", fmt.Sprint(check.Job), "logs")
}
