package gitlab

import (
	"fmt"
	"os"
	"strings"
	"testing"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
)

func TestMain(m *testing.M) { os.Exit(forgetest.Isolate(m.Run)) }

func TestGitLab(t *testing.T) { forgetest.Run(t, startGitLab(t)) }

// newRequest opens one in a project of a subgroup.
func newRequest(t *testing.T, body string) (*gitlabFake, forge.Forge, forge.Pull) {
	g := startGitLab(t)
	t.Setenv(g.Token("writer"))
	f := forgetest.Open(t, Kind(), forgetest.Checkout(t, g.url+"/group/sub/app.git"), config.Forge{Type: "gitlab"})
	return g, f, forgetest.Must(f.CreatePull(t.Context(), forge.Pull{Branch: "topic", Base: "main", Title: "Work", Body: body}))(t)
}

func TestNoTextBecomesAQuickAction(t *testing.T) {
	const text = "/merge\n\r/close\r\n/ASSIGN @me\n```\n/target_branch x\n/close\t\n/usr/bin/env and /close stay"
	g, f, pull := newRequest(t, text)
	assert.NilError(t, f.UpdatePull(t.Context(), forge.Pull{Number: pull.Number, Title: "Work", Body: text}))
	assert.NilError(t, f.AddComment(t.Context(), pull.Number, text))

	assert.Check(t, cmp.Equal(pull.Body, strings.ReplaceAll(text, "\r", "")))
	assert.Check(t, cmp.Contains(g.request(pull.Number).Description, "\\/merge\n"))
	assert.Check(t, cmp.Contains(g.request(pull.Number).Description, "\n/usr/bin/env and /close stay"))
}

func TestAPipelinesJobsAreItsChecks(t *testing.T) {
	g, f, pull := newRequest(t, "")
	g.parents["merged"], g.parents["merged before"] = []string{"base", pull.Head}, []string{"base", "earlier"}
	const mergedRef = "refs/merge-requests/101/merge"
	for name, c := range map[string]struct {
		pipeline   sdk.Pipeline
		jobs, want string // a name that ends in ? is optional
	}{
		"passed":             {sdk.Pipeline{Status: "success"}, "a:success b:skipped c?:failed d?:manual", "a:passed b:passed c?:failed"},
		"running":            {sdk.Pipeline{Status: "running"}, "a:failed b:running c:created", "a:failed b:pending c:pending"},
		"between two stages": {sdk.Pipeline{Status: "running"}, "a:success", "a:passed pipeline:pending"},
		"a manual gate":      {sdk.Pipeline{Status: "manual"}, "a:manual b:created", "a:held"},
		"cancelled":          {sdk.Pipeline{Status: "canceled"}, "a:canceled", "a:held"},
		"an invalid file":    {sdk.Pipeline{Status: "failed", YamlErrors: "no jobs"}, "", "pipeline:failed"},
		"the commit before":  {sdk.Pipeline{Status: "failed", SHA: "earlier"}, "a:failed", ""},
		"on the merge":       {sdk.Pipeline{Status: "success", SHA: "merged", Ref: mergedRef}, "a:success", "a:passed"},
		"on the last merge":  {sdk.Pipeline{Status: "success", SHA: "merged before", Ref: mergedRef}, "a:success", ""},
	} {
		if c.pipeline.ID, c.pipeline.ProjectID = 7, 1; c.pipeline.SHA == "" {
			c.pipeline.SHA = pull.Head
		}
		g.request(pull.Number).HeadPipeline, g.jobs[7] = &c.pipeline, nil
		for job := range strings.FieldsSeq(c.jobs) {
			name, status, _ := strings.Cut(job, ":")
			g.jobs[7] = append(g.jobs[7], &sdk.Job{Name: name, Status: status, AllowFailure: strings.HasSuffix(name, "?")})
		}
		got := forgetest.Each(forgetest.Must(f.Checks(t.Context(), pull))(t), func(check forge.Check) string {
			assert.Check(t, check.Optional == strings.HasSuffix(check.Name, "?"), name)
			return fmt.Sprint(check.Name, ":", check.State)
		})
		assert.Check(t, cmp.Equal(strings.Join(got, " "), c.want), name)
	}

	g.request(pull.Number).HeadPipeline = &sdk.Pipeline{ID: 8, ProjectID: 1, SHA: pull.Head, Status: "failed"}
	g.bridges[8] = []*sdk.Bridge{{Name: "child", Status: "failed", DownstreamPipeline: &sdk.PipelineInfo{ID: 9, ProjectID: 2}}}
	g.jobs[9], g.traces[90] = []*sdk.Job{{ID: 90, Name: "test", Status: "failed"}}, "expected 42\n"
	checks := forgetest.Must(f.Checks(t.Context(), pull))(t)
	assert.Assert(t, cmp.Len(checks, 1))
	assert.Equal(t, forgetest.Must(f.CheckLog(t.Context(), checks[0]))(t), "expected 42\n")
}

func TestEachReasonNotToMergeIsRead(t *testing.T) {
	for detail, want := range map[string]forge.MergeStatus{
		"mergeable":                {State: forge.Mergeable},
		"preparing":                {State: forge.Undetermined},
		"conflict":                 {State: forge.Conflicting},
		"need_rebase":              {State: forge.Mergeable, Behind: true},
		"ci_still_running":         {State: forge.Mergeable, Blocked: true, Required: []string{forge.AnyCheck}},
		"discussions_not_resolved": {State: forge.Mergeable, Blocked: true, Needs: []string{forge.NeedsResolution}},
		"a_later_rule":             {State: forge.Mergeable, Blocked: true, Needs: []string{`to pass GitLab's rule "a later rule"`}},
	} {
		assert.Check(t, cmp.DeepEqual(toMergeStatus(&sdk.BasicMergeRequest{State: "opened", DetailedMergeStatus: detail}), want), detail)
	}
}
