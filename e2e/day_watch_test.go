package e2e

import (
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
)

func TestAnAttachedStartFollowsCommitsAndAppliesDevelopWatch(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, `
services:
  app:
    build: {context: ., args: [IDLE_IMAGE]}
    command: [sh, -c, "cp /conf/value /read; exec tail -f /dev/null"]
    stop_signal: SIGKILL
    volumes: [./site:/site]
    develop:
      watch:
        - {path: conf, action: sync+restart, target: /conf}
        - {path: src, action: sync+exec, target: /src, exec: {command: [sh, -c, "cat /src/* >/compiled"]}}
        - {path: baked, action: rebuild}
`)
	r.commitFiles(map[string]string{
		"Dockerfile": "ARG IDLE_IMAGE\nFROM $IDLE_IMAGE\nCOPY baked /baked\n", "baked": "old",
		"conf/value": "old", "src/value": "old", "src/deleted": "old", "site/index": "",
	})
	t.Cleanup(func() { r.must("clean", "topic", "--images") })
	attached := r.background("start", "topic", "-y")
	attached.expect("Streaming logs")
	r.assertFollows("topic")

	app, host := r.inspect("topic").Project+"-app-1", r.worktree("topic")
	becomes := func(file, content string) {
		eventually(t, file+" is "+content, func() bool { return r.try("docker", "exec", app, "cat", file).Stdout() == content })
	}
	becomes("/src/deleted", "old")
	host.run("rm", "src/deleted")
	for _, edit := range [][2]string{{"src/value", "/compiled"}, {"conf/value", "/read"}, {"baked", "/baked"}} {
		host.write(edit[0], "new")
		becomes(edit[1], "new")
	}
	becomes("/read", "new")
	becomes("/compiled", "new")

	assert.NilError(t, syscall.Kill(-attached.cmd.Process.Pid, syscall.SIGINT))
	attached.wait()
	assert.Equal(t, r.inspect("topic").State, "stopped")
}
