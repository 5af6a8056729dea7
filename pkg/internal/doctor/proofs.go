package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

const (
	// coverTime is how long the cover must last. Where a file share drops it, that takes about a second.
	coverTime = 3 * time.Second
	// portTime is how long the service may take to listen.
	portTime = 30 * time.Second

	useCopyMode = "set `workspace: {mode: copy}` in sandbox.yaml"
)

func (t *trial) proofs() []proof {
	return []proof{
		{topic: "start", run: t.proveStart},
		{topic: "bind", run: t.proveBind, needsMount: true, fix: "share the repository with the engine, or " + useCopyMode},
		{topic: "ownership", run: t.proveOwnership, needsMount: true, fix: useCopyMode},
		{
			topic: "cover", run: t.proveCover, needsMount: true,
			fix: "in Docker Desktop for Mac, choose the Apple Virtualization framework; or " + useCopyMode,
		},
		{topic: "sync-out", run: t.proveCommitOut},
		{topic: "sync-in", run: t.proveCommitIn},
		{topic: "agent", run: t.proveAgent},
		{topic: "build", run: t.proveBuild, fix: "check that `docker build` works, and see `docker buildx ls`"},
		{topic: "port", run: t.provePort, fix: "check that `docker run --publish` works, and that no VPN or firewall is in its way"},
	}
}

// sh runs a script in the workspace, and returns its trimmed output.
func (t *trial) sh(ctx context.Context, script string) (string, error) {
	output := bounded.Head{Limit: 4096}
	process := engine.Process{Args: []string{"sh", "-ec", script}, Stdout: &output, Stderr: &t.log}
	err := t.link.Stack().Exec(ctx, names.Workspace, process)
	if _, exited := errors.AsType[*engine.ExitError](err); exited {
		err = fmt.Errorf("`%s` failed in the sandbox with %w", script, err)
	}
	return strings.TrimSpace(output.String()), err
}

// expect runs a script, which must print want.
func (t *trial) expect(ctx context.Context, script, want string) error {
	got, err := t.sh(ctx, script)
	if err == nil && got != want {
		return fmt.Errorf("`%s` printed %q in the sandbox, and not %q", script, got, want)
	}
	return err
}

func (t *trial) inWorktree(name string) string {
	return filepath.Join(t.link.Record().Worktree(), name)
}

func (t *trial) proveStart(ctx context.Context) ([]Finding, error) {
	began := time.Now()
	if err := t.create(ctx); err != nil {
		return nil, fmt.Errorf("make a throwaway repository: %w", err)
	}
	if err := t.bringUp(ctx); err != nil {
		return nil, err
	}
	t.startedAt = time.Now()
	mode := t.link.Record().Mode
	started := fmt.Sprintf("a throwaway sandbox started in %s mode, in %.1f s", mode, time.Since(began).Seconds())
	if mode != config.Mount {
		return found(Warning, started+"; the engine does not see the files in "+t.dir,
			"for mount mode, share the repository with the engine, as in Docker Desktop's or Colima's settings"), nil
	}
	return found(OK, started), nil
}

func (t *trial) proveBind(ctx context.Context) ([]Finding, error) {
	if err := os.WriteFile(t.inWorktree("from-host"), []byte("host"), 0o644); err != nil {
		return nil, err
	}
	if err := t.expect(ctx, "cat from-host; printf sandbox >from-sandbox", "host"); err != nil {
		return nil, err
	}
	if content, _ := os.ReadFile(t.inWorktree("from-sandbox")); string(content) != "sandbox" {
		return nil, errors.New("a file that the sandbox wrote is not in the host's worktree")
	}
	return found(OK, "each side reads a file that the other has just written"), nil
}

func (t *trial) proveOwnership(ctx context.Context) ([]Finding, error) {
	if _, err := t.sh(ctx, `echo >>serve.js; mkdir made; echo >made/file; touch "$HOME/file"`); err != nil {
		return nil, err
	}
	// Only its owner can change a file's mode.
	if err := errors.Join(os.Chmod(t.inWorktree("made/file"), 0o600), os.RemoveAll(t.inWorktree("made"))); err != nil {
		return nil, fmt.Errorf("the files that the sandbox makes are not yours: %w", err)
	}
	user := t.link.Record().User
	return found(OK, fmt.Sprintf("as user %s, the sandbox can edit your files, and those that it makes are yours", user)), nil
}

func (t *trial) proveCover(ctx context.Context) ([]Finding, error) {
	if err := deadline.Sleep(ctx, coverTime-time.Since(t.startedAt)); err != nil {
		return nil, err
	}
	if err := t.expect(ctx, "cat .git; ! touch .git 2>/dev/null || echo writable", names.GitCoverLine); err != nil {
		return nil, fmt.Errorf("the mount over the worktree's .git has gone: %w", err)
	}
	return found(OK, fmt.Sprintf("the worktree's .git is still covered and read-only after %v", coverTime)), nil
}

func (t *trial) proveCommitOut(ctx context.Context) ([]Finding, error) {
	made, err := t.sh(ctx, "echo >committed; git add --all; git commit --quiet --message Inside; git rev-parse HEAD")
	if err != nil {
		return nil, err
	}
	if _, err := t.link.SyncOut(ctx); err != nil {
		return nil, err
	}
	if tip, err := t.link.Tree().Tip(ctx); err != nil || string(tip) != made {
		return nil, errors.Join(errors.New("a commit made in the sandbox has not reached the host's branch"), err)
	}
	return found(OK, "a commit made in the sandbox reached the host's branch"), nil
}

func (t *trial) proveCommitIn(ctx context.Context) ([]Finding, error) {
	worktree, err := t.link.Tree().Open(ctx)
	if worktree == nil {
		return nil, errors.Join(errors.New("the worktree is gone"), err)
	}
	if err := commit(ctx, worktree, "Outside"); err != nil {
		return nil, err
	}
	if _, err := t.link.SyncIn(ctx, workspace.SyncInOptions{}); err != nil {
		return nil, err
	}
	return found(OK, "a commit made on the host reached the sandbox"), t.expect(ctx, "git log -1 --format=%s", "Outside")
}

func (t *trial) proveAgent(ctx context.Context) ([]Finding, error) {
	if len(t.user.Agent.Command) > 0 {
		return found(Skipped, "agent.command needs no layer"), nil
	}
	chosen, err := t.tools.Launcher.Choose(launcher.Choice{}, 0)
	if err != nil {
		return nil, err
	}
	session, err := t.tools.Launcher.Open(ctx, chosen, t.link, false)
	if err != nil {
		return nil, err
	}
	version := bounded.Head{Limit: 4096}
	agentErr, err := session.Interact(ctx, engine.Process{Args: []string{"--version"}, Stdout: &version, Stderr: &t.log}, false)
	if err := errors.Join(agentErr, err); err != nil {
		return nil, fmt.Errorf("run %s: %w", chosen.Name(), session.Secrets().HideError(err))
	}
	return found(OK, fmt.Sprintf("the layer of %s is built, and it runs in a container of its own: %s",
		chosen.Name(), text.OneLine(version.String(), 60))), nil
}

func (t *trial) proveBuild(ctx context.Context) ([]Finding, error) {
	if err := t.configure(); err != nil {
		return nil, err
	}
	return found(OK, "a service was built from a Dockerfile by your default builder, and started"), t.bringUp(ctx)
}

func (t *trial) provePort(ctx context.Context) ([]Finding, error) {
	record := t.link.Record()
	switch {
	case len(record.Ports) == 0:
		return found(Skipped, "needs the built service"), nil
	case record.Engine.Remote():
		return found(Skipped, "ports are on the engine's machine"), nil
	}
	url := fmt.Sprintf("http://%s:%d", names.Loopback, record.Ports[0].Published)
	limited, cancel := context.WithTimeout(ctx, portTime)
	defer cancel()
	for {
		err := askService(limited, url)
		if err == nil {
			return found(OK, "that service answers at "+url), nil
		}
		if deadline.Sleep(limited, 200*time.Millisecond) != nil {
			return nil, fmt.Errorf("that service gave no answer at %s within %v: %w", url, portTime, err)
		}
	}
}

func askService(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(io.LimitReader(response.Body, 100)); string(body) != trialBranch {
		return errors.New("another program answers there")
	}
	return nil
}
