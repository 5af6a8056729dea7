package gitsync

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

var (
	concurrentRounds = flag.Int("concurrent.rounds", 12, "rounds of TestTwoGitsBesideSync")
	concurrentSeed   = flag.Uint64("concurrent.seed", 1, "seed of its choices")
)

var commitID = regexp.MustCompile(`[0-9a-f]{40}`)

// roundsPerRepository keeps the history, and so each rebase, short.
const roundsPerRepository = 25

// In each round one side commits, and the other uses git just as sync carries that
// commit over. The seed decides who does what, and when; the scheduler does the rest.
func TestTwoGitsBesideSync(t *testing.T) {
	t.Parallel()
	for first := 0; first < *concurrentRounds; first += roundsPerRepository {
		t.Run(fmt.Sprint("from round ", first), func(t *testing.T) {
			d := newWorkday(t, rand.New(rand.NewPCG(*concurrentSeed, uint64(first))))
			for round := first; round < min(first+roundsPerRepository, *concurrentRounds); round++ {
				d.play(round)
				d.check(round)
			}
			d.finish()
		})
	}
}

// worker is the user on the host, or the agent inside. Each file that it stages is new.
type worker struct {
	name    string
	dir     gittest.Dir
	try     func(args ...string) (string, error)
	staged  []string
	commits []madeCommit
	refused int
}

type madeCommit struct {
	id    string
	files []string
}

// git reports whether the command succeeded. Beside another git, any may be refused.
func (w *worker) git(args ...string) bool {
	out, err := w.try(args...)
	if err != nil {
		w.refused++
		w.dir.T.Log(w.name, args, out)
	}
	return err == nil
}

// insist repeats a command that must not be left undone.
func (w *worker) insist(args ...string) {
	for attempt := 0; !w.git(args...); attempt++ {
		assert.Assert(w.dir.T, attempt < 50, "git %v keeps failing", args)
		time.Sleep(20 * time.Millisecond)
	}
}

func (w *worker) add(file string) {
	w.dir.Write(file, file+"\n")
	if w.git("add", file) {
		w.staged = append(w.staged, file)
	}
}

func (w *worker) commit(subject string) {
	if len(w.staged) == 0 {
		return
	}
	out, err := w.try("-c", "core.abbrev=40", "commit", "--message", subject)
	if err != nil {
		w.refused++
		return
	}
	// HEAD may have moved on already, so the id is the one that git confirmed.
	id := commitID.FindString(out)
	w.commits, w.staged = append(w.commits, madeCommit{id: id, files: w.staged}), nil
}

// stash sets the staged files aside and takes them back.
func (w *worker) stash() {
	if len(w.staged) == 0 {
		return
	}
	if w.git("stash") && !w.git("stash", "pop") {
		// A pop that meets a lock half-way keeps the stash.
		w.insist(append([]string{"checkout", "stash", "--"}, w.staged...)...)
	}
	w.insist("stash", "clear")
}

func (w *worker) rebase() {
	if len(w.staged) > 0 || w.git("rebase", "main") {
		return
	}
	if _, err := os.Stat(w.dir.Git("rev-parse", "--path-format=absolute", "--git-path", "rebase-merge")); err == nil {
		w.insist("rebase", "--abort")
	}
}

// workday is a mount-mode sandbox with sync attached, and polling without a pause.
type workday struct {
	*pair
	test        *testing.T
	random      *rand.Rand
	user, agent *worker
	syncing     sync.Mutex
	detach      func()
}

func newWorkday(t *testing.T, random *rand.Rand) *workday {
	p := startedPair(t, true)
	d := &workday{pair: p, test: t, random: random}
	d.user = &worker{name: "user", dir: p.host, try: p.host.Try}
	d.agent = &worker{name: "agent", dir: p.box, try: func(args ...string) (string, error) {
		var out, failure strings.Builder
		command := slices.Concat([]string{"env"}, p.box.Env, []string{"git", "-C", p.box.Path}, args)
		err := testExecutor.Exec(t.Context(), command, strings.NewReader(""), &out, &failure)
		return out.String() + failure.String(), err
	}}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			case <-time.After(time.Millisecond):
				d.syncOnce()
			}
		}
	}()
	d.detach = sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
	t.Cleanup(d.detach)
	return d
}

func (d *workday) syncOnce() {
	d.syncing.Lock()
	defer d.syncing.Unlock()
	_, err := d.Follow(context.Background())
	if _, paused := errors.AsType[*PausedError](err); !paused && !errors.Is(err, errMoved) {
		assert.Check(d.test, err)
	}
}

func (d *workday) play(round int) {
	first, second := d.agent, d.user
	actions := []string{"add", "commit", "commit", "commit", "stash", "rebase", "gc"}
	if d.random.IntN(3) == 0 {
		first, second, actions = d.user, d.agent, []string{"add", "commit", "commit", "gc"}
	}
	action := actions[d.random.IntN(len(actions))]
	aimed, stagesEarly := d.random.IntN(4) > 0, d.random.IntN(2) == 0
	delay := time.Duration(d.random.IntN(40_000)) * time.Microsecond
	file := fmt.Sprint(second.name, "-", round)
	d.test.Logf("round %d: the %s commits, the %s does %s", round, first.name, second.name, action)

	switch {
	case action == "rebase":
		d.main.Commit(fmt.Sprint("main-", round), "main")
		second.commit(file)
	case action == "stash", action == "commit" && stagesEarly:
		second.add(file)
	}
	first.add(fmt.Sprint(first.name, "-", round))
	pin := d.readPin()
	first.commit(fmt.Sprint(first.name, "-", round))
	// Sync moves the pin just before it moves a side.
	for began := time.Now(); aimed && d.readPin() == pin && time.Since(began) < time.Second; {
		time.Sleep(200 * time.Microsecond)
	}
	time.Sleep(delay)
	switch action {
	case "add":
		second.add(file)
	case "commit":
		if !stagesEarly {
			second.add(file)
		}
		second.commit(file)
	case "stash":
		second.stash()
	case "rebase":
		second.rebase()
	case "gc":
		second.git("gc", "--quiet")
	}
}

func (d *workday) readPin() string {
	id, _ := os.ReadFile(filepath.Join(d.Repo.CommonDir, d.Archive.pinRef()))
	return string(id)
}

// check requires that each side has staged exactly what its worker staged.
func (d *workday) check(round int) {
	d.syncing.Lock()
	defer d.syncing.Unlock()
	for _, w := range []*worker{d.user, d.agent} {
		staged := w.dir.Git("--no-optional-locks", "diff", "--cached", "--no-renames", "--name-status")
		assert.Equal(d.test, staged, additions(w.staged), "the %s's index after round %d", w.name, round)
	}
}

// finish requires that each confirmed commit is reachable and holds what was staged for it.
func (d *workday) finish() {
	d.detach()
	d.out()
	assert.Equal(d.test, d.host.Head(), d.box.Head())
	// The pin does not count, as clean removes it. A rebase leaves its originals in the reflog.
	reachable := d.main.Git("rev-list", "topic", "--glob="+d.Archive.Prefix()+"*") + d.host.Git("rev-list", "--walk-reflogs", "topic")
	files := strings.Fields(d.host.Git("ls-tree", "--name-only", "HEAD"))
	for _, w := range []*worker{d.user, d.agent} {
		for _, commit := range w.commits {
			assert.Assert(d.test, commit.id != "" && strings.Contains(reachable, commit.id), "the commit of %v is lost", commit.files)
			assert.Equal(d.test, d.host.Git("diff-tree", "--no-commit-id", "--name-status", commit.id), additions(commit.files))
			for _, file := range commit.files {
				assert.Assert(d.test, slices.Contains(files, file), "%s is not on the branch", file)
			}
		}
		assert.Assert(d.test, len(w.commits) > 0, "the %s never got to commit", w.name)
		d.test.Logf("the %s made %d commits, and git refused %d commands", w.name, len(w.commits), w.refused)
	}
	d.check(-1)
	d.assertValid()
}

func additions(files []string) string {
	var lines []string
	for _, file := range slices.Sorted(slices.Values(files)) {
		lines = append(lines, "A\t"+file)
	}
	return strings.Join(lines, "\n")
}
