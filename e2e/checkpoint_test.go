package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// checkpointInfo is what `checkpoint --list` promises to scripts.
type checkpointInfo struct {
	Name, Reason, Commit         string
	Automatic, Uncommitted, Data bool
	DataSize                     int64
}

func (u user) checkpoints(branch string) (list []checkpointInfo) {
	u.t.Helper()
	for line := range strings.Lines(u.must("checkpoint", branch, "--list", "--format", "json")) {
		list = append(list, decode[checkpointInfo](u.t, line))
	}
	return list
}

// onStore runs a script in the volume that holds a sandbox's checkpoints.
func (u user) onStore(branch, script string) string {
	u.t.Helper()
	volume := u.inspect(branch).Project + "_sandbox-checkpoints"
	return u.run("docker", "run", "--rm", "--volume", volume+":/store", "--workdir", "/store", nodeImage(), "sh", "-ec", script)
}

// postgresStack has an app with the code and psql, which the workspace is like.
const postgresStack = `
services:
  postgres:
    image: ${POSTGRES_IMAGE}
    environment: {POSTGRES_PASSWORD: secret, PGUSER: postgres}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1], start_interval: 200ms, start_period: 1m, interval: 5s}
  app:
    image: ${POSTGRES_IMAGE}
    command: [tail, -f, /dev/null]
    stop_signal: SIGKILL
    environment: {PGHOST: postgres, PGUSER: postgres, PGPASSWORD: secret}
    volumes: [".:/app"]
    tmpfs: [/var/lib/postgresql/data]
    working_dir: /app
volumes: {data: {}}
`

const likeTheApp = "workspace: {service: app}"

func TestOneRewindUndoesAnAgentsDamage(t *testing.T) {
	t.Parallel()
	assertRewindUndoesDamage(newPostgresRepo(t), "mount")
}

func newPostgresRepo(t testing.TB) user {
	r, _ := newStackRepo(t, postgresStack)
	r.commitFiles(map[string]string{".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "KEY=main\n"})
	return r
}

func assertRewindUndoesDamage(r user, mode string) {
	t := r.t
	r.agentScript(`psql -qc 'drop table orders'; git clean -fdxq; commit Damage; finish`, likeTheApp)
	r.start("topic", "--mode", mode)
	r.sh("topic", "psql -qc 'create table orders as select generate_series(1, 100) id'; echo draft >draft; echo MINE=1 >>.env")
	r.runAgent("topic", 0, "complete")
	damage, project := r.tip("topic"), r.inspect("topic").Project
	assert.Equal(t, r.sh("topic", "ls draft .env 2>/dev/null || true"), "")

	rewound := r.sandbox("rewind", "topic")
	assertFails(t, rewound, 0, "before round 1", "1 commit", ".env, draft, work.txt", "the data in data", "rewind topic undo-2")
	assert.Equal(t, r.inspect("topic").State, "running")
	assert.Equal(t, r.sh("topic", "psql -qAtc 'select count(*) from orders'; cat draft .env"), "100\ndraft\nKEY=main\nMINE=1")
	assert.Equal(t, r.tip("topic"), r.tip("main"))
	assert.Assert(t, r.saved(damage))

	r.must("clean", "topic")
	r.assertRemoved(project)
}
