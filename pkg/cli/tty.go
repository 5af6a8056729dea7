package cli

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/docker/cli/cli/streams"
	signals "github.com/moby/sys/signal"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/screen"
)

// sizePollInterval is how often the terminal's size is read on Windows, which has no signal for a change.
const sizePollInterval = 250 * time.Millisecond

// userTTY is the user's terminal, as an engine.TTY.
type userTTY struct {
	in    *streams.In
	out   *streams.Out
	modes *screen.Modes // that the process has changed
}

func (a *app) newTTY() userTTY { return userTTY{in: a.In(), out: a.Out(), modes: &screen.Modes{}} }

// terminalVariables returns those by which programs recognise the user's terminal, and so notify and read keys in its way.
func terminalVariables() []string {
	// Images rarely know the host's own terminal type.
	return append([]string{"TERM=xterm-256color", "COLORTERM=" + os.Getenv("COLORTERM")}, hostVariables(
		"TERM_PROGRAM", "TERM_PROGRAM_VERSION", "LC_TERMINAL", "LC_TERMINAL_VERSION", "KITTY_WINDOW_ID", "VTE_VERSION", "WT_SESSION",
	)...)
}

func hostVariables(names ...string) (set []string) {
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			set = append(set, name+"="+value)
		}
	}
	return set
}

func (t userTTY) Read(p []byte) (int, error) { return t.in.Read(p) }
func (t userTTY) Size() (height, width uint) { return t.out.GetTtySize() }

func (t userTTY) Write(p []byte) (int, error) {
	_, _ = t.modes.Write(p)
	return t.out.Write(p)
}

// MakeRaw's restore also undoes what a process that was cut off has left, such as the alternate screen.
func (t userTTY) MakeRaw() (restore func(), err error) {
	// On Unix both streams are one device, so they are restored in reverse order.
	restore = func() {
		_, _ = io.WriteString(t.out, t.modes.Undo())
		t.out.RestoreTerminal()
		t.in.RestoreTerminal()
	}
	if err := cmp.Or(t.in.SetRawTerminal(), t.out.SetRawTerminal()); err != nil {
		restore()
		return nil, err
	}
	return restore, nil
}

// readKeysUnseen makes each key readable as it is typed, with no echo and no signals, while the console goes on writing.
func (a *app) readKeysUnseen() (restore func(), err error) {
	if err := a.In().SetRawTerminal(); err != nil {
		return nil, err
	}
	a.isRaw.Store(true)
	return func() {
		a.isRaw.Store(false)
		a.In().RestoreTerminal()
	}, nil
}

// consoleWriter is stderr. A raw terminal no longer returns to the margin at a newline by itself.
type consoleWriter struct{ app *app }

func (w consoleWriter) Write(p []byte) (int, error) {
	if !w.app.isRaw.Load() || !w.app.Err().IsTerminal() {
		return w.app.Err().Write(p)
	}
	_, err := w.app.Err().Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n")))
	return len(p), err
}

func (t userTTY) Resized(ctx context.Context) <-chan struct{} {
	resized := make(chan struct{}, 1)
	notify := func() {
		select {
		case resized <- struct{}{}:
		default: // one is waiting to be read already
		}
	}
	if runtime.GOOS == "windows" {
		t.pollSize(ctx, notify)
	} else {
		onResizeSignal(ctx, notify)
	}
	return resized
}

// pollSize has changed called after each change of the terminal's size, until ctx ends.
func (t userTTY) pollSize(ctx context.Context, changed func()) {
	lastHeight, lastWidth := t.Size()
	go func() {
		for ctx.Err() == nil {
			time.Sleep(sizePollInterval)
			if height, width := t.Size(); height != lastHeight || width != lastWidth {
				lastHeight, lastWidth = height, width
				changed()
			}
		}
	}()
}

// onResizeSignal has changed called after each SIGWINCH, until ctx ends.
func onResizeSignal(ctx context.Context, changed func()) {
	received := make(chan os.Signal, 1)
	signal.Notify(received, signals.SIGWINCH)
	go func() {
		defer signal.Stop(received)
		for {
			select {
			case <-received:
				changed()
			case <-ctx.Done():
				return
			}
		}
	}()
}
