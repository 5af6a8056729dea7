package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/detached"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// A job goes to its background process as an Order on stdin, so that no prompt is in that
// process's command line. Until the agent is under way, the process sends reports on stdout.
// Anything more on its stdin meanwhile cancels the job.

// Order is what a background process is told.
type Order struct {
	Job  Job
	JSON bool   // is the format of its results
	Log  string // the file that is its stderr
}

type report struct {
	Event    *event.Event     `json:",omitempty"`
	Began    *activity.Record `json:",omitempty"`
	UnderWay bool             `json:",omitempty"`
	Exit     *Exit            `json:",omitempty"`
}

// Exit is how a job ended before its agent was under way.
type Exit struct {
	Code    int
	Message string
	Output  string // its results
}

// Launched is what came of sending a job to the background.
type Launched struct {
	Records []activity.Record // as they began
	Log     string
	Exit    *Exit // nil if the job goes on
}

// Launch runs command, which must call TakeOrder, in the background. It passes on that process's events
// until the agent is under way or the job has ended. If ctx ends before that, so does the job.
func (s *Supervisor) Launch(ctx context.Context, command []string, order Order, events event.Sink) (Launched, error) {
	if err := os.MkdirAll(s.States.LogDir(), 0o700); err != nil {
		return Launched{}, err
	}
	log, err := os.CreateTemp(s.States.LogDir(), "supervisor-"+time.Now().Format("20060102-150405")+"-*.log")
	if err != nil {
		return Launched{}, err
	}
	defer log.Close()
	order.Log = log.Name()
	process, err := detached.Start(command, "", detached.Environ(), log)
	if err != nil {
		return Launched{}, fmt.Errorf("start the background process: %w", err)
	}
	defer func() { go func() { _ = process.Cmd.Wait() }() }()
	defer process.Stdin.Close()
	// If this fails, the process has ended, which reading shows.
	_ = json.NewEncoder(process.Stdin).Encode(order)
	defer context.AfterFunc(ctx, func() { _, _ = io.WriteString(process.Stdin, "true\n") })()

	launched, err := relay(process.Stdout, events)
	launched.Log = log.Name()
	if err != nil {
		said, _ := os.ReadFile(log.Name())
		err = fmt.Errorf("the background process ended before the agent was under way; run this again. Its log is %s\n%s",
			s.Events.Path(log.Name()), text.Indent(text.Shorten(string(said), 1000)))
	}
	return launched, err
}

func relay(reports io.Reader, events event.Sink) (launched Launched, err error) {
	var steps event.OpenSteps
	defer steps.End(events)
	for decoder := json.NewDecoder(reports); ; {
		var r report
		switch err := decoder.Decode(&r); {
		case err != nil:
			return launched, err
		case r.Event != nil:
			steps.Emit(*r.Event)
			events.Emit(*r.Event)
		case r.Began != nil:
			launched.Records = append(launched.Records, *r.Began)
		default:
			launched.Exit = r.Exit
			return launched, nil
		}
	}
}

// isUnderWay reports whether an event shows that a job needs the user's terminal no longer.
func isUnderWay(body event.Body) bool {
	switch body := body.(type) {
	case event.AgentUnderWay, event.RateLimitBegan:
		return true
	case event.StageBegan:
		return body.Name == event.StageChecks
	}
	return false
}

// Handover is a background process's line to the command that launched it. It is an event.Sink.
type Handover struct {
	mu      sync.Mutex
	reports *json.Encoder // nil once that command has been released
}

// TakeOrder is the start of a background process. The context ends if the launching command is interrupted.
func TakeOrder(parent context.Context, stdin io.Reader, stdout io.Writer) (context.Context, Order, *Handover, error) {
	var order Order
	decoder := json.NewDecoder(stdin)
	if err := decoder.Decode(&order); err != nil {
		return nil, order, nil, fmt.Errorf("this command is only for docker sandbox itself: %w", err)
	}
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		if decoder.Decode(new(bool)) == nil {
			cancel(nil)
		}
	}()
	handover := &Handover{reports: json.NewEncoder(stdout)}
	return forge.WaitOutOutages(ctx, handover.isOver), order, handover, nil
}

func (h *Handover) isOver() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.reports == nil
}

// send reports whether the launching command was still being served. If it has died, the job goes on.
func (h *Handover) send(r report, isLast bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.reports == nil {
		return false
	}
	if err := h.reports.Encode(r); err != nil || isLast {
		h.reports = nil
	}
	return true
}

// Emit implements event.Sink.
func (h *Handover) Emit(e event.Event) {
	if h.send(report{Event: &e}, false) && isUnderWay(e.Body) && h.send(report{UnderWay: true}, true) {
		// From here on the process mostly idles, so memory counts for more than speed.
		debug.SetGCPercent(50)
		go debug.FreeOSMemory()
	}
}

// Began is for Supervisor.Began.
func (h *Handover) Began(record activity.Record) { h.send(report{Began: &record}, false) }

// Exit tells the launching command how the job ended. It reports false if that command has been released.
func (h *Handover) Exit(exit Exit) bool { return h.send(report{Exit: &exit}, true) }
