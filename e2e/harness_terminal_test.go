package e2e

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"gotest.tools/v3/assert"
)

const (
	ctrlC         = "\x03"
	ctrlD         = "\x04"
	ctrlBackslash = "\x1c"
)

// terminal is a process in a real terminal of 24 rows and 200 columns.
type terminal struct {
	*process
	keyboard, tty *os.File
	initialModes  string
}

func (u user) terminal(args ...string) *terminal {
	u.t.Helper()
	return u.terminalOfSize(24, 200, args...)
}

func (u user) terminalOfSize(rows, columns uint16, args ...string) *terminal {
	u.t.Helper()
	keyboard, tty, err := pty.Open()
	assert.NilError(u.t, err)
	u.t.Cleanup(func() { _, _ = tty.Close(), keyboard.Close() })

	term := &terminal{process: u.newProcess(args), keyboard: keyboard, tty: tty}
	term.resize(rows, columns)
	term.initialModes = term.modes()
	term.cmd.Stdin, term.cmd.Stdout, term.cmd.Stderr = tty, tty, tty
	term.cmd.SysProcAttr.Setctty = true
	term.launch()
	go func() { _, _ = io.Copy(term, keyboard) }()
	return term
}

func (term *terminal) send(keys string) {
	term.t.Helper()
	_, err := term.keyboard.WriteString(keys)
	assert.NilError(term.t, err)
}

func (term *terminal) resize(rows, columns uint16) {
	term.t.Helper()
	assert.NilError(term.t, pty.Setsize(term.keyboard, &pty.Winsize{Rows: rows, Cols: columns}))
}

// modes returns the terminal's settings, such as echo and line editing.
func (term *terminal) modes() string {
	term.t.Helper()
	stty := exec.Command("stty", "-g")
	stty.Stdin = term.tty
	out, err := stty.Output()
	assert.NilError(term.t, err)
	return strings.TrimSpace(string(out))
}

// hangUp does to the process what closing the terminal's window does.
func (term *terminal) hangUp() {
	term.t.Helper()
	assert.NilError(term.t, syscall.Kill(-term.cmd.Process.Pid, syscall.SIGHUP))
	_, _ = term.keyboard.Close(), term.tty.Close()
	term.wait()
}

// screen returns a terminal of the given size that has been sent all the output so far.
func (term *terminal) screen(rows, columns int) *vt.Emulator {
	term.mu.Lock()
	defer term.mu.Unlock()
	emulator := vt.NewEmulator(columns, rows)
	defer emulator.Close()
	go func() { _, _ = io.Copy(io.Discard, emulator) }()
	_, _ = emulator.Write(term.all.Bytes())
	return emulator
}
