package e2e

import (
	"testing"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

// TestForge shares one Gitea among its cases, each of which has a repository of its own.
func TestForge(t *testing.T) {
	t.Parallel()
	server := giteatest.Start(t)
	g := gitea{
		Server: server, owner: server.User(t, "owner"), colleague: server.User(t, "colleague"),
		stranger: server.User(t, "stranger"), bot: server.User(t, "review-bot"),
	}
	for name, test := range map[string]func(*testing.T, hosted){
		"Republish":   testRepublish,
		"LFS":         testPublishLFS,
		"Checks":      testWaitForChecks,
		"Reviews":     testWaitForReviews,
		"Conflict":    testWaitOnAConflict,
		"Parallel":    testIssuesInParallel,
		"OneFails":    testOneIssueFails,
		"OneBranch":   testIssuesOnOneBranch,
		"Interrupted": testIssuesInterrupted,
		"WholeDay":    testAWholeDay,
		"Killed":      testIssueSurvivesKills,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, g.newRepo(t))
		})
	}
}
