package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/docker/cli/cli/streams"
	signals "github.com/moby/sys/signal"
)

// sizePollInterval is how often the terminal's size is read on Windows, which has no signal for a change.
const sizePollInterval = 250 * time.Millisecond

// userTTY is the user's terminal, as an engine.TTY.
type userTTY struct {
	in  *streams.In
	out *streams.Out
}

func (t userTTY) Read(p []byte) (int, error)  { return t.in.Read(p) }
func (t userTTY) Write(p []byte) (int, error) { return t.out.Write(p) }
func (t userTTY) Size() (height, width uint)  { return t.out.GetTtySize() }

func (t userTTY) MakeRaw() (restore func(), err error) {
	// On Unix both streams are one device, so they are restored in reverse order.
	restore = func() {
		t.out.RestoreTerminal()
		t.in.RestoreTerminal()
	}
	if err := cmp.Or(t.in.SetRawTerminal(), t.out.SetRawTerminal()); err != nil {
		restore()
		return nil, err
	}
	return restore, nil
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
