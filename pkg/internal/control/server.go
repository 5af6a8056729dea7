// Package control serves the `sandbox` command that an agent has in its container, with which it
// sees and restarts the sandbox's services. Requests come through pipes in the workspace's HOME.
package control

import (
	"bufio"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

//go:embed host.sh
var hostScript string

//go:embed lifeline.sh
var lifelineScript string

//go:embed sandbox.sh
var sandboxScript []byte

const (
	// maxRequest is the most that one call of the agent's command may pass, in bytes.
	maxRequest = 1 << 20
	// maxParallel is how many calls are answered at once.
	maxParallel = 8
	// maxReport is the longest report of an agent's status, in bytes.
	maxReport = 256 << 10
)

var requestName = regexp.MustCompile(`^\w{8}$`)

// Engine runs the host's end of the pipes in the workspace.
type Engine interface {
	Exec(ctx context.Context, containerID string, p engine.Process) error
	ExecUntilInputEnds(ctx context.Context, containerID string, p engine.Process) error
}

// Sandbox is the sandbox as it is at the moment of a request.
type Sandbox interface {
	Record() state.Record
	Stack() services.Stack
}

// Restarter restarts services for a caller that is not trusted with the host's paths.
type Restarter interface {
	Restart(ctx context.Context, record state.Record, log io.Writer, services []string, build bool) error
}

// Server answers the `sandbox` command of one agent.
type Server struct {
	Engine    Engine
	Workspace string // its container
	Sandbox   Sandbox
	Restarter Restarter
	Events    event.Reporter
	// Report, if set, gets each report of the agent's status, in order.
	Report func([]byte)
}

// Serve adds the command to the agent's container, which has yet to start, and answers it until stop is called.
// It also makes that container end when this process does.
func (s *Server) Serve(ctx context.Context, container *engine.OneOff) (stop func()) {
	dir := names.HomeDir + "/.sandbox-" + rand.Text()
	container.Env = append(container.Env, "SANDBOX_CONTROL_DIR="+dir)
	command := engine.TextFile("/usr/local/bin/sandbox", 0o755, sandboxScript, names.User{})
	container.Files = append(container.Files, command)

	ctx, cancel := context.WithCancel(ctx)
	stdin, stdinWriter := io.Pipe() // the script listens until this closes
	stdout, stdoutWriter := io.Pipe()
	go func() {
		listen := engine.Process{Args: hostArgs("listen", dir), Stdin: stdin, Stdout: stdoutWriter}
		_ = stdoutWriter.CloseWithError(s.Engine.ExecUntilInputEnds(context.WithoutCancel(ctx), s.Workspace, listen))
	}()
	lines := bufio.NewScanner(stdout)
	if AwaitFirstLine(ctx, s.Events, names.Workspace, lines, stdout) {
		container.Args = append([]string{"sh", "-c", lifelineScript, "lifeline"}, container.Args...)
	} else if ctx.Err() == nil {
		s.Events.Warn("the agent's `sandbox` command will not work, as the workspace could not make its pipe")
	}
	go func() {
		var answers errgroup.Group
		answers.SetLimit(maxParallel)
		var report []byte
		for lines.Scan() {
			// A report comes in pieces that begin with "+", and a last one that begins with "=".
			switch line := lines.Text(); {
			case requestName.MatchString(line):
				answers.Go(func() error { return s.answer(ctx, dir+"/"+line) })
			case strings.HasPrefix(line, "+") && len(report) < maxReport:
				report = append(report, line[1:]...)
			case strings.HasPrefix(line, "=") && s.Report != nil:
				s.Report(append(report, line[1:]...))
				report = nil
			}
		}
	}()
	return func() {
		_ = stdout.Close()
		_ = stdinWriter.Close()
		cancel()
	}
}

// AwaitFirstLine reports whether a script in a service has printed a line, which says that it is ready.
// If that takes too long, or ctx ends, it closes output, which lines reads.
func AwaitFirstLine(
	ctx context.Context, events event.Reporter, service string, lines *bufio.Scanner, output io.Closer,
) bool {
	wait := deadline.Wait{For: service, Limit: time.Minute, Notify: func(notice string) { events.Say("%s", notice) }}
	ctx, done := wait.Start(ctx)
	defer done()
	defer context.AfterFunc(ctx, func() { _ = output.Close() })()
	return lines.Scan()
}

func hostArgs(action, path string) []string {
	return []string{"sh", "-c", hostScript, "control", action, path}
}

// answer reads the arguments in a request's folder, and writes the output and the exit code to its pipes.
func (s *Server) answer(ctx context.Context, request string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	script := func(action string, stdin io.Reader, stdout io.Writer) error {
		process := engine.Process{Args: hostArgs(action, request), Stdin: stdin, Stdout: stdout}
		return s.Engine.Exec(ctx, s.Workspace, process)
	}
	arguments := &bounded.Head{Limit: maxRequest}
	if err := script("read", nil, arguments); err != nil {
		return err
	}
	reply, output := io.Pipe()
	defer reply.Close()
	exitCode := make(chan int, 1)
	go func() {
		defer output.Close()
		exitCode <- s.execute(ctx, arguments, output)
	}()
	if err := script("output", reply, nil); err != nil {
		return err
	}
	_ = reply.Close()
	result := fmt.Sprintln(<-exitCode)
	// A caller that was killed never reads its pipe, and would hold one of the few places for good.
	defer time.AfterFunc(time.Minute, cancel).Stop()
	return script("code", strings.NewReader(result), nil)
}

// execute runs the command whose arguments each end in NUL, and returns its exit code.
func (s *Server) execute(ctx context.Context, arguments *bounded.Head, out io.Writer) int {
	if arguments.Overflowed() {
		fmt.Fprintf(out, "sandbox: the arguments are past the limit of %d MB\n", maxRequest>>20)
		return 1
	}
	args := strings.Split(strings.TrimSuffix(arguments.String(), "\x00"), "\x00")
	err := s.dispatch(ctx, args, out)
	if err == nil {
		return 0
	}
	if exit, exited := errors.AsType[*engine.ExitError](err); exited && args[0] == "exec" {
		if exit.OutOfMemory {
			fmt.Fprintln(out, "sandbox:", err)
		}
		return exit.Code
	}
	fmt.Fprintln(out, "sandbox:", err)
	return 1
}
