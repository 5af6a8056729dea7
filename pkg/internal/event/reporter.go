package event

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Reporter builds events and sends them to a sink. The zero value drops them.
type Reporter struct {
	Sink    Sink
	Sandbox string // the id that each event carries
	WorkDir string // the user's working folder, from which Path shortens paths
}

// For returns a reporter whose events are about the sandbox with the given id.
func (r Reporter) For(sandbox string) Reporter {
	r.Sandbox = sandbox
	return r
}

// To returns a reporter whose events go to another sink.
func (r Reporter) To(sink Sink) Reporter {
	r.Sink = sink
	return r
}

// AlsoTo returns a reporter whose events go to one more sink.
func (r Reporter) AlsoTo(sink Sink) Reporter {
	return r.To(SinkFunc(func(e Event) {
		if r.Sink != nil {
			r.Sink.Emit(e)
		}
		sink.Emit(e)
	}))
}

// ToLog returns a reporter whose events are written to log as plain lines.
func (r Reporter) ToLog(log io.Writer) Reporter { return r.To(NewPlain(log)) }

// OutputTo returns a sink that writes other programs' output to w, and drops all other events.
func OutputTo(w io.Writer) Sink {
	var mu sync.Mutex
	return SinkFunc(func(e Event) {
		if output, ok := e.Body.(Output); ok {
			mu.Lock()
			defer mu.Unlock()
			_, _ = w.Write(output.Data)
		}
	})
}

// Emit sends one event.
func (r Reporter) Emit(body Body) {
	if r.Sink != nil {
		r.Sink.Emit(Event{Time: time.Now(), Sandbox: r.Sandbox, Body: body})
	}
}

// Say sends a notice.
func (r Reporter) Say(format string, args ...any) {
	r.Emit(Notice{Text: fmt.Sprintf(format, args...)})
}

// Warn sends a notice about something that the user may have to act on.
func (r Reporter) Warn(format string, args ...any) { r.Warning(fmt.Sprintf(format, args...)) }

// Warning is Warn for a finished text.
func (r Reporter) Warning(notice string) { r.Emit(Notice{Text: notice, Warning: true}) }

// Write sends another program's output.
func (r Reporter) Write(p []byte) (int, error) {
	r.Emit(Output{Data: bytes.Clone(p)})
	return len(p), nil
}

// Step announces work that lasts until done is called. Quick work is not shown, so that it does not flicker past.
func (r Reporter) Step(format string, args ...any) (done func()) {
	return r.step(400*time.Millisecond, fmt.Sprintf(format, args...))
}

// SlowStep is Step for work that is usually not worth a word. It shows only after five seconds.
func (r Reporter) SlowStep(format string, args ...any) (done func()) {
	return r.step(5*time.Second, fmt.Sprintf(format, args...))
}

var lastStepID atomic.Uint64

func (r Reporter) step(showAfter time.Duration, what string) (done func()) {
	id := lastStepID.Add(1)
	r.Emit(StepBegan{ID: id, Text: what, ShowAfter: showAfter})
	return sync.OnceFunc(func() { r.Emit(StepEnded{ID: id}) })
}

// Path writes a path for a message: relative, if it lies below the user's working folder.
func (r Reporter) Path(path string) string { return text.ShortPath(r.WorkDir, path) }
