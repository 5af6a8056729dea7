package agent

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// FailureKind says what can be done about a Failure.
type FailureKind int

// The kinds of failure.
const (
	FailureOther FailureKind = iota
	FailureLogin
	FailureLoginBusy // another agent holds the lock on the login, or was killed with it
	FailureRateLimit
	FailureBudget
	FailureOutage // the API's server fails, or the network is down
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

// refusedRefresh is how the agents say that their server would not renew a login.
const refusedRefresh = `could not be refreshed|token refresh failed|invalid_grant`

var (
	refreshProblem = regexp.MustCompile(`(?i)` + refusedRefresh)
	loginProblem   = regexp.MustCompile(`(?i)unauthori[sz]ed|authentication|` +
		`(invalid|incorrect|missing).{0,12}(api.?key|bearer)|api.?key.{0,12}(invalid|not valid|missing)|` +
		`not logged in|/login|set an auth method|invalid auth method|authorization is required|` +
		`failed to authenticate|(login|oauth session) expired|oauth (access )?token (has been )?revoked|` + refusedRefresh)
	rateLimit = regexp.MustCompile(`(?i)rate.?limit|too many requests|usage limit|hit your.{0,20}limit|` +
		`resource.exhausted|exhausted your.{0,20}(quota|capacity)|quota increase`)
	outage = regexp.MustCompile(`(?i)overloaded|at capacity|high demand|internal server error|bad gateway|` +
		`service unavailable|gateway time.?out|(request|connection) timed out|connection (refused|reset|failed|error)|` +
		`(unable to|cannot) connect|fetch failed|error sending request|stream disconnected|socket hang up|` +
		`\b(ECONNREFUSED|ECONNRESET|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|E(NET|HOST)UNREACH)\b`)
	// lasting marks trouble that reads like an outage or a rate limit, but that no wait would end.
	lasting = regexp.MustCompile(`(?i)certificate|insufficient_quota`)

	// A number counts only where the words around it make it a status, and not a line of code or a count.
	quotedStatus = regexp.MustCompile(`(?i)\b(?:HTTP|status(?: code)?|code|error|rejected)"?:? ?\(?([45]\d\d)\b`)
	// Codex writes the end of a limit in local time, and leaves out today's date.
	quotedReset = regexp.MustCompile(`(?i)try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`)

	stackFrame   = regexp.MustCompile(`(?m)^\s+at .*:\d+:\d+\)?( \{)?$`)
	errorHeading = regexp.MustCompile(`(?m)^\w*Error\b.*`)
	programError = regexp.MustCompile(`^(Type|Reference|Syntax|Range)Error\b`)
)

// classify reads an error of an agent's stream. Its HTTP status, which is 0 if the stream
// has no field for it, counts before its words.
func classify(status int, message string) *Failure {
	if match := quotedStatus.FindStringSubmatch(message); status == 0 && match != nil {
		status, _ = strconv.Atoi(match[1])
	}
	return &Failure{Kind: kindOf(status, message), Message: message}
}

func kindOf(status int, message string) FailureKind {
	switch {
	case strings.Contains(message, "another Claude Code process is refreshing"):
		return FailureLoginBusy
	case status == http.StatusUnauthorized:
		return FailureLogin
	case lasting.MatchString(message):
		return FailureOther
	case status == http.StatusTooManyRequests:
		return FailureRateLimit
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return FailureOutage
	case status == 0 && rateLimit.MatchString(message):
		return FailureRateLimit
	case status == 0 && outage.MatchString(message):
		return FailureOutage
	case loginProblem.MatchString(message):
		return FailureLogin
	}
	return FailureOther
}

// resetTime returns the time at which a message says to try again, or zero. now is in the agent's time zone.
func resetTime(message string, now time.Time) time.Time {
	match := quotedReset.FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	day := cmp.Or(match[1]+match[2], now.Format("Jan 2, 2006"))
	at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+match[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute) // the seconds are cut off
}

// ClassifyStderr reads what an agent printed that ended without a word in its stream.
// Of a crash, only the error's own line counts: the trace and the quoted source may hold any word.
func ClassifyStderr(stderr string) *Failure {
	said := stderr
	if stackFrame.MatchString(stderr) {
		said = errorHeading.FindString(stderr)
	}
	if programError.MatchString(said) && !strings.Contains(said, "fetch failed") {
		return &Failure{Message: stderr}
	}
	failure := classify(0, said)
	failure.Message = stderr
	return failure
}
