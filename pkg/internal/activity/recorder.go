package activity

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// tickInterval is how often a recorder saves small changes, and looks for a request to stop.
const tickInterval = 500 * time.Millisecond

// maxLastMessage is how much of a message the record holds, in columns. The journal has more.
const maxLastMessage = 500

// ErrStopped is the cause with which work ends when another command has asked for that.
var ErrStopped = fmt.Errorf("another command stopped it (%w)", context.Canceled)

// Recorder is an event.Sink that keeps the record and the journal of the work in this process.
// It drops events before Begin and after End.
type Recorder struct {
	// Waiting, if set, is called when an interactive agent has done some work and waits for the user.
	Waiting func(Record)

	stop context.CancelCauseFunc

	mu            sync.Mutex
	record        Record
	unsaved       bool
	journal       *journalWriter // nil outside Begin and End
	closedJournal *journalWriter // after End
	unlock        func()
	ended         chan struct{}
}

type ownKey struct{}

// NewRecorder returns a recorder, and the context for the work. That ends when another command stops the work.
func NewRecorder(parent context.Context) (context.Context, *Recorder) {
	id := time.Now().UTC().Format("20060102T150405.000") + "-" + rand.Text()[:6]
	ctx, stop := context.WithCancelCause(context.WithValue(parent, ownKey{}, id))
	return ctx, &Recorder{stop: stop, record: Record{ID: id}, ended: make(chan struct{})}
}

// Own returns the id of the record of the work that ctx belongs to, or "".
func Own(ctx context.Context) string {
	id, _ := ctx.Value(ownKey{}).(string)
	return id
}

// Begin stores the record. The caller gives its Sandbox, Branch and Agent, and what else it knows.
func (r *Recorder) Begin(s Store, record Record) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	record.ID, record.PID, record.Began, record.State = r.record.ID, os.Getpid(), time.Now(), Working
	record.Since = record.Began
	record.dir = filepath.Join(s.dir, record.Sandbox, record.ID)
	s.trim(record.Sandbox, keptRecords)
	if err := os.MkdirAll(record.dir, 0o700); err != nil {
		return err
	}
	// The lock comes first, or a reader would take the process for dead.
	unlock, err := store.Hold(record.lockFile())
	if err != nil {
		return err
	}
	if err := store.Write(record.file(), record); err != nil {
		unlock()
		return err
	}
	r.record, r.unlock, r.journal = record, unlock, &journalWriter{dir: record.dir}
	go r.tick()
	return nil
}

func (r *Recorder) tick() {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-r.ended:
			return
		case <-ticker.C:
		}
		r.mu.Lock()
		if r.journal != nil {
			r.save()
		}
		r.mu.Unlock()
		// Removing the request tells its sender that this process responds.
		if os.Remove(r.Record().stopFile()) == nil {
			r.stop(ErrStopped)
		}
	}
}

// save leaves a change that it cannot store to the next tick.
func (r *Recorder) save() {
	r.unsaved = r.unsaved && store.Write(r.record.file(), r.record) != nil
}

// Record returns the record as it stands.
func (r *Recorder) Record() Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record
}

// MarkResumable notes that the run's task has been saved.
func (r *Recorder) MarkResumable() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.journal != nil && !r.record.Resumable {
		r.record.Resumable, r.unsaved = true, true
		r.save()
	}
}

// HasBegun reports whether there is a stored record.
func (r *Recorder) HasBegun() bool { return r.Record().dir != "" }

// Emit implements event.Sink.
func (r *Recorder) Emit(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.journal == nil {
		return
	}
	before := r.record
	r.record = after(before, e.Body)
	r.unsaved = r.unsaved || r.record != before
	changed := r.record.State != before.State
	switch e.Body.(type) {
	case event.AgentWorking, event.AgentWaiting:
		if !changed {
			return
		}
	}
	r.journal.write(e)
	if changed {
		r.record.Since = time.Now()
		r.save()
	}
	if waiting, ok := e.Body.(event.AgentWaiting); ok && !waiting.JustStarted && r.Waiting != nil {
		go r.Waiting(r.record)
	}
}

// after returns a record as an event leaves it.
func after(record Record, body event.Body) Record {
	switch body := body.(type) {
	case event.AgentWorking:
		record.State = Working
	case event.AgentWaiting:
		record.State = Waiting
	case event.AgentText:
		record.LastMessage = cmp.Or(lastMessage(body.Text), record.LastMessage)
	case event.RateLimitBegan:
		record.LastMessage = lastMessage(body.Line())
	case event.StageBegan:
		if record.LastMessage = body.Name; body.Name == event.StageWorking {
			record.LastMessage = ""
		}
	case event.AgentSpent:
		record.Cost += body.Cost
	case event.PullPublished:
		record.PullRequest = text.OneLine(body.URL, maxLastMessage)
	}
	return record
}

var promise = regexp.MustCompile(`<promise>[A-Z]+</promise>`)

// lastMessage leaves out the signals, which are meant for us.
func lastMessage(said string) string {
	return text.OneLine(promise.ReplaceAllString(text.Shorten(said, 8*maxLastMessage), ""), maxLastMessage)
}

// End stores how the work ended, with its last message and pull request if they are not empty.
// It does nothing if the work never began.
func (r *Recorder) End(ending Ending, message, pullRequest string) (Record, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.stop(nil)
	if r.journal == nil {
		return r.record, nil
	}
	close(r.ended)
	r.journal.close()
	r.journal, r.closedJournal = nil, r.journal
	defer r.unlock()
	ending.Time = time.Now()
	r.record.State, r.record.Since, r.record.Ending = ending.State(), ending.Time, &ending
	r.record.LastMessage = cmp.Or(lastMessage(message), r.record.LastMessage)
	r.record.PullRequest = cmp.Or(text.OneLine(pullRequest, maxLastMessage), r.record.PullRequest)
	return r.record, retrying(func() error { return store.Write(r.record.file(), r.record) })
}

// EmitAfterEnd adds an event to the journal of work that has ended.
func (r *Recorder) EmitAfterEnd(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closedJournal != nil {
		r.closedJournal.write(e)
		r.closedJournal.close()
	}
}
