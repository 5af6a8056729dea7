package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// newClashingRepo has two branches that each pass `node test.js`: one renames a function, and the other calls it.
func newClashingRepo(t *testing.T, agent string) user {
	t.Parallel()
	r := newRepo(t)
	r.commitFiles(map[string]string{
		"lib.js":  "exports.total = () => 1\n",
		"test.js": "for (const file of require('fs').readdirSync('.')) if (file.startsWith('use-')) require('./' + file)\n",
	})
	r.agentScript(agent)
	r.start("rename")
	r.start("report", "--mode", "copy")
	r.sh("rename", "sed -i s/total/sum/ lib.js; git commit -qam Rename; node test.js")
	r.sh("report", `echo "require('./lib').total()" >use-report.js; git add .; git commit -qm Report; node test.js`)
	return r
}

func TestBranchesThatFailTogetherDoNotLand(t *testing.T) {
	r := newClashingRepo(t, "finish")
	before := r.tip("main")
	assertFails(t, r.sandbox("land", "rename", "report", "--verify", "node test.js"), 1,
		"nothing was landed: report breaks the result: on top of main + rename", "total is not a function")
	assert.Equal(t, r.tip("main"), before)
	assert.Check(t, cmp.Len(r.list(), 2))

	r.sh("report", "echo '// more' >>lib.js")
	type standing struct {
		Ahead, Behind int
		Uncommitted   bool
		Overlaps      []struct {
			Branch string
			Files  []string
		}
	}
	seen := decode[standing](t, r.must("inspect", "report"))
	assert.Assert(t, seen.Ahead == 1 && seen.Behind == 0 && seen.Uncommitted && seen.Overlaps[0].Branch == "rename", "%+v", seen)
	r.sh("report", "git commit -qam More")
	assertFails(t, r.sandbox("land", "rename", "report"), 3, "report conflicts with rename in lib.js")
}
