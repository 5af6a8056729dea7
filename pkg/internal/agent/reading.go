package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// reading follows one run's streams, which arrive one after the other. Nothing leaves it with a secret in it.
type reading struct {
	Ask
	console event.Reporter
	parser  parser
	secrets secret.Set
	stop    context.CancelCauseFunc

	outputLines, errorLines *secret.Lines
	pieces                  piecesOfMessage // those that are not in the log yet

	refreshRefused bool      // by what stderr says
	retryingSince  time.Time // zero unless the latest events are all notices

	stderr  bounded.Tail
	outcome Outcome
	failure *failure
}

// piecesOfMessage are lines of a stream that each hold a piece of one text.
type piecesOfMessage struct {
	lines []string
	text  strings.Builder
}

func newReading(ask Ask, console event.Reporter, p parser, secrets secret.Set, stop context.CancelCauseFunc) *reading {
	r := &reading{Ask: ask, console: console, parser: p, secrets: secrets, stop: stop, stderr: bounded.Tail{Limit: 2000}}
	r.outputLines = secrets.Lines(func(line string) {
		r.log(line)
		if r.isPlain() {
			r.apply(r.parser.parse([]byte(line)))
		}
	})
	r.errorLines = secrets.Lines(func(line string) {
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

func (r *reading) isPlain() bool {
	_, plain := r.parser.(*plainParser)
	return plain
}

func (r *reading) log(line string) { _, _ = fmt.Fprintln(cmp.Or(r.Log, io.Discard), line) }

func (r *reading) onError(line []byte) { r.errorLines.Add(string(line)) }

func (r *reading) onOutput(line []byte) {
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
func (r *reading) holdPiece(line []byte) (held bool) {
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

func (r *reading) logPieces() {
	lines, text := r.pieces.lines, r.pieces.text.String()
	r.pieces = piecesOfMessage{}
	if p, ok := r.parser.(piecewiseParser); ok && r.secrets.Hide(text) != text {
		lines = []string{p.asOnePiece(text)}
	}
	for _, line := range lines {
		r.outputLines.Add(line)
	}
}

// finish is for the end of both streams.
func (r *reading) finish() {
	r.logPieces()
	r.outputLines.Flush()
	r.errorLines.Flush()
	r.apply(r.parser.parse(nil))
	// Codex tells of a refused refresh only on stderr, and then fails in words that do not point to it.
	if r.refreshRefused && r.failure != nil && r.failure.kind == failureOther {
		r.failure = &failure{kind: failureLogin, message: r.failure.message + " (after its login could not be refreshed)"}
	}
}

// hide comes before a text is shortened, which could leave a part of a secret.
func (r *reading) hide(e Event) Event {
	e.text, e.tool, e.notice = r.secrets.Hide(e.text), r.secrets.Hide(e.tool), r.secrets.Hide(e.notice)
	if e.reply != nil {
		e.reply = new(r.secrets.Hide(*e.reply))
	}
	if e.failure != nil {
		e.failure.message = r.secrets.Hide(e.failure.message)
	}
	return e
}

func (r *reading) apply(events []Event) {
	for _, e := range events {
		e = r.hide(e)
		r.show(e)
		r.watchRetries(e)
		r.outcome.Turns += e.turns
		r.outcome.Usage.add(e.usage)
		if e.reply != nil {
			r.outcome.Reply = *e.reply
		}
		if e.failure != nil {
			if r.failure = e.failure; e.failure.kind == failureLogin {
				r.stop(e.failure)
			}
		}
		// Only a tool call shows that more spending is to come.
		if e.tool != "" && r.Budget > 0 && r.outcome.Usage.Cost >= r.Budget {
			r.stop(errBudget)
		}
	}
}

// watchRetries stops an agent whose notices would keep it from ever counting as idle.
func (r *reading) watchRetries(e Event) {
	switch {
	case e.notice == "":
		r.retryingSince = time.Time{}
	case r.retryingSince.IsZero():
		r.retryingSince = time.Now()
	case r.Idle > 0 && time.Since(r.retryingSince) >= r.Idle:
		r.stop(&retryingError{notice: shorten(e.notice, 200)})
	}
}

func (r *reading) show(e Event) {
	if said := strings.TrimSpace(e.text); said != "" {
		r.console.Say("%s", text.Indent(shorten(strings.ReplaceAll(said, "\r", ""), 4000)))
	}
	if e.tool != "" {
		r.console.Say("  > %s", shorten(strings.Join(strings.Fields(shorten(e.tool, 1000)), " "), 140))
	}
	if e.notice != "" {
		r.console.Say("  ! %s", shorten(e.notice, 200))
	}
}

func shorten(text string, width int) string {
	return runewidth.Truncate(text[:min(len(text), 4*width+4)], width, "…")
}
