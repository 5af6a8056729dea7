package agent

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"
)

// Usage is what a model's work cost.
type Usage struct {
	InputTokens  int
	OutputTokens int
	Cost         float64 // USD; 0 if the agent does not report it
}

// AddUsage returns the sum of a and b.
func AddUsage(a, b Usage) Usage {
	return Usage{
		InputTokens:  a.InputTokens + b.InputTokens,
		OutputTokens: a.OutputTokens + b.OutputTokens,
		Cost:         a.Cost + b.Cost,
	}
}

// FailureKind says what can be done about a Failure.
type FailureKind int

// The kinds of failure.
const (
	FailureOther FailureKind = iota
	FailureLogin
	FailureLoginBusy // another agent holds the lock on the login, or was killed with it
	FailureRateLimit
	FailureBudget
)

// Failure is an error that the agent reported.
type Failure struct {
	Kind    FailureKind
	Message string
	ResetAt time.Time // of a rate limit, if known
}

func (f *Failure) Error() string { return f.Message }

// IsFailure reports whether err holds a *Failure of the given kind.
func IsFailure(err error, kind FailureKind) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && failure.Kind == kind
}

// Event is one thing that an agent's stream tells. Most fields are empty.
type Event struct {
	text    string  // for the live view
	tool    string  // a tool call, in one line
	notice  string  // a retry, or the like
	reply   *string // the final message so far
	turns   int
	usage   Usage
	failure *Failure
}

// A parser turns the lines of an agent's stream into events. It accepts any
// bytes, and ignores what it does not know. A nil line is the end of the stream.
type parser interface {
	parse(line []byte) []Event
}

// A piecewiseParser reads a stream that spreads one message over several lines.
type piecewiseParser interface {
	// piece returns the text in a line, if that line is a piece of a message.
	piece(line []byte) (text string, ok bool)
	// asOnePiece returns a line that holds all of text.
	asOnePiece(text string) string
}

// refusedRefresh is how the agents say that their server would not renew a login.
const refusedRefresh = `could not be refreshed|token refresh failed|invalid_grant`

var (
	refreshProblem = regexp.MustCompile(`(?i)` + refusedRefresh)
	loginProblem   = regexp.MustCompile(`(?i)\b401\b|unauthori[sz]ed|authentication|` +
		`(invalid|incorrect|missing).{0,12}(api.?key|bearer)|api.?key.{0,12}(invalid|not valid|missing)|` +
		`not logged in|/login|auth method|authorization is required|` +
		`failed to authenticate|(login|oauth session) expired|oauth (access )?token (has been )?revoked|` + refusedRefresh)
	rateLimit = regexp.MustCompile(`(?i)\b(429|529)\b|rate.?limit|too many requests|` +
		`usage limit|hit your.{0,20}limit|overloaded|resource.exhausted`)
)

// Classify reads an error for which the agent gives no code.
func Classify(message string) *Failure {
	switch {
	case strings.Contains(message, "another Claude Code process is refreshing"):
		return &Failure{Kind: FailureLoginBusy, Message: message}
	case loginProblem.MatchString(message):
		return &Failure{Kind: FailureLogin, Message: message}
	case rateLimit.MatchString(message):
		return &Failure{Kind: FailureRateLimit, Message: message}
	}
	return &Failure{Message: message}
}

// describeTool picks the argument that says most about a tool call.
func describeTool(name string, input json.RawMessage) string {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(input, &arguments)
	for _, key := range []string{"command", "file_path", "filePath", "path", "pattern", "url", "query", "description"} {
		var value string
		if json.Unmarshal(arguments[key], &value) == nil && value != "" {
			return name + " " + value
		}
	}
	return name
}

// decode fills in whatever fields of a line have the expected types.
func decode[T any](line []byte) (value T) {
	_ = json.Unmarshal(line, &value)
	return value
}
