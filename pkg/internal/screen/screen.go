// Package screen keeps what a program has drawn in a terminal, so that another terminal can show it later.
// It also finds the keys that detach, and undoes the modes that a program leaves behind.
package screen

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

const (
	// maxHistory is how many bytes of the lines that have scrolled off the top are kept.
	maxHistory = 1 << 20
	// maxSize bounds the rows and columns of the screen, and so its memory.
	maxSize = 1000
	// maxCount is above any count in a sequence that makes sense. The emulator would really repeat a step that often.
	maxCount = 10_000
	// textChunk is how much text goes to the emulator at once. Each byte may scroll a line.
	textChunk = 256
)

// Screen is a terminal that nobody sees. It is not safe for concurrent use.
type Screen struct {
	answer   func([]byte)
	emulator *vt.Emulator
	splitter splitter
	modes    Modes
	title    string // the sequence that set it
	isUsed   bool

	// The emulator's own history takes 100 bytes for each character.
	history     []string
	historySize int
}

// New returns an empty screen. answer gets, from another goroutine, what a terminal would reply to the program's questions.
func New(height, width int, answer func([]byte)) *Screen {
	s := &Screen{answer: answer}
	s.startEmulator(clampSize(height), clampSize(width))
	return s
}

func clampSize(size int) int { return min(max(size, 2), maxSize) }

func (s *Screen) startEmulator(height, width int) {
	emulator := vt.NewEmulator(width, height)
	s.emulator = emulator
	go func() {
		buffer := make([]byte, 256)
		for {
			n, err := emulator.Read(buffer)
			if err != nil {
				return
			}
			s.answer(bytes.Clone(buffer[:n]))
		}
	}()
}

// Close ends the screen's goroutine.
func (s *Screen) Close() { _ = s.emulator.Close() }

// Take draws a program's output, and returns it for a real terminal. A sequence or a character that
// is not whole yet is held back, so that a terminal can join between any two calls.
func (s *Screen) Take(output []byte) (whole []byte) {
	s.isUsed = true
	s.splitter.split(output, func(piece []byte) {
		whole = append(whole, piece...)
		s.modes.observe(piece)
		s.draw(piece)
	})
	return whole
}

func (s *Screen) draw(piece []byte) {
	c, isControl := parseControl(piece)
	switch command, isCommand := bytes.CutPrefix(piece, []byte{esc, ']'}); {
	case piece[0] != esc:
		for len(piece) > 0 {
			length := textLength(piece[:min(len(piece), textChunk)])
			length = cmp.Or(length, len(piece))
			s.emulate(piece[:length])
			piece = piece[length:]
		}
	case isCommand && (bytes.HasPrefix(command, []byte("0;")) || bytes.HasPrefix(command, []byte("2;"))):
		s.title = string(piece)
	case isCommand && !bytes.HasPrefix(command, []byte("8;")):
		// Only links are drawn. Among the rest are questions about colours, which the emulator would answer with a guess.
	case isControl && c.name == "J" && c.number(0) == 3:
		s.history, s.historySize = nil, 0
	case isControl && slices.Max(c.numbers) > maxCount:
	default:
		s.emulate(piece)
	}
}

// emulate begins with an empty screen if the emulator crashes, since that must not end the program.
func (s *Screen) emulate(data []byte) {
	defer func() {
		if recover() != nil {
			s.Close()
			s.startEmulator(s.emulator.Height(), s.emulator.Width())
		}
	}()
	_, _ = s.emulator.Write(data)
	if s.emulator.ScrollbackLen() == 0 {
		return
	}
	for _, line := range s.emulator.Scrollback().Lines() {
		rendered := withoutPadding(line.Render())
		s.history, s.historySize = append(s.history, rendered), s.historySize+len(rendered)+1
	}
	s.emulator.ClearScrollback()
	for s.historySize > maxHistory {
		s.history, s.historySize = s.history[1:], s.historySize-len(s.history[0])-1
	}
}

func (s *Screen) rows() (rows []string) {
	for row := range strings.SplitSeq(s.emulator.Render(), "\n") {
		rows = append(rows, withoutPadding(row))
	}
	return rows
}

// withoutPadding drops the empty cells at a row's end, which would wrap in a narrower terminal.
// Those that have a colour are followed by a reset, and stay.
func withoutPadding(row string) string { return strings.Clone(strings.TrimRight(row, " ")) }

// Resize changes the size. On the main screen, rows that no longer fit wrap, or scroll into the history.
func (s *Screen) Resize(height, width int) {
	height, width = clampSize(height), clampSize(width)
	if height == s.emulator.Height() && width == s.emulator.Width() {
		return
	}
	rows, cursor := s.rows(), s.emulator.CursorPosition()
	s.emulator.Resize(width, height)
	s.modes.region = ""
	if s.emulator.IsAltScreen() { // its program draws it anew
		return
	}
	for len(rows) > cursor.Y+1 && ansi.StringWidth(rows[len(rows)-1]) == 0 {
		rows = rows[:len(rows)-1]
	}
	rowsBelowCursor := -1 - cursor.X/width
	for _, row := range rows[cursor.Y:] {
		rowsBelowCursor += max((ansi.StringWidth(row)+width-1)/width, 1)
	}
	s.emulate([]byte(ansi.ResetStyle + ansi.CursorHomePosition + ansi.EraseScreenBelow + strings.Join(rows, "\r\n")))
	row := max(s.emulator.CursorPosition().Y-max(rowsBelowCursor, 0), 0)
	s.emulate([]byte(ansi.CursorPosition(cursor.X%width+1, row+1) + strings.Join(s.modes.styles, "")))
}

// Repaint returns the output that makes a terminal of the same size show this screen, with its history
// and its modes. What the terminal showed before scrolls up. It is empty if the program has printed nothing.
func (s *Screen) Repaint() []byte {
	if !s.isUsed {
		return nil
	}
	before, after := s.modes.redo()
	lines := s.rows()
	if s.modes.alternate {
		before += ansi.CursorHomePosition + ansi.EraseEntireScreen
	} else {
		// As many rows as the terminal has fill it exactly, wherever its cursor was.
		before, lines = before+"\r"+ansi.EraseScreenBelow, slices.Concat(s.history, lines)
	}
	cursor := s.emulator.CursorPosition()
	return []byte(s.title + before + strings.Join(lines, "\r\n") + after + ansi.CursorPosition(cursor.X+1, cursor.Y+1))
}

// Text returns what is on the screen, without its styles.
func (s *Screen) Text() string { return strings.Trim(s.emulator.String(), " \r\n") }
