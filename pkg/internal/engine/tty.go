package engine

import (
	"context"
	"io"
	"time"

	"github.com/docker/docker/api/types/container"
)

// TTY is a terminal that a process in a container is connected to. Reads give the
// keys that are typed, and writes go to the screen.
type TTY interface {
	io.ReadWriter
	// Size returns the size in characters, or zeros if it is unknown.
	Size() (height, width uint)
	// Resized returns a channel that receives whenever the size may have changed, until ctx ends.
	Resized(ctx context.Context) <-chan struct{}
	// MakeRaw passes each key on as it is typed, with no echo and no signals, until restore is called.
	MakeRaw() (restore func(), err error)
}

// firstResizeRetries is how often the first resize is repeated, since the engine refuses it until the process runs.
const firstResizeRetries = 10

// resizeFunc sets the size of the terminal in a container.
type resizeFunc func(context.Context, container.ResizeOptions) error

// consoleSize returns the size of a process's terminal, or nil if it has none.
func (p Process) consoleSize() *[2]uint {
	if p.TTY == nil {
		return nil
	}
	height, width := p.TTY.Size()
	return &[2]uint{height, width}
}

// followSize gives the terminal in a container the size of tty, now and after each change, until ctx ends.
// Failures are dropped: a process that ends at once can no longer be resized.
func followSize(ctx context.Context, tty TTY, resize resizeFunc) {
	apply := func() error {
		height, width := tty.Size()
		if height == 0 && width == 0 {
			return nil
		}
		return resize(ctx, container.ResizeOptions{Height: height, Width: width})
	}
	resized := tty.Resized(ctx)
	err := apply()
	go func() {
		for retry := 1; err != nil && ctx.Err() == nil && retry <= firstResizeRetries; retry++ {
			time.Sleep(time.Duration(retry) * 10 * time.Millisecond)
			err = apply()
		}
		for {
			select {
			case <-resized:
				_ = apply()
			case <-ctx.Done():
				return
			}
		}
	}()
}
