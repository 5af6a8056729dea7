// Package term shows events and asks questions on the user's terminal.
package term

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/mattn/go-runewidth"
)

// Options describe the user's terminal, or the lack of one.
type Options struct {
	In  io.Reader // nil when questions cannot be asked
	Err io.Writer
	// Width returns the terminal's columns. It is nil when Err is no terminal.
	Width func() int
}

// Console is an event.Sink and an event.Asker. It writes notices above a line that shows the steps under way.
type Console struct {
	options Options
	in      *bufio.Reader
	plain   *event.Plain // takes the events when Err is no terminal

	mu         sync.Mutex
	steps      []*step
	drawn      bool
	midLine    bool
	issues     issueBoard
	board      []string // the lines of issues
	boardLines int      // on the terminal now
}

type step struct {
	id    uint64
	text  string
	start time.Time
	ended chan struct{}
}

// New returns a console for the given streams.
func New(options Options) *Console {
	console := &Console{options: options, plain: event.NewPlain(options.Err)}
	if options.In != nil {
		console.in = bufio.NewReader(options.In)
	}
	return console
}

// Emit shows an event.
func (c *Console) Emit(e event.Event) {
	if c.options.Width == nil {
		c.plain.Emit(e)
		return
	}
	switch body := e.Body.(type) {
	case event.IssueState:
		c.showIssue(body)
	case event.BatchEnded:
		c.removeBoard()
	case event.Message:
		c.write(body.Line() + "\n")
	case event.Output:
		c.write(string(body.Data))
	case event.StepBegan:
		c.beginStep(body)
	case event.StepEnded:
		c.endStep(body.ID)
	}
}

func (c *Console) say(format string, args ...any) { event.Reporter{Sink: c}.Say(format, args...) }

// write passes output through, keeping it clear of the progress line.
func (c *Console) write(output string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	defer c.drawBoard()
	if output != "" {
		c.midLine = !strings.HasSuffix(output, "\n")
	}
	fmt.Fprint(c.options.Err, output)
}

func (c *Console) beginStep(began event.StepBegan) {
	current := &step{id: began.ID, text: text.Printable(began.Text), start: time.Now(), ended: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.steps, func(s *step) bool { return s.text == current.text }) {
		return
	}
	c.steps = append(c.steps, current)
	go func() {
		for wait := began.ShowAfter; ; wait = 100 * time.Millisecond {
			select {
			case <-current.ended:
				return
			case <-time.After(wait):
				c.draw()
			}
		}
	}()
}

func (c *Console) endStep(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.IndexFunc(c.steps, func(s *step) bool { return s.id == id })
	if at < 0 {
		return
	}
	close(c.steps[at].ended)
	c.steps = slices.Delete(c.steps, at, at+1)
	c.erase()
	c.drawBoard()
}

func (c *Console) draw() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.steps) == 0 || c.midLine || c.board != nil {
		return
	}
	texts := make([]string, len(c.steps))
	for i, s := range c.steps {
		texts[i] = s.text
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	elapsed := time.Since(c.steps[0].start)
	line := fmt.Sprintf("%c %s (%ds)", frames[int(elapsed/(100*time.Millisecond))%len(frames)], strings.Join(texts, "; "), int(elapsed.Seconds()))
	fmt.Fprint(c.options.Err, "\r\x1b[K"+runewidth.Truncate(line, max(c.options.Width()-1, 20), "…"))
	c.drawn = true
}

func (c *Console) erase() {
	if c.boardLines > 0 {
		fmt.Fprintf(c.options.Err, "\x1b[%dA\r\x1b[J", c.boardLines)
		c.boardLines = 0
	}
	if c.drawn {
		fmt.Fprint(c.options.Err, "\r\x1b[K")
		c.drawn = false
	}
}
