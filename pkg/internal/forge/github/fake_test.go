package github

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
)

// object is a JSON object.
type object = map[string]any

var repositoryIDs = map[string]int{"owner": 1, "stranger": 2}

const someTime = "2025-01-01T00:00:00Z"

// githubFake is a GitHub Enterprise server that holds the repository owner/app.
type githubFake struct {
	url  string
	lock sync.Mutex

	issues    []object // and pull requests, by number from 1
	pulls     map[int]object
	conflicts map[int]bool        // by the number of a pull request
	checked   map[int]bool        // for conflicts, likewise
	lists     map[string][]object // by their path below the repository
	resolved  map[int]bool        // by the id of an inline comment
	logs      map[string]string   // the address of each job's log
	workflows []object
	rules     map[string]string // by branch: the check that it requires, or "" for an approval
	requested map[int]string    // the reviewer, by the number of a pull request
	schema    *ast.Schema
	lastID    int
}

// call is one request, and the headers of its reply.
type call struct {
	*http.Request
	user   string
	number int
	body   object
	reply  http.Header
}

func startGitHub(t *testing.T) *githubFake {
	api, mux := loadDescription(t), http.NewServeMux()
	g := &githubFake{
		pulls: map[int]object{}, conflicts: map[int]bool{}, checked: map[int]bool{},
		lists: map[string][]object{}, resolved: map[int]bool{}, logs: map[string]string{},
		rules: map[string]string{}, requested: map[int]string{}, schema: loadSchema(t),
	}
	for route, handle := range g.routes() {
		mux.HandleFunc(strings.Replace(route, " ", " /api/v3/repos/{owner}/{repo}", 1), func(w http.ResponseWriter, r *http.Request) {
			c := call{Request: r, user: tokenUser(r), reply: w.Header()}
			c.number, _ = strconv.Atoi(r.PathValue("issue_number") + r.PathValue("pull_number"))
			if r.Method != http.MethodGet {
				assert.Check(t, json.NewDecoder(r.Body).Decode(&c.body))
			}
			isTrial := r.Method == http.MethodPost && len(c.body) == 0
			if !isTrial {
				assert.Check(t, api.checkRequest(r, c.body), "%s %s", r.Method, r.URL)
			}
			status, body := notFound()
			switch isOurs := r.PathValue("repo") == "app"; {
			case isRefused(c):
				// The description lists this answer for few of the operations.
				http.Error(w, `{"message": "Resource not accessible by personal access token"}`, http.StatusForbidden)
				return
			case isOurs && isTrial:
				status, body = http.StatusUnprocessableEntity, object{"message": "Validation Failed"}
			case isOurs && c.number <= len(g.issues):
				status, body = handle(c)
			}
			if status == http.StatusNotFound && r.PathValue("job_id") != "" {
				w.WriteHeader(status) // the description lists no failure for logs
				return
			}
			encoded, err := api.reply(r, status, body)
			assert.Check(t, err, "the reply to %s %s", r.Method, r.URL)
			w.WriteHeader(status)
			_, _ = w.Write(encoded)
		})
	}
	mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, r *http.Request) { g.graphQL(t, w, r) })
	mux.HandleFunc("GET /api/v3/user", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"login": %q}`, tokenUser(r))
	})
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unexpected %s %s", r.Method, r.URL) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.lock.Lock()
		defer g.lock.Unlock()
		if !slices.Contains([]string{"owner", "writer", "stranger", "read-only", "fine-grained", "no-actions"}, tokenUser(r)) {
			http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func tokenUser(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer dummy-")
}

// isRefused applies the permissions of the kinds of token.
func isRefused(c call) bool {
	switch c.user {
	case "read-only":
		return c.Method != http.MethodGet
	case "stranger":
		return strings.HasSuffix(c.URL.Path, "/permission")
	case "fine-grained":
		return strings.Contains(c.URL.Path, "/check-runs")
	case "no-actions":
		return strings.Contains(c.URL.Path, "/check-runs") || strings.Contains(c.URL.Path, "/actions/")
	}
	return false
}

func notFound() (int, any) { return http.StatusNotFound, object{"message": "Not Found"} }

// page returns three of the items, and links to the next page.
func (c call) page(items []object) []object {
	query := c.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	number = max(number, 1)
	if len(items) > 3*number {
		query.Set("page", strconv.Itoa(number+1))
		c.reply.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return items[min(3*number-3, len(items)):min(3*number, len(items))]
}

// matching lists the items in the state that the call asks for, newest first.
func (c call) matching(items []object, keep func(object) bool) (kept []object) {
	for _, item := range slices.Backward(items) {
		if state := c.FormValue("state"); keep(item) && (state == "all" || item["state"] == state) {
			kept = append(kept, item)
		}
	}
	return c.page(kept)
}

func (g *githubFake) routes() map[string]func(call) (int, any) {
	key := func(c call) string { return strings.TrimPrefix(c.URL.Path, "/api/v3/repos/owner/app/") }
	list := func(c call) (int, any) { return http.StatusOK, c.page(g.lists[key(c)]) }
	counted := func(c call, name string, items []object) (int, any) {
		return http.StatusOK, object{"total_count": len(items), name: c.page(items)}
	}
	return map[string]func(call) (int, any){
		"GET ": func(c call) (int, any) {
			owner := c.PathValue("owner")
			found := object{"id": repositoryIDs[owner], "name": "app", "owner": object{"login": owner}, "default_branch": "main"}
			if owner != "owner" {
				found["parent"] = object{"html_url": g.url + "/owner/app"}
			}
			return http.StatusOK, found
		},
		"GET /check-runs/{check_run_id}/annotations": list,
		"GET /actions/runs/{run_id}/jobs":            func(c call) (int, any) { return counted(c, "jobs", g.lists[key(c)]) },
		"GET /issues":                                g.listIssues,
		"GET /issues/{issue_number}":                 func(c call) (int, any) { return http.StatusOK, g.issues[c.number-1] },
		"GET /issues/{issue_number}/timeline":        g.timeline,
		"GET /issues/{issue_number}/comments":        list,
		"POST /issues/{issue_number}/comments": func(c call) (int, any) {
			return http.StatusCreated, g.add(key(c), object{"body": c.body["body"], "user": object{"login": c.user}})
		},
		"GET /collaborators/{username}/permission": func(c call) (int, any) {
			level, exists := map[string]string{"owner": "admin", "writer": "write", "reader": "read", "stranger": "read"}[c.PathValue("username")]
			if !exists {
				return notFound()
			}
			return http.StatusOK, object{"permission": level}
		},
		"GET /pulls":               g.listPulls,
		"POST /pulls":              g.createPull,
		"GET /pulls/{pull_number}": g.getPull,
		"PATCH /pulls/{pull_number}": func(c call) (int, any) {
			maps.Copy(g.pulls[c.number], c.body)
			maps.Copy(g.issues[c.number-1], c.body)
			return http.StatusOK, g.pulls[c.number]
		},
		"GET /pulls/{pull_number}/reviews":  list,
		"GET /pulls/{pull_number}/comments": list,
		"GET /commits/{ref}/status":         func(c call) (int, any) { return counted(c, "statuses", g.lists[key(c)]) },
		"GET /commits/{ref}/check-runs":     func(c call) (int, any) { return counted(c, "check_runs", g.lists[key(c)]) },
		"GET /actions/runs": func(c call) (int, any) {
			others := func(run object) bool { return run["head_sha"] != c.FormValue("head_sha") }
			return counted(c, "workflow_runs", slices.DeleteFunc(slices.Clone(g.workflows), others))
		},
		"GET /actions/jobs/{job_id}/logs": func(c call) (int, any) {
			if g.logs[c.PathValue("job_id")] == "" {
				return notFound()
			}
			c.reply.Set("Location", g.logs[c.PathValue("job_id")])
			return http.StatusFound, nil
		},
	}
}

func (g *githubFake) listIssues(c call) (int, any) {
	wanted := strings.FieldsFunc(c.FormValue("labels"), func(r rune) bool { return r == ',' })
	return http.StatusOK, c.matching(g.issues, func(issue object) bool {
		labels, _ := issue["labels"].([]object)
		return !slices.ContainsFunc(wanted, func(name string) bool { return len(labels) == 0 || labels[0]["name"] != name })
	})
}

func (g *githubFake) timeline(c call) (int, any) {
	var events []object
	for _, issue := range g.issues {
		if strings.Contains(issue["body"].(string), fmt.Sprint("#", c.number)) {
			events = append(events, object{"event": "cross-referenced", "source": object{"type": "issue", "issue": issue}})
		}
	}
	return http.StatusOK, c.page(events)
}

func (g *githubFake) listPulls(c call) (int, any) {
	pulls := forgetest.Each(slices.Sorted(maps.Keys(g.pulls)), func(number int) object { return g.pulls[number] })
	return http.StatusOK, c.matching(pulls, func(pull object) bool { return pull["head"].(object)["label"] == c.FormValue("head") })
}

// getPull starts the check for conflicts, as GitHub does, so only the next call has its result.
func (g *githubFake) getPull(c call) (int, any) {
	reply := maps.Clone(g.pulls[c.number])
	reply["mergeable"], reply["mergeable_state"] = nil, "unknown"
	if g.checked[c.number] {
		reply["mergeable"], reply["mergeable_state"] = !g.conflicts[c.number], "clean"
		if check, isProtected := g.rules[g.baseOf(c.number)]; isProtected && (check != "" || !g.isApproved(c.number)) {
			reply["mergeable_state"] = "blocked"
		}
	}
	g.checked[c.number] = true
	return http.StatusOK, reply
}

func (g *githubFake) baseOf(pull int) string { return g.pulls[pull]["base"].(object)["ref"].(string) }

func (g *githubFake) isApproved(pull int) bool {
	return slices.ContainsFunc(g.lists[fmt.Sprintf("pulls/%d/reviews", pull)], func(review object) bool { return review["state"] == "APPROVED" })
}

func (g *githubFake) createPull(c call) (int, any) {
	label := c.body["head"].(string)
	if !strings.Contains(label, ":") {
		label = "owner:" + label
	}
	for _, pull := range g.pulls {
		if pull["state"] == "open" && pull["head"].(object)["label"] == label {
			return http.StatusUnprocessableEntity, object{
				"message": "Validation Failed", "errors": []object{{"code": "custom", "message": "A pull request already exists"}},
			}
		}
	}
	return http.StatusCreated, g.addPull(c.user, label, c.body)
}
