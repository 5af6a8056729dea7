// Package incomplete has the error for unattended work that reached a limit before it was done.
package incomplete

import (
	"fmt"
	"time"
)

// NeedsPerson is the Reason of a pull request that lacks only what no agent can give, such as an approval.
const NeedsPerson = "needs-person"

// Error is work that stopped at a limit. Running the command again goes on with it.
type Error struct {
	Reason string // the name of the limit's flag, or a word such as "no-change"
	detail string
}

func (e *Error) Error() string { return "the run ended without completing: " + e.detail }

// New returns an *Error. detail says what happened, and what the user can do.
func New(reason, detail string) error { return &Error{Reason: reason, detail: detail} }

// AtLimit returns the *Error for work that has reached the value of a flag.
func AtLimit[T int | float64 | time.Duration](flag string, value T) error {
	return New(flag, fmt.Sprintf("it reached --%s %v; run it again to go on, or raise the limit", flag, value))
}
