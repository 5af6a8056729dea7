package agent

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
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

//go:embed desk.sh
var deskScript string

//go:embed sandbox.sh
var sandboxScript []byte

// maxRequest is the most that one call of the agent's command may pass, in bytes.
const maxRequest = 1 << 20

var requestName = regexp.MustCompile(`^\w{8}$`)

// attend runs the agent's container, and meanwhile syncs and answers its `sandbox` command.
func (s *Session) attend(ctx context.Context, run engine.OneOff) error {
	pinned, release, err := s.Sandbox.PinWorkspace(ctx, s.engine)
	if err != nil {
		return err
	}
	run.Mounts, run.Started = append(run.Mounts, pinned...), sync.OnceFunc(release)
	defer run.Started()
	dir := names.HomeDir + "/.sandbox-" + rand.Text()
	run.Env = append(run.Env, "SANDBOX_DESK="+dir)
	run.Files = append(run.Files, engine.TextFile("/usr/local/bin/sandbox", 0o755, sandboxScript, names.User{}))

	serving, stop := context.WithCancel(ctx)
	defer stop()
	lifeline, held := io.Pipe()
	defer held.Close()
	requests, nameWriter := io.Pipe()
	defer requests.Close()
	go func() {
		err := engine.Executor{Engine: s.engine, Container: s.workspace}.Exec(context.WithoutCancel(ctx), deskArgs("listen", dir), lifeline, nameWriter, nil)
		_ = nameWriter.CloseWithError(err)
	}()
	lines := bufio.NewScanner(requests)
	if !s.awaitReady(ctx, names.Workspace, lines, requests) && ctx.Err() == nil {
		s.Sandbox.Events.Warn("the agent's `sandbox` command will not work, as the workspace could not make its pipe")
	}
	go func() {
		var answers errgroup.Group
		answers.SetLimit(8)
		for lines.Scan() {
			if name := lines.Text(); requestName.MatchString(name) {
				answers.Go(func() error { return s.answer(serving, dir+"/"+name) })
			}
		}
	}()
	return s.Sandbox.Following(ctx, run.TTY != nil, func() error { return s.engine.Run(ctx, run) })
}

// awaitReady reports whether a script in a service has printed its first line. If that
// takes too long, or ctx ends, it closes output, which lines reads.
func (s *Session) awaitReady(ctx context.Context, service string, lines *bufio.Scanner, output io.Closer) bool {
	ctx, done := deadline.Wait{For: service, Limit: time.Minute, Notify: func(notice string) { s.Sandbox.Events.Say("%s", notice) }}.Start(ctx)
	defer done()
	defer context.AfterFunc(ctx, func() { _ = output.Close() })()
	return lines.Scan()
}

func deskArgs(action, path string) []string {
	return []string{"sh", "-c", deskScript, "desk", action, path}
}

func (s *Session) answer(ctx context.Context, request string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	desk := func(action string, stdin io.Reader, stdout io.Writer) error {
		return s.engine.Exec(ctx, s.workspace, engine.Process{Args: deskArgs(action, request), Stdin: stdin, Stdout: stdout})
	}
	arguments := &bounded.Head{Limit: maxRequest}
	if err := desk("read", nil, arguments); err != nil {
		return err
	}
	reply, output := io.Pipe()
	defer reply.Close()
	code := make(chan int, 1)
	go func() {
		defer output.Close()
		err := fmt.Errorf("the arguments are past the limit of %d MB", maxRequest>>20)
		if !arguments.Overflowed() {
			err = s.serve(ctx, strings.Split(strings.TrimSuffix(arguments.String(), "\x00"), "\x00"), output)
		}
		if exit, ok := errors.AsType[*engine.ExitError](err); ok {
			if exit.OutOfMemory {
				fmt.Fprintln(output, "sandbox:", err)
			}
			code <- exit.Code
		} else if err != nil {
			fmt.Fprintln(output, "sandbox:", err)
			code <- 1
		} else {
			code <- 0
		}
	}()
	if err := desk("output", reply, nil); err != nil {
		return err
	}
	_ = reply.Close()
	result := fmt.Sprintln(<-code)
	// A caller that was killed never reads its pipe, and would hold one of the few places for good.
	defer time.AfterFunc(time.Minute, cancel).Stop()
	return desk("code", strings.NewReader(result), nil)
}
