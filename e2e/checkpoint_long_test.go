//go:build long

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestOneRewindUndoesAnAgentsDamageInCopyMode(t *testing.T) {
	t.Parallel()
	assertRewindUndoesDamage(newPostgresRepo(t), "copy")
}

// The load is pgbench's transfers, and a loop that adds a row and then a line of a file.
func TestCheckpointsUnderLoadRestoreConsistently(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"mount", "copy"} {
		t.Run(mode, func(t *testing.T) {
			r := newPostgresRepo(t)
			r.start("topic", "--mode", mode)
			r.shIn("topic", "app", "pgbench -qi; psql -qc 'create table steps (); create extension amcheck'; : >steps; chmod 666 steps")
			app := r.container("topic", "app")
			r.run("docker", "exec", "--detach", app, "pgbench", "--client", "2", "--rate", "200", "--time", "900")
			r.run("docker", "exec", "--detach", app, "sh", "-c", "while psql -qc 'insert into steps default values'; do echo >>steps; done")
			const count = 20
			for n := range count {
				r.must("checkpoint", "topic", fmt.Sprint("load-", n))
			}
			assert.Equal(t, r.inspect("topic").State, "running")

			lastTransfers := 0
			for n := range count {
				r.must("rewind", "topic", fmt.Sprint("load-", n))
				facts := strings.Split(r.shIn("topic", "app", `pg_amcheck --heapallindexed --table 'public.*'
psql -qAtc "select count(*), count(distinct total), (select count(*) from steps) - $(wc -l <steps), (select count(*) from pgbench_history)
from (select sum(abalance) total from pgbench_accounts union all select sum(bbalance) from pgbench_branches
union all select sum(tbalance) from pgbench_tellers union all select coalesce(sum(delta), 0) from pgbench_history) totals"`), "|")
				assert.Equal(t, facts[1], "1", "the balances differ")
				assert.Check(t, facts[2] == "0" || facts[2] == "1", "the data is %s steps ahead of the code", facts[2])
				transfers, _ := strconv.Atoi(facts[3])
				assert.Assert(t, transfers > lastTransfers, "the load had stopped")
				lastTransfers = transfers
			}
		})
	}
}

// dataStack keeps data in a volume and in an ignored folder.
const dataStack = idleAnchor + `
services:
  app: {<<: *idle, volumes: ["data:/data", "./uploads:/uploads"]}
volumes: {data: {}}
`

func newDataRepo(t *testing.T) user {
	t.Parallel()
	r, _ := newStackRepo(t, dataStack)
	r.commitFiles(map[string]string{".gitignore": "uploads/\n"})
	return r
}

func (u user) setData(branch, word string) {
	u.t.Helper()
	u.shIn(branch, "app", "echo "+word+" | tee /data/word >/uploads/word")
	u.sh(branch, "echo "+word+" >word")
}

// words returns what the volume, the folder and the code hold.
func (u user) words(branch string) string {
	u.t.Helper()
	return u.shIn(branch, "app", "echo $(cat /data/word /uploads/word)") + " " + u.sh(branch, "cat word")
}

func TestCheckpointsOfVolumesAndFolders(t *testing.T) {
	r := newDataRepo(t)
	r.start("topic")
	r.setData("topic", "one")
	r.worktree("topic").must("checkpoint", "first one")
	r.must("checkpoint", "topic", "unchanged")
	assert.Equal(t, r.onStore("topic", "ls | wc -l"), "2")

	r.setData("topic", "two")
	r.must("rewind", "topic", "first one", "--code-only")
	assert.Equal(t, r.words("topic"), "two two one")
	r.sh("topic", "echo three >word; git clean -fdXq")
	r.must("rewind", "topic", "first one", "--data-only")
	assert.Equal(t, r.words("topic"), "one one three")

	r.start("copied", "--from-checkpoint", "topic:first one", "--mode", "copy")
	assert.Equal(t, r.words("copied"), "one one one")
	r.setData("copied", "four")
	r.must("stop", "copied")
	r.must("checkpoint", "copied")
	r.start("mounted", "--from-checkpoint", "copied")
	assert.Equal(t, r.words("mounted"), "four four four")
	assertFails(t, r.sandbox("start", "x", "--from-checkpoint", "topic", "--data-from", "topic"), 125, "either")

	r.must("compose", "topic", "--", "down", "--volumes")
	assertFails(t, r.sandbox("rewind", "topic", "unchanged"), 1, "nothing was rewound", "start -d topic")
	r.start("topic")
	r.must("stop", "topic")
	assertContains(t, r.sandbox("rewind", "topic", "unchanged").Stderr(), "still stopped")
	r.start("topic")
	assert.Equal(t, r.words("topic"), "one one one")

	for _, c := range r.checkpoints("topic") {
		r.must("checkpoint", "topic", c.Name, "--delete")
	}
	assert.Equal(t, r.onStore("topic", "ls | wc -l"), "0")

	r.must("checkpoint", "topic", "lost")
	r.run("docker", "volume", "rm", r.inspect("topic").Project+"_sandbox-checkpoints")
	r.setData("topic", "five")
	assertFails(t, r.sandbox("rewind", "topic"), 1, "is gone from volume", "--code-only")
	assert.Equal(t, r.words("topic"), "five five five")
}

func TestAutomaticCheckpointsKeepToTheirLimits(t *testing.T) {
	r := newDataRepo(t)
	r.agentScript(`commit Round; [ "$(wc -l <work.txt)" = 1 ] || finish`, "checkpoints: {data: 1m, keep: 3}")
	r.start("topic")
	r.must("checkpoint", "topic", "mine")
	r.runAgent("topic", 0, "complete")
	r.shIn("topic", "app", "head -c 2000000 /dev/urandom >/data/large")
	assertContains(t, r.runAgent("topic", 0, "complete").View, "hold only the code", "checkpoints.data")
	assert.Assert(t, !strings.Contains(r.sandbox("agent", "topic").Stderr(), "only the code"))

	var described []string
	for _, c := range r.checkpoints("topic") {
		described = append(described, fmt.Sprint(c.Name, " ", c.Data, " ", c.Reason))
	}
	assert.DeepEqual(t, described, []string{
		"mine true ", "auto-3 true before round 2", "auto-4 false before round 1", "auto-5 false before the agent",
	})
	assertFails(t, r.sandbox("rewind", "topic"), 0, "the data stays as it is")
}

func TestAFullDiskFailsTheCheckpointAndNotTheRun(t *testing.T) {
	r := newDataRepo(t)
	r.agentScript("commit Work; finish")
	r.start("topic")
	r.setData("topic", "one")
	project := r.inspect("topic").Project
	store := project + "_sandbox-checkpoints"
	r.run("docker", "volume", "create", "--label", "com.docker.compose.project="+project,
		"--opt", "type=tmpfs", "--opt", "device=tmpfs", "--opt", "o=size=70m", store)
	holder := r.run("docker", "run", "--detach", "--volume", store+":/store", nodeImage(), "tail", "-f", "/dev/null")
	defer r.run("docker", "rm", "--force", holder)
	r.must("checkpoint", "topic", "small")
	r.shIn("topic", "app", "head -c 20000000 /dev/urandom >/data/large")

	assertFails(t, r.sandbox("checkpoint", "topic", "large"), 1, "no checkpoint was taken", "disk is full")
	assertFails(t, r.sandbox("rewind", "topic"), 1, "nothing was rewound", "disk is full")
	assert.Equal(t, r.inspect("topic").State, "running")
	assertContains(t, r.runAgent("topic", 0, "complete").View, "holds only the code", "disk is full")
	assert.Check(t, cmp.Len(r.checkpoints("topic"), 2))
	assert.Equal(t, r.onStore("topic", "ls | wc -l"), "2")
}

func TestTheNextCommandResumesWhatAKilledCheckpointHasPaused(t *testing.T) {
	r := newDataRepo(t)
	r.start("topic")
	app := r.container("topic", "app")
	r.run("docker", "exec", "--detach", app, "sh", "-c",
		"head -c 400000000 /dev/zero >/data/large; while :; do echo >>/data/large; sleep 0.01; done")
	isPaused := func() bool { return r.run("docker", "inspect", "--format", "{{.State.Paused}}", app) == "true" }
	eventually(t, "a kill has met the pause", func() bool {
		p := r.background("checkpoint", "topic")
		for !isPaused() && !p.hasExited() {
		}
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		p.wait()
		return isPaused()
	})
	assert.Equal(t, r.shIn("topic", "app", "echo resumed"), "resumed")
	r.must("checkpoint", "topic")
	assert.Check(t, cmp.Len(r.agents("topic"), 0), "a helper is left")
}

func TestAStartWaitsForTheStopsOfAKilledRewind(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+`
services:
  app:
    <<: *idle
    stop_signal: SIGTERM
    command: [sh, -c, "trap 'touch /data/stopping; sleep 4; exit' TERM; while :; do sleep 0.1; done"]
    volumes: ["data:/data"]
volumes: {data: {}}
`)
	r.start("topic")
	r.must("checkpoint", "topic")
	app := r.container("topic", "app")
	began := r.run("docker", "inspect", "--format", "{{.State.StartedAt}}", app)
	p := r.background("rewind", "topic")
	eventually(t, "the app is stopping", func() bool { return r.try("docker", "exec", app, "test", "-e", "/data/stopping").ExitCode == 0 })
	assert.NilError(t, syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL))
	p.wait()

	r.start("topic")
	assert.Assert(t, r.run("docker", "inspect", "--format", "{{.State.StartedAt}}", app) != began, "it is still the one that stops")
}

func TestCheckpointsOnARemoteEngine(t *testing.T) {
	t.Parallel()
	r, host := newRemoteRepo(t)
	r = r.with("DOCKER_HOST=" + host)
	redis := func(branch, command string) string { return r.shIn(branch, "redis", "redis-cli "+command) }
	r.start("topic")
	redis("topic", "set key one; redis-cli save")
	r.sh("topic", "echo one >word")
	r.elsewhere().must("checkpoint", "topic", "good")
	redis("topic", "flushall")
	r.sh("topic", "git clean -fdxq")

	r.elsewhere().must("rewind", "topic")
	r.start("other", "--from-checkpoint", "topic:good")
	for _, branch := range []string{"topic", "other"} {
		assert.Equal(t, redis(branch, "get key")+" "+r.sh(branch, "cat word"), "one one")
	}
	r.sh("topic", "git add word; git commit -qm Word")
	r.must("land", "topic", "--verify", "test -e word", "--data-from", "other")
	assert.Equal(t, r.lastSubject("main"), "Word")
}
