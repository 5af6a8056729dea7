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
    networks: {default: {ipv4_address: 192.0.2.10}}
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1], interval: 1s, retries: 200}
  app:
    image: ${POSTGRES_IMAGE}
    container_name: ${UNIQUE}-app
    command: [tail, -f, /dev/null]
    stop_signal: SIGKILL
    environment: {PGHOST: "${UNIQUE}-db", PGUSER: postgres, PGPASSWORD: secret}
    volumes: [./uploads:/uploads, /anonymous]
    depends_on: {db: {condition: service_healthy}}
volumes:
  data: {name: "${UNIQUE}-data"}
networks:
  default: {ipam: {config: [{subnet: 192.0.2.0/24}]}}
`

// addNote adds a word to the database, which the app reaches by its container's name, and to a bound folder.
func addNote(word string) string {
	return `psql -qc "create table if not exists notes (note text); insert into notes values ('` + word + `')"
echo ` + word + " >>/uploads/notes\n"
}

const readNotes = `echo $(psql -qAtc "select note from notes") / $(cat /uploads/notes)`

func TestAdoptedStackRunsBesideTheUsersOwn(t *testing.T) {
	t.Parallel()
	r, unique := newStackRepo(t, shopStack)
	r.commitFiles(map[string]string{".gitignore": ".env\nuploads/\n", ".env": "COMPOSE_PROJECT_NAME=" + unique + "\n", "uploads/notes": ""})
	t.Cleanup(func() { r.stockCompose("down", "--volumes") })
	r.stockCompose("up", "--detach", "--wait")
	ownContainers := r.resources("container", unique)
	assert.Assert(t, cmp.Len(ownContainers, 2))
	own := func(script string) string { return r.stockCompose("exec", "-T", "app", "sh", "-ec", script) }
	own(addNote("own"))

	// The app has an anonymous volume, and one that its image declares.
	const unnamed = "/anonymous/file /var/lib/postgresql/data/file"
	r.start("one", "--data-from", ".")
	r.shIn("one", "app", addNote("one")+"echo kept | tee "+unnamed)
	r.start("two", "--data-from", "one", "--mode", "copy")
	assert.Equal(t, r.shIn("two", "app", addNote("two")+readNotes), "own one two / own one two")

	r.must("stop", "one")
	r.start("one")
	assert.Equal(t, r.shIn("one", "app", readNotes+"; cat "+unnamed), "own one / own one\nkept\nkept")

	sandboxes := r.list()
	for _, sandbox := range sandboxes {
		assert.Equal(t, sandbox.State, "running")
		assert.Equal(t, r.run("docker", "port", sandbox.Project+"-db-1", "5432"), loopback(sandbox.Ports[0].Published))
	}
	r.must("clean", "one", "two")
	for _, sandbox := range sandboxes {
		r.assertRemoved(sandbox.Project)
	}
	assert.Equal(t, own(readNotes), "own / own")
	assert.DeepEqual(t, r.resources("container", unique), ownContainers)
	assert.Check(t, cmp.Contains(r.resources("volume", unique), unique+"-data"))
	assert.Equal(t, r.git("status", "--porcelain"), "")
}
