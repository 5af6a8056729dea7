// Package ui talks to the user on stderr: notices, progress and questions.
package ui

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
)

// Options describe the user's terminal, or the lack of one.
type Options struct {
	In  io.Reader // nil when questions cannot be asked
	Err io.Writer
	// Width returns the terminal's columns. It is nil when Err is no terminal.
	Width func() int
}

// Console writes notices above a line that shows the step under way. It is safe
// for concurrent use.
type Console struct {
	options Options
	in      *bufio.Reader

	mu         sync.Mutex
	steps      []*step
	drawn      bool
	midLine    bool
	board      []string
	boardLines int // on the terminal now
}

type step struct {
	text  string
	start time.Time
}

// quietPeriod keeps quick steps from flickering past.
const quietPeriod = 400 * time.Millisecond

// New returns a console for the given streams.
func New(options Options) *Console {
	console := &Console{options: options}
	if options.In != nil {
		console.in = bufio.NewReader(options.In)
	}
	return console
}

// Write passes output through, keeping it clear of the progress line.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	defer c.drawBoard()
	if len(p) > 0 {
		c.midLine = p[len(p)-1] != '\n'
	}
	return c.options.Err.Write(p)
}

// Say prints a line.
func (c *Console) Say(format string, args ...any) {
	fmt.Fprintln(c, Printable(fmt.Sprintf(format, args...)))
}

// Warn prints a line about something that the user may have to act on.
func (c *Console) Warn(format string, args ...any) { c.Say("warning: "+format, args...) }

// Step shows text for as long as the work lasts, unless it is over quickly.
func (c *Console) Step(format string, args ...any) (done func()) {
	return c.step(quietPeriod, fmt.Sprintf(format, args...))
}

// SlowStep is Step for work that is usually not worth a word. It shows only after five seconds.
func (c *Console) SlowStep(format string, args ...any) (done func()) {
	return c.step(5*time.Second, fmt.Sprintf(format, args...))
}

func (c *Console) step(quiet time.Duration, text string) (done func()) {
	current := &step{text: Printable(text), start: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.ContainsFunc(c.steps, func(s *step) bool { return s.text == current.text }) {
		return func() {}
	}
	c.steps = append(c.steps, current)

	stop := make(chan struct{})
	go func() {
		for wait := quiet; ; wait = 100 * time.Millisecond {
			select {
			case <-stop:
				return
			case <-time.After(wait):
			}
			if c.options.Width == nil {
				c.Say("%s ...", current.text)
				return
			}
			c.draw()
		}
	}()
	return sync.OnceFunc(func() {
		close(stop)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.steps = slices.DeleteFunc(c.steps, func(s *step) bool { return s == current })
		c.erase()
		c.drawBoard()
	})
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
