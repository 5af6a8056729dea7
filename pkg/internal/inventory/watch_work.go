package inventory

import (
	"context"
	"reflect"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
)

// Edits show in no file that is cheap to look at, so work is also measured again unprompted. The rest after a
// measurement is a multiple of the time that it took, which keeps the cost the same in a repository of any size.
const (
	restWhileWorking = 30
	restWhileIdle    = 300
	shortestInterval = 2 * time.Second // for one sandbox
)

// need is how much of a sandbox's measurement is known to be out of date.
type need int

const (
	needNothing  need = iota
	needHostSide      // only its base has moved
	needAll
)

// measuring is the one measurement that runs at a time.
type measuring struct {
	isBusy bool
	ended  time.Time
	took   time.Duration
}

// isDue reports whether a sandbox is to be measured now.
func (m measuring) isDue(sandbox *watched, now time.Time) bool {
	rest := restWhileIdle * m.took
	if sandbox.info.AgentState == activity.Working {
		rest = restWhileWorking * m.took
	}
	return sandbox.need != needNothing || now.Sub(m.ended) >= rest && now.Sub(sandbox.measuredAt) >= shortestInterval
}

// isBefore orders sandboxes that are due. One that has changed goes before the many that a new watch has yet to measure.
func isBefore(a, b *watched) bool {
	switch {
	case a.need != b.need:
		return a.need > b.need
	case a.measuredAt.IsZero() != b.measuredAt.IsZero():
		return b.measuredAt.IsZero()
	}
	return a.measuredAt.Before(b.measuredAt)
}

func (w *watch) measureNext(ctx context.Context) {
	if w.measuring.isBusy {
		return
	}
	var repo *watchedRepo
	var next *watched
	began := time.Now()
	w.each(func(r *watchedRepo, sandbox *watched) {
		if sandbox.record.Problem == nil && w.measuring.isDue(sandbox, began) && (next == nil || isBefore(sandbox, next)) {
			repo, next = r, sandbox
		}
	})
	if next == nil {
		return
	}
	var containers []engine.Container
	if view := w.engineAt(ctx, next.record.Engine).view; view != nil {
		containers = view.byProject[next.record.Project]
	}
	lister, record, looksInside, inside := repo.lister, next.record, next.need != needHostSide, next.measured.inside
	next.need, w.measuring.isBusy = needNothing, true
	go func() {
		var result measurement
		if looksInside {
			result = lister.measure(ctx, record, containers)
		} else {
			result = lister.measureHost(ctx, record, inside, nil)
		}
		took := time.Since(began)
		w.send(ctx, func() {
			w.measuring = measuring{ended: time.Now(), took: took}
			repo.noteMeasurement(next, result)
		})
	}()
}

func (r *watchedRepo) noteMeasurement(sandbox *watched, result measurement) {
	isSame := reflect.DeepEqual(sandbox.measured, result)
	if !isSame || sandbox.info.AgentState == activity.Working {
		sandbox.workVersion++
	}
	sandbox.measured, sandbox.measuredAt = result, time.Now()
	if isSame || sandbox.record.Temporary || r.find(sandbox.record.ID) != sandbox {
		return
	}
	for _, other := range r.sandboxes {
		if other == sandbox || other.record.Temporary {
			continue
		}
		if overlap, found := overlapOf("", result.progress.Paths, other.measured.progress.Paths); found {
			sandbox.overlaps[other], other.overlaps[sandbox] = overlap, overlap
		} else {
			delete(sandbox.overlaps, other)
			delete(other.overlaps, sandbox)
		}
	}
}
