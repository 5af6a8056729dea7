// Package activity knows who is at work in a repository's sandboxes: agents, runs and shells. The process
// that serves an agent keeps a record and a journal, and holds a lock for as long as it lives. Any other reads them.
package activity

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// State is how an agent stands. The values are a promise to users' scripts.
type State string

// The states.
const (
	Working     State = "working"
	Waiting     State = "waiting" // for the user's input
	Blocked     State = "blocked" // a run ended with a question
	Done        State = "done"
	Failed      State = "failed"
	Interrupted State = "interrupted"
)

// Record is what is known about one run or one interactive agent.
type Record struct {
	ID          string    `json:"id"`
	Sandbox     string    `json:"sandbox"` // its id; in a batch, it may not exist yet
	Branch      string    `json:"branch"`  // as it was named at the start
	Agent       string    `json:"agent"`
	Interactive bool      `json:"interactive,omitempty"`
	Socket      string    `json:"socket,omitempty"` // of an interactive agent's screen, if it has one
	PID         int       `json:"pid"`
	Began       time.Time `json:"began"`

	State       State     `json:"state"`
	Since       time.Time `json:"since"`                 // when it came to that state
	LastMessage string    `json:"lastMessage,omitempty"` // one printable line
	Cost        float64   `json:"cost,omitempty"`
	PullRequest string    `json:"pullRequest,omitempty"`
	Resumable   bool      `json:"resumable,omitempty"` // its task has been saved
	Ending      *Ending   `json:"ending,omitempty"`    // nil while it lives

	dir string
}

// Ending is how a run or an agent ended.
type Ending struct {
	Time time.Time `json:"time"`
	// Reason is that of a run's summary. An interactive agent has complete, conflict, interrupted or failed.
	Reason   string `json:"reason"`
	Error    string `json:"error,omitempty"`
	ExitCode int    `json:"exitCode,omitempty"` // of an interactive agent itself
	// SandboxRemoved means that a later sandbox of the same name has nothing to do with this work.
	SandboxRemoved bool `json:"sandboxRemoved,omitempty"`
}

// State returns the state that an ending leaves. A run that reached a limit has failed to complete.
func (e Ending) State() State {
	switch e.Reason {
	case "complete", incomplete.NeedsPerson: // the agent has done its part
		return Done
	case "blocked":
		return Blocked
	case "interrupted":
		return Interrupted
	}
	return Failed
}

// IsLive reports whether the process that serves the agent was still at work when the record was read.
func (r Record) IsLive() bool { return r.Ending == nil }

// Name returns what to call the agent in a message.
func (r Record) Name() string {
	if r.Agent == CustomAgent {
		return "the agent"
	}
	return r.Agent
}

// CustomAgent is the Agent of the user's agent.command.
const CustomAgent = "command"

// The files in a record's folder.
func (r Record) file() string     { return filepath.Join(r.dir, "record.json") }
func (r Record) lockFile() string { return filepath.Join(r.dir, "alive.lock") }
func (r Record) stopFile() string { return filepath.Join(r.dir, "stop") }
func (r Record) viewFile() string { return filepath.Join(r.dir, "viewed.lock") }

// ResultFile returns where a run keeps its summary.
func (r Record) ResultFile() string { return filepath.Join(r.dir, "result.json") }

// ErrGone means that a record has been removed, as with its sandbox.
var ErrGone = errors.New("the agent's record is gone, as its sandbox has been removed")

// Reread returns the record as it is now. One whose process died has ended as interrupted.
func (r Record) Reread() (Record, error) {
	now, err := r.read()
	if err != nil || !now.IsLive() || store.IsHeld(r.lockFile()) {
		return now, err
	}
	// The process may have ended in good order since the first look.
	if now, err = r.read(); err != nil || !now.IsLive() {
		return now, err
	}
	ending := Ending{Time: now.Began, Reason: "interrupted", Error: "its process on the host was killed, or the computer restarted"}
	if info, err := os.Stat(r.file()); err == nil {
		ending.Time = info.ModTime()
	}
	now.State, now.Since, now.Ending = Interrupted, ending.Time, &ending
	return now, nil
}

func (r Record) read() (Record, error) {
	var now Record
	var found bool
	err := retrying(func() (err error) {
		now, found, err = store.Read[Record](r.file())
		return err
	})
	if err == nil && !found {
		err = ErrGone
	}
	now.dir = r.dir
	return now, err
}

// retrying is for Windows, where a file cannot be replaced at the moment that it is read, nor the reverse.
func retrying(access func() error) (err error) {
	for range 20 {
		if err = access(); err == nil || runtime.GOOS != "windows" {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

var urgency = map[State]int{Waiting: 2, Working: 1}

// Foremost returns the record that stands for a sandbox: an agent that waits, or else
// one that works, or else the last to end. Of equals, the later in records wins. The last run's question
// comes before an agent that has been waiting since earlier.
func Foremost(records []Record) (_ Record, found bool) {
	if len(records) == 0 {
		return Record{}, false
	}
	foremost := records[0]
	for _, r := range records[1:] {
		order := cmp.Compare(urgency[r.State], urgency[foremost.State])
		if order == 0 && !r.IsLive() && !foremost.IsLive() {
			order = r.Ending.Time.Compare(foremost.Ending.Time)
		}
		if order >= 0 {
			foremost = r
		}
	}
	runs := slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return r.Interactive })
	if foremost.State == Waiting && foremost.Interactive {
		if run, _ := Foremost(runs); run.State == Blocked && run.Since.After(foremost.Since) {
			return run, true
		}
	}
	return foremost, true
}

// Live returns those of records whose process is at work.
func Live(records []Record) []Record {
	return slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return !r.IsLive() })
}

// MarkViewed notes that a terminal shows the agent, until release is called.
func (r Record) MarkViewed() (release func()) {
	unlock, _ := store.TryLock(r.viewFile())
	_ = os.Chtimes(r.viewFile(), time.Now(), time.Now())
	if unlock == nil {
		return func() {}
	}
	return unlock
}

// LeastViewed returns the record that has gone longest without a terminal, so that attaching again and again
// reaches each. Of those that have never had one, an agent that waits comes first.
func LeastViewed(records []Record) Record {
	viewed := func(r Record) time.Time {
		if store.IsHeld(r.viewFile()) {
			return time.Now()
		}
		if info, err := os.Stat(r.viewFile()); err == nil {
			return info.ModTime()
		}
		return time.Time{}
	}
	return slices.MinFunc(records, func(a, b Record) int {
		return cmp.Or(viewed(a).Compare(viewed(b)), cmp.Compare(urgency[b.State], urgency[a.State]))
	})
}

// removeSocket is for that of a process that was killed. It removes the socket's folder too, if that is then empty.
func (r Record) removeSocket() {
	if stored, err := r.read(); err == nil && stored.IsLive() && stored.Socket != "" {
		_ = os.Remove(stored.Socket)
		_ = os.Remove(filepath.Dir(stored.Socket))
	}
}
