package inventory

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

//go:embed progress.sh
var progressScript string

// Limits on one look into a sandbox.
const (
	lookTime  = 10 * time.Second
	lookBytes = 8 << 20
)

// maxOverlapFiles is how many of an overlap's files are named.
const maxOverlapFiles = 100

// Standing is how a sandbox's work stands to its base and to the other sandboxes. Its fields are a promise to users' scripts.
type Standing struct {
	Ahead       int
	Behind      int
	Uncommitted bool
	Overlaps    []Overlap
}

// Overlap is another sandbox that has changed some of the same files.
type Overlap struct {
	Branch string
	Files  []string // the first of them
	Count  int
}

// standing warns of a sandbox that it cannot read, since the rest of inspect must still work.
func (l *Lister) standing(ctx context.Context, record state.Record, containers []engine.Container) (Standing, error) {
	own := l.warnOfGaps(ctx, record, l.measure(ctx, record, containers))
	standing := Standing{Ahead: own.Ahead, Behind: own.Behind, Uncommitted: own.Uncommitted, Overlaps: []Overlap{}}
	if len(own.Paths) == 0 {
		return standing, ctx.Err()
	}
	others, err := l.States.All(ctx)
	others = slices.DeleteFunc(others, func(other state.Record) bool {
		return other.ID == record.ID || other.Temporary || other.Problem != nil
	})
	theirs := make([]worktree.Progress, len(others))
	var looks errgroup.Group
	looks.SetLimit(4)
	for i, other := range others {
		looks.Go(func() error {
			theirs[i] = l.warnOfGaps(ctx, other, l.measureOther(ctx, other))
			return ctx.Err()
		})
	}
	err = errors.Join(err, looks.Wait())
	for i, other := range others {
		if overlap, found := overlapOf(other.Branch, own.Paths, theirs[i].Paths); found {
			standing.Overlaps = append(standing.Overlaps, overlap)
		}
	}
	return standing, err
}

// overlapOf takes sorted paths.
func overlapOf(branch string, own, theirs []string) (_ Overlap, found bool) {
	both := slices.DeleteFunc(slices.Clone(own), func(path string) bool {
		_, found := slices.BinarySearch(theirs, path)
		return !found
	})
	return Overlap{Branch: branch, Files: both[:min(len(both), maxOverlapFiles)], Count: len(both)}, len(both) > 0
}

// measurement is a sandbox's progress, as far as it could be read.
type measurement struct {
	progress worktree.Progress
	inside   *worktree.Unsynced
	problem  string
}

// measure also looks inside the workspace, if that is among containers and runs.
func (l *Lister) measure(ctx context.Context, record state.Record, containers []engine.Container) measurement {
	inside, err := l.lookInside(ctx, record, containers)
	return l.measureHost(ctx, record, inside, err)
}

// measureHost takes what a look inside has found, or why that failed.
func (l *Lister) measureHost(ctx context.Context, record state.Record, inside *worktree.Unsynced, lookErr error) measurement {
	progress, err := l.Host.Progress(ctx, record, inside)
	result := measurement{progress: progress, inside: inside}
	if err := errors.Join(lookErr, err); err != nil {
		result.problem = err.Error()
	}
	return result
}

// measureOther is for a sandbox of which only the changed files count. In mount mode, the host sees all of those.
func (l *Lister) measureOther(ctx context.Context, record state.Record) measurement {
	if record.Mode != config.Copy {
		return l.measureHost(ctx, record, nil, nil)
	}
	looking, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	containers, err := l.Stacks.Of(record).Containers(looking)
	if err != nil {
		return l.measureHost(ctx, record, nil, err)
	}
	inside, err := l.lookInside(looking, record, containers)
	return l.measureHost(ctx, record, inside, err)
}

func (l *Lister) warnOfGaps(ctx context.Context, record state.Record, measured measurement) worktree.Progress {
	if measured.problem != "" && ctx.Err() == nil {
		l.Events.For(record.ID).Warn("some work of sandbox %q may not be counted: %s", record.Branch, measured.problem)
	}
	return measured.progress
}

// lookInside returns nil for a sandbox that is not running, or has no code yet.
func (l *Lister) lookInside(ctx context.Context, record state.Record, containers []engine.Container) (*worktree.Unsynced, error) {
	workspace, running := services.FindRunning(containers, names.Workspace)
	if !running || !gitsync.HasBegun(record.Dir()) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	layout := l.Layout(record, l.States.Repo)
	args := []string{"sh", "-c", progressScript, "progress", layout.GitDir, layout.WorkTree}
	args = append(args, gitsync.BaseRefsInSandbox(record.Base, record.Branch)...)
	output, stderr := &bounded.Head{Limit: lookBytes}, &bounded.Head{Limit: 300}
	process := engine.Process{Args: args, Stdout: output, Stderr: stderr}
	if err := l.Stacks.Of(record).ExecIn(ctx, workspace.ID, process); err != nil {
		return nil, errors.New(strings.TrimSpace("its git failed with " + err.Error() + "\n" + stderr.String()))
	}
	return parseProgress(output.String())
}

func parseProgress(output string) (*worktree.Unsynced, error) {
	fields := strings.Split(output, "\x00")
	if len(fields) < 5 || !git.ID(fields[0]).Valid() {
		return nil, errors.New("its git gave a reply that makes no sense")
	}
	ahead, _ := strconv.Atoi(fields[2])
	return &worktree.Unsynced{
		Head: git.ID(fields[0]), Fork: git.ID(fields[1]), Ahead: ahead, Uncommitted: fields[3] != "", Paths: fields[4 : len(fields)-1],
	}, nil
}
