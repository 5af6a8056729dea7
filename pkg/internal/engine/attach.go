package engine

import (
	"cmp"
	"context"
	"io"

	"github.com/docker/cli/cli/command/container"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/pkg/stdcopy"
)

// Process is a command to run in a container.
type Process struct {
	Args []string
	Env  []string
	User string

	Stdin          io.Reader // nil for none
	Stdout, Stderr io.Writer
	// Terminal connects the process to the user's terminal, in place of the streams.
	Terminal bool
}

// noDetach is a key sequence that nobody types. With the default one, the engine
// would hold back each Ctrl-P.
const noDetach = "ctrl-^,ctrl-],ctrl-^,ctrl-]"

func (e *Engine) consoleSize(p Process) *[2]uint {
	if !p.Terminal {
		return nil
	}
	height, width := e.cli.Out().GetTtySize()
	return &[2]uint{height, width}
}

// relay copies a process's streams until its output ends or ctx is cancelled.
func (e *Engine) relay(ctx context.Context, connection types.HijackedResponse, p Process, id string, isExec bool) error {
	defer connection.Close()
	guarded, release := e.watchdog.guard(ctx)
	defer release()
	defer context.AfterFunc(guarded, connection.Close)()
	if p.Terminal {
		in, out := e.cli.In(), e.cli.Out()
		p.Stdin, p.Stdout = in, out
		defer in.RestoreTerminal()
		defer out.RestoreTerminal()
		if err := cmp.Or(in.SetRawTerminal(), out.SetRawTerminal()); err != nil {
			return err
		}
		resizing, stop := context.WithCancel(guarded)
		defer stop()
		// A process that ends at once can no longer be resized, which is no news.
		if err := container.MonitorTtySize(resizing, silent{e.cli}, id, isExec); err != nil {
			return err
		}
	}
	if p.Stdin != nil {
		go func() {
			_, _ = io.Copy(connection.Conn, p.Stdin)
			_ = connection.CloseWrite()
		}()
	}
	err := demultiplex(p.Stdout, p.Stderr, connection.Reader, p.Terminal)
	return cmp.Or(ctx.Err(), context.Cause(guarded), err)
}

func demultiplex(stdout, stderr io.Writer, stream io.Reader, terminal bool) (err error) {
	if stdout == nil {
		stdout = io.Discard
	}
	if stderr == nil {
		stderr = io.Discard
	}
	if terminal {
		_, err = io.Copy(stdout, stream)
	} else {
		_, err = stdcopy.StdCopy(stdout, stderr, stream)
	}
	return err
}
