package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"
)

func (g *giteaForge) Checks(ctx context.Context, commit string) (checks []Check, _ error) {
	statuses, response, err := allPages(func(page gitea.ListOptions) ([]*gitea.Status, *gitea.Response, error) {
		return g.client(ctx).ListStatuses(g.owner, g.name, commit, gitea.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(statuses, func(a, b *gitea.Status) int {
		return cmp.Or(cmp.Compare(a.Context, b.Context), cmp.Compare(b.ID, a.ID))
	})
	for _, status := range slices.CompactFunc(statuses, func(a, b *gitea.Status) bool { return a.Context == b.Context }) {
		check := Check{Name: status.Context, State: stateOf(string(status.State)), Description: status.Description, URL: status.TargetURL}
		if strings.HasPrefix(check.URL, "/") {
			check.URL = g.site.Scheme + "://" + g.site.Host + check.URL
		}
		if _, page, isJob := strings.Cut(check.URL, "/actions/runs/"); isJob && check.State == Failed {
			check.Job = g.findJob(ctx, commit, "/actions/runs/"+page)
		}
		checks = append(checks, check)
	}
	return checks, g.fail("read the checks on "+commit, response, err)
}

// findJob returns the id of the Actions job whose web address ends in page. It
// is 0 on a server that lacks this part of the API.
func (g *giteaForge) findJob(ctx context.Context, commit, page string) int64 {
	first := gitea.ListOptions{Page: 1, PageSize: 50}
	runs, _, err := g.client(ctx).ListRepoActionRuns(g.owner, g.name, gitea.ListRepoActionRunsOptions{ListOptions: first, HeadSHA: commit})
	if err != nil {
		return 0
	}
	for _, run := range runs.WorkflowRuns {
		jobs, _, err := g.client(ctx).ListRepoActionRunJobs(g.owner, g.name, run.ID, gitea.ListRepoActionJobsOptions{ListOptions: first})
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
