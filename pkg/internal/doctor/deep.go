package doctor

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

//go:embed trial
var trialFiles embed.FS

const trialBranch = "trial"

// Tools are what a throwaway sandbox is made with.
type Tools struct {
	Starter  *start.Starter
	Launcher *launcher.Launcher
	Remover  *teardown.Remover
}

// trial is a throwaway repository and its sandbox.
type trial struct {
	doctor *Doctor
	dir    string
	user   config.Config // of the user's own repository
	log    logTail

	tools     Tools
	link      *workspace.Link // nil until the sandbox has started
	startedAt time.Time
}

// proof is one step of a trial.
type proof struct {
	topic string
	run   func(context.Context) ([]Finding, error)
	// needsMount means that it has no meaning in copy mode.
	needsMount bool
	fix        string
}

// examineDeeply proves, in a throwaway sandbox, what every sandbox relies on.
func (d *Doctor) examineDeeply(ctx context.Context, report func(topic string, findings []Finding)) {
	if !d.engineAnswers {
		report("start", found(Skipped, "needs an engine"))
		return
	}
	report("system", d.describeSystem(ctx))
	t, unlock, err := d.newTrial(ctx)
	if err != nil {
		report("start", found(Problem, err.Error()))
		return
	}
	defer unlock()
	for _, step := range t.proofs() {
		if ctx.Err() == nil {
			report(step.topic, t.prove(ctx, step))
		}
	}
	done := d.Events.SlowStep("Removing the throwaway sandbox")
	err = t.remove(context.WithoutCancel(ctx))
	done()
	if err != nil {
		report("clean", found(Problem, err.Error(), "run `docker sandbox doctor --deep` again, which removes it first"))
	} else {
		report("clean", found(OK, "the throwaway sandbox and its repository are removed"))
	}
}

// newTrial places it inside the user's repository, where the engine must see what it sees of their sandboxes.
func (d *Doctor) newTrial(ctx context.Context) (_ *trial, unlock func(), err error) {
	t := &trial{doctor: d}
	var parent string
	if d.NoRepo == nil {
		parent = filepath.Join(d.States.Repo.CommonDir, "sandbox")
		t.user, _ = d.Starter.Trust.Config() // a fault in it has been reported
	} else if parent, err = store.CacheDir(); err != nil {
		return nil, nil, err
	}
	t.dir = filepath.Join(parent, "doctor")
	unlock, err = store.Lock(ctx, t.dir+".lock")
	return t, unlock, err
}

func (t *trial) prove(ctx context.Context, step proof) []Finding {
	switch {
	case t.link == nil && step.topic != "start":
		return found(Skipped, "needs a sandbox")
	case step.needsMount && t.link.Record().Mode != config.Mount:
		return found(Skipped, "copy mode has none")
	}
	t.log.take()
	done := t.doctor.Events.SlowStep("Checking %s", step.topic)
	findings, err := step.run(ctx)
	done()
	if err == nil {
		return findings
	}
	problem := Finding{Level: Problem, Text: err.Error()}
	if said := t.log.take(); said != "" {
		problem.Text += "\nBefore that:\n" + text.Indent(said)
	}
	if step.fix != "" {
		problem.Fixes = []string{step.fix}
	}
	return []Finding{problem}
}

// create makes the repository anew, after removing what a killed trial has left.
func (t *trial) create(ctx context.Context) error {
	if err := t.remove(ctx); err != nil {
		return err
	}
	files, _ := fs.Sub(trialFiles, "trial")
	if err := errors.Join(os.CopyFS(t.dir, files), t.configure("web")); err != nil {
		return err
	}
	repo := &git.Repo{Root: t.dir, GitDir: filepath.Join(t.dir, ".git")}
	if err := repo.Git(ctx, "init", "--quiet", "--template=", "--initial-branch=main").Run(); err != nil {
		return err
	}
	if err := t.open(ctx); err != nil {
		return err
	}
	repo = t.tools.Starter.Host.Repo
	if err := repo.Git(ctx, "add", "--all", "--force").Run(); err != nil {
		return err
	}
	return commit(ctx, repo, "Add the trial's files")
}

func (t *trial) open(ctx context.Context) error {
	repo, err := git.Open(ctx, t.dir)
	if err == nil {
		t.tools = t.doctor.ToolsFor(repo, &t.log)
	}
	return err
}

func commit(ctx context.Context, repo *git.Repo, subject string) error {
	const name, email = "docker sandbox doctor", "doctor@localhost"
	return repo.Git(ctx, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--message", subject).
		Env("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email).Run()
}

// configure writes a sandbox.yaml with the user's own choice of images and agent, and nothing else of theirs.
func (t *trial) configure(excluded ...string) error {
	type agent struct {
		Name    string `json:"name,omitempty"`
		Version string `json:"version,omitempty"`
	}
	images := map[string]string{}
	for name, value := range t.user.Variables {
		if strings.HasPrefix(name, "SANDBOX_") && strings.HasSuffix(name, "_IMAGE") {
			images[name] = value
		}
	}
	if t.link != nil {
		images["TRIAL_IMAGE"] = t.link.Record().ToolImage // it has Node
	}
	content, err := json.Marshal(struct {
		Template  string            `json:"template"`
		Compose   string            `json:"compose"`
		Exclude   []string          `json:"exclude,omitempty"`
		Variables map[string]string `json:"variables,omitempty"`
		Agent     agent             `json:"agent"`
		Worktrees string            `json:"worktrees"` // so that none is made in the user's default folder
	}{"minimal", "compose.yaml", excluded, images, agent{t.user.Agent.Name, t.user.Agent.Version}, git.WorktreesDir})
	return errors.Join(err, os.WriteFile(filepath.Join(t.dir, config.FileName), content, 0o644))
}

// bringUp starts the sandbox, or brings it in line with its definition.
func (t *trial) bringUp(ctx context.Context) error {
	request := start.Request{Branch: trialBranch, Engine: t.doctor.Engines.Current(), Yes: true, NoFetch: true}
	result, err := t.tools.Starter.Start(ctx, request)
	if result.Link != nil {
		result.Link.Close()
	}
	if err == nil {
		t.closeLink()
		t.link = result.Link
	}
	return err
}

func (t *trial) closeLink() {
	if t.link != nil {
		t.link.Close()
	}
}

func (t *trial) remove(ctx context.Context) error {
	t.closeLink()
	// Without its own .git, the folder would pass for a part of the user's repository.
	_, noRepository := os.Stat(filepath.Join(t.dir, ".git", "HEAD"))
	if noRepository == nil && t.open(ctx) == nil && t.tools.Starter.States.Exists(ctx, trialBranch) {
		everything := teardown.Options{Worktree: true, Images: true, Force: true, Yes: true}
		if err := t.tools.Remover.Clean(ctx, trialBranch, everything); err != nil {
			return fmt.Errorf("remove the throwaway sandbox in %s: %w", t.dir, err)
		}
	}
	return os.RemoveAll(t.dir)
}

// logTail keeps the end of what the operations have said.
type logTail struct {
	mu   sync.Mutex
	tail bounded.Tail
}

const logTailSize = 2000

func (l *logTail) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail.Limit = logTailSize
	return l.tail.Write(p)
}

// take returns only whole lines, since a part of a secret would not be recognised.
func (l *logTail) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	said := l.tail.String()
	if len(said) >= logTailSize-utf8.UTFMax {
		_, said, _ = strings.Cut(said, "\n")
	}
	l.tail = bounded.Tail{}
	return strings.TrimSpace(said)
}
