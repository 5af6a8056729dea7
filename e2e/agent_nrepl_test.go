package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
)

func TestAgentsEvaluateInTheREPL(t *testing.T) {
	t.Parallel()
	r := newClojureRepo(t).withModelKeys()
	r.configure("addons: []\nagent: {command: [clj-nrepl-eval]}\n")
	r.start("topic")

	m := r.model("topic", shellStep(`clj-nrepl-eval -p 7888 '(def answer (* 6 7))' && echo '(inc answer)' | clj-nrepl-eval`), completeStep())
	r.runAgent("topic", 0, "complete", "--agent", "claude")
	m.assertHas(m.requests()[0], "repl:7888", "clj-nrepl-eval")
	m.assertHas(m.last(), "=> 43")
	assert.Equal(t, r.eval("topic", "answer"), "42")
	assert.Equal(t, r.worktree("topic").git("status", "--porcelain"), "")
	m.close()

	eval := func(args ...string) *icmd.Result {
		return r.sandbox(append([]string{"agent", "topic", "--"}, args...)...)
	}
	prints := func(text string) icmd.Expected { return icmd.Expected{Out: text} }
	eval(`(println "größe" *1) (ns scratch)`).Assert(t, prints("größe 43\n"))
	assertFails(t, eval("(/ 1 0)"), 1, "Divide by zero")
	assertFails(t, eval("--timeout", "500", "(Thread/sleep 600000)"), 124, "--timeout")
	eval("-H", "repl", "(str *ns*)").Assert(t, prints(`=> "scratch"`))
	assert.Equal(t, strings.Count(eval(`(apply str (repeat 300000 "é"))`).Stdout(), "é"), 300000)
	eval("--reset-session", "[(str *ns*) (read-line)]").Assert(t, prints(`=> ["user" nil]`))
	eval("--discover-ports").Assert(t, prints("repl:7888"))
	assertFails(t, eval("-p", "7889", "1"), 1, "no nREPL at repl:7889")
	assertFails(t, eval("-p", "x", "1"), 2, "--port")

	r.must("stop", "topic")
	eval("(+ 1 2)").Assert(t, prints("=> 3"))
}
