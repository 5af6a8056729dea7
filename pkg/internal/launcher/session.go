package launcher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
	"time"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/attach"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/control"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

const briefingFile = "/sandbox/briefing.md"

// stopGrace is how long an agent that is cut off gets to save its conversation, and any login that it is renewing.
const stopGrace = 5 * time.Second

// Session is an agent that is ready to run in a running sandbox, any number of times.
type Session struct {
	Agent *agent.Adapter
	Link  *workspace.Link

	engine      Engine
	pinner      pathguard.Engine
	follower    *attach.Follower
	restarter   control.Restarter
	checkpoints *checkpoint.Automatic
	events      event.Reporter

	config     config.Config
	repository string // the main checkout
	workspace  string // its container
	image      string
	briefing   string
	zone       *time.Location // in which the agent tells the time
	// accountFiles are the workspace's, in which the user has an account.
	accountFiles []engine.File

	credentials  agent.Credentials
	transport    *http.Transport     // for the calls that go through the host
	logins       []agent.StoredLogin // as last seen
	secretValues []string
	secrets      secret.Set // of secretValues
}

// Settings returns the `agent` section of the sandbox's configuration.
func (s *Session) Settings() config.Agent { return s.config.Agent }

// Checkpoint takes an automatic one, and returns the sandbox's work. reason is such as "before round 2".
func (s *Session) Checkpoint(ctx context.Context, reason string) (gitsync.Snapshot, error) {
	return s.checkpoints.Take(ctx, reason)
}

// Briefing returns the text that tells the agent where it is.
func (s *Session) Briefing() string { return s.briefing }

// Secrets returns the values to hide in what the agent wrote. A renewed login adds to them.
func (s *Session) Secrets() secret.Set { return s.secrets }

func (s *Session) isAlpine(ctx context.Context) bool {
	test := engine.Process{Args: []string{"sh", "-c", "test -e /etc/alpine-release"}}
	return s.engine.Exec(ctx, s.workspace, test) == nil
}

// maxAccountFile is how much of each of those files is read, in bytes.
const maxAccountFile = 1 << 20

// readAccountFiles leaves out a file that the workspace lacks.
func (s *Session) readAccountFiles(ctx context.Context) {
	if record := s.Link.Record(); record.Mode != config.Mount || record.User.UID == 0 {
		return
	}
	for _, path := range []string{engine.AccountsFile, engine.GitSettingsFile} {
		content := bounded.Head{Limit: maxAccountFile}
		if s.engine.Exec(ctx, s.workspace, engine.Process{Args: []string{"cat", path}, Stdout: &content}) == nil {
			s.accountFiles = append(s.accountFiles, engine.TextFile(path, 0o644, []byte(content.String()), names.User{}))
		}
	}
}

// container returns the agent's container, connected to the streams of process.
func (s *Session) container(ctx context.Context, how agent.Invocation, process engine.Process) (engine.OneOff, error) {
	record := s.Link.Record()
	how.Unset, how.WorkDir, how.Tunnel = s.credentials.Unset, record.WorkDir, s.tunnelName()
	process.Args = append(s.Agent.Args(how), process.Args...)
	container, err := newContainer(ctx, s.engine, s.Agent, record.User, how, process)
	if err != nil {
		return container, err
	}
	container.Image, container.Platform, container.Beside = s.image, record.Platform, s.workspace
	if record.Mode == config.Mount {
		container.HostDir, container.OwnDirs = record.MountedFilesDir(), []string{names.OwnDir}
		container.Files = append(container.Files, s.accountFiles...)
	}
	if how.Tunnel != "" {
		container.Alongside = func(ctx context.Context, id string) { s.serveTunnel(ctx, id, how.Tunnel) }
	}
	container.Activity, container.Grace = activity.Own(ctx), stopGrace
	container.Env = append(container.Env, "SANDBOX_BRIEFING="+briefingFile)
	container.Files = append(container.Files, engine.TextFile(briefingFile, 0o644, []byte(s.briefing), names.User{}))
	container.Process = s.Link.InUsersZone(names.Workspace, container.Process)
	repl, hasREPL := nreplOf(record)
	if !hasREPL {
		return container, nil
	}
	tool, err := s.nodeTool("clj-nrepl-eval")
	container.Files = append(container.Files, tool)
	container.Env = append(container.Env, "NREPL_HOST="+repl.Service, fmt.Sprint("NREPL_PORT=", repl.Target))
	return container, err
}

// nodeTool returns one of our commands for the agent's PATH.
func (s *Session) nodeTool(name string) (engine.File, error) {
	script, err := fs.ReadFile(templates.FS, "agent-tools/"+name+".js")
	node := layerNode
	if s.Agent.IsCustom() {
		node = "/usr/bin/env node"
	}
	// An existing first line of this kind becomes a comment.
	script = fmt.Appendf(nil, "#!%s\n%s", node, bytes.Replace(script, []byte("#!"), []byte("//"), 1))
	return engine.TextFile("/usr/local/bin/"+name, 0o755, script, names.User{}), err
}

// runWithControl runs the agent's container, and meanwhile syncs and answers its `sandbox` command.
// report, if not nil, gets the reports of its status.
func (s *Session) runWithControl(ctx context.Context, container engine.OneOff, report func([]byte)) error {
	pinned, release, err := s.Link.Stack().PinWorkspace(ctx, s.pinner)
	if err != nil {
		return err
	}
	container.Mounts = append(container.Mounts, pinned...)
	release, started := sync.OnceFunc(release), container.Started
	defer release()
	container.Started = func() {
		release()
		if started != nil {
			started()
		}
	}

	server := &control.Server{
		Engine: s.engine, Workspace: s.workspace, Sandbox: s.Link, Restarter: s.restarter, Events: s.events, Report: report,
	}
	stopServing := server.Serve(ctx, &container)
	defer stopServing()
	follow := s.follower.WhileAttached
	if container.TTY != nil {
		follow = s.follower.WhileOnTerminal
	}
	return s.checkNotLost(ctx, follow(ctx, s.Link, func() error { return s.engine.Run(ctx, container) }))
}

// LostError means that the engine or the workspace went away under an agent.
type LostError struct{ cause error }

func (e *LostError) Error() string {
	return fmt.Sprintf("the sandbox went down under the agent, whose work is still in it: %v", e.cause)
}

// checkNotLost returns a *LostError if that is why the agent's container failed, and otherwise runErr.
func (s *Session) checkNotLost(ctx context.Context, runErr error) error {
	if runErr == nil || ctx.Err() != nil {
		return runErr
	}
	if _, lost := errors.AsType[*workspace.CoverLostError](runErr); lost {
		return &LostError{cause: runErr}
	}
	if _, err := s.Link.Stack().Running(ctx, names.Workspace); err != nil {
		return &LostError{cause: err}
	}
	return runErr
}
