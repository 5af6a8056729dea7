package github

import (
	"crypto/sha1"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
)

func TestMain(m *testing.M) { os.Exit(forgetest.Isolate(m.Run)) }

func TestGitHub(t *testing.T) {
	g := startGitHub(t)
	forgetest.Run(t, g)
	t.Run("workflows", func(t *testing.T) { testWorkflows(t, g) })
}

func TestTheDescriptionRefusesWrongTraffic(t *testing.T) {
	api := loadDescription(t)
	request := func(method, query string) *http.Request {
		r := httptest.NewRequest(method, "/?"+query, nil)
		r.Pattern = method + " /api/v3/repos/{owner}/{repo}/pulls"
		return r
	}
	assert.ErrorContains(t, api.checkRequest(request("GET", "state=merged"), nil), "must be one of")
	assert.ErrorContains(t, api.checkRequest(request("GET", "branch=x"), nil), "unknown parameters")
	assert.ErrorContains(t, api.checkRequest(request("POST", ""), object{"head": "x"}), "missing property 'base'")
	_, err := api.reply(request("POST", ""), http.StatusCreated, object{"number": "one"})
	assert.ErrorContains(t, err, "want integer")
	_, err = api.reply(request("POST", ""), http.StatusCreated, object{"branch": "x"})
	assert.ErrorContains(t, err, `no field "branch"`)
}

func testWorkflows(t *testing.T, g *githubFake) {
	f, commit := forgetest.OpenAs(t, g, "writer"), g.Branch(t, "actions")
	result := func(item object, conclusion string) object {
		item["head_sha"], item["status"] = commit, "queued"
		if conclusion == "waiting" {
			item["status"] = conclusion
		} else if conclusion != "" {
			item["status"], item["conclusion"] = "completed", conclusion
		}
		return item
	}
	ids := map[string]int{"ci": 1, "queued": 2, "staged": 3, "invalid-file": 4, "newcomer": 5, "deploy": 6}
	for i, w := range []struct{ name, conclusion, jobs string }{
		{"ci", "cancelled", "old:cancelled"},
		{"ci", "failure", "test:failure docs:skipped lint:neutral matrix:cancelled"},
		{"queued", "", ""},
		{"staged", "", "first:success"},
		{"invalid-file", "startup_failure", ""},
		{"newcomer", "action_required", ""},
		{"deploy", "waiting", "preview:waiting"},
	} {
		g.workflows = append(g.workflows, result(object{"id": i + 1, "check_suite_id": i + 1, "workflow_id": ids[w.name], "name": w.name}, w.conclusion))
		for job := range strings.FieldsSeq(w.jobs) {
			name, conclusion, _ := strings.Cut(job, ":")
			g.add("commits/"+commit+"/check-runs", result(object{"name": name, "check_suite": object{"id": i + 1}, "app": object{"slug": "github-actions"}}, conclusion))
			jobs := fmt.Sprintf("actions/runs/%d/jobs", i+1)
			g.lists[jobs] = append(g.lists[jobs], result(object{"id": g.lastID, "name": name}, conclusion))
		}
	}
	checks := forgetest.Must(f.Checks(t.Context(), forge.Pull{Head: commit}))(t)
	show := func(checks []forge.Check) []string {
		return slices.Sorted(slices.Values(forgetest.Each(checks, func(c forge.Check) string {
			return fmt.Sprint(c.Name, ":", c.State, map[bool]string{true: "?"}[c.Optional])
		})))
	}
	assert.DeepEqual(t, show(checks), strings.Fields("docs:passed first:passed invalid-file:failed lint:passed matrix:held "+
		"newcomer:held preview:held? queued:pending staged:pending test:failed"))

	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Check(t, r.Header.Get("Authorization") == "")
		_, _ = io.WriteString(w, "expected 42\n##[error]Process completed with exit code 1.\nPost job cleanup.\n"+strings.Repeat("chatter\n", forge.MaxLog))
	}))
	defer storage.Close()
	g.logs[fmt.Sprint(checks[0].Job)] = storage.URL
	g.lists[fmt.Sprintf("check-runs/%d/annotations", checks[0].Run)] = []object{
		{"path": "sum.go", "start_line": 7, "message": "off by one", "annotation_level": "failure"},
		{"path": "sum.go", "start_line": 9, "message": "deprecated", "annotation_level": "warning"},
	}
	const log = "expected 42\n##[error]Process completed with exit code 1.\n"
	assert.Equal(t, forgetest.Must(f.CheckLog(t.Context(), checks[0]))(t), log+"\nsum.go:7: off by one")

	fineGrained := forgetest.OpenAs(t, g, "fine-grained")
	assert.NilError(t, fineGrained.CheckToken(t.Context(), "main", true))
	assert.DeepEqual(t, show(forgetest.Must(fineGrained.Checks(t.Context(), forge.Pull{Head: commit}))(t)), show(checks))
	assert.Equal(t, forgetest.Must(fineGrained.CheckLog(t.Context(), checks[0]))(t), log)
	blind := forgetest.OpenAs(t, g, "no-actions")
	assert.NilError(t, blind.CheckToken(t.Context(), "main", false))
	assert.ErrorContains(t, blind.CheckToken(t.Context(), "main", true), `needs read access to "Actions" and "Commit statuses"`)
}

func (*githubFake) Kind() forge.Kind { return Kind() }

func (g *githubFake) Settings() config.Forge {
	return config.Forge{Type: "github", URL: g.url, Repo: "owner/app"}
}

func (*githubFake) Token(user string) (string, string) { return "GH_ENTERPRISE_TOKEN", "dummy-" + user }

func (g *githubFake) add(list string, item object) object {
	g.lastID++
	item["id"], item["node_id"] = g.lastID, fmt.Sprint("node", g.lastID)
	g.lists[list] = append(g.lists[list], item)
	return item
}

func (g *githubFake) Issue(_ *testing.T, author, title, label string) int {
	number := len(g.issues) + 1
	issue := object{
		"number": number, "title": title, "body": "Body", "state": "open", "user": object{"login": author},
		"html_url": fmt.Sprint(g.url, "/owner/app/issues/", number), "repository_url": g.url + "/api/v3/repos/owner/app",
	}
	if label != "" {
		issue["labels"] = []object{{"name": label}}
	}
	g.issues = append(g.issues, issue)
	return number
}

func (*githubFake) Branch(_ *testing.T, name string) string {
	return fmt.Sprintf("%x", sha1.Sum([]byte(name)))
}

func (g *githubFake) addPull(author, label string, request object) object {
	number := g.Issue(nil, author, request["title"].(string), "")
	owner, branch, _ := strings.Cut(label, ":")
	maps.Copy(g.issues[number-1], object{"body": request["body"], "pull_request": object{}})
	g.pulls[number] = object{
		"number": number, "state": "open", "title": request["title"], "body": request["body"], "draft": request["draft"],
		"html_url": fmt.Sprint(g.url, "/owner/app/pull/", number), "base": object{"ref": request["base"], "repo": object{"id": 1}},
		"head": object{"label": label, "ref": branch, "sha": g.Branch(nil, branch), "repo": object{"id": repositoryIDs[owner]}},
		"user": object{"login": author},
	}
	return g.pulls[number]
}

func (g *githubFake) Conflict(_ *testing.T, pull int, name string) string {
	g.conflicts[pull], g.checked[pull] = true, false
	return g.Branch(nil, "main with "+name)
}

func (g *githubFake) Fork(t *testing.T, branch string) string { return g.Branch(t, branch) }

func (g *githubFake) Comment(_ *testing.T, issue int, body string) {
	g.add(fmt.Sprintf("issues/%d/comments", issue), object{"body": body, "user": object{"login": "owner"}})
}

func (g *githubFake) Protect(_ *testing.T, branch, check string) { g.rules[branch] = check }

func (g *githubFake) RequestReview(_ *testing.T, pull int, login string) { g.requested[pull] = login }

func (g *githubFake) Close(_ *testing.T, number int) {
	g.issues[number-1]["state"] = "closed"
	if pull := g.pulls[number]; pull != nil {
		pull["state"] = "closed"
	}
}

func (g *githubFake) Merge(t *testing.T, pull int) {
	g.Close(t, pull)
	g.pulls[pull]["merged_at"] = someTime
}

func (g *githubFake) Review(_ *testing.T, pull int, r forgetest.Review) {
	if r.Dismissed {
		r.State = "DISMISSED"
	}
	owner := object{"login": "owner"}
	delete(g.requested, pull)
	made := g.add(fmt.Sprintf("pulls/%d/reviews", pull), object{"state": r.State, "body": r.Body, "user": owner})
	if r.Inline != "" {
		g.add(fmt.Sprintf("pulls/%d/comments", pull), object{"pull_request_review_id": made["id"], "body": r.Inline, "path": r.Path, "line": 1, "user": owner, "author_association": "OWNER"})
		g.resolved[g.lastID] = r.Resolved
	}
}

func (g *githubFake) Status(_ *testing.T, commit, name, state string) {
	list, status := "commits/"+commit+"/status", object{"context": name, "state": state, "description": name + " is " + state}
	for _, earlier := range g.lists[list] {
		if earlier["context"] == name {
			maps.Copy(earlier, status)
			return
		}
	}
	g.add(list, status)
}
