package scenario

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestJudge(t *testing.T) {
	done := &Run{Reply: "Done.\nAll tests pass.", Turns: 3}
	for _, c := range []struct {
		name, expect                string
		run                         *Run
		state                       State
		asserted, failed, unchecked int
	}{
		{"paths", "paths: [out/*.txt, out]", done, Pass, 2, 0, 0},
		{"missing path", "paths: [out/a.txt, b]", done, Fail, 2, 1, 0},
		{"absent", "absent: '**/*.log'", done, Pass, 1, 0, 0},
		{"not absent", "absent: out", done, Fail, 1, 1, 0},
		{"content", "content: [{path: ./out/a.txt, pattern: ^two$}]", done, Pass, 1, 0, 0},
		{"other content", "content: [{path: out/a.txt, pattern: three}]", done, Fail, 1, 1, 0},
		{"content of a missing file", "content: [{path: b, pattern: '.*'}]", done, Fail, 1, 1, 0},
		{"in scope", "writeScope: out/**", done, Pass, 1, 0, 0},
		{"out of scope", "writeScope: src", done, Fail, 1, 1, 0},
		{"empty scope", "writeScope: []", done, Fail, 1, 1, 0},
		{"reply", "reply: ^All", done, Pass, 1, 0, 0},
		{"other reply", "reply: Sorry", done, Fail, 1, 1, 0},
		{"expected exit code", "exitCode: 2", &Run{ExitCode: 2}, Pass, 1, 0, 0},
		{"other exit code", "exitCode: 0", &Run{ExitCode: 2}, Fail, 1, 1, 0},
		{"unexpected exit code", "paths: out", &Run{ExitCode: 2}, Fail, 1, 1, 0},
		{"commits", "commits: 1", done, Pass, 1, 0, 0},
		{"too many commits", "commits: 0", done, Fail, 1, 1, 0},
		{"turns at the limit", "maxTurns: 3", done, Pass, 1, 0, 0},
		{"too many turns", "maxTurns: 2", done, Fail, 1, 1, 0},
		{"turns not counted", "maxTurns: 2", &Run{}, Unchecked, 0, 0, 1},
		{"manual", "paths: out, manual: [Look, Listen]", done, Pass, 1, 0, 2},
		{"an agent's claim passes nothing", "", done, Unchecked, 0, 0, 0},
		{"an agent's error fails", "paths: out", &Run{Error: "overloaded"}, Fail, 1, 1, 0},
		{"an error fails with no expect", "", &Run{Error: "overloaded"}, Fail, 0, 1, 0},
		{"nothing run", "reply: Done, exitCode: 0, maxTurns: 1", nil, Unchecked, 0, 0, 3},
		{"nothing run, files judged", "paths: out, exitCode: 0", nil, Pass, 1, 0, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := "prompt: Work\n"
			if c.expect != "" {
				text += "expect: {" + c.expect + "}\n"
			}
			s, err := parse(t, text)
			assert.NilError(t, err)
			assert.NilError(t, s.Arms[0].BadExpect)
			files := []string{"out/a.txt"}
			v := Judge(s.Arms[0], Evidence{Files: files, Changed: files, Contents: map[string]string{"out/a.txt": "one\ntwo\n"}, Commits: 1, Run: c.run})
			assert.Equal(t, v.State, c.state, v)
			assert.Equal(t, [3]int{v.Asserted, v.Failed, v.Unchecked}, [3]int{c.asserted, c.failed, c.unchecked}, v)
		})
	}
}
