package forge

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

func (g *githubFake) routes() map[string]func(call) (int, any) {
	key := func(c call) string { return strings.TrimPrefix(c.URL.Path, "/api/v3/repos/owner/app/") }
	list := func(c call) (int, any) { return http.StatusOK, c.page(g.lists[key(c)]) }
	counted := func(c call, name string, items []object) (int, any) {
		return http.StatusOK, object{"total_count": len(items), name: c.page(items)}
	}
	return map[string]func(call) (int, any){
		"GET /issues":                         g.listIssues,
		"GET /issues/{issue_number}":          func(c call) (int, any) { return http.StatusOK, g.issues[c.number-1] },
		"GET /issues/{issue_number}/timeline": g.timeline,
		"GET /issues/{issue_number}/comments": list,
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
	pulls := each(slices.Sorted(maps.Keys(g.pulls)), func(number int) object { return g.pulls[number] })
	return http.StatusOK, c.matching(pulls, func(pull object) bool { return pull["head"].(object)["label"] == c.FormValue("head") })
}

// getPull starts the check for conflicts, as GitHub does, so only the next call has its result.
func (g *githubFake) getPull(c call) (int, any) {
	reply := maps.Clone(g.pulls[c.number])
	reply["mergeable"] = nil
	if g.checked[c.number] {
		reply["mergeable"] = !g.conflicts[c.number]
	}
	g.checked[c.number] = true
	return http.StatusOK, reply
}

func (g *githubFake) createPull(c call) (int, any) {
	for _, pull := range g.pulls {
		if pull["state"] == "open" && pull["head"].(object)["label"] == fmt.Sprint("owner:", c.body["head"]) {
			return http.StatusUnprocessableEntity, object{
				"message": "Validation Failed", "errors": []object{{"code": "custom", "message": "A pull request already exists"}},
			}
		}
	}
	return http.StatusCreated, g.addPull("owner", 1, c.body)
}
