package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func missingRecord(file string) error { return fmt.Errorf("%s is missing", shortPath(file)) }

func shortPath(path string) string {
	dir, _ := os.Getwd()
	return text.ShortPath(dir, path)
}

// unusableRecord says what is wrong with a record, without the advice for other files.
func unusableRecord(file string, readErr error) error {
	if readErr == nil || errors.Is(readErr, store.ErrDamaged) {
		return fmt.Errorf("%s is %w", shortPath(file), store.ErrDamaged)
	}
	return readErr
}

// Repairable reports whether the sandbox has a Problem that the next command on it will mend.
func (s State) Repairable() bool {
	_, unreadable := errors.AsType[*fs.PathError](s.Problem)
	return s.Problem != nil && !unreadable && !errors.Is(s.Problem, store.ErrNewer)
}

// ProblemText describes the sandbox's Problem, with the way out.
func (s State) ProblemText() string {
	if s.Repairable() {
		return fmt.Sprintf("%v; `docker sandbox start -d %s` rebuilds it, and keeps the work and the data", s.Problem, text.Quote(s.Branch))
	}
	return s.Problem.Error()
}

var storedBranch = regexp.MustCompile(`"branch":\s*("(?:[^"\\]|\\.)+")`)

// guessState names a sandbox whose record cannot be read. If nothing tells its branch, its id stands in.
func guessState(ctx context.Context, repo *git.Repo, id string, problem error) State {
	state := State{ID: id, Project: names.Project(repo.Root, id), Repository: repo.CommonDir, Problem: problem}
	remains, _ := os.ReadFile(stateFile(repo.CommonDir, id))
	if match := storedBranch.FindSubmatch(remains); match != nil {
		_ = json.Unmarshal(match[1], &state.Branch)
	}
	if saved := loadSavedIfWhole(ctx, repo.CommonDir, id); saved != nil {
		state.Branch, state.Project = cmp.Or(state.Branch, saved.Services[names.Workspace].Labels[names.LabelBranch]), saved.Name
	}
	// The labels still have the old name after a rename, so the worktree that gave the id knows best.
	for folder, branch := range ourFolders(repo) {
		if names.ID(repo.Root, folder) == id && isFolderOf(ctx, repo, folder, branch) {
			state.Branch, state.FolderName = branch, folder
		}
	}
	state.Branch = cmp.Or(state.Branch, id)
	state.Folder = git.WorktreesDir + "/" + state.folderName()
	if host, held := claimOf(id); host != "" {
		state.Engine.Host, state.EngineID, state.Repository = host, held.EngineID, held.CommonDir
	}
	return state
}

// loadSavedIfWhole returns the saved Compose file, or nil if whatever hit the record has hit that too.
func loadSavedIfWhole(ctx context.Context, commonDir, id string) *types.Project {
	saved, err := project.LoadSaved(ctx, composeFile(commonDir, id))
	if err != nil || saved.Services[names.Workspace].Labels[names.LabelID] != id {
		return nil
	}
	return saved
}

// isOnEngine reports whether the engine has volumes of a sandbox that has no record.
func (s *Sandbox) isOnEngine(ctx context.Context) bool {
	endpoint := s.Engine
	if host, _ := claimOf(s.ID); host != "" {
		endpoint = s.Engines.EndpointAt(host)
	}
	e, err := s.Engines.Connect(ctx, endpoint)
	if err != nil {
		return false // nothing can be removed from there, either
	}
	volumes, _ := e.Volumes(ctx, s.Project)
	if len(volumes) > 0 {
		s.Engine = endpoint
	}
	return len(volumes) > 0
}

// repairRecord replaces a missing or damaged record. The damaged file is kept.
func (s *Sandbox) repairRecord(ctx context.Context) error {
	problem := s.Problem
	if !s.Repairable() {
		return fmt.Errorf("sandbox %q cannot be used: %w", s.Branch, problem)
	}
	if err := s.rebuildState(ctx); err != nil {
		return fmt.Errorf("%w, and cannot be rebuilt: %w", problem, err)
	}
	file := stateFile(s.Repo.CommonDir, s.ID)
	unlock, err := store.Lock(ctx, file+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if stored, _, _ := store.Read[State](file); stored.isWhole(s.ID) { // another command was quicker
		s.State = stored
		return nil
	}
	if _, err := store.SetAside(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if s.PostCreateDue {
		s.Events.Warn("%v; rebuilt it, but the engine has none of the sandbox's volumes", problem)
	} else {
		s.Events.Warn("%v; rebuilt it from the engine, which has the volumes of a sandbox in %s mode", problem, s.Mode)
	}
	return s.record()
}

// errEngineUnknown means that only the lost record could tell where the sandbox is.
var errEngineUnknown = errors.New("the engine has none of the sandbox's volumes, and may not be the one that it was made on; choose that one, with `docker --context NAME`")

// rebuildState works out from the engine, git and the saved Compose file all that
// sync, stop and clean need. The next start does the rest.
func (s *Sandbox) rebuildState(ctx context.Context) error {
	s.Engine = s.Engines.EndpointAt(s.Engine.Host)
	if e, err := s.Engines.Connect(ctx, s.Engines.Current()); err == nil {
		if volumes, _ := e.Volumes(ctx, s.Project); len(volumes) > 0 { // the user has chosen the right one
			s.Engine = s.Engines.Current()
		}
	}
	s.Repository, s.NamedAt, s.renamedFrom = s.Repo.CommonDir, time.Now().Unix(), ""
	s.Base, _ = s.BaseBranch(ctx) // a fault in sandbox.yaml must not keep the work from being saved
	if s.Base == "" {
		s.Base, _ = s.Repo.DefaultBase(ctx, s.Repo.Remote(""))
	}
	if err := s.findWorktree(ctx); err != nil {
		return err
	}
	e, containers, err := s.containers(ctx)
	if err != nil {
		return err
	}
	volumes, err := e.Volumes(ctx, s.Project)
	if err != nil {
		return err
	}
	identity, err := e.Identity(ctx)
	if err != nil {
		return err
	}
	if len(volumes) == 0 && identity != s.EngineID && gitsync.HasBegun(s.Dir()) {
		return fmt.Errorf("%w\n%s", errEngineUnknown, forgetAdvice(s.Branch))
	}
	access, err := e.Access(ctx)
	if err != nil {
		return err
	}
	s.EngineID = identity
	s.User, s.NoLabels, s.Problem = access.User, access.DisableSELinux, nil
	saved := loadSavedIfWhole(ctx, s.Repo.CommonDir, s.ID)
	s.Mode = modeOfVolumes(s.Project, volumes, saved)
	// Hooks that have seeded the data must not run over it again.
	empty := len(volumes) == 0
	s.IncludesDue, s.PostSyncInDue, s.PostCreateDue = empty, empty, empty
	s.describeFrom(ctx, saved, containers)
	return nil
}

func (s *Sandbox) findWorktree(ctx context.Context) error {
	s.setWorktree(s.Repo.Root, s.defaultWorktree())
	worktrees, err := s.Repo.Worktrees(ctx)
	if at := slices.IndexFunc(worktrees, func(w git.Worktree) bool { return w.Branch == s.Branch }); at >= 0 {
		s.setWorktree(s.Repo.Root, worktrees[at].Path)
	}
	return err
}

// modeOfVolumes tells the mode by the volume that holds the repository. saved, which
// may be nil, decides when both kinds or neither is there.
func modeOfVolumes(name string, volumes []string, saved *types.Project) config.Mode {
	mounted, copied := slices.Contains(volumes, repositoryMount(name, config.Mount).Source), slices.Contains(volumes, repositoryMount(name, config.Copy).Source)
	if mounted == copied && saved != nil {
		key, _ := names.RepositoryVolume(config.Copy)
		_, copied = saved.Volumes[key]
	}
	if copied {
		return config.Copy
	}
	return config.Mount
}

func repositoryMount(name string, mode config.Mode) engine.Mount {
	key, target := names.RepositoryVolume(mode)
	return engine.Mount{Source: name + "_" + key, Target: target}
}

// describeFrom takes the services, the image and the ports from the best source that is left.
func (s *Sandbox) describeFrom(ctx context.Context, saved *types.Project, containers []engine.Container) {
	if saved != nil {
		s.describe(saved)
		s.Ports, s.Subnets = project.SavedPorts(saved), project.SavedSubnets(saved)
	} else if generated, err := s.preview(ctx); err == nil {
		s.describe(generated)
	}
	for _, c := range containers {
		if !c.OneOff && !slices.Contains(s.Services, c.Service) {
			s.Services = append(s.Services, c.Service)
		}
		if !c.OneOff && c.Service == names.Workspace {
			s.Image = cmp.Or(s.Image, c.ImageID)
		}
	}
}
