package screen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// switches are the terminal's modes that outlast a program, each with its usual value: cursor keys, wrapping, the
// cursor, the keypad, the mouse, focus reports, pasting, held output, graphemes, and reports of colours and size.
var switches = map[int]bool{
	1: false, 7: true, 9: false, 25: true, 66: false, 1000: false, 1002: false, 1003: false, 1004: false, 1005: false,
	1006: false, 1015: false, 1016: false, 2004: false, 2026: false, 2027: false, 2031: false, 2048: false,
}

// maxRemembered bounds the lists that a program can make grow.
const maxRemembered = 32

// Modes is an io.Writer that follows what a program's output changes in a terminal, other than its text.
type Modes struct {
	splitter splitter

	changed     map[int]bool // those of switches that do not have their usual value
	alternate   bool         // the second screen is in use
	keyboard    [2][]int     // the stacks of kitty's keyboard protocol, for the main screen and the alternate
	otherKeys   int          // xterm's modifyOtherKeys
	keypad      bool
	cursorShape int
	region      string   // the sequence that limits scrolling
	styles      []string // since the last reset
	progress    bool     // a progress bar shows in the tab
}

// Write implements io.Writer.
func (m *Modes) Write(data []byte) (int, error) {
	m.splitter.split(data, m.observe)
	return len(data), nil
}

func (m *Modes) observe(piece []byte) {
	if piece[0] != esc {
		return
	}
	if c, ok := parseControl(piece); ok {
		m.observeControl(c, string(piece))
		return
	}
	switch sequence := string(piece[1:min(len(piece), 7)]); {
	case sequence == "c":
		*m = Modes{splitter: m.splitter}
	case sequence == "=", sequence == ">":
		m.keypad = sequence == "="
	case strings.HasPrefix(sequence, "]9;4;"):
		m.progress = sequence != "]9;4;0"
	}
}

func (m *Modes) observeControl(c control, sequence string) {
	stack := &m.keyboard[0]
	if m.alternate {
		stack = &m.keyboard[1]
	}
	switch c.name {
	case "?h", "?l":
		for _, mode := range c.numbers {
			m.set(mode, c.name == "?h")
		}
	case ">u":
		*stack = appendBounded(*stack, c.number(0))
	case "<u":
		*stack = (*stack)[:max(len(*stack)-max(c.number(0), 1), 0)]
	case "=u":
		*stack = append((*stack)[:max(len(*stack)-1, 0)], c.number(0))
	case ">m":
		if c.number(0) == 4 {
			m.otherKeys = c.number(1)
		}
	case " q":
		m.cursorShape = c.number(0)
	case "r":
		if m.region = sequence; c.number(0)+c.number(1) == 0 {
			m.region = ""
		}
	case "m":
		if m.styles = appendBounded(m.styles, sequence); slices.Max(c.numbers) == 0 {
			m.styles = nil
		}
	}
}

func appendBounded[T int | string](list []T, item T) []T {
	return append(list[max(len(list)+1-maxRemembered, 0):], item)
}

func (m *Modes) set(mode int, on bool) {
	usual, known := switches[mode]
	switch {
	case mode == 47, mode == 1047, mode == 1049:
		m.alternate = on
	case !known:
	case on == usual:
		delete(m.changed, mode)
	case m.changed == nil:
		m.changed = map[int]bool{mode: true}
	default:
		m.changed[mode] = true
	}
}

// Undo returns the sequences that leave the terminal as a shell expects it. It is empty if the program did that itself.
func (m *Modes) Undo() string {
	var out strings.Builder
	popKeyboard := func(stack []int) {
		if len(stack) > 0 {
			fmt.Fprintf(&out, "\x1b[<%du\x1b[=0u", len(stack))
		}
	}
	for _, mode := range slices.Sorted(maps.Keys(m.changed)) {
		out.WriteString(switchTo(mode, switches[mode]))
	}
	if m.region != "" {
		out.WriteString(ansi.SaveCursor + "\x1b[r" + ansi.RestoreCursor)
	}
	if m.alternate {
		popKeyboard(m.keyboard[1])
		out.WriteString(switchTo(1049, false))
	}
	popKeyboard(m.keyboard[0])
	out.WriteString(when(m.otherKeys != 0, "\x1b[>4m") + when(m.keypad, "\x1b>") + when(m.cursorShape != 0, "\x1b[0 q") +
		when(m.styles != nil, ansi.ResetStyle) + when(m.progress, "\x1b]9;4;0\a"))
	return out.String()
}

// redo returns the sequences that bring these modes to a terminal that has none of them.
// Those of before go ahead of the screen's text, and those of after behind it. They move the cursor.
func (m *Modes) redo() (before, after string) {
	pushKeyboard := func(stack []int) {
		for _, flags := range stack {
			before += fmt.Sprintf("\x1b[>%du", flags)
		}
	}
	pushKeyboard(m.keyboard[0])
	if m.alternate {
		before += switchTo(1049, true)
		pushKeyboard(m.keyboard[1])
	}
	for _, mode := range slices.Sorted(maps.Keys(m.changed)) {
		after += switchTo(mode, !switches[mode])
	}
	after += when(m.otherKeys != 0, fmt.Sprintf("\x1b[>4;%dm", m.otherKeys)) + when(m.keypad, "\x1b=") +
		when(m.cursorShape != 0, fmt.Sprintf("\x1b[%d q", m.cursorShape)) + m.region + strings.Join(m.styles, "")
	return before, after
}

func switchTo(mode int, on bool) string {
	if on {
		return fmt.Sprintf("\x1b[?%dh", mode)
	}
	return fmt.Sprintf("\x1b[?%dl", mode)
}

func when(condition bool, sequence string) string {
	if condition {
		return sequence
	}
	return ""
}
