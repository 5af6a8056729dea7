package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Reply is what came of giving an agent one prompt.
type Reply struct {
	Text  string // its final message
	Turns int
	Usage Usage
}

// The causes for which an agent is stopped.
var (
	ErrIdle       = errors.New("idle")
	ErrOverBudget = errors.New("over budget")
)

// RetryingError is the ErrIdle of an agent that has done nothing but retry its API.
type RetryingError struct{ Notice string }

func (e *RetryingError) Error() string { return "the agent only retried, saying: " + e.Notice }
func (e *RetryingError) Unwrap() error { return ErrIdle }

// StreamOptions say where a StreamReader's findings go, and when it stops the agent.
type StreamOptions struct {
	Events  event.Reporter
	Log     io.Writer // gets the full stream; may be nil
	Secrets secret.Set
	Zone    *time.Location // the agent's; nil for UTC

	Idle   time.Duration // how long the agent may only retry, or 0 for no limit
	Budget float64       // USD, or 0 for no limit
	Stop   context.CancelCauseFunc
}

// StreamReader follows the lines of a headless agent's two streams, which must come one at a time.
// Nothing leaves it with a secret in it.
type StreamReader struct {
	options StreamOptions
	parser  parser

	outputLines, errorLines *secret.Lines
	pieces                  piecesOfMessage // those that are not in the log yet

	refreshRefused bool      // by what stderr says
	lastNotice     time.Time // zero unless the latest events are all notices
	retriedFor     time.Duration

	stderr  bounded.Tail
	reply   Reply
	failure *Failure
}

// piecesOfMessage are lines of a stream that each hold a piece of one text.
type piecesOfMessage struct {
	lines []string
	text  strings.Builder
}

// NewStreamReader returns a reader for one run of the agent.
func (a *Adapter) NewStreamReader(options StreamOptions) *StreamReader {
	r := &StreamReader{options: options, parser: a.newParser(), stderr: bounded.Tail{Limit: 2000}}
	r.outputLines = options.Secrets.Lines(func(line string) {
		r.log(line)
		if r.isPlain() {
			r.apply(r.parser.parse([]byte(line)))
		}
	})
	r.errorLines = options.Secrets.Lines(func(line string) {
		r.log(line)
		line = colourCode.ReplaceAllString(line, "")
		_, _ = fmt.Fprintln(&r.stderr, line)
		if refreshProblem.MatchString(line) {
			r.refreshRefused = true
		}
	})
	return r
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func (r *StreamReader) isPlain() bool {
	_, plain := r.parser.(*plainParser)
	return plain
}

func (r *StreamReader) log(line string) { _, _ = fmt.Fprintln(cmp.Or(r.options.Log, io.Discard), line) }

// OnError takes a line of stderr.
func (r *StreamReader) OnError(line []byte) { r.errorLines.Add(string(line)) }

// OnOutput takes a line of stdout.
func (r *StreamReader) OnOutput(line []byte) {
	if !r.holdPiece(line) {
		r.logPieces()
		r.outputLines.Add(string(line))
	}
	// JSON is parsed as it came, since a secret's value may be a word of the format too.
	if !r.isPlain() {
		r.apply(r.parser.parse(line))
	}
}

// holdPiece keeps a piece of a message out of the log until the message is whole, as a secret may span several.
func (r *StreamReader) holdPiece(line []byte) (held bool) {
	p, ok := r.parser.(piecewiseParser)
	if !ok {
		return false
	}
	text, isPiece := p.piece(line)
	if !isPiece || r.pieces.text.Len() > bounded.MaxLine {
		return false
	}
	r.pieces.lines = append(r.pieces.lines, string(line))
	r.pieces.text.WriteString(text)
	return true
}

func (r *StreamReader) logPieces() {
	lines, text := r.pieces.lines, r.pieces.text.String()
	r.pieces = piecesOfMessage{}
	if p, ok := r.parser.(piecewiseParser); ok && r.options.Secrets.Hide(text) != text {
		lines = []string{p.asOnePiece(text)}
	}
	for _, line := range lines {
		r.outputLines.Add(line)
	}
}

// Finish is for the end of both streams.
func (r *StreamReader) Finish() {
	r.logPieces()
	r.outputLines.Flush()
	r.errorLines.Flush()
	r.apply(r.parser.parse(nil))
	// Codex tells of a refused refresh only on stderr, and then fails in words that do not point to it.
	if r.refreshRefused && r.failure != nil && r.failure.Kind == FailureOther {
		r.failure = &Failure{Kind: FailureLogin, Message: r.failure.Message + " (after its login could not be refreshed)"}
	}
}

// hide comes before a text is shortened, which could leave a part of a secret.
func (r *StreamReader) hide(e Event) Event {
	secrets := r.options.Secrets
	e.text, e.tool, e.notice = secrets.Hide(e.text), secrets.Hide(e.tool), secrets.Hide(e.notice)
	if e.reply != nil {
		e.reply = new(secrets.Hide(*e.reply))
	}
	if e.failure != nil {
		e.failure.Message = secrets.Hide(e.failure.Message)
	}
	return e
}

func (r *StreamReader) apply(events []Event) {
	for _, e := range events {
		e = r.hide(e)
		r.emit(e)
		r.watchRetries(e)
		r.reply.Turns += e.turns
		r.reply.Usage = AddUsage(r.reply.Usage, e.usage)
		if e.usage.Cost > 0 {
			r.options.Events.Emit(event.AgentSpent{Cost: e.usage.Cost})
		}
		if e.reply != nil {
			r.reply.Text = *e.reply
		}
		if e.failure != nil {
			r.failure = e.failure
			if e.failure.Kind == FailureRateLimit && e.failure.ResetAt.IsZero() {
				e.failure.ResetAt = resetTime(e.failure.Message, time.Now().In(cmp.Or(r.options.Zone, time.UTC)))
			}
			if e.failure.Kind == FailureLogin {
				r.options.Stop(e.failure)
			}
		}
		// Only a tool call shows that more spending is to come.
		if e.tool != "" && r.options.Budget > 0 && r.reply.Usage.Cost >= r.options.Budget {
			r.options.Stop(ErrOverBudget)
		}
	}
}

// longestRetryPause is more than any agent waits between two retries. Only a computer's sleep lasts longer.
const longestRetryPause = 2 * time.Minute

// watchRetries stops an agent whose notices would keep it from ever counting as idle.
func (r *StreamReader) watchRetries(e Event) {
	if e.notice == "" {
		r.lastNotice, r.retriedFor = time.Time{}, 0
		return
	}
	if !r.lastNotice.IsZero() {
		r.retriedFor += min(time.Since(r.lastNotice), longestRetryPause)
	}
	r.lastNotice = time.Now()
	if r.options.Idle > 0 && r.retriedFor >= r.options.Idle {
		r.options.Stop(&RetryingError{Notice: text.Shorten(e.notice, 200)})
	}
}

func (r *StreamReader) emit(e Event) {
	if said := strings.TrimSpace(e.text); said != "" {
		r.options.Events.Emit(event.AgentText{Text: said})
	}
	if e.tool != "" {
		r.options.Events.Emit(event.AgentTool{Call: e.tool})
	}
	if e.notice != "" {
		r.options.Events.Emit(event.AgentNotice{Text: e.notice})
	}
}

// Reply returns what the agent has said and spent so far.
func (r *StreamReader) Reply() Reply { return r.reply }

// Failure returns the last error that the agent reported, or nil.
func (r *StreamReader) Failure() *Failure { return r.failure }

// Stderr returns the end of what the agent wrote there.
func (r *StreamReader) Stderr() string { return r.stderr.String() }
