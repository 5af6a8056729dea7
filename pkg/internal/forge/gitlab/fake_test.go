package gitlab

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge/forgetest"
)

// gitlabFake is a GitLab that holds the project owner/app. It follows GitLab's API documentation, and
// answers with the types of GitLab's own client.
type gitlabFake struct {
	t    *testing.T
	url  string
	lock sync.Mutex

	issues   []*sdk.Issue        // by number from 1
	requests []*sdk.MergeRequest // likewise
	notes    map[string][]*sdk.Note
	rules    map[string]string // the detailed_merge_status of requests into a branch
	statuses map[string][]*sdk.CommitStatus
	jobs     map[int64][]*sdk.Job // by pipeline
	bridges  map[int64][]*sdk.Bridge
	parents  map[string][]string // of commits
	traces   map[int64]string
	lastID   int64
}

var (
	projectIDs = map[string]int64{"owner/app": 1, "1": 1, "group/sub/app": 1, "stranger/app": 2, "2": 2}
	users      = []string{"owner", "writer", "reader", "stranger", "read-only"}
	levels     = map[string]sdk.AccessLevelValue{"owner": 50, "writer": 30, "reader": 20}
)

// call is one request, and its reply.
type call struct {
	*http.Request
	reply   http.ResponseWriter
	user    string
	project int64
	number  int64
}

func answer[T any](c call, status int, body T) {
	c.reply.WriteHeader(status)
	_ = json.NewEncoder(c.reply).Encode(body)
}

func refuse(c call, status int, message string) {
	answer(c, status, map[string]string{"message": message})
}

// answerPage sends three of the items, and names the next page.
func answerPage[T any](c call, items []T) {
	number, _ := strconv.Atoi(c.FormValue("page"))
	if number = max(number, 1); len(items) > 3*number {
		c.reply.Header().Set("X-Next-Page", strconv.Itoa(number+1))
	}
	answer(c, http.StatusOK, append([]T{}, items[min(3*number-3, len(items)):min(3*number, len(items))]...))
}

// newestFirst is the order of most lists.
func newestFirst[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range slices.Backward(items) {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func startGitLab(t *testing.T) *gitlabFake {
	g := &gitlabFake{
		t: t, notes: map[string][]*sdk.Note{}, rules: map[string]string{}, statuses: map[string][]*sdk.CommitStatus{},
		jobs: map[int64][]*sdk.Job{}, bridges: map[int64][]*sdk.Bridge{}, parents: map[string][]string{}, traces: map[int64]string{},
	}
	mux := http.NewServeMux()
	for route, handle := range g.routes() {
		mux.HandleFunc(strings.Replace(route, " ", " /api/v4", 1), func(w http.ResponseWriter, r *http.Request) {
			g.lock.Lock()
			defer g.lock.Unlock()
			c := call{Request: r, reply: w, user: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer dummy-")}
			c.project = projectIDs[r.PathValue("project")]
			c.number, _ = strconv.ParseInt(r.PathValue("number"), 10, 64)
			switch {
			case !slices.Contains(users, c.user):
				refuse(c, http.StatusUnauthorized, "401 Unauthorized")
			case c.user == "read-only" && r.Method != http.MethodGet:
				refuse(c, http.StatusForbidden, "insufficient_scope")
			case c.project == 0 && r.PathValue("project") != "":
				refuse(c, http.StatusNotFound, "404 Project Not Found")
			default:
				handle(c)
			}
		})
	}
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("unexpected %s %s", r.Method, r.URL) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gitlabFake) routes() map[string]func(call) {
	const (
		project = " /projects/{project}"
		issue   = project + "/issues/{number}"
		request = project + "/merge_requests/{number}"
	)
	notes := func(kind string) func(call) {
		return func(c call) {
			answerPage(c, newestFirst(g.notes[fmt.Sprint(kind, c.number)], func(*sdk.Note) bool { return true }))
		}
	}
	return map[string]func(call){
		"GET /user": func(c call) { answer(c, http.StatusOK, sdk.User{Username: c.user}) },
		"GET /users": func(c call) {
			found := []sdk.User{}
			if at := slices.Index(users, c.FormValue("username")); at >= 0 {
				found = append(found, sdk.User{ID: int64(at + 1)})
			}
			answerPage(c, found)
		},
		"GET" + project: func(c call) {
			found := sdk.Project{ID: c.project, DefaultBranch: "main"}
			if c.project != 1 {
				found.ForkedFromProject = &sdk.ForkParent{WebURL: g.url + "/owner/app"}
			}
			answer(c, http.StatusOK, found)
		},
		"GET" + project + "/members/all/{number}": func(c call) {
			if level := levels[users[c.number-1]]; level != 0 {
				answer(c, http.StatusOK, sdk.ProjectMember{AccessLevel: level})
			} else {
				refuse(c, http.StatusNotFound, "404 Not found")
			}
		},
		"GET" + project + "/issues": func(c call) {
			answerPage(c, newestFirst(g.issues, func(issue *sdk.Issue) bool {
				return issue.State == c.FormValue("state") && (c.FormValue("labels") == "" || slices.Contains(issue.Labels, c.FormValue("labels")))
			}))
		},
		"GET" + issue: func(c call) {
			if int(c.number) > len(g.issues) {
				refuse(c, http.StatusNotFound, "404 Not found")
			} else {
				answer(c, http.StatusOK, g.issues[c.number-1])
			}
		},
		"GET" + issue + "/notes": notes("#"),
		"GET" + issue + "/related_merge_requests": func(c call) {
			answerPage(c, newestFirst(g.requests, func(r *sdk.MergeRequest) bool { return strings.Contains(r.Description, fmt.Sprint("#", c.number)) }))
		},
		"GET" + project + "/merge_requests": func(c call) {
			answerPage(c, newestFirst(g.requests, func(r *sdk.MergeRequest) bool { return r.SourceBranch == c.FormValue("source_branch") }))
		},
		"POST" + project + "/merge_requests": g.createRequest,
		"GET" + request: func(c call) {
			found := g.request(int(c.number))
			answer(c, http.StatusOK, found)
			if found.DetailedMergeStatus == "checking" {
				found.DetailedMergeStatus = g.rules[found.TargetBranch]
			}
		},
		"PUT" + request: func(c call) {
			options, found := decodeBody[sdk.UpdateMergeRequestOptions](g.t, c), g.request(int(c.number))
			found.Title, found.Description = *options.Title, g.runQuickActions(*options.Description)
			found.Draft = strings.HasPrefix(found.Title, "Draft:")
			answer(c, http.StatusOK, found)
		},
		"GET" + request + "/notes": notes("!"),
		"POST" + request + "/notes": func(c call) {
			body := g.runQuickActions(*decodeBody[sdk.CreateMergeRequestNoteOptions](g.t, c).Body)
			answer(c, http.StatusCreated, g.addNote(fmt.Sprint("!", c.number), c.user, &sdk.Note{Body: body}))
		},
		"GET" + request + "/reviewers": func(c call) {
			found, state := g.request(int(c.number)), "unreviewed"
			if found.DetailedMergeStatus == "mergeable" {
				state = "approved"
			}
			answerPage(c, []sdk.MergeRequestReviewer{{User: found.Reviewers[0], State: state}})
		},
		"GET" + project + "/pipelines/{number}/jobs":    func(c call) { answerPage(c, g.jobs[c.number]) },
		"GET" + project + "/pipelines/{number}/bridges": func(c call) { answerPage(c, g.bridges[c.number]) },
		"GET" + project + "/repository/commits/{sha}": func(c call) {
			answer(c, http.StatusOK, sdk.Commit{ParentIDs: g.parents[c.PathValue("sha")]})
		},
		"GET" + project + "/repository/commits/{sha}/statuses": func(c call) { answerPage(c, g.statuses[c.PathValue("sha")]) },
		"GET" + project + "/jobs/{number}/trace":               func(c call) { _, _ = fmt.Fprint(c.reply, g.traces[c.number]) },
	}
}

func decodeBody[T any](t *testing.T, c call) (body T) {
	assert.Check(t, json.NewDecoder(c.Body).Decode(&body))
	return body
}

// command finds what GitLab's extractor of quick actions finds.
var command = regexp.MustCompile(`(?im)^/(close|merge|assign|target_branch)( .*|\s*)$`)

func (g *gitlabFake) runQuickActions(text string) string {
	text = strings.ReplaceAll(text, "\r", "")
	assert.Check(g.t, !command.MatchString(text), "GitLab would carry out %q", command.FindString(text))
	return text
}

// Merge requests are numbered from here, so that the World can tell them from issues.
const firstRequest = 101

func (g *gitlabFake) request(number int) *sdk.MergeRequest { return g.requests[number-firstRequest] }

func (g *gitlabFake) createRequest(c call) {
	options := decodeBody[sdk.CreateMergeRequestOptions](g.t, c)
	if options.SourceBranch == nil {
		refuse(c, http.StatusBadRequest, "title is missing, source_branch is missing, target_branch is missing")
		return
	}
	if slices.ContainsFunc(g.requests, func(r *sdk.MergeRequest) bool {
		return r.State == "opened" && r.SourceBranch == *options.SourceBranch && r.SourceProjectID == c.project
	}) {
		refuse(c, http.StatusConflict, "Another open merge request already exists for this source branch")
		return
	}
	number := int64(firstRequest + len(g.requests))
	if g.rules[*options.TargetBranch] == "" {
		g.rules[*options.TargetBranch] = "mergeable"
	}
	created := &sdk.MergeRequest{BasicMergeRequest: sdk.BasicMergeRequest{
		IID: number, State: "opened", Title: *options.Title, Description: g.runQuickActions(*options.Description),
		SourceProjectID: c.project, SourceBranch: *options.SourceBranch, SHA: g.Branch(nil, *options.SourceBranch),
		TargetProjectID: *options.TargetProjectID, TargetBranch: *options.TargetBranch, Author: &sdk.BasicUser{Username: c.user},
		Draft: strings.HasPrefix(*options.Title, "Draft:"), DetailedMergeStatus: "checking", UpdatedAt: new(time.Now()),
		WebURL: fmt.Sprint(g.url, "/owner/app/-/merge_requests/", number),
	}}
	g.requests = append(g.requests, created)
	g.addNote(fmt.Sprint("!", number), c.user, &sdk.Note{Body: "added 1 commit", System: true})
	answer(c, http.StatusCreated, created)
}

func (g *gitlabFake) addNote(list, author string, note *sdk.Note) *sdk.Note {
	g.lastID++
	note.ID, note.Author.Username = g.lastID, author
	g.notes[list] = append(g.notes[list], note)
	return note
}

func (*gitlabFake) Kind() forge.Kind { return Kind() }

func (g *gitlabFake) Settings() config.Forge {
	return config.Forge{Type: "gitlab", URL: g.url, Repo: "owner/app"}
}

func (*gitlabFake) Token(user string) (string, string) { return "GITLAB_TOKEN", "dummy-" + user }

func (g *gitlabFake) Issue(_ *testing.T, author, title, label string) int {
	number := len(g.issues) + 1
	g.issues = append(g.issues, &sdk.Issue{
		ID: int64(1000 + number), IID: int64(number), Title: title, Description: "Body", State: "opened", Labels: sdk.Labels{label},
		Author: &sdk.IssueAuthor{Username: author}, WebURL: fmt.Sprint(g.url, "/owner/app/issues/", number),
	})
	return number
}

func (*gitlabFake) Branch(_ *testing.T, name string) string {
	return fmt.Sprintf("%x", sha1.Sum([]byte(name)))
}

func (g *gitlabFake) Fork(t *testing.T, branch string) string { return g.Branch(t, branch) }

func (g *gitlabFake) Comment(_ *testing.T, issue int, body string) {
	g.addNote(fmt.Sprint("#", issue), "owner", &sdk.Note{Body: "for members only", Internal: true})
	g.addNote(fmt.Sprint("#", issue), "owner", &sdk.Note{Body: body})
}

func (g *gitlabFake) Protect(_ *testing.T, branch, check string) {
	if g.rules[branch] = "not_approved"; check != "" {
		g.rules[branch] = "ci_must_pass"
	}
}

func (g *gitlabFake) RequestReview(_ *testing.T, pull int, login string) {
	g.request(pull).Reviewers = []*sdk.BasicUser{{Username: login}}
}

func (g *gitlabFake) Close(_ *testing.T, number int) {
	if number < firstRequest {
		g.issues[number-1].State = "closed"
	} else {
		g.request(number).State = "closed"
	}
}

func (g *gitlabFake) Merge(_ *testing.T, pull int) { g.request(pull).State = "merged" }

func (g *gitlabFake) Conflict(t *testing.T, pull int, name string) string {
	g.request(pull).DetailedMergeStatus, g.request(pull).HasConflicts = "conflict", true
	return g.Branch(t, "main with "+name)
}

// Review leaves no note for what GitLab has no form of: a dismissed review, or an approval's text.
func (g *gitlabFake) Review(_ *testing.T, pull int, r forgetest.Review) {
	list := fmt.Sprint("!", pull)
	switch {
	case r.State == "PENDING" || r.Dismissed:
		return
	case r.State == "APPROVED":
		g.request(pull).DetailedMergeStatus = "mergeable"
		g.addNote(list, "owner", &sdk.Note{Body: "approved this merge request", System: true})
	case r.Body != "":
		g.addNote(list, "owner", &sdk.Note{Body: r.Body})
	}
	if r.Inline != "" {
		g.addNote(list, "owner", &sdk.Note{Body: r.Inline, Resolved: r.Resolved, Position: &sdk.NotePosition{NewPath: r.Path, NewLine: 1}})
	}
}

func (g *gitlabFake) Status(_ *testing.T, commit, name, state string) {
	status := &sdk.CommitStatus{Name: name, Status: state, Description: name + " is " + state}
	if state == "failure" || state == "error" {
		status.Status = "failed"
	}
	if at := slices.IndexFunc(g.statuses[commit], func(s *sdk.CommitStatus) bool { return s.Name == name }); at >= 0 {
		g.statuses[commit][at] = status
	} else {
		g.statuses[commit] = append(g.statuses[commit], status)
	}
	for _, request := range g.requests {
		if request.SHA == commit {
			request.HeadPipeline = &sdk.Pipeline{ID: 1, ProjectID: 1, SHA: commit, Status: "running"}
		}
	}
}
