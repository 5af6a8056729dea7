package agent

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

// completionSignal ends the replies in the recorded streams.
const completionSignal = "<promise>COMPLETE</promise>"

// read follows a stream that arrives in pieces of a size, and returns the live view too.
func read(a *Adapter, stream string, size int) (*StreamReader, string) {
	return readHiding(secret.Set{}, StreamOptions{}, a, stream, size)
}

func readHiding(secrets secret.Set, options StreamOptions, a *Adapter, stream string, size int) (*StreamReader, string) {
	var view strings.Builder
	options.Events, options.Secrets, options.Stop = event.Reporter{}.ToLog(&view), secrets, func(error) {}
	r := a.NewStreamReader(options)
	lines := &bounded.Lines{Handle: r.OnOutput}
	for piece := range slices.Chunk([]byte(stream), size) {
		_, _ = lines.Write(piece)
	}
	lines.Flush()
	r.Finish()
	return r, view.String()
}

// captured returns what a real CLI printed in the end-to-end tests.
func captured(t *testing.T, name string) string {
	t.Helper()
	stream, err := os.ReadFile("testdata/" + name + ".jsonl")
	assert.NilError(t, err)
	return string(stream)
}

func TestParsersOnACompleteRun(t *testing.T) {
	for _, a := range adapters {
		t.Run(a.name, func(t *testing.T) {
			stream := captured(t, a.name)
			r, view := read(a, stream, 100)
			assert.Check(t, r.failure == nil, "%v", r.failure)
			assert.Equal(t, r.reply.Text, "All done.\n"+completionSignal)
			usage := r.reply.Usage
			assert.DeepEqual(t, []int{r.reply.Turns, usage.InputTokens, usage.OutputTokens}, []int{3, 3000, 300})
			assert.Equal(t, fmt.Sprintf("%.4f", usage.Cost), map[bool]string{true: "0.0135", false: "0.0000"}[a.reportsCost])
			assert.Check(t, cmp.Contains(view, "git commit -qm 'Add the work'"))
			assert.Equal(t, strings.Count(view, "All done."), 1)

			// The signal is in a tool's command and output, and in Gemini's echo of the prompt.
			r, _ = read(a, strings.ReplaceAll(stream, `All done.\n`+completionSignal, "Not yet."), 100)
			assert.Equal(t, r.reply.Text, "Not yet.")
		})
	}
}

func TestParsersOnFailures(t *testing.T) {
	for name, want := range map[string]FailureKind{
		"claude-bad-key":    FailureLogin,
		"claude-no-login":   FailureLogin,
		"claude-rate-limit": FailureRateLimit,
		"claude-budget":     FailureBudget,
		"codex-bad-key":     FailureLogin,
		"gemini-bad-key":    FailureLogin,
		"opencode-bad-key":  FailureLogin,
		"opencode-no-login": FailureOther,

		"gemini-quota":          FailureRateLimit,
		"codex-weekly-limit":    FailureRateLimit,
		"claude-server-error":   FailureOutage,
		"claude-no-network":     FailureOutage,
		"codex-server-error":    FailureOutage,
		"codex-at-capacity":     FailureOutage,
		"gemini-server-error":   FailureOutage,
		"gemini-no-network":     FailureOutage,
		"opencode-server-error": FailureOutage,
		"opencode-no-network":   FailureOutage,
	} {
		t.Run(name, func(t *testing.T) {
			agent, _, _ := strings.Cut(name, "-")
			r, _ := read(adapters[slices.Index(Names(), agent)], captured(t, name), 100)
			assert.Assert(t, r.failure != nil)
			assert.Equal(t, r.failure.Kind, want)
		})
	}
}

func TestAnAgentsOwnRetryIsNoFailure(t *testing.T) {
	for _, a := range []*Adapter{claude, codex} {
		r, view := read(a, captured(t, a.name+"-retry"), 100)
		assert.Check(t, r.failure == nil, "%s: %v", a.name, r.failure)
		assert.Check(t, cmp.Contains(view, "429"))
	}
}

func TestLongLines(t *testing.T) {
	stream := captured(t, "codex")
	long := strings.Repeat("x", 10<<20)
	r, view := read(codex, strings.Replace(stream, "All done.", long, 1), 32<<10)
	assert.Check(t, r.reply.Text == long+"\n"+completionSignal, "the reply was cut")
	assert.Check(t, len(view) < 10_000)

	r, _ = read(codex, strings.Repeat("x", bounded.MaxLine+1)+"\n"+stream, 32<<10)
	assert.Equal(t, r.reply.Text, "All done.\n"+completionSignal)
}
