package event

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Plain writes events as lines, for a log or a stream that is no terminal.
type Plain struct {
	mu    sync.Mutex
	out   io.Writer
	steps map[uint64]plainStep
}

type plainStep struct {
	text  string
	timer *time.Timer
}

// NewPlain returns a sink that writes to out.
func NewPlain(out io.Writer) *Plain { return &Plain{out: out, steps: map[uint64]plainStep{}} }

// Emit writes an event. A step gets one line, if it lasts long enough to be shown.
func (p *Plain) Emit(e Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch body := e.Body.(type) {
	case Message:
		fmt.Fprintln(p.out, body.Line())
	case Output:
		_, _ = p.out.Write(body.Data)
	case StepBegan:
		p.begin(body)
	case StepEnded:
		if step, ok := p.steps[body.ID]; ok {
			step.timer.Stop()
			delete(p.steps, body.ID)
		}
	}
}

func (p *Plain) begin(step StepBegan) {
	for _, other := range p.steps {
		if other.text == step.Text {
			return
		}
	}
	show := func() { p.Emit(Event{Body: Notice{Text: step.Text + " ..."}}) }
	p.steps[step.ID] = plainStep{text: step.Text, timer: time.AfterFunc(step.ShowAfter, show)}
}

// Line implements Message.
func (n Notice) Line() string {
	if n.Warning {
		return "warning: " + text.Printable(n.Text)
	}
	return text.Printable(n.Text)
}
