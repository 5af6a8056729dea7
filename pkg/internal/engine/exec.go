package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/pkg/stdcopy"
)

//go:embed kill.sh
var killScript string

// ExitError is a process that ended with a non-zero code.
type ExitError struct {
	Code        int
	OutOfMemory bool
}

func (e *ExitError) Error() string {
	if e.OutOfMemory {
		return fmt.Sprintf("exit code %d: it ran out of memory; raise limits.memory in sandbox.yaml, or the engine's memory", e.Code)
	}
	return fmt.Sprintf("exit code %d", e.Code)
}

// Killed reports whether the process got SIGKILL.
func (e *ExitError) Killed() bool { return e.Code == killedCode }

func (e *Engine) exitError(ctx context.Context, code int, containerID, execID string) error {
	if code == 0 {
		return nil
	}
	return &ExitError{Code: code, OutOfMemory: code == killedCode && e.ranOutOfMemory(ctx, containerID, execID)}
}

// Exec runs a process in a running container. If it is cut off, by ctx or by a
// closed output, it and its children are ended.
func (e *Engine) Exec(ctx context.Context, containerID string, p Process) error {
	marker := "SANDBOX_EXEC=" + rand.Text()
	p.Env = append(slices.Clone(p.Env), marker)
	ended, err := e.exec(ctx, containerID, p)
	if ended && errdefs.IsConflict(err) && e.awaitResumption(ctx, containerID) { // nothing has run yet
		ended, err = e.exec(ctx, containerID, p)
	}
	if !ended {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
		defer cancel()
		_, _ = e.exec(cleanup, containerID, Process{Args: []string{"sh", "-c", killScript, "kill", marker}, User: p.User})
	}
	return err
}

func (e *Engine) exec(ctx context.Context, containerID string, p Process) (ended bool, err error) {
	hasTTY := p.TTY != nil
	created, err := e.api.ContainerExecCreate(ctx, containerID, container.ExecOptions{
		Cmd: p.Args, Env: p.Env, User: p.User, Tty: hasTTY, ConsoleSize: p.consoleSize(), DetachKeys: noDetach,
		AttachStdin: p.Stdin != nil || hasTTY, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return true, err
	}
	connection, err := e.attach(ctx, func() (types.HijackedResponse, error) {
		return e.api.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{Tty: hasTTY, ConsoleSize: p.consoleSize()})
	})
	if err == nil {
		err = e.copyStreams(ctx, connection, p, func(ctx context.Context, size container.ResizeOptions) error {
			return e.api.ContainerExecResize(ctx, created.ID, size)
		})
	}
	for pause := time.Millisecond; err == nil; pause = min(2*pause, 200*time.Millisecond) {
		var inspected container.ExecInspect
		if inspected, err = e.api.ContainerExecInspect(ctx, created.ID); err == nil && !inspected.Running {
			return true, e.exitError(ctx, inspected.ExitCode, containerID, created.ID)
		}
		time.Sleep(pause) // its output can close before it exits
	}
	return false, err
}

// ExecUntilInputEnds is Exec for a process that ends when its input closes, and so never has to be killed.
func (e *Engine) ExecUntilInputEnds(ctx context.Context, containerID string, p Process) error {
	_, err := e.exec(ctx, containerID, p)
	return err
}

// Executor runs sync's commands in a container. They end when their input closes.
type Executor struct {
	Engine interface {
		ExecUntilInputEnds(ctx context.Context, containerID string, p Process) error
	}
	Container string
}

// Exec implements gitsync.Executor.
func (x Executor) Exec(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	process := Process{Args: args, Stdin: stdin, Stdout: stdout, Stderr: stderr}
	return x.Engine.ExecUntilInputEnds(ctx, x.Container, process)
}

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

// noDetach is a detach key sequence that nobody types. The default one begins with
// Ctrl-P, which the engine would then delay until the next key.
const noDetach = "ctrl-^,ctrl-],ctrl-^,ctrl-]"

// copyStreams copies a process's streams until its output ends or ctx is cancelled.
func (e *Engine) copyStreams(ctx context.Context, connection types.HijackedResponse, p Process, resize resizeFunc) error {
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

// killedCode is the exit code of a process that got SIGKILL.
const killedCode = 137

// ranOutOfMemory asks the engine's recent events, as a removed container can no longer
// be inspected and a running one does not say. With an execID, only events after its start count.
func (e *Engine) ranOutOfMemory(ctx context.Context, containerID, execID string) bool {
	ctx, stop := context.WithTimeout(ctx, 500*time.Millisecond) // the event can come after the exit
	defer stop()
	filter := filters.NewArgs(
		filters.Arg("container", containerID),
		filters.Arg("event", string(events.ActionOOM)),
		filters.Arg("event", string(events.ActionExecStart)),
	)
	messages, failures := e.api.Events(ctx, events.ListOptions{Since: "1", Filters: filter})
	started := execID == ""
	for {
		select {
		case message := <-messages:
			started = started || message.Actor.Attributes["execID"] == execID
			if started && message.Action == events.ActionOOM {
				return true
			}
		case <-failures:
			return false
		}
	}
}
