package state

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

func TestWhichRenamesASandboxFollows(t *testing.T) {
	const madeAt = 1000
	from := func(name string, at int64) []git.Rename { return []git.Rename{{From: name, Time: time.Unix(at, 0)}} }
	sandbox := func(branch string, namedAt int64) Record {
		return Record{Identity: Identity{ID: branch, Branch: branch, WorktreePath: branch, NamedAt: namedAt}}
	}
	type renames = map[string][]git.Rename
	type byName = map[string]string
	for name, c := range map[string]struct {
		records  []Record
		branches []string
		heads    byName
		renames  renames
		want     byName
	}{
		"a rename":                          {[]Record{sandbox("a", madeAt)}, []string{"b"}, byName{"a": "b"}, renames{"b": from("a", 2000)}, byName{"a": "b"}},
		"a record with no time":             {[]Record{sandbox("a", 0)}, []string{"b"}, byName{"a": "b"}, renames{"b": from("a", 2000)}, byName{"a": "b"}},
		"no time, and the old name is back": {[]Record{sandbox("a", 0)}, []string{"a", "b"}, byName{"a": "b"}, renames{"b": from("a", 2000)}, byName{"a": "b"}},
		"the old name is in use again":      {[]Record{sandbox("a", madeAt)}, []string{"a", "b"}, byName{"a": "b"}, renames{"b": from("a", 2000)}, byName{"a": "b"}},
		"the worktree is elsewhere":         {[]Record{sandbox("a", madeAt)}, []string{"b", "main"}, byName{"a": "main"}, renames{"b": from("a", 2000)}, byName{"a": "b"}},
		"a switch":                          {[]Record{sandbox("a", madeAt)}, []string{"a", "b"}, byName{"a": "b"}, nil, byName{}},
		"a switch to an earlier namesake":   {[]Record{sandbox("a", madeAt)}, []string{"a", "b"}, byName{"a": "b"}, renames{"b": from("a", 500)}, byName{}},
		"deleted after an earlier rename":   {[]Record{sandbox("a", madeAt)}, []string{"b"}, nil, renames{"b": from("a", 500)}, byName{}},
		"the new name has its own sandbox":  {[]Record{sandbox("a", madeAt), sandbox("b", madeAt)}, []string{"b"}, byName{"a": "b"}, renames{"b": from("a", 2000)}, byName{}},
		"two names are swapped": {
			[]Record{sandbox("a", madeAt), sandbox("b", madeAt)},
			[]string{"a", "b"},
			byName{"a": "b", "b": "a"},
			renames{"b": from("a", 2000), "a": from("b", 2000)},
			byName{"a": "b", "b": "a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			facts := renameFacts{branches: c.branches, heads: c.heads, renames: c.renames}
			assert.DeepEqual(t, facts.newNames(c.records), c.want)
		})
	}
}
