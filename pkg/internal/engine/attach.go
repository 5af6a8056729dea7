package engine

import (
	"cmp"
	"context"
	"io"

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
	// TTY, if set, is the process's terminal, and takes the place of the streams.
	TTY TTY
}

// noDetach is a key sequence that nobody types. With the default one, the engine
// would hold back each Ctrl-P.
const noDetach = "ctrl-^,ctrl-],ctrl-^,ctrl-]"

// relay copies a process's streams until its output ends or ctx is cancelled.
func (e *Engine) relay(ctx context.Context, connection types.HijackedResponse, p Process, resize resizeFunc) error {
	defer connection.Close()
	guarded, release := e.watchdog.guard(ctx)
	defer release()
	defer context.AfterFunc(guarded, connection.Close)()
	if p.TTY != nil {
		p.Stdin, p.Stdout = p.TTY, p.TTY
		restore, err := p.TTY.MakeRaw()
		if err != nil {
			return err
		}
		defer restore()
		resizing, stop := context.WithCancel(guarded)
		defer stop()
		followSize(resizing, p.TTY, resize)
	}
	if p.Stdin != nil {
		go func() {
			_, _ = io.Copy(connection.Conn, p.Stdin)
			_ = connection.CloseWrite()
		}()
	}
	err := demultiplex(p.Stdout, p.Stderr, connection.Reader, p.TTY != nil)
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
