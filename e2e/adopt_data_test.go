package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

const shopStack = `
name: ${UNIQUE}-top
services:
  db:
    image: ${POSTGRES_IMAGE}
    container_name: ${UNIQUE}-db
    environment: {POSTGRES_PASSWORD: secret}
    ports: ["15432:5432"]
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1], interval: 1s, retries: 200}
  app:
    image: ${POSTGRES_IMAGE}
    container_name: ${UNIQUE}-app
    command: [tail, -f, /dev/null]
    stop_signal: SIGKILL
    environment: {PGHOST: "${UNIQUE}-db", PGUSER: postgres, PGPASSWORD: secret}
    ports: ["18080:8080"]
    depends_on: {db: {condition: service_healthy}}
volumes:
  data: {name: "${UNIQUE}-data"}
`

func TestAdoptedStackRunsBesideTheUsersOwn(t *testing.T) {
	t.Parallel()
	r, unique := newStackRepo(t, shopStack)
	r.commitFiles(map[string]string{".gitignore": ".env\n", ".env": "COMPOSE_PROJECT_NAME=" + unique + "\n"})
	t.Cleanup(func() { r.stockCompose("down", "--volumes") })
	r.stockCompose("up", "--detach", "--wait")
	ownContainers := r.resources("container", unique)
	assert.Assert(t, cmp.Len(ownContainers, 2))

	// Each app reaches its database by the container's name.
	own := func(statement string) string { return r.stockCompose("exec", "-T", "app", "psql", "-qAtc", statement) }
	sql := func(branch, statement string) string {
		return r.must("exec", branch, "--service", "app", "--", "psql", "-qAtc", statement)
	}
	const create, read = "create table notes (note text); ", "select string_agg(note, ' ' order by note) from notes"
	own(create + "insert into notes values ('own')")
	for _, branch := range []string{"one", "two"} {
		assertContains(t, r.start(branch).Stderr(), "compose.yaml")
		sql(branch, create+"insert into notes values ('"+branch+"')")
	}

	r.start("three", "--data-from", "one")
	sql("three", "insert into notes values ('three')")
	published := map[int]bool{15432: true, 18080: true}
	for branch, want := range map[string]string{"one": "one", "two": "two", "three": "one three"} {
		assert.Equal(t, sql(branch, read), want)
		sandbox := r.inspect(branch)
		assert.Equal(t, sandbox.State, "running")
		for _, port := range sandbox.Ports {
			published[port.Published] = true
		}
	}
	assert.Assert(t, cmp.Len(published, 8))

	sandboxes := r.list()
	r.must("clean", "one", "two", "three")
	for _, sandbox := range sandboxes {
		r.assertRemoved(sandbox.Project)
	}
	assert.Equal(t, own(read), "own")
	assert.DeepEqual(t, r.resources("container", unique), ownContainers)
	assert.Check(t, cmp.Contains(r.resources("volume", unique), unique+"-data"))
	assert.Equal(t, r.git("status", "--porcelain"), "")
}

func TestAdoptedDatabaseWithoutAVolumeSurvivesStop(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, `
services:
  postgres:
    image: ${POSTGRES_IMAGE}
    environment: {POSTGRES_PASSWORD: secret, PGUSER: postgres, PGPASSWORD: secret}
    volumes: [/anonymous]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1], interval: 1s, retries: 200}
  migrate:
    image: ${POSTGRES_IMAGE}
    environment: {PGHOST: postgres, PGUSER: postgres, PGPASSWORD: secret}
    command: [psql, -c, "create table if not exists notes (note text)"]
    depends_on: {postgres: {condition: service_healthy}}
`)
	r.start("topic")
	eventually(t, "the migration has exited", func() bool { return r.runningServices("topic") == "postgres workspace" })
	assert.Equal(t, r.inspect("topic").State, "running")
	r.sql("topic", "insert into notes values ('kept')")
	r.shIn("topic", "postgres", "echo kept >/anonymous/file")

	r.must("stop", "topic")
	r.start("topic")
	assert.Equal(t, r.sql("topic", "select note from notes"), "kept")
	assert.Equal(t, r.shIn("topic", "postgres", "cat /anonymous/file"), "kept")
}
