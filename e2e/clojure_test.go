package e2e

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

// newClojureRepo holds the example that `make demo` runs.
func newClojureRepo(t *testing.T) user {
	t.Helper()
	r := newRepo(t)
	assert.NilError(t, os.Remove(r.path("README.md")))
	assert.NilError(t, os.CopyFS(r.dir, os.DirFS("../examples/clojure")))
	r.git("add", ".")
	r.git("commit", "--message", "Add the example")
	return r
}

func TestClojureTemplate(t *testing.T) {
	t.Parallel()
	const branch = "feature/example"
	r := newClojureRepo(t)
	r.configure(`
variables:
  SANDBOX_AWS_REGION: eu-west-1
  REPL_AWS_BUCKETS: uploads, reports
  REPL_AWS_QUEUES: jobs events.fifo
  REPL_AWS_SETUP: test -f fixed || { echo the last words; exit 7; }
`)
	assertFails(t, r.sandbox("start", branch, "-d", "-y"), 1, "repl", "the last words")

	// The set-up runs again, and finds its buckets and queues there.
	host := r.worktree(branch)
	host.commit("fixed", "Correct the set-up")
	assertContains(t, r.start(branch).Stdout(), ".worktrees/"+branch, loopback(hashedPort(branch)))
	assert.Equal(t, r.eval(branch, "(go)"), `{:branch "feature/example", :connected [:aws :database]}`)
	assert.Equal(t, r.eval(branch, `(do (spit ".nrepl-port" "7888") (System/getenv "ENVIRON_NAME"))`), `"sandbox"`)
	assert.Equal(t, r.nreplPort(branch), hashedPort(branch))

	const curl = `curl -fsS --user test:test "$AWS_ENDPOINT_URL/" --aws-sigv4 aws:amz:eu-west-1:`
	assertContains(t, r.sh(branch, curl+"s3; "+curl+"sqs --data Action=ListQueues"), "uploads", "reports", "/jobs", "/events.fifo")
	assertContains(t, r.sh(branch, "node --version; bash -c ': </dev/tcp/$NREPL_HOST/$NREPL_PORT'; command -v java || echo no JDK"), "no JDK")
	assert.Equal(t, host.git("status", "--porcelain"), "")
	assert.Equal(t, r.git("status", "--porcelain"), "")
}
