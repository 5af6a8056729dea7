package e2e

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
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

// checkREPLCanAttachToItself does what nREPL does, from JDK 20 on, to stop a busy evaluation.
func (u user) checkREPLCanAttachToItself(branch string) {
	u.t.Helper()
	const attach = `(let [pid (str (.pid (java.lang.ProcessHandle/current)))]
		(try (.detach (com.sun.tools.attach.VirtualMachine/attach pid)) :attached (catch Exception e (str e))))`
	assert.Check(u.t, cmp.Equal(u.eval(branch, attach), ":attached"))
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
	const hosted = `curl -fsS --user test:test --aws-sigv4 aws:amz:eu-west-1:s3 \
		"http://uploads.${AWS_ENDPOINT_URL_S3#*//}/"`
	assert.Check(t, cmp.Contains(r.sandbox("exec", branch, "--", "sh", "-c", hosted).Combined(), "<Name>uploads</Name>"))
	r.checkREPLCanAttachToItself(branch)
	// As on Docker Desktop, where a bind's owner is root now and then. The variables need git 2.38.
	const foreign = `(do (require 'clojure.java.shell) (:exit (clojure.java.shell/sh
		"env" "-u" "GIT_CONFIG_COUNT" "GIT_TEST_ASSUME_DIFFERENT_OWNER=1" "git" "status")))`
	assert.Check(t, cmp.Equal(r.eval(branch, foreign), "0"))
	assertContains(t, r.sh(branch, "node --version; bash -c ': </dev/tcp/$NREPL_HOST/$NREPL_PORT'; command -v java || echo no JDK"), "no JDK")
	assert.Equal(t, host.git("status", "--porcelain"), "")
	assert.Equal(t, r.git("status", "--porcelain"), "")
}
