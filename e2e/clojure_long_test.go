//go:build long

package e2e

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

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

func TestReplAliases(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.commitFiles(map[string]string{
		"deps.edn":     `{:aliases {:dev {:jvm-opts ["-Ddev=on"]} :extra {:jvm-opts ["-Dextra=on"] :main-opts ["-m" "absent"]}}}`,
		"sandbox.yaml": "addons: []\nvariables: {REPL_ALIASES: ':extra'}\n",
	})
	r.start("aliases")
	assert.Equal(t, r.eval("aliases", `(mapv #(System/getProperty %) ["dev" "extra"])`), `[nil "on"]`)
	assert.Equal(t, r.worktree("aliases").git("status", "--porcelain"), "")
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
	r.checkREPLCanAttachToItself("lein")
	assert.Equal(t, r.nreplPort("lein"), hashedPort("lein"))

	r.must("stop", "lein")
	assert.Equal(t, r.nreplPort("lein"), hashedPort("lein"))
}
