package inventory

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// watchedRepo follows a repository's records, agents and refs by the times of their folders.
type watchedRepo struct {
	lister    *Lister
	stamps    store.Stamps
	sandboxes []*watched
	err       error

	stateDirs []string
	refPaths  []string
	refs      map[string]git.ID
}

// watched is what is known of one sandbox.
type watched struct {
	record state.Record
	agents *activity.Watcher

	info      Info
	isInfoOld bool

	need        need
	measured    measurement
	measuredAt  time.Time
	workVersion int
	overlaps    map[*watched]Overlap // without their Branch, which may be renamed
}

func newWatchedRepo(lister *Lister) *watchedRepo { return &watchedRepo{lister: lister} }

// in returns the lister of another repository.
func (l *Lister) in(repo *git.Repo) *Lister {
	other := *l
	other.States = l.States.In(repo)
	other.Host = &worktree.Host{Repo: repo, States: other.States, Events: l.Events}
	return &other
}

// poll reports whether anything may have changed.
func (r *watchedRepo) poll(ctx context.Context) (changed bool) {
	commonDir := r.lister.States.Repo.CommonDir
	if r.stamps.Changed(filepath.Join(commonDir, "config")) { // which has the remotes, and the branches' parents
		if repo, err := git.Open(ctx, r.lister.States.Repo.Root); err == nil && repo.CommonDir == commonDir {
			r.lister = r.lister.in(repo)
		}
	}
	if root := state.Dir(commonDir, ""); r.stamps.Changed(root) {
		r.stateDirs, changed = foldersIn(root), true
	}
	for _, dir := range r.stateDirs {
		if r.stamps.Changed(dir) {
			changed = true
			if sandbox := r.find(filepath.Base(dir)); sandbox != nil {
				sandbox.need = needAll
			}
		}
	}
	hasRefMoved := r.stamps.Changed(r.refPaths...)
	if changed = changed || hasRefMoved; changed { // a branch may have been renamed
		if r.readRecords(ctx) || hasRefMoved {
			r.readRefs(ctx)
		}
	}
	for _, sandbox := range r.sandboxes {
		if sandbox.agents.Changed() {
			sandbox.isInfoOld, changed = true, true
			// An agent that works changes its record all the time, and is measured at a steady pace.
			if sandbox.info.AgentState != activity.Working {
				sandbox.need = needAll
			}
		}
	}
	return changed
}

func foldersIn(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

func (r *watchedRepo) find(id string) *watched {
	if at := slices.IndexFunc(r.sandboxes, func(sandbox *watched) bool { return sandbox.record.ID == id }); at >= 0 {
		return r.sandboxes[at]
	}
	return nil
}

// readRecords reports whether any is new or has changed.
func (r *watchedRepo) readRecords(ctx context.Context) (changed bool) {
	var records []state.Record
	records, r.err = r.lister.States.All(ctx)
	var sandboxes []*watched
	for _, record := range records {
		sandbox := r.find(record.ID)
		if sandbox == nil {
			agents := activity.In(r.lister.States.Repo.CommonDir).Watch(record.ID)
			sandbox = &watched{agents: agents, need: needAll, overlaps: map[*watched]Overlap{}}
		}
		if !reflect.DeepEqual(sandbox.record, record) {
			sandbox.record, sandbox.isInfoOld, changed = record, true, true
		}
		sandboxes = append(sandboxes, sandbox)
	}
	r.sandboxes = sandboxes
	for _, sandbox := range sandboxes {
		maps.DeleteFunc(sandbox.overlaps, func(other *watched, _ Overlap) bool { return !slices.Contains(sandboxes, other) })
	}
	return changed
}

func (r *watchedRepo) readRefs(ctx context.Context) {
	repo := r.lister.States.Repo
	baseRefs := func(sandbox *watched) []string {
		return append(repo.RemoteRefs(sandbox.record.Base), git.BranchRef(sandbox.record.Base))
	}
	var names []string
	for _, sandbox := range r.sandboxes {
		names = append(append(names, git.BranchRef(sandbox.record.Branch)), baseRefs(sandbox)...)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if r.refPaths = repo.RefPaths(names); len(names) == 0 {
		return
	}
	refs, err := repo.Refs(ctx, names...)
	if err != nil {
		return // measuring fails too, and says why
	}
	hasMoved := func(name string) bool { return refs[name] != r.refs[name] }
	for _, sandbox := range r.sandboxes {
		if hasMoved(git.BranchRef(sandbox.record.Branch)) {
			sandbox.need = needAll
			sandbox.workVersion++
		} else if slices.ContainsFunc(baseRefs(sandbox), hasMoved) {
			sandbox.need = max(sandbox.need, needHostSide)
		}
	}
	r.refs = refs
}

func (r *watchedRepo) row(sandbox *watched) Row {
	progress := sandbox.measured.progress
	row := Row{
		Info: sandbox.info, IsMeasured: !sandbox.measuredAt.IsZero(), MeasureProblem: sandbox.measured.problem,
		Standing:    Standing{Ahead: progress.Ahead, Behind: progress.Behind, Uncommitted: progress.Uncommitted},
		WorkVersion: sandbox.workVersion, LiveAgent: sandbox.agents.Newest(), IsResumable: sandbox.agents.IsResumable(),
	}
	if port, err := sandbox.record.PortToOpen(""); err == nil {
		row.AppURL, _ = sandbox.record.URL(port)
	}
	for _, other := range r.sandboxes {
		if overlap, found := sandbox.overlaps[other]; found {
			overlap.Branch = other.record.Branch
			row.Overlaps = append(row.Overlaps, overlap)
		}
	}
	return row
}
