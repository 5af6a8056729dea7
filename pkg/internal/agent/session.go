package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	templates "github.com/docker-sandbox/docker-sandbox/compose-templates"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

const briefingFile = "/sandbox/briefing.md"

// Session is an agent that is ready to run in a running sandbox.
type Session struct {
	Agent
	Sandbox *sandbox.Sandbox

	config    config.Config
	engine    *engine.Engine
	workspace string
	image     string
	briefing  string

	credentials  credentials
	logins       []storedLogin // as last seen
	secretValues []string
	secrets      secret.Set // of secretValues
}

// Open readies the agent's image for s. With fresh, the agent is installed anew.
func (a Agent) Open(ctx context.Context, s *sandbox.Sandbox, fresh bool) (_ *Session, err error) {
	session := &Session{Agent: a, Sandbox: s}
	if session.config, err = s.Config(); err != nil {
		return nil, err
	}
	if session.engine, session.workspace, err = s.Running(ctx, names.Workspace); err != nil {
		return nil, err
	}
	environment, err := session.engine.Environment(ctx, session.workspace)
	if err != nil {
		return nil, err
	}
	session.warnOfExposedKeys()
	session.briefing = briefing(s.State, environment)
	notAlpine := session.engine.Exec(ctx, session.workspace, engine.Process{Args: []string{"sh", "-c", "test -e /etc/alpine-release"}})
	session.image, err = a.image(ctx, session.engine, layerOptions{base: s.Image, musl: notAlpine == nil, variables: session.config.Variables, fresh: fresh})
	if err != nil {
		return nil, err
	}
	if err := session.prepareCredentials(ctx, parseVariables(environment)); err != nil {
		return nil, err
	}
	return session, nil
}

// Interact hands the user's streams to the agent, with process.Args after its own.
// Work is synced both ways first, and out however the agent ends.
func (s *Session) Interact(ctx context.Context, process engine.Process) error {
	if _, err := s.Sandbox.Meet(ctx); err != nil {
		return err
	}
	if err := s.Sandbox.PostSyncInIfAlone(ctx); err != nil {
		return err
	}
	denied := s.Sandbox.WatchDenials(ctx)
	inside, closePass, err := s.openPass(ctx)
	if err != nil {
		return err
	}
	defer closePass()
	run, err := s.oneOff(ctx, invocation{variables: inside}, process)
	if err != nil {
		return err
	}
	runErr := s.attend(ctx, run)
	if advice := gateway.Advice(denied()); advice != "" {
		s.Sandbox.Events.Say("%s", advice)
	}
	_, syncErr := s.Sandbox.SyncOut(context.WithoutCancel(ctx))
	if runErr != nil && syncErr != nil {
		s.Sandbox.Events.Warn("%v", syncErr)
		return runErr
	}
	return errors.Join(runErr, syncErr)
}

// oneOff returns the agent's container, connected to the streams of process.
func (s *Session) oneOff(ctx context.Context, how invocation, process engine.Process) (engine.OneOff, error) {
	args := process.Args
	how.model, how.briefing, how.unset = s.model, s.briefing, s.credentials.unset
	if s.command == nil {
		args = append(s.args(how), args...)
	}
	run, err := s.container(ctx, s.engine, s.Sandbox.User, how, args)
	if err != nil {
		return run, err
	}
	process.Args, process.Env = run.Args, slices.Concat(run.Env, process.Env, []string{"SANDBOX_BRIEFING=" + briefingFile})
	run.Process, run.Image, run.Beside = process, s.image, s.workspace
	run.Files = append(run.Files, engine.TextFile(briefingFile, 0o644, []byte(s.briefing), names.User{}))
	if repl, ok := nreplOf(s.Sandbox.State); ok {
		tool, err := s.nodeTool("clj-nrepl-eval")
		run.Files = append(run.Files, tool)
		run.Env = append(run.Env, "NREPL_HOST="+repl.Service, fmt.Sprint("NREPL_PORT=", repl.Target))
		return run, err
	}
	return run, nil
}

// nodeTool returns one of our commands for the agent's PATH.
func (s *Session) nodeTool(name string) (engine.File, error) {
	script, err := fs.ReadFile(templates.FS, "agent-tools/"+name+".js")
	node := layerNode
	if s.command != nil {
		node = "/usr/bin/env node"
	}
	// An existing first line of this kind becomes a comment.
	return engine.TextFile("/usr/local/bin/"+name, 0o755, fmt.Appendf(nil, "#!%s\n%s", node, bytes.Replace(script, []byte("#!"), []byte("//"), 1)), names.User{}), err
}
