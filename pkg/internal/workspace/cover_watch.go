package workspace

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/docker/docker/api/types/events"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

const (
	// coverInterval leaves time to stop a sandbox within two seconds of losing its cover.
	coverInterval = 500 * time.Millisecond
	// retryInterval is for a container whose look has ended, or could not begin.
	retryInterval = 10 * time.Second
	// endingTime is how long work in a stopped container may take to end. Other work is told of the loss.
	endingTime = 3 * time.Second
)

// WatchCover runs work, and meanwhile does what CheckCover does. If this or another command finds the cover
// gone, that ends most work, and the result says why. Work that goes on, such as following logs, gets a warning.
func (l *Link) WatchCover(ctx context.Context, work func() error) error {
	return l.watchCover(ctx, 0, work)
}

// WatchCoverOfStart is WatchCover that looks inside only after some seconds, so as not to slow a quick start.
func (l *Link) WatchCoverOfStart(ctx context.Context, work func() error) error {
	return l.watchCover(ctx, 3*time.Second, work)
}

func (l *Link) watchCover(ctx context.Context, lookInsideAfter time.Duration, work func() error) error {
	file, isMounted := l.mountedGitFile(l.linker.Host.Repo.GitFiles())
	if !isMounted || !l.isWatchingCover.CompareAndSwap(false, true) {
		return work()
	}
	defer l.isWatchingCover.Store(false)
	lastLoss := l.readState(lossFile)
	if l.readState(stampFile) == "" {
		if !file.IsRight() { // the folder has become something else, which no container has
			return work()
		}
		l.writeState(stampFile, file.Stamp())
	}
	if err := l.linker.States.NoteMountedWorktree(l.Record()); err != nil {
		return err
	}

	// Interrupted work takes some time to end.
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	var loss error
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for l.awaitLostCover(watching, file, time.Now().Add(lookInsideAfter)) {
			loss = l.stopAndRestore(watching, file)
			if deadline.Sleep(watching, endingTime) == nil {
				l.events.Warn("%v", loss)
			}
		}
	})
	err := work()
	stop()
	watcher.Wait()
	switch {
	case loss != nil:
		return loss
	case isWrong(file):
		return l.stopAndRestore(ctx, file)
	case err != nil && l.readState(lossFile) != lastLoss:
		return &CoverLostError{Branch: l.Record().Branch}
	}
	return err
}

func isWrong(file git.GitFile) bool { return !file.IsRight() && file.HasWorktree() }

// awaitLostCover returns false when ctx ends. A process in each container does the looking there,
// so a look costs the engine one byte. Work that is over by the first look costs it nothing.
func (l *Link) awaitLostCover(ctx context.Context, file git.GitFile, firstListing time.Time) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	inside := &insideLooks{link: l, nextListing: firstListing, active: map[string]bool{}, ended: make(chan endedLook)}
	ticker := time.NewTicker(coverInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-inside.starts:
			inside.nextListing = time.Time{}
		case look := <-inside.ended:
			if look.isUncovered && file.HasWorktree() {
				return true
			}
			delete(inside.active, look.containerID)
			inside.listAgainBy(time.Now().Add(retryInterval))
		case <-ticker.C:
			if isWrong(file) {
				return true
			}
			inside.beginNew(ctx)
		}
	}
}

// insideLooks are the processes that look at the cover, one in each container.
type insideLooks struct {
	link        *Link
	starts      <-chan engine.ContainerEvent // nil until the first listing
	nextListing time.Time
	active      map[string]bool // by container
	ended       chan endedLook
}

type endedLook struct {
	containerID string
	isUncovered bool
}

func (i *insideLooks) listAgainBy(due time.Time) {
	if due.Before(i.nextListing) {
		i.nextListing = due
	}
}

// beginNew lists the containers if that is due, which is costly, and begins a look in each that has none.
func (i *insideLooks) beginNew(ctx context.Context) {
	if time.Now().Before(i.nextListing) {
		return
	}
	i.nextListing = time.Now().Add(retryInterval)
	e, err := i.link.connect(ctx)
	if err != nil {
		return
	}
	if i.starts == nil {
		actions := []events.Action{events.ActionStart, events.ActionUnPause}
		i.starts = e.Events(ctx, engine.EventFilter{Project: i.link.Record().Project, Actions: actions})
	}
	_, containers, err := i.link.coveredContainers(ctx)
	if err == nil {
		i.nextListing = time.Now().Add(time.Hour)
	}
	for _, c := range containers {
		if i.active[c.id] {
			continue
		}
		i.active[c.id] = true
		go func() {
			look := endedLook{containerID: c.id, isUncovered: c.isUncovered(ctx, e, pacedLines{ctx})}
			select {
			case i.ended <- look:
			case <-ctx.Done():
			}
		}()
	}
}

// pacedLines gives an empty line at each coverInterval.
type pacedLines struct{ ctx context.Context }

func (p pacedLines) Read(buffer []byte) (int, error) {
	select {
	case <-p.ctx.Done():
		return 0, io.EOF
	case <-time.After(coverInterval):
		return copy(buffer, "\n"), nil
	}
}
