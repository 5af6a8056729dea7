package forge

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
)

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
	}
	for route, handle := range g.routes() {
		mux.HandleFunc(strings.Replace(route, " ", " /api/v3/repos/{owner}/{repo}", 1), func(w http.ResponseWriter, r *http.Request) {
			c := call{Request: r, user: tokenUser(r), reply: w.Header()}
			c.number, _ = strconv.Atoi(r.PathValue("issue_number") + r.PathValue("pull_number"))
			if r.Method != http.MethodGet {
				assert.Check(t, json.NewDecoder(r.Body).Decode(&c.body))
			}
			assert.Check(t, api.checkRequest(r, c.body), "%s %s", r.Method, r.URL)
			status, body := notFound()
			if r.PathValue("repo") == "app" && c.number <= len(g.issues) {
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
	mux.HandleFunc("POST /api/graphql", g.threads)
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unexpected %s %s", r.Method, r.URL) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.lock.Lock()
		defer g.lock.Unlock()
		if tokenUser(r) != "owner" && tokenUser(r) != "writer" {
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

// threads answers the GraphQL query, one thread to a page. The OpenAPI description does not cover it.
func (g *githubFake) threads(w http.ResponseWriter, r *http.Request) {
	var query threadsRequest
	_ = json.NewDecoder(r.Body).Decode(&query)
	comments := g.lists[fmt.Sprintf("pulls/%d/comments", query.Variables.Number)]
	index, _ := strconv.Atoi(query.Variables.After)
	id := comments[index]["id"].(int)
	_, _ = fmt.Fprintf(w, `{"data": {"repository": {"pullRequest": {"reviewThreads": {"pageInfo": {"hasNextPage": %t, "endCursor": "%d"},
		"nodes": [{"isResolved": %t, "comments": {"nodes": [{"id": "node%d"}]}}]}}}}}`, index+1 < len(comments), index+1, g.resolved[id], id)
}
