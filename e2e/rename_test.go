package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestASandboxFollowsARenamedBranch(t *testing.T) {
	t.Parallel()
	r, _ := newStackRepo(t, idleAnchor+"\nservices:\n  app: {<<: *idle, ports: [\"80\"], volumes: [\"data:/data\"]}\nvolumes: {data: {}}\n")
	r.start("a")
	want := r.inspect("a")
	r.shIn("a", "app", "echo rows >/data/rows")
	attached := r.background("exec", "a", "--", "sh", "-ec",
		`echo attached; until [ "$(git branch --show-current)" = b ]; do sleep 0.1; done; git commit -q --allow-empty -m Inside`)
	attached.expect("attached")

	r.git("branch", "--move", "a", "b")
	want.Branch = "b"
	assert.DeepEqual(t, r.list(), []sandboxInfo{want})
	assert.Equal(t, attached.wait(), 0)
	assert.Equal(t, r.lastSubject("b"), "Inside")

	r.git("branch", "--move", "b", "c")
	r.git("branch", "--move", "main", "trunk")
	assertContains(t, r.start("c").Stderr(), `"b" was renamed to "c"`, `"main" was renamed to "trunk"`)
	want.Branch = "c"
	assert.DeepEqual(t, r.list(), []sandboxInfo{want})
	assert.Equal(t, r.shIn("c", "app", "cat /data/rows"), "rows")
}
