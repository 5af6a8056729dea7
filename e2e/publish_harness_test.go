package e2e

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

// forgeAgent commits its prompt, so the remote shows what it was told and how often.
// It also runs the prompt's quoted lines that start with "agent:".
const forgeAgent = `prompt=$(cat)
printf '%s\n' "$prompt" >>"$(git branch --show-current).prompts"
eval "$(printf '%s\n' "$prompt" | sed -n 's/^> agent://p')"
git add -A; git commit -qm Work; finish`

// gitea is a server with an account for each role.
type gitea struct {
	*giteatest.Server
	owner, colleague, stranger, bot giteatest.User
}

// hosted is the owner in a clone of a repository on Gitea, which the plugin reaches through a gate.
type hosted struct {
	user
	gitea
	gate *gate
	repo string
}

type pullRequest struct {
	Number      int
	Title, Body string
	URL         string `json:"html_url"`
	Draft       bool
	Head        struct{ Ref, SHA string }
}

func (g gitea) newRepo(t *testing.T) hosted {
	t.Helper()
	name := path.Base(t.Name())
	h := hosted{user: newRepo(t).with("GITEA_TOKEN=" + g.owner.Token), gitea: g, gate: newGate(t, g.URL), repo: g.owner.Name + "/" + name}
	g.owner.Call(t, "POST", "/user/repos", giteatest.Object{"name": name, "default_branch": "main"}, nil)
	g.owner.Call(t, "PUT", h.api("/collaborators/%s", g.colleague.Name), giteatest.Object{"permission": "write"}, nil)
	h.agentScript(forgeAgent, fmt.Sprintf("forge: {type: gitea, url: %q, bots: [%s]}", h.gate.url, g.bot.Name))
	h.write("../.git-credentials", strings.Replace(h.gate.url, "://", "://"+g.owner.Name+":"+g.owner.Token+"@", 1)+"\n")
	h.git("config", "--global", "credential.helper", "store")
	h.git("remote", "add", "origin", h.gate.url+"/"+h.repo+".git")
	h.git("push", "--set-upstream", "origin", "main")
	eventually(t, "Gitea has seen the push", func() bool { return !fetch[struct{ Empty bool }](h, "").Empty })
	return h
}

func (h hosted) api(format string, args ...any) string {
	return "/repos/" + h.repo + fmt.Sprintf(format, args...)
}

func fetch[T any](h hosted, path string) (result T) {
	h.t.Helper()
	h.owner.Call(h.t, "GET", "/repos/"+h.repo+path, nil, &result)
	return result
}

func (h hosted) label(name string) int {
	h.t.Helper()
	var label struct{ ID int }
	h.owner.Call(h.t, "POST", h.api("/labels"), giteatest.Object{"name": name, "color": "#00aa00"}, &label)
	return label.ID
}

// issue opens an issue. They are numbered from 1, together with the pull requests.
func (h hosted) issue(author giteatest.User, title, body string, labels ...int) {
	h.t.Helper()
	author.Call(h.t, "POST", h.api("/issues"), giteatest.Object{"title": title, "body": body, "labels": labels}, nil)
}

func (h hosted) issueState(number int) string {
	h.t.Helper()
	return fetch[struct{ State string }](h, fmt.Sprint("/issues/", number)).State
}

func (h hosted) comment(author giteatest.User, number int, body string) {
	h.t.Helper()
	author.Call(h.t, "POST", h.api("/issues/%d/comments", number), giteatest.Object{"body": body}, nil)
}

func (h hosted) setStatus(commit, state, description string) {
	h.t.Helper()
	h.owner.Call(h.t, "POST", h.api("/statuses/%s", commit), giteatest.Object{"context": "tests", "state": state, "description": description}, nil)
}

func (h hosted) pulls() (all []pullRequest) {
	h.t.Helper()
	for page := 1; ; page++ {
		pulls := fetch[[]pullRequest](h, fmt.Sprint("/pulls?state=all&page=", page))
		if all = append(all, pulls...); len(pulls) < giteatest.PageSize {
			return all
		}
	}
}

func (h hosted) onlyPull() pullRequest {
	h.t.Helper()
	pulls := h.pulls()
	assert.Assert(h.t, cmp.Len(pulls, 1))
	return pulls[0]
}

// merge retries, since Gitea refuses until it has looked for conflicts.
func (h hosted) merge(pull pullRequest) {
	h.t.Helper()
	eventually(h.t, "the pull request merges", func() bool {
		status, _ := h.owner.Try(h.t, "POST", h.api("/pulls/%d/merge", pull.Number), giteatest.Object{"do": "merge"})
		return status == http.StatusOK
	})
}

// remoteTip returns a branch's commit on the server, or "".
func (h hosted) remoteTip(branch string) string {
	h.t.Helper()
	id, _, _ := strings.Cut(h.git("ls-remote", h.owner.CloneURL(h.repo), "refs/heads/"+branch), "\t")
	return id
}

// prompts returns what the agent was told, as far as that is published.
func (h hosted) prompts(branch string) string {
	h.t.Helper()
	return h.git("show", h.remoteTip(branch)+":"+branch+".prompts")
}

// colleagueClone returns another person's clone, on a branch.
func (h hosted) colleagueClone(branch string) user {
	h.t.Helper()
	h.git("clone", "--branch", branch, "--config", "user.email=colleague@example.com", h.colleague.CloneURL(h.repo), "../colleague")
	return h.in("../colleague")
}
