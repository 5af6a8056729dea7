package gitea

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
)

func TestMain(m *testing.M) { os.Exit(forgetest.Isolate(m.Run)) }

type object = giteatest.Object

const giteaRepo = "/repos/owner/app"

type giteaWorld struct {
	url    string
	users  map[string]giteatest.User
	labels map[string][]int
}

type created struct{ ID, Number int }

func TestGitea(t *testing.T) {
	server := giteatest.Start(t)
	w := giteaWorld{server.URL, map[string]giteatest.User{}, map[string][]int{}}
	for _, name := range []string{"owner", "writer", "reader", "stranger"} {
		w.users[name] = server.User(t, name)
	}
	w.users["read-only"] = w.users["writer"].WithScopes(t, "read:repository", "read:issue")
	w.users["owner"].Call(t, "POST", "/user/repos", object{"name": "app", "auto_init": true}, nil)
	w.call(t, "PUT", "/collaborators/writer", object{"permission": "write"})
	w.call(t, "PUT", "/collaborators/reader", object{"permission": "read"})
	for _, label := range []string{"for agent", "a,b"} {
		var made created
		w.users["owner"].Call(t, "POST", giteaRepo+"/labels", object{"name": label, "color": "#ffffff"}, &made)
		w.labels[label] = []int{made.ID}
	}
	forgetest.Run(t, w)

	t.Run("a password from the credential helper", func(t *testing.T) {
		repo := forgetest.Checkout(t, w.url+"/owner/app.git", "credential.helper", "!echo username=writer; echo password="+giteatest.Password+"; :")
		f := forgetest.Open(t, Kind(), repo, config.Forge{Type: "gitea"})
		assert.NilError(t, f.AddComment(t.Context(), w.Issue(t, "owner", "helper", ""), "hello"))
	})
	t.Run("a workflow that waits for a runner", func(t *testing.T) {
		f := forgetest.OpenAs(t, w, "owner")
		commit := w.commit(t, "owner", "ci", ".gitea/workflows/ci.yml", "on: push\njobs: {test: {runs-on: none, steps: [{run: 'true'}]}}")
		var checks []forge.Check
		poll.WaitOn(t, func(poll.LogT) poll.Result {
			if checks = forgetest.Must(f.Checks(t.Context(), forge.Pull{Head: commit}))(t); len(checks) == 0 {
				return poll.Continue("no check yet")
			}
			return poll.Success()
		}, poll.WithTimeout(time.Minute))
		assert.Equal(t, checks[0].State, forge.Pending)
		w.call(t, "POST", "/statuses/"+commit, object{"context": checks[0].Name, "state": "failure", "target_url": checks[0].URL})
		assert.Check(t, forgetest.Must(f.Checks(t.Context(), forge.Pull{Head: commit}))(t)[0].Job != 0)
	})
	t.Run("a workflow that awaits permission", func(t *testing.T) { testHeldWorkflow(t, w) })
	t.Run("teams", func(t *testing.T) { testTeams(t, w) })
	t.Run("rules that only an administrator sees", func(t *testing.T) { testHiddenRules(t, w) })
}

func testHeldWorkflow(t *testing.T, w giteaWorld) {
	newcomer := w.users["reader"]
	newcomer.Call(t, "POST", giteaRepo+"/forks", object{}, nil)
	commit := w.commit(t, "reader", "held", ".gitea/workflows/pull.yml", "on: pull_request\njobs: {test: {runs-on: none, steps: [{run: 'true'}]}}")
	newcomer.Call(t, "POST", giteaRepo+"/pulls", object{"head": "reader:held", "base": "main", "title": "First"}, nil)
	f := forgetest.OpenAs(t, w, "reader")
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		checks := forgetest.Must(f.Checks(t.Context(), forge.Pull{Head: commit}))(t)
		return poll.Compare(cmp.DeepEqual(forgetest.Each(checks, func(c forge.Check) string { return string(c.State) + ": " + c.Description }),
			[]string{"held: awaits permission"}))
	}, poll.WithTimeout(time.Minute))
}

func testTeams(t *testing.T, w giteaWorld) {
	owner := w.users["owner"]
	owner.Call(t, "POST", "/orgs", object{"username": "company"}, nil)
	owner.Call(t, "POST", "/orgs/company/repos", object{"name": "app", "auto_init": true}, nil)
	for member, access := range map[string]string{"writer": "write", "reader": "read"} {
		// As the web form makes a team: with permissions for each unit, and none for the whole.
		w.postForm(t, "/org/company/teams/new", url.Values{
			"team_name": {access}, "repo_access": {"all"}, "permission": {"read"},
			"unit_1": {map[string]string{"write": "2", "read": "1"}[access]}, "unit_2": {"1"}, "unit_3": {"1"},
		})
		var teams []created
		owner.Call(t, "GET", "/orgs/company/teams", nil, &teams)
		newest := slices.Max(forgetest.Each(teams, func(team created) int { return team.ID }))
		owner.Call(t, "PUT", fmt.Sprintf("/teams/%d/members/%s", newest, member), nil, nil)
	}
	for asker, writers := range map[string]map[string]bool{
		"owner":  {"owner": true, "writer": true, "reader": false, "stranger": false},
		"writer": {"owner": true, "writer": true, "stranger": false},
	} {
		t.Setenv(w.Token(asker))
		f := forgetest.Open(t, Kind(), forgetest.Checkout(t, w.url+"/company/app"), config.Forge{Type: "gitea"})
		for login, want := range writers {
			assert.Check(t, forgetest.Must(f.CanPush(t.Context(), login))(t) == want, "%s asks about %s", asker, login)
		}
	}
}

func testHiddenRules(t *testing.T, w giteaWorld) {
	w.Branch(t, "release/1")
	w.call(t, "POST", "/branch_protections", object{"rule_name": "release/*", "require_signed_commits": true})
	w.Branch(t, "unsigned")
	writer := forgetest.OpenAs(t, w, "writer")
	pull := forgetest.Must(writer.CreatePull(t.Context(), forge.Pull{Branch: "unsigned", Base: "release/1", Title: "Unsigned"}))(t)

	guessed := forgetest.Must(writer.MergeStatus(t.Context(), pull.Number))(t)
	assert.Check(t, guessed.NeedsBase)
	assert.Check(t, cmp.Contains(guessed.Unknown, "only to administrators"))

	known := forgetest.Must(forgetest.OpenAs(t, w, "owner").MergeStatus(t.Context(), pull.Number))(t)
	assert.Check(t, !known.NeedsBase && known.Unknown == "", known)
	assert.DeepEqual(t, known.Needs, []string{forge.NeedsSignatures, "the server to have a key with which to sign the merge"})
}

func (w giteaWorld) call(t *testing.T, method, path string, body object) {
	t.Helper()
	w.users["owner"].Call(t, method, giteaRepo+path, body, nil)
}

func (giteaWorld) Kind() forge.Kind { return Kind() }

func (w giteaWorld) Settings() config.Forge {
	return config.Forge{Type: "gitea", URL: w.url, Repo: "owner/app"}
}

func (w giteaWorld) Token(user string) (string, string) { return "GITEA_TOKEN", w.users[user].Token }

func (w giteaWorld) Issue(t *testing.T, author, title, label string) int {
	var issue created
	w.users[author].Call(t, "POST", giteaRepo+"/issues", object{"title": title, "body": "Body", "labels": w.labels[label]}, &issue)
	return issue.Number
}

func (w giteaWorld) commit(t *testing.T, user, branch, file, content string) string {
	var reply struct{ Commit struct{ SHA string } }
	w.users[user].Call(t, "POST", "/repos/"+user+"/app/contents/"+file,
		object{"new_branch": branch, "content": base64.StdEncoding.EncodeToString([]byte(content))}, &reply)
	return reply.Commit.SHA
}

func (w giteaWorld) Branch(t *testing.T, name string) string {
	return w.commit(t, "owner", name, name+".txt", "line\n")
}

func (w giteaWorld) Conflict(t *testing.T, _ int, name string) string {
	return w.commit(t, "owner", "", name+".txt", "another line\n")
}

func (w giteaWorld) Fork(t *testing.T, branch string) string {
	stranger := w.users["stranger"]
	stranger.Try(t, "POST", giteaRepo+"/forks", object{})
	stranger.Try(t, "DELETE", "/repos/stranger/app/branches/"+branch, nil)
	return w.commit(t, "stranger", branch, branch+".txt", "the stranger's line\n")
}

func (w giteaWorld) Comment(t *testing.T, issue int, body string) {
	w.call(t, "POST", fmt.Sprintf("/issues/%d/comments", issue), object{"body": body})
}

func (w giteaWorld) Protect(t *testing.T, branch, check string) {
	w.Branch(t, branch)
	rule := object{"rule_name": branch, "required_approvals": 1}
	if check != "" {
		rule = object{"rule_name": branch, "enable_status_check": true, "status_check_contexts": []string{check}}
	}
	w.call(t, "POST", "/branch_protections", rule)
}

func (w giteaWorld) RequestReview(t *testing.T, pull int, login string) {
	w.users["writer"].Call(t, "POST", fmt.Sprintf("%s/pulls/%d/requested_reviewers", giteaRepo, pull), object{"reviewers": []string{login}}, nil)
}

func (w giteaWorld) Close(t *testing.T, number int) {
	w.call(t, "PATCH", fmt.Sprint("/issues/", number), object{"state": "closed"})
}

func (w giteaWorld) Merge(t *testing.T, pull int) {
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		status, reply := w.users["owner"].Try(t, "POST", fmt.Sprintf("%s/pulls/%d/merge", giteaRepo, pull), object{"Do": "merge", "delete_branch_after_merge": true})
		if status != http.StatusOK {
			return poll.Continue("%d %s", status, reply)
		}
		return poll.Success()
	}, poll.WithTimeout(time.Minute))
}

func (w giteaWorld) Status(t *testing.T, commit, name, state string) {
	w.call(t, "POST", "/statuses/"+commit, object{"context": name, "state": state, "description": name + " is " + state})
}

func (w giteaWorld) Review(t *testing.T, pull int, r forgetest.Review) {
	events := map[string]string{"APPROVED": "APPROVED", "CHANGES_REQUESTED": "REQUEST_CHANGES", "COMMENTED": "COMMENT", "PENDING": "PENDING"}
	body := object{"event": events[r.State], "body": r.Body}
	if r.Inline != "" {
		body["comments"] = []object{{"path": r.Path, "body": r.Inline, "new_position": 1}}
	}
	var made created
	w.users["owner"].Call(t, "POST", fmt.Sprintf("%s/pulls/%d/reviews", giteaRepo, pull), body, &made)
	path := fmt.Sprintf("/pulls/%d/reviews/%d", pull, made.ID)
	if r.Dismissed {
		w.call(t, "POST", path+"/dismissals", object{"message": "no"})
	}
	if r.Resolved {
		var comments []created
		w.users["owner"].Call(t, "GET", giteaRepo+path+"/comments", nil, &comments)
		w.postForm(t, "/owner/app/issues/resolve_conversation",
			url.Values{"origin": {"timeline"}, "action": {"Resolve"}, "comment_id": {fmt.Sprint(comments[0].ID)}})
	}
}

// postForm does as the owner's browser would, for what the API cannot do.
func (w giteaWorld) postForm(t *testing.T, path string, form url.Values) {
	browser := http.Client{Jar: forgetest.Must(cookiejar.New(nil))(t)}
	post := func(path string, form url.Values) {
		for _, cookie := range browser.Jar.Cookies(forgetest.Must(url.Parse(w.url))(t)) {
			if cookie.Name == "_csrf" {
				form.Set(cookie.Name, cookie.Value)
			}
		}
		response := forgetest.Must(browser.PostForm(w.url+path, form))(t)
		assert.NilError(t, response.Body.Close())
		assert.Equal(t, response.StatusCode, http.StatusOK, path)
	}
	post("/user/login", url.Values{"user_name": {"owner"}, "password": {giteatest.Password}})
	post(path, form)
}
