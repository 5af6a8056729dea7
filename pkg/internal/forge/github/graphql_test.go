package github

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator/rules"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

func loadSchema(t *testing.T) *ast.Schema {
	content, err := os.ReadFile(os.Getenv("E2E_GITHUB_SCHEMA"))
	assert.NilError(t, err, "run `make unit`, or set E2E_GITHUB_SCHEMA to what `e2e/env/github-api.sh graphql` prints")
	// The parser has newer rules than GitHub for what may be deprecated.
	deprecation := regexp.MustCompile(`@deprecated\(\s*reason: "(?:[^"\\]|\\.)*"\s*\)`)
	schema, err := gqlparser.LoadSchema(&ast.Source{Input: deprecation.ReplaceAllString(string(content), "")})
	assert.NilError(t, err)
	return schema
}

func checkQuery(schema *ast.Schema, query string) error {
	if _, problems := gqlparser.LoadQueryWithRules(schema, query, rules.NewDefaultRules()); len(problems) > 0 {
		return problems
	}
	return nil
}

func TestTheSchemaRefusesAWrongQuery(t *testing.T) {
	const query = `{ repository(owner: "o", name: "r") { pullRequest(number: 1) { isGreen } } }`
	assert.ErrorContains(t, checkQuery(loadSchema(t), query), `Cannot query field "isGreen"`)
}

// graphQL checks a query against GitHub's published schema, and answers it.
func (g *githubFake) graphQL(t *testing.T, w http.ResponseWriter, r *http.Request) {
	var query pullQuery
	assert.Check(t, json.NewDecoder(r.Body).Decode(&query))
	assert.Check(t, checkQuery(g.schema, query.Query))
	pull, refusals := g.threads, ""
	if query.Query == rulesQuery {
		pull, refusals = g.mergeRules, `{"type": "FORBIDDEN", "message": "Only administrators see branchProtectionRule"}`
	}
	_, _ = fmt.Fprintf(w, `{"errors": [%s], "data": {"repository": {"pullRequest": %s}}}`, refusals, pull(query))
}

// threads has one to a page.
func (g *githubFake) threads(query pullQuery) string {
	comments := g.lists[fmt.Sprintf("pulls/%d/comments", query.Variables.Number)]
	index, _ := strconv.Atoi(query.Variables.After)
	id := comments[index]["id"].(int)
	return fmt.Sprintf(`{"reviewThreads": {"pageInfo": {"hasNextPage": %t, "endCursor": "%d"},
		"nodes": [{"isResolved": %t, "comments": {"nodes": [{"id": "node%d"}]}}]}}`, index+1 < len(comments), index+1, g.resolved[id], id)
}

func (g *githubFake) mergeRules(query pullQuery) string {
	number, decision, contexts := query.Variables.Number, "null", ""
	if check, isProtected := g.rules[g.baseOf(number)]; check != "" {
		contexts = strconv.Quote(check)
	} else if isProtected {
		decision = map[bool]string{true: `"APPROVED"`, false: `"REVIEW_REQUIRED"`}[g.isApproved(number)]
	}
	return fmt.Sprintf(`{"reviewDecision": %s, "reviewRequests": {"nodes": [{"requestedReviewer": {"__typename": "User", "login": %q}}]},
		"baseRef": {"branchProtectionRule": null, "refUpdateRule": {"requiredStatusCheckContexts": [%s]}}}`,
		decision, g.requested[number], contexts)
}

func TestARulesetsNeedsAreNamed(t *testing.T) {
	var found mergeRules
	assert.NilError(t, json.Unmarshal([]byte(`{
		"reviewDecision": null,
		"reviewRequests": {"nodes": [{"requestedReviewer": {"__typename": "Team"}}, {"requestedReviewer": null},
			{"requestedReviewer": {"__typename": "Bot", "login": "copilot-pull-request-reviewer"}}]},
		"reviewThreads": {"nodes": [{"isResolved": true}, {"isResolved": false}]},
		"commits": {"nodes": [{"commit": {"signature": null}}]},
		"baseRef": {"refUpdateRule": null, "rules": {"nodes": [
			{"type": "REQUIRED_SIGNATURES", "parameters": null},
			{"type": "REQUIRED_STATUS_CHECKS", "parameters": {"requiredStatusChecks": [{"context": "test"}]}},
			{"type": "PULL_REQUEST", "parameters": {"requiredApprovingReviewCount": 1, "requiredReviewThreadResolution": true}}
		]}}}`), &found))
	blocked, clean := forge.MergeStatus{Blocked: true}, forge.MergeStatus{}
	found.describe(&blocked)
	found.describe(&clean)

	assert.DeepEqual(t, blocked.Needs, []string{forge.NeedsApproval, forge.NeedsResolution, forge.NeedsSignatures})
	assert.DeepEqual(t, blocked.Required, []string{"test"})
	assert.Check(t, cmp.DeepEqual(clean, forge.MergeStatus{Reviewers: []forge.Reviewer{{Login: "copilot-pull-request-reviewer", IsBot: true}}}))
}
