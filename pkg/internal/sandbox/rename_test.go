package sandbox

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

func TestWhichRenamesASandboxFollows(t *testing.T) {
	const madeAt = 1000
	from := func(name string, at int64) []git.Rename { return []git.Rename{{From: name, Time: time.Unix(at, 0)}} }
	sandbox := func(branch string, namedAt int64) State {
		return State{ID: branch, Branch: branch, Folder: branch, NamedAt: namedAt}
	}
	type renames = map[string][]git.Rename
	type names = map[string]string
	for name, c := range map[string]struct {
		states   []State
		branches []string
		heads    names
		renames  renames
		want     names
	}{
		"a rename":                          {[]State{sandbox("a", madeAt)}, []string{"b"}, names{"a": "b"}, renames{"b": from("a", 2000)}, names{"a": "b"}},
		"a record with no time":             {[]State{sandbox("a", 0)}, []string{"b"}, names{"a": "b"}, renames{"b": from("a", 2000)}, names{"a": "b"}},
		"no time, and the old name is back": {[]State{sandbox("a", 0)}, []string{"a", "b"}, names{"a": "b"}, renames{"b": from("a", 2000)}, names{"a": "b"}},
		"the old name is in use again":      {[]State{sandbox("a", madeAt)}, []string{"a", "b"}, names{"a": "b"}, renames{"b": from("a", 2000)}, names{"a": "b"}},
		"the worktree is elsewhere":         {[]State{sandbox("a", madeAt)}, []string{"b", "main"}, names{"a": "main"}, renames{"b": from("a", 2000)}, names{"a": "b"}},
		"a switch":                          {[]State{sandbox("a", madeAt)}, []string{"a", "b"}, names{"a": "b"}, nil, names{}},
		"a switch to an earlier namesake":   {[]State{sandbox("a", madeAt)}, []string{"a", "b"}, names{"a": "b"}, renames{"b": from("a", 500)}, names{}},
		"deleted after an earlier rename":   {[]State{sandbox("a", madeAt)}, []string{"b"}, nil, renames{"b": from("a", 500)}, names{}},
		"the new name has its own sandbox":  {[]State{sandbox("a", madeAt), sandbox("b", madeAt)}, []string{"b"}, names{"a": "b"}, renames{"b": from("a", 2000)}, names{}},
		"two names are swapped": {
			[]State{sandbox("a", madeAt), sandbox("b", madeAt)},
			[]string{"a", "b"},
			names{"a": "b", "b": "a"},
			renames{"b": from("a", 2000), "a": from("b", 2000)},
			names{"a": "b", "b": "a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			facts := renameFacts{branches: c.branches, heads: c.heads, renames: c.renames}
			assert.DeepEqual(t, facts.newNames("", c.states), c.want)
		})
	}
}
