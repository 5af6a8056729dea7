package e2e

import (
	"regexp"
	"testing"

	"gotest.tools/v3/assert"
)

func TestInitWritesAFileThatLoadsAndNeverOverwrites(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("deps.edn", "{}")
	assertFails(t, r.sandbox("init", "cobol"), 125, `"cobol"`, "minimal")
	assert.Assert(t, !r.exists("sandbox.yaml"))
	before := r.must("config", "topic")

	r.must("init")
	written := r.read("sandbox.yaml")
	assertContains(t, written, "template: clojure")
	assert.Equal(t, r.must("config", "topic"), before)

	assertFails(t, r.sandbox("init", "minimal"), 1, "sandbox.yaml exists")
	assertContains(t, r.sandbox("init", "--eject").Stderr(), "template: ./sandbox-template")
	assert.Assert(t, r.exists("sandbox-template/repl/Dockerfile"))
	assertFails(t, r.sandbox("init", "--eject"), 1, "sandbox-template exists")
	assert.Equal(t, r.read("sandbox.yaml"), written)

	r.write("sandbox.yaml", regexp.MustCompile(`(?m)^# (\w+:|  )`).ReplaceAllString(written, "$1"))
	assertContains(t, r.must("config", "topic"), "DEBUG")
}

func TestInitEjectsATemplateThatStarts(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write(".sandcastle.json", `{"postSyncIn": "echo \"a: #b\" >hook.txt"}`)

	r.must("init", "minimal", "--eject")
	const file = "sandbox-template/compose.yaml"
	assertContains(t, r.read(file), "context: ./workspace")
	r.write(file, r.read(file)+"\n    hostname: edited\n")

	r.start("topic")
	assert.Equal(t, r.sh("topic", "cat /etc/hostname hook.txt"), "edited\na: #b")
}
