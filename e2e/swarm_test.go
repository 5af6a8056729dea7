//go:build swarm

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"
)

var runReady = []string{"run", "--label", "ready", "--swarm"}

func TestSwarmTakesSixIssuesToPullRequestsThoughANodeDies(t *testing.T) {
	s := newSwarmed(t, 6)
	// The worker finishes its first issue, and dies in the second round of any other.
	s.rounds.holdWhen(func(next round, earlier []round) <-chan struct{} {
		if next.node == "worker" && next.number == "2" && len(branchesOn(earlier, "worker", "2")) > 0 {
			return make(chan struct{})
		}
		return nil
	})
	assert.Equal(t, strings.Count(s.must(append(runReady, "-d")...), "submitted"), 6)
	jobs := strings.Fields(s.run("docker", "service", "ls", "--quiet"))
	assert.Assert(t, cmp.Len(jobs, 6))

	s.await("the worker has published one issue, and is in the second round of another", func() bool {
		second := s.rounds.on("worker", "2")
		return len(second) > 1 && slices.ContainsFunc(s.pulls(), func(pull pullRequest) bool { return pull.Head.Ref == second[0] })
	})
	finished, cutShort := s.rounds.on("worker", "2")[0], s.rounds.on("worker", "2")[1]
	log := s.must("logs", cutShort, "--swarm", "--no-follow")
	assertContains(t, log, "--- on node worker", "Round 2 of 10", "FEATURE_NAME="+cutShort)
	sandboxes := s.onNode("worker").run("sh", "-c", "docker inspect $(docker ps --quiet)")
	definitions := s.run(append([]string{"docker", "service", "inspect"}, jobs...)...)
	assert.Assert(t, !strings.Contains(log+sandboxes+definitions, s.owner.Token))
	s.node("kill", "worker")

	s.await("each issue has a pull request", func() bool { return len(s.pulls()) == 6 })
	assert.Equal(t, s.subjects(finished), "Round 1 on worker; Round 2 on worker")
	assert.Equal(t, s.subjects(cutShort), "Round 1 on worker; Round 2 on manager")
	assert.Equal(t, s.git("show", "origin/"+cutShort+":draft.txt"), "from worker", "the uncommitted work came along")

	// Another machine finds the same batch while the node is still down, and removes it.
	other := s.hosted
	other.user = s.newMachine(t)
	other.git("clone", s.forgeURL+"/owner/app.git")
	other.user = other.in("app")
	for n, outcome := range other.runIssues(0, strings.TrimSpace(strings.Repeat("published ", 6)), runReady[1:]...) {
		assert.Equal(t, outcome.Issue, n+1)
		assert.Assert(t, outcome.URL != "")
	}
	assert.Equal(t, s.git("ls-remote", "origin", "refs/heads/docker-sandbox/*"), "")

	s.node("start", "worker")
	s.assertSwarmIsEmpty()
	other.runIssues(0, strings.TrimSpace(strings.Repeat("skipped ", 6)), runReady[1:]...)
	assert.Assert(t, cmp.Len(s.pulls(), 6))
	assert.Equal(t, s.subjects(cutShort), "Round 1 on worker; Round 2 on manager")
}

func TestSwarmJobOfALostNodePublishesNothing(t *testing.T) {
	s := newSwarmed(t, 1)
	released := map[string]chan struct{}{"worker": make(chan struct{}), "manager": make(chan struct{})}
	s.rounds.holdWhen(func(next round, _ []round) <-chan struct{} {
		if next.number == "2" {
			return released[next.node]
		}
		return nil
	})
	undo := s.only("worker")
	watching := s.terminal(runReady...)
	s.await("the worker is in round 2", func() bool { return len(s.rounds.on("worker", "2")) == 1 })
	watching.expect("working")
	undo()
	s.node("cut", "worker")
	s.await("the manager is in round 2", func() bool { return len(s.rounds.on("manager", "2")) == 1 })
	watching.expect("node worker is down")

	close(released["worker"])
	s.await("the worker's job gives up", func() bool { return s.litter("worker") == "" })
	assert.Equal(t, s.remoteTip("issue-1"), "")
	s.node("rejoin", "worker")
	close(released["manager"])
	watching.expect("published")
	assert.Equal(t, watching.wait(), 0)
	assert.Equal(t, s.onlyPull().Head.Ref, "issue-1")
	assert.Equal(t, s.subjects("issue-1"), "Round 1 on worker; Round 2 on manager")
	s.assertSwarmIsEmpty()
	s.await("the worker is back", func() bool { return !strings.Contains(s.run("docker", "node", "ls"), "Down") })
}

func TestSwarmBatchIsCappedCancelledAndTakenUpAgain(t *testing.T) {
	s := newSwarmed(t, 3)
	s.only("manager")
	s.rounds.holdWhen(func(next round, _ []round) <-chan struct{} {
		if next.number == "2" {
			return make(chan struct{})
		}
		return nil
	})
	capped := append(runReady, "--parallel", "1")
	watching := s.background(capped...)
	s.await("the first issue is in round 2", func() bool { return len(s.rounds.on("manager", "2")) == 1 })
	assertContains(t, s.sandbox(append(capped, "-d")...).Stderr(), "has 3 issues already")
	assert.Equal(t, len(strings.Fields(s.run("sh", "-c", "docker service ls -q; docker secret ls -q"))), 2)
	assert.DeepEqual(t, s.rounds.on("manager", "1"), []string{"issue-1"})

	assertFails(t, s.sandbox("stop", "issue-2", "--swarm"), 1, "issue-1 issue-2 issue-3")
	assertContains(t, s.must("stop", "--all", "--swarm"), "issue-1", "issue-3")
	watching.expect("removed its job")
	assert.Equal(t, watching.wait(), 1)
	s.assertSwarmIsEmpty()
	assertContains(t, s.read(".git/sandbox/logs/issue-1-swarm.log"), "Round 2 of 10")

	s.rounds.holdWhen(nil)
	outcomes := s.runIssues(4, "published failed failed", append(runReady[1:], "--iterations", "1")...)
	assertContains(t, outcomes[1].Error, "--iterations", "docker-sandbox/issue-2")
	assert.Equal(t, s.subjects("issue-1"), "Round 1 on manager; Round 2 on manager")
	s.assertSwarmIsEmpty()
}

func TestSwarmRefusesWhatCannotRun(t *testing.T) {
	s := newSwarmed(t, 1)
	refuses := func(u user, words ...string) {
		t.Helper()
		assertFails(t, u.sandbox(runReady...), 1, words...)
		assert.Equal(t, s.run("sh", "-c", "docker service ls -q; docker secret ls -q"), "")
	}
	refuses(s.onNode("worker"), "is a worker of a Swarm")
	const image = "swarm: {image: " + swarmRegistry + "/worker}\n"
	for config, said := range map[string]string{
		"": "--swarm needs the worker image",
		"swarm: {image: " + swarmRegistry + "/missing}": "cannot find the worker image",
		image + "limits: {cpus: 500}":                   "no node can fit a job, which reserves 500 CPUs",
		image + "env: [GITEA_TOKEN]":                    "`env` lists GITEA_TOKEN",
		image + "notify: true":                          "notifications",
	} {
		s.write("../state/config.yaml", config)
		refuses(s.user, said)
	}

	// An image that only the manager has shows when a node tries it.
	s.run("docker", "tag", "docker-sandbox-e2e/worker", swarmRegistry+"/unpushed")
	s.write("../state/config.yaml", "swarm: {image: "+swarmRegistry+"/unpushed}")
	s.only("worker")
	assertFails(t, s.sandbox(runReady...), 1, "node worker cannot get the worker image", "was tried 6 times")
	s.assertSwarmIsEmpty()
}

func TestSwarmKeepsTheModelsKeyOutAndHonoursTheAllowlist(t *testing.T) {
	s := newSwarmed(t, 1)
	s.only("manager")
	s.user = s.with("SANDBOX_NODE_IMAGE=" + nodeImage())
	const look = "env >seen.txt; cat /proc/*/environ >>seen.txt 2>/dev/null; cat private.txt >>seen.txt; "
	m := s.modelWith([]string{"--publish", "18080:8080"},
		shellStep(look+"curl -s -m 5 -o /dev/null -w 'forge %{http_code}' "+s.forgeURL+" >>seen.txt; git add seen.txt; git commit -qm Look"), completeStep())
	s.user = s.with("ANTHROPIC_API_KEY="+modelKey, "ANTHROPIC_BASE_URL=http://"+managerIP+":18080", "NPM_TOKEN=for-the-sandbox")
	s.write("private.txt", "included")
	s.commitFiles(map[string]string{
		".gitignore": "private.txt\n", ".worktreeinclude": "private.txt\n",
		"sandbox.yaml": s.forgeKey() + "\nenv: [NPM_TOKEN]\nnetwork: {allow: [example.com]}\n",
	})
	s.git("push")
	s.configure(s.forgeKey() + "\n") // not pushed, so the allowlist holds

	assertFails(t, s.with("ANTHROPIC_API_KEY=").sandbox(runReady...), 1, "needs a key")
	result := s.sandbox(runReady...).Assert(t, icmd.Success)
	assertContains(t, result.Stderr(), "differs from that of origin/main")
	assert.Equal(t, m.last().Key, modelKey)
	s.git("fetch")
	seen := s.git("show", "origin/issue-1:seen.txt")
	assertContains(t, seen, "NPM_TOKEN=for-the-sandbox", "ANTHROPIC_API_KEY=", "included")
	assert.Assert(t, !strings.Contains(seen, "forge 200"))
	everything := seen + result.Combined() + s.read(".git/sandbox/logs/issue-1-swarm.log")
	assert.Assert(t, !strings.Contains(everything, modelKey) && !strings.Contains(everything, s.owner.Token))
	s.assertSwarmIsEmpty()
}

// BenchmarkSwarmJob takes one issue of two quick rounds to its pull request, as a job and as a local batch on the same engine.
func BenchmarkSwarmJob(b *testing.B) {
	s := newSwarmed(b, 0)
	s.only("manager")
	var number string
	newIssue := func(int) {
		s.issue(s.owner, "Task", "")
		number = fmt.Sprint(fetch[[]struct{ Number int }](s.hosted, "/issues?type=issues")[0].Number)
	}
	compare(b, 0, contender{before: newIssue, work: func(int) { s.must("run", "--issue", number, "--swarm") }},
		contender{before: newIssue, work: func(int) { s.must("run", "--issue", number, "--mode", "copy") }})
	newIssue(0)
	s.requests.Store(0)
	s.must("run", "--issue", number, "--swarm")
	b.ReportMetric(float64(s.requests.Load()), "requests")
}
