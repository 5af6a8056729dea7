package inventory

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// pollInterval is how often a watch looks at the times of the state folders and the refs.
const pollInterval = 500 * time.Millisecond

// Overview is all the sandboxes at one moment.
type Overview struct {
	Rows []Row
	// Problems are why some rows may be missing or unknown, such as an engine that does not answer.
	Problems []string
}

// Row is one sandbox of an Overview.
type Row struct {
	Info
	Standing
	// IsMeasured is false until the Standing is known. MeasureProblem is why some of the work may not be counted in it.
	IsMeasured     bool
	MeasureProblem string
	// WorkVersion grows when the sandbox's diff may have changed.
	WorkVersion int
	// AppURL is the one of URLs that `open` goes to, or "".
	AppURL string
	// LiveAgent is the id of the newest agent that works or waits, or "".
	LiveAgent string
	// IsResumable means that the last agent was a run which `run --resume` takes up.
	IsResumable bool
}

// watch is owned by the goroutine of Watch. Others do what may be slow, and send it their results as functions to call.
type watch struct {
	lister   *Lister
	allRepos bool
	results  chan func()

	repos     map[string]*watchedRepo // by git common dir
	reposErr  error
	engines   map[string]*watchedEngine // by address
	measuring measuring
	isChanged bool // since the last overview
}

// Watch calls show at once and after each change, until ctx ends. It outlasts an engine that stops.
func (l *Lister) Watch(ctx context.Context, allRepos bool, show func(Overview)) {
	quiet := *l
	quiet.Events = event.Reporter{} // the rows hold their problems
	w := &watch{
		lister: &quiet, allRepos: allRepos, results: make(chan func()),
		repos: map[string]*watchedRepo{}, engines: map[string]*watchedEngine{}, isChanged: true,
	}
	w.engineAt(ctx, l.CurrentEngine())
	w.poll(ctx)
	polls := time.NewTicker(pollInterval)
	defer polls.Stop()
	var shown *Overview
	for {
		if w.isChanged {
			w.isChanged = false
			if now := w.overview(ctx); shown == nil || !reflect.DeepEqual(now, *shown) {
				shown = &now
				show(now)
			}
		}
		w.measureNext(ctx)
		select {
		case <-ctx.Done():
			return
		case <-polls.C:
			w.poll(ctx)
		case apply := <-w.results:
			apply()
			w.isChanged = true
		}
	}
}

func (w *watch) send(ctx context.Context, result func()) {
	select {
	case w.results <- result:
	case <-ctx.Done():
	}
}

func (w *watch) poll(ctx context.Context) {
	roots, err := w.lister.repositories(ctx, w.allRepos)
	if (err == nil) != (w.reposErr == nil) {
		w.reposErr, w.isChanged = err, true
	}
	for commonDir, root := range roots {
		if w.repos[commonDir] == nil {
			w.repos[commonDir] = newWatchedRepo(w.lister.in(w.lister.repositoryAt(ctx, root, commonDir)))
		}
	}
	// A repository stays watched when its last claim goes, since its record may outlast that.
	for _, repo := range w.repos {
		w.isChanged = repo.poll(ctx) || w.isChanged
	}
}

func (w *watch) overview(ctx context.Context) (overview Overview) {
	problems := []error{w.reposErr}
	for _, commonDir := range slices.Sorted(maps.Keys(w.repos)) {
		repo := w.repos[commonDir]
		for _, sandbox := range repo.sandboxes {
			if sandbox.isInfoOld {
				sandbox.info, sandbox.isInfoOld = w.describe(ctx, repo, sandbox.record), false
			}
			overview.Rows = append(overview.Rows, repo.row(sandbox))
		}
		if len(repo.sandboxes) > 0 || !w.allRepos {
			problems = append(problems, repo.err)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(w.engines)) {
		isUsed := slices.ContainsFunc(overview.Rows, func(row Row) bool { return row.Engine == host })
		if isUsed || host == w.lister.CurrentEngine().Host {
			problems = append(problems, w.engines[host].err)
		}
	}
	for _, problem := range problems {
		if problem != nil {
			overview.Problems = append(overview.Problems, problem.Error())
		}
	}
	return overview
}

// each calls visit with every sandbox.
func (w *watch) each(visit func(*watchedRepo, *watched)) {
	for _, repo := range w.repos {
		for _, sandbox := range repo.sandboxes {
			visit(repo, sandbox)
		}
	}
}
