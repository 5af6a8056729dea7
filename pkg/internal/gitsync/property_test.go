package gitsync

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// The defaults keep the run quick and repeatable. `make stress` passes a larger
// -rapid.checks; add -rapid.seed=0 to explore.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2", "rapid.nofailfile": "true", "rapid.shrinktime": "5s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

var propertyFiles = []string{"a", "b", "dir/c", "lines.txt"}

func TestNoContentIsLostAndARepeatChangesNothing(t *testing.T) {
	t.Parallel()
	for name, shared := range map[string]bool{"copy": false, "mount": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rapid.Check(t, func(t *rapid.T) {
				p := startedPair(t, shared)
				for step := range 30 {
					action := rapid.SampledFrom([]string{"edit", "edit", "delete", "stage", "commit", "commit", "amend", "out", "out", "in"}).Draw(t, "action")
					if action == "in" || action == "out" {
						checkSync(p, action, rapid.Bool().Draw(t, "uncommitted"))
						continue
					}
					side := p.host
					if rapid.Bool().Draw(t, "in the sandbox") {
						side = p.box
					}
					act(side, action, rapid.SampledFrom(propertyFiles).Draw(t, "file"), fmt.Sprintf("step %d\n", step))
				}
				p.assertValid()
			})
		})
	}
}

func act(d gittest.Dir, action, file, content string) {
	switch action {
	case "edit":
		d.Write(file, content)
	case "delete":
		remove(d, file)
	case "stage":
		d.Write(file, content)
		d.Git("add", file)
	case "commit":
		d.Commit(file, content)
	case "amend":
		d.Git("commit", "--amend", "--allow-empty", "-m", content)
	}
}

// checkSync requires that every version of a file that either side had before the
// sync is afterwards in a side's files, index or history, or in saved work. The
// pin does not count, as clean removes it.
func checkSync(p *pair, direction string, uncommitted bool) {
	sync := func() {
		var err error
		if direction == "in" {
			_, err = p.In(context.Background(), uncommitted)
		} else {
			_, err = p.Out(context.Background())
		}
		if conflict := (*ConflictError)(nil); !errors.As(err, &conflict) {
			assert.NilError(p.t, err)
		}
	}
	before := contents(p.host) + contents(p.box)
	sync()
	after := contents(p.host) + contents(p.box) + p.main.Git("rev-list", "--objects", "--glob="+p.Archive.Prefix()+"*", "main")
	for blob := range strings.FieldsSeq(before) {
		assert.Assert(p.t, strings.Contains(after, blob), "%s is lost", blob)
	}

	state := picture(p.host) + picture(p.box) + p.main.Git("for-each-ref")
	sync()
	assert.Equal(p.t, picture(p.host)+picture(p.box)+p.main.Git("for-each-ref"), state)
}

// contents lists the blobs of a side's files, index and history.
func contents(d gittest.Dir) string {
	files := []string{"hash-object", "--"}
	for _, file := range propertyFiles {
		if _, err := os.Stat(d.Join(file)); err == nil {
			files = append(files, file)
		}
	}
	return d.Git(files...) + "\n" + d.Git("ls-files", "--format=%(objectname)") + "\n" +
		d.Git("rev-list", "--objects", "--no-object-names", "--filter=object:type=blob", "--filter-provided-objects", "HEAD") + "\n"
}
