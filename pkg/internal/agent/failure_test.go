package agent

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestTheStatusCountsBeforeTheWords(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    FailureKind
	}{
		{500, "The authentication service is down", FailureOutage},
		{529, "Overloaded", FailureOutage},
		{429, "Too many authentication attempts", FailureRateLimit},
		{401, "See the rate limits of your plan", FailureLogin},
		{400, "The tool rate_limit has no schema", FailureOther},
		{400, "API key not valid", FailureLogin},
		{429, "insufficient_quota", FailureOther},
		{503, "Unable to connect: self-signed certificate", FailureOther},
		{0, "unexpected status 502 from the proxy", FailureOutage},
		{0, "exceeded retry limit, last status: 429", FailureRateLimit},
		{0, `[API Error: {"error":{"code":503}}]`, FailureOutage},
		{0, "Your token could not be refreshed: error sending request", FailureOutage},
		{0, "The prompt has 429 tokens too many", FailureOther},
		{0, "Cannot parse line 401", FailureOther},
	} {
		assert.Check(t, cmp.Equal(classify(c.status, c.message).Kind, c.want), c.message)
	}
}

func TestACrashIsAFailureWithItsTrace(t *testing.T) {
	for trace, want := range map[string]FailureKind{
		"TypeError: x is undefined\n    at run (/opt/cli.js:429:17)":                           FailureOther,
		"TypeError: Cannot read 'rateLimit'\n    at run (/opt/cli.js:1:1)":                     FailureOther,
		"Error: boom\n    at checkRateLimit (/opt/authentication.js:401:3)":                    FailureOther,
		"/opt/cli.js:503\nthrow overloaded;\n^\nError: boom\n    at file:///opt/cli.js:503:29": FailureOther,
		"Killed in cli.js:429:17":                               FailureOther,
		"TypeError: fetch failed\n    at run (/opt/cli.js:1:1)": FailureOutage,
		"ApiError: status 429\n    at run (/opt/cli.js:1:1) {":  FailureRateLimit,
	} {
		assert.Check(t, cmp.DeepEqual(ClassifyStderr(trace), &Failure{Kind: want, Message: trace}))
	}
}

func TestCodexSaysWhenItsLimitEnds(t *testing.T) {
	r, _ := read(codex, captured(t, "codex-weekly-limit"), 100)
	assert.Equal(t, r.failure.ResetAt, time.Date(2027, 1, 4, 8, 31, 0, 0, time.UTC))

	now := time.Date(2026, 12, 22, 9, 0, 0, 0, time.UTC)
	assert.Equal(t, resetTime("Try again at 1:05 PM.", now), time.Date(2026, 12, 22, 13, 6, 0, 0, time.UTC))
	evening := now.In(time.FixedZone("", -10*3600)) // of the day before
	assert.Check(t, resetTime("Try again at 11:30 PM.", evening).Equal(now.Add(31*time.Minute)))
	assert.Check(t, resetTime("Try again later.", now).IsZero())
}
