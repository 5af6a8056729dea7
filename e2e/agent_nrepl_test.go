package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// replAgent calls the tool as an agent would, and prints each call's exit code and output.
const replAgent = `try() { code=0; output=$(clj-nrepl-eval "$@" 2>&1) || code=$?; printf '%s: %s\n' $code "$output"; }
try -p 7888 '(def answer (* 6 7))'
echo '(inc answer)' | try
try '(println "größe" *1) (ns scratch)'
try '(/ 1 0)'
try --timeout 500 '(Thread/sleep 600000)'
try -H repl '(str *ns*)'
try --reset-session '[(str *ns*) (read-line)]'
try --discover-ports
try -p 7889 1
try -p x 1
try '(apply str (repeat 300000 "é"))'`

func TestAnAgentEvaluatesInTheREPL(t *testing.T) {
	t.Parallel()
	r := newClojureRepo(t)
	r.agentScript(replAgent, "addons: []")
	output := r.must("agent", "topic", "-y")
	assert.Check(t, cmp.Equal(strings.Count(output, "é"), 300000))
	assert.Check(t, cmp.Regexp(`(?s)^0: => #'user/answer
0: => 43
0: größe 43
.*
1: .*Divide by zero.*
124: .*--timeout.*
0: => "scratch"
0: => \["user" nil\]
0: .*repl:7888.*
1: .*no nREPL at repl:7889.*
2: .*--port`, strings.ReplaceAll(output, "é", "")))
	assert.Equal(t, r.eval("topic", "answer"), "42")
	assert.Equal(t, r.worktree("topic").git("status", "--porcelain"), "")
}
