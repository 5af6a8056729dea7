package e2e

import (
	"testing"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

func TestForge(t *testing.T) {
	t.Parallel()
	runOnGitea(t, map[string]func(*testing.T, hosted){
		"Green":     testIssuesAreTakenToGreen,
		"Conflict":  testWaitOnAConflict,
		"Parallel":  testIssuesInParallel,
		"Detached":  testIssuesInTheBackground,
		"Killed":    testIssueSurvivesKills,
		"WholeDay":  testAWholeDay,
		"Dashboard": testATaskInTheDashboard,
	})
}

// runOnGitea shares one Gitea among the cases, each of which has a repository of its own.
func runOnGitea(t *testing.T, cases map[string]func(*testing.T, hosted), settings ...string) {
	server := giteatest.Start(t, settings...)
	g := gitea{
		Server: server, owner: server.User(t, "owner"), colleague: server.User(t, "colleague"),
		stranger: server.User(t, "stranger"), bot: server.User(t, "review-bot"),
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, g.newRepo(t))
		})
	}
}
