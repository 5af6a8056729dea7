package dashboard

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// The limits of a page.
const (
	maxLines     = 5000
	maxLineBytes = 8 << 10
)

// page is the text of a pane, which a command writes while it is on show. Its lines cannot drive a terminal.
type page struct {
	// isLog keeps the last lines, without their colours. Any other page keeps the first lines, and hides nothing in them.
	isLog   bool
	changed func()

	mu      sync.Mutex
	lines   []string
	partial []byte
	dropped int // lines
	endsCut bool
}

// Write implements io.Writer.
func (p *page) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for chunk := range bytes.Lines(data) {
		chunk, isWhole := bytes.CutSuffix(chunk, []byte("\n"))
		room := min(len(chunk), maxLineBytes-len(p.partial))
		p.partial, p.endsCut = append(p.partial, chunk[:room]...), p.endsCut || room < len(chunk)
		if isWhole {
			p.endLine()
		}
	}
	p.changed()
	return len(data), nil
}

// add writes text that begins and ends a line.
func (p *page) add(lines string) {
	p.mu.Lock()
	if len(p.partial) > 0 {
		p.endLine()
	}
	p.mu.Unlock()
	_, _ = p.Write([]byte(lines + "\n"))
}

func (p *page) endLine() {
	switch {
	case len(p.lines) < maxLines:
		p.lines = append(p.lines, p.lastLine())
	case p.isLog:
		p.lines = append(p.lines[1:], p.lastLine())
		p.dropped++
	default:
		p.dropped++
	}
	p.partial, p.endsCut = p.partial[:0], false
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

func (p *page) lastLine() string {
	line := strings.TrimSuffix(string(p.partial), "\r")
	if p.isLog { // a progress bar draws its line again and again
		line = colours.ReplaceAllString(line[strings.LastIndex(line, "\r")+1:], "")
	}
	if p.endsCut {
		line += "…"
	}
	return plain(line)
}

// read returns the lines, and the number of the first among all that were written.
func (p *page) read() (lines []string, first int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	lines = slices.Clip(p.lines)
	switch {
	case !p.isLog && p.dropped > 0:
		return append(lines, "… and "+text.Count(p.dropped, "more line")+", which `docker sandbox diff` prints"), 0
	case len(p.partial) > 0:
		lines = append(lines, p.lastLine())
	}
	return lines, p.dropped
}

// plain makes text fit for one line of the screen, in which it can neither drive the terminal nor reorder its neighbours.
func plain(line string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return ' '
		} else if unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text.Printable(line), "\t", "    "))
}
