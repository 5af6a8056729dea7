package agent

import (
	"fmt"
	"time"
)

// Task is a prompt and the limits of the loop that works on it. A zero Timeout,
// IdleTimeout or MaxCost is no limit.
type Task struct {
	Prompt      string
	Iterations  int
	Timeout     time.Duration
	IdleTimeout time.Duration
	MaxCost     float64
	Verify      string
	// MustCommit refuses completion while there is uncommitted work.
	MustCommit bool
	// OnPause, if set, is told of a long wait, for a user who does not see the run's own view.
	OnPause func(state string) (resume func())
}

// check refuses a task whose limits the agent cannot keep.
func (a Agent) check(task Task) error {
	if task.MaxCost > 0 && !a.reportsCost {
		return fmt.Errorf("%s does not report its cost, so --max-cost could not be kept; use --timeout or --iterations", a.name)
	}
	return nil
}

// IncompleteError is a run that reached a limit before the agent was done.
type IncompleteError struct {
	Reason string // the flag's name, or "no-change"
	detail string
}

func (e *IncompleteError) Error() string { return "the run ended without completing: " + e.detail }

// Incomplete returns the error for a limit that another workflow has reached.
func Incomplete(reason, detail string) error { return &IncompleteError{Reason: reason, detail: detail} }

// LimitReached returns the error for a run that has reached the value of a flag.
func LimitReached[T int | float64 | time.Duration](flag string, value T) error {
	return &IncompleteError{Reason: flag, detail: fmt.Sprintf("it reached --%s %v; run it again to go on, or raise the limit", flag, value)}
}
