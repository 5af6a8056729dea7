package e2e

import (
	"os"
	"strings"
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

func TestTwoBranchesOfAClojureRepository(t *testing.T) {
	t.Parallel()
	const login, search = "feature/login", "feature/search"
	r := newClojureRepo(t)

	started := r.start(login)
	assertContains(t, started.Stdout(), ".worktrees/"+login, loopback(hashedPort(login)))
	assert.Equal(t, r.nreplPort(login), hashedPort(login))
	assert.Equal(t, r.eval(login, "(go)"), `{:branch "feature/login", :connected [:aws :database]}`)
	assert.Equal(t, r.eval(login, `(System/getenv "ENVIRON_NAME")`), `"sandbox"`)
	assertContains(t, r.sh(login, "node --version; command -v java || echo no JDK"), "no JDK")
	r.sh(login, `curl -fsS "$AWS_ENDPOINT_URL/_localstack/health"; bash -c ': </dev/tcp/$NREPL_HOST/$NREPL_PORT'`)
	assert.Equal(t, r.worktree(login).git("status", "--porcelain"), "")
	assert.Equal(t, r.git("status", "--porcelain"), "")

	r.start(search)
	// nREPL announces itself only after a name lookup, which is slow without a network.
	r.background("logs", login, "repl").expect("nREPL server started on port 7888")
	assert.Equal(t, r.nreplPort(search), hashedPort(search))
	assert.Equal(t, r.eval(search, "(:branch (go))"), `"feature/search"`)
	logs := r.must("logs", search, "repl", "--no-follow")
	assert.Assert(t, !strings.Contains(logs, "Downloading"), "the dependency cache is not shared:\n%s", logs)

	r.sql(login, "create table notes (body text); insert into notes values ('only in login')")
	r.sql(search, "create table notes (body text)")
	assert.Equal(t, r.sql(login, "select body from notes"), "only in login")
	assert.Equal(t, r.sql(search, "select count(*) from notes"), "0")

	before := r.inspect(login)
	r.must("stop", login)
	assert.Equal(t, r.nreplPort(login), hashedPort(login))
	assert.Equal(t, r.eval(search, "(+ 1 2)"), "3")
	r.start(login)
	assert.Equal(t, r.sql(login, "select body from notes"), "only in login")
	assert.Equal(t, r.eval(login, "(+ 1 2)"), "3")
	assert.DeepEqual(t, r.inspect(login), before)
}

func TestReplAliasesAndAWSSetUp(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.write("deps.edn", `{:aliases {:dev {:jvm-opts ["-Ddev=on"]} :extra {:jvm-opts ["-Dextra=on"] :main-opts ["-m" "absent"]}}}`)
	r.git("add", "deps.edn")
	r.configure(`
addons: [localstack]
variables:
  SANDBOX_AWS_REGION: eu-west-1
  REPL_ALIASES: ":extra"
  REPL_AWS_BUCKETS: uploads, reports
  REPL_AWS_QUEUES: jobs events.fifo
  REPL_AWS_SETUP: echo ran >>/tmp/set-up
`)
	r.start("aws")

	assert.Equal(t, r.eval("aws", `(mapv #(System/getProperty %) ["dev" "extra"])`), `[nil "on"]`)
	assert.Equal(t, r.worktree("aws").git("status", "--porcelain"), "")

	const curl = `curl -fsS --user test:test "$AWS_ENDPOINT_URL/" --aws-sigv4 aws:amz:eu-west-1:`
	assertContains(t, r.sh("aws", curl+"s3"), "uploads", "reports")
	assertContains(t, r.sh("aws", curl+"sqs --data Action=ListQueues"), "/jobs", "/events.fifo")

	r.must("exec", "aws", "--service", "repl", "--", "/opt/sandbox/aws-setup.sh")
	assert.Equal(t, r.eval("aws", `(slurp "/tmp/set-up")`), `"ran\nran\n"`)
}

// Leiningen's own REPL writes 7888 to .nrepl-port, and deletes the file when it exits.
func TestLeiningenProject(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	// Leiningen's nREPL needs Clojure, in a version that the image's repository has.
	version := "1.12.0"
	if os.Getenv("REPL_NREPL_VERSION") == "debian" {
		version = "1.x"
	}
	r.write("project.clj", `(defproject app "0" :dependencies [[org.clojure/clojure "`+version+`"]]
  :profiles {:dev {:jvm-opts ["-Ddev=on"]} :extra {:jvm-opts ["-Dextra=on"]}})`)
	r.git("add", "project.clj")
	r.configure("addons: []\nvariables: {REPL_ALIASES: extra}\n")

	r.start("lein")
	assert.Equal(t, r.eval("lein", `(mapv #(System/getProperty %) ["dev" "extra"])`), `["on" "on"]`)
	assert.Equal(t, r.nreplPort("lein"), hashedPort("lein"))

	r.must("stop", "lein")
	assert.Equal(t, r.nreplPort("lein"), hashedPort("lein"))
}

func TestFailedStartCanBeRunAgainOrCleaned(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.configure(quickRepl + "  REPL_AWS_SETUP: test -f fixed || { echo the last words; exit 7; }\n")

	for _, branch := range []string{"retried", "abandoned"} {
		assertFails(t, r.sandbox("start", branch, "-d", "-y"), 1, "repl", "the last words")
	}

	r.worktree("retried").write("fixed", "")
	r.start("retried")
	assert.Equal(t, r.inspect("retried").State, "running")

	project := r.inspect("abandoned").Project
	r.must("clean", "abandoned", "--worktree")
	r.assertRemoved(project)
}
