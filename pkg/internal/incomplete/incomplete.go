// Package incomplete has the error for unattended work that reached a limit before it was done.
package incomplete

import (
	"fmt"
	"strings"
	"time"
)

// NeedsPerson is the Reason of a pull request that lacks only what no agent can give, such as an approval.
const NeedsPerson = "needs-person"

// Error is work that stopped at a limit. Running the command again goes on with it.
type Error struct {
	Reason string // the name of the limit's flag, or a word such as "no-change"
	detail string
}

const prefix = "the run ended without completing: "

func (e *Error) Error() string { return prefix + e.detail }

// New returns an *Error. detail says what happened, and what the user can do.
func New(reason, detail string) error { return &Error{Reason: reason, detail: detail} }

// AtLimit returns the *Error for work that has reached the value of a flag.
func AtLimit[T int | float64 | time.Duration](flag string, value T) error {
	return New(flag, fmt.Sprintf("it reached --%s %v; run it again to go on, or raise the limit", flag, value))
}

// From returns the error whose text another process has sent.
func From(reason, message string) error { return New(reason, strings.TrimPrefix(message, prefix)) }
