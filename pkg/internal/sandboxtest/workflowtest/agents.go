// Package workflowtest adds stand-ins for an agent and a forge to a sandboxtest.World.
// A package that uses it needs a TestMain that calls Isolate.
package workflowtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/attach"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// agentVariable matches those of the developer's variables that would move an agent's API or its folder.
var agentVariable = regexp.MustCompile(`^(ANTHROPIC|CLAUDE|CODEX|GEMINI|GOOGLE)_|_BASE_URL$`)

// Isolate is gittest.Isolate, without the developer's own keys and logins.
func Isolate(run func() int) int {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if agent.IsKey(name) || agentVariable.MatchString(name) || name == agent.LoginVariable {
			_ = os.Unsetenv(name)
		}
	}
	return gittest.Isolate(run)
}

// Agents stands in for the agents' images, containers and login volume.
// Set its fields only while no operation is under way, or from Act.
type Agents struct {
	// Act is what an agent's container does. Its result is how the container ends.
	Act func(Call) error
	// Logins is the content of the login volume.
	Logins agent.LoginFiles
	// Environment is the workspace's.
	Environment []string
	// LayerErr, if set, is why no agent can be added to an image.
	LayerErr error

	mu    sync.Mutex
	calls []Call
}

// Call is one run of an agent's container.
type Call struct {
	engine.OneOff
	Branch string
	Code   gittest.Dir // as the agent sees it
	// Stopped is closed when the launcher stops the container.
	Stopped <-chan struct{}
}

// File returns the content of a file that the container was given, or "".
func (c Call) File(path string) string {
	at := slices.IndexFunc(c.Files, func(file engine.File) bool { return file.Path == path })
	if at < 0 {
		return ""
	}
	source, _ := c.Files[at].Open() // they are all in memory
	content, _ := io.ReadAll(source)
	return string(content)
}

// Prompt returns what a headless agent is asked.
func (c Call) Prompt() string { return c.File("/sandbox/prompt") }

// Say prints a line.
func (c Call) Say(line string) error {
	_, err := fmt.Fprintln(c.Stdout, line)
	return err
}

// Finish gives the default signal that the task is complete.
func (c Call) Finish() error { return c.Say("<promise>COMPLETE</promise>") }

// Replay prints what a real CLI once did. name is that of a stream in agent/testdata.
func (c Call) Replay(name string) error {
	stream, err := os.ReadFile("../agent/testdata/" + name + ".jsonl")
	if err == nil {
		_, err = c.Stdout.Write(stream)
	}
	return err
}

// Hang does nothing until the container is stopped.
func (c Call) Hang() error {
	<-c.Stopped
	return context.Canceled
}

// InTurn returns an Act that takes the next of acts for each call, and fails when none is left.
func InTurn(acts ...func(Call) error) func(Call) error {
	return func(c Call) error {
		if len(acts) == 0 {
			return errors.New("the agent was started too often")
		}
		act := acts[0]
		acts = acts[1:]
		return act(c)
	}
}

// Replaying returns an Act that is Call.Replay.
func Replaying(name string) func(Call) error { return func(c Call) error { return c.Replay(name) } }

// Calls returns the runs since it was last called.
func (a *Agents) Calls() []Call {
	a.mu.Lock()
	defer a.mu.Unlock()
	calls := a.calls
	a.calls = nil
	return calls
}

// Launcher returns the real launcher, as one command would have it.
func (a *Agents) Launcher(w *sandboxtest.World) *launcher.Launcher {
	ops := w.Operations()
	return &launcher.Launcher{
		Trust: ops.Trust, Starter: ops.Starter, Logins: &launcher.Logins{Events: ops.Starter.Events},
		Follower: &attach.Follower{}, // it needs an engine only for develop.watch
		Connect: func(_ context.Context, sandbox state.Record) (launcher.Engine, error) {
			return &agentEngine{Engine: w.Engine, agents: a, branch: sandbox.Branch, code: w.Inside(sandbox)}, nil
		},
		ConnectPinner: func(context.Context, state.Record) (pathguard.Engine, error) { return nil, nil },
	}
}

// LoginEngine returns an engine for launcher.Login.
func (a *Agents) LoginEngine() launcher.LoginEngine {
	return &agentEngine{Engine: &sandboxtest.Engine{}, agents: a}
}

// agentEngine is the engine of one sandbox, as a launcher sees it.
type agentEngine struct {
	*sandboxtest.Engine
	agents *Agents
	branch string
	code   gittest.Dir
}

func (e *agentEngine) Run(ctx context.Context, container engine.OneOff) error {
	call := Call{OneOff: container, Branch: e.branch, Code: e.code, Stopped: ctx.Done()}
	e.agents.mu.Lock()
	e.agents.calls = append(e.agents.calls, call)
	e.agents.mu.Unlock()
	return e.agents.Act(call)
}

func (e *agentEngine) EnsureLayer(_ context.Context, layer engine.Layer) (string, error) {
	return layer.Name + " on " + layer.Base, e.agents.LayerErr
}

func (e *agentEngine) EnsureSharedVolume(context.Context, string) error { return nil }

func (e *agentEngine) ReadVolume(context.Context, engine.VolumeFiles) (map[string][]byte, error) {
	return e.agents.Logins, nil
}

func (e *agentEngine) Environment(context.Context, string) ([]string, error) {
	return e.agents.Environment, nil
}

// Exec fails the launcher's test for Alpine.
func (e *agentEngine) Exec(context.Context, string, engine.Process) error {
	return &engine.ExitError{Code: 1}
}

// ExecUntilInputEnds runs what works on the home folder. Anything else waits for calls of the agent, which never come.
func (e *agentEngine) ExecUntilInputEnds(ctx context.Context, containerID string, process engine.Process) error {
	if slices.Contains(process.Args, names.HomeDir) {
		return e.Engine.Exec(ctx, containerID, process)
	}
	if _, err := fmt.Fprintln(process.Stdout, "ready"); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, process.Stdin)
	return err
}
