package agent

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// reading follows one run's streams, which arrive one after the other.
type reading struct {
	Ask
	console *ui.Console
	parser  parser
	secrets secrets
	stop    context.CancelCauseFunc
	stderr  bounded.Tail
	outcome Outcome
	failure *failure
}

func (r *reading) log(line []byte) []byte {
	line = r.secrets.hide(line)
	_, _ = fmt.Fprintf(cmp.Or(r.Log, io.Discard), "%s\n", line)
	return line
}

func (r *reading) onOutput(line []byte) { r.apply(r.parser.parse(r.log(line))) }

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func (r *reading) onError(line []byte) {
	_, _ = fmt.Fprintf(&r.stderr, "%s\n", colourCode.ReplaceAll(r.log(line), nil))
}

func (r *reading) apply(events []event) {
	for _, e := range events {
		r.show(e)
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

func (r *reading) show(e event) {
	if text := strings.TrimSpace(e.text); text != "" {
		r.console.Say("%s", ui.Indent(shorten(strings.ReplaceAll(text, "\r", ""), 4000)))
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
