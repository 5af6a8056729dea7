package gitea

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"testing"
	"time"

	"gotest.tools/v3/assert"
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
		registry := forge.Registry{Kinds: []forge.Kind{Kind()}}
		f := forgetest.Must(registry.Open(t.Context(), repo, "origin", config.Forge{Type: "gitea"}, nil))(t)
		assert.NilError(t, f.AddComment(t.Context(), w.Issue(t, "owner", "helper", ""), "hello"))
	})
	t.Run("a workflow that waits for a runner", func(t *testing.T) {
		f := forgetest.OpenAs(t, w, "owner")
		commit := w.commit(t, "owner", "ci", ".gitea/workflows/ci.yml", "on: push\njobs: {test: {runs-on: none, steps: [{run: 'true'}]}}")
		var checks []forge.Check
		poll.WaitOn(t, func(poll.LogT) poll.Result {
			if checks = forgetest.Must(f.Checks(t.Context(), commit))(t); len(checks) == 0 {
				return poll.Continue("no check yet")
			}
			return poll.Success()
		}, poll.WithTimeout(time.Minute))
		assert.Equal(t, checks[0].State, forge.Pending)
		w.call(t, "POST", "/statuses/"+commit, object{"context": checks[0].Name, "state": "failure", "target_url": checks[0].URL})
		assert.Check(t, forgetest.Must(f.Checks(t.Context(), commit))(t)[0].Job != 0)
	})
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

func (w giteaWorld) ForkPull(t *testing.T, branch, body string) int {
	var pull created
	stranger := w.users["stranger"]
	stranger.Call(t, "POST", giteaRepo+"/forks", object{}, nil)
	stranger.Call(t, "POST", giteaRepo+"/pulls", object{"head": "stranger:" + branch, "base": "main", "title": "Fork", "body": body}, &pull)
	return pull.Number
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
		w.resolve(t, comments[0].ID)
	}
}

// resolve does as the owner's browser would, since the API has no such call.
func (w giteaWorld) resolve(t *testing.T, comment int) {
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
	post("/owner/app/issues/resolve_conversation", url.Values{"origin": {"timeline"}, "action": {"Resolve"}, "comment_id": {fmt.Sprint(comment)}})
}
