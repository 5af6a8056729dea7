package teardown

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Options are the flags of clean.
type Options struct {
	Worktree bool
	Images   bool
	Force    bool
	Yes      bool // to ending a shell
	// Landed, if set, is a commit of the branch whose work the base has just got.
	Landed git.ID
}

// Clean removes a branch's sandbox with its data, after saving its work. A
// refusal comes before anything is removed.
func (r *Remover) Clean(ctx context.Context, branch string, options Options) error {
	unlock, err := r.States.LockSandbox(ctx, branch)
	if err != nil {
		return err
	}
	defer unlock()
	return r.cleanLocked(ctx, branch, options)
}

func (r *Remover) cleanLocked(ctx context.Context, branch string, options Options) error {
	record, found, err := r.Finder.OpenOrNew(ctx, branch, r.CurrentEngine())
	if err != nil && options.Force && record.Problem != nil && ctx.Err() == nil {
		// --force goes by the engine, so the work is still saved.
		if !record.Repairable() {
			record, err = r.Finder.Rebuild(ctx, record)
		}
		if err != nil && r.isOutOfReach(ctx, record, err) {
			r.Events.For(record.ID).Warn("%v\nOnly the record is removed; the worktree and whatever an engine has of project %s are left behind",
				err, record.Project)
			return r.deleteState(ctx, record)
		}
	}
	if err != nil {
		return err
	}
	if !found {
		return r.cleanLeftWorktree(ctx, record, options)
	}
	if record.Temporary {
		options.Worktree, options.Images = true, true
	}
	if options.Worktree, err = r.mayRemoveWorktree(ctx, record, options); err != nil {
		return err
	}
	err = r.Guard.Allow(ctx, activity.Disruption{
		Sandbox: record.ID, Branch: record.Branch, Doing: "removing the sandbox", NeedsForce: true, Force: options.Force, Yes: options.Yes,
	})
	if err != nil {
		return err
	}
	link := r.Links.Open(record)
	defer link.Close()
	if err := r.removeFromEngine(ctx, link, options); err != nil {
		return err
	}
	if options.Worktree {
		if err := link.Tree().Remove(ctx, options.Force, r.deleteAsRoot(record)); err != nil {
			return err
		}
	}
	return r.deleteState(ctx, record)
}

// isOutOfReach tells an engine that may be gone for good from the current one being down.
func (r *Remover) isOutOfReach(ctx context.Context, record state.Record, connectErr error) bool {
	_, replaced := errors.AsType[*services.OtherEngineError](connectErr)
	unknown := errors.Is(connectErr, lookup.ErrEngineUnknown)
	return ctx.Err() == nil && (replaced || unknown || record.Engine.Host != r.CurrentEngine().Host)
}

// mayRemoveWorktree keeps clean from deleting a worktree that another sandbox uses too.
func (r *Remover) mayRemoveWorktree(ctx context.Context, record state.Record, options Options) (bool, error) {
	if !options.Worktree || !record.OwnsWorktree() {
		return options.Worktree, nil
	}
	all, err := r.States.All(ctx)
	at := slices.IndexFunc(all, func(other state.Record) bool { return other.ID != record.ID && other.Worktree() == record.Worktree() })
	if err != nil || at < 0 {
		return true, err
	}
	folder, other := r.Events.Path(record.Worktree()), all[at].Branch
	if !options.Force && !record.Temporary {
		return false, fmt.Errorf("%s is also the worktree of sandbox %q; clean that first, or leave out --worktree", folder, other)
	}
	r.Events.For(record.ID).Say("Keeping branch %q and %s, which sandbox %q uses.", record.Branch, folder, other)
	return false, nil
}

// cleanLeftWorktree removes the worktree that an earlier clean kept. record is that of a new sandbox.
func (r *Remover) cleanLeftWorktree(ctx context.Context, record state.Record, options Options) error {
	if !options.Worktree || r.Host.Repo.CheckBranchName(ctx, record.Branch) != nil {
		return r.Finder.NotFound(ctx, record)
	}
	isLeft, err := r.Host.Tree(state.Unstored(record)).IsLeft(ctx)
	if err != nil {
		return err
	}
	if !isLeft {
		return r.Finder.NotFound(ctx, record)
	}
	if may, err := r.mayRemoveWorktree(ctx, record, options); err != nil || !may {
		return err
	}
	cfg, err := r.Trust.Config()
	if err != nil {
		return err
	}
	if record.Base, err = r.Host.BaseBranch(ctx, cfg); err != nil {
		return err
	}
	tree := r.Host.Tree(state.Unstored(record))
	if !options.Force {
		if err := tree.RefuseIfWorkWouldBeLost(ctx, options.Landed); err != nil {
			return err
		}
	}
	return tree.Remove(ctx, options.Force, r.deleteAsRoot(record))
}

func (r *Remover) removeFromEngine(ctx context.Context, link *workspace.Link, options Options) error {
	sandbox := link.Record()
	e, containers, err := r.engineAndContainers(ctx, link)
	if err != nil && options.Force && r.isOutOfReach(ctx, sandbox, err) {
		link.Events().Warn("the engine that was at %s is out of reach; whatever is there of project %s is left behind",
			sandbox.Engine.Host, sandbox.Project)
		return nil
	}
	if err != nil {
		return err
	}
	if options.Force {
		if err := gitsync.SetAsideNewerState(sandbox.Dir()); err != nil {
			return err
		}
	}
	err = stopWritersAndSave(ctx, e, link, containers, options.Force, func() error {
		if !options.Worktree || options.Force || sandbox.Temporary {
			return nil
		}
		return link.Tree().RefuseIfWorkWouldBeLost(ctx, options.Landed)
	})
	if err != nil {
		return err
	}
	defer r.Disk.Trim(ctx, sandbox.Engine)
	defer link.Events().Step("Removing %s", sandbox.Branch)()
	if err := e.Destroy(ctx, sandbox.Project); err != nil || !options.Images {
		return err
	}
	return r.Disk.RemoveImagesOf(ctx, sandbox)
}

// deleteAsRoot has a container do the deleting.
func (r *Remover) deleteAsRoot(sandbox state.Record) worktree.DeleteAsRoot {
	return func(ctx context.Context, folder string) error {
		if sandbox.Image == "" || sandbox.Engine.Remote() && sandbox.Mode == config.Copy {
			return errors.New(cannotDelete(folder, runtime.GOOS))
		}
		e, err := r.Connect(ctx, sandbox)
		if err != nil {
			return err
		}
		helperID, err := e.StartHelper(ctx, sandbox.Project, engine.Helper{
			Image: sandbox.Image, User: "0:0", DisableSELinux: sandbox.DisableSELinux,
			Mounts: []engine.Mount{{Source: folder, Target: "/trash", Bind: true}},
		})
		if err != nil {
			return err
		}
		err = e.Exec(ctx, helperID, engine.Process{Args: []string{"find", "/trash", "-mindepth", "1", "-delete"}, Stderr: r.Events})
		if err := errors.Join(err, e.Remove(ctx, helperID)); err != nil {
			return fmt.Errorf("%s (%w)", cannotDelete(folder, runtime.GOOS), err)
		}
		return nil
	}
}

func cannotDelete(folder, hostOS string) string {
	if hostOS == "darwin" { // Docker Desktop puts such an entry on each mount point inside a bind
		return fmt.Sprintf("%s may hold folders whose access list forbids deleting them; "+
			"run `chmod -RN %s` and try again, or delete it as root", folder, text.Quote(folder))
	}
	return folder + " holds files of another user; delete it as root"
}

// deleteState comes last, so that a clean that was cut short can run again.
func (r *Remover) deleteState(ctx context.Context, record state.Record) error {
	tree := r.Host.Tree(state.Unstored(record))
	if err := checkpoint.SaveCode(ctx, record, tree.Archive(), r.Events.For(record.ID)); err != nil {
		return err
	}
	if err := tree.Archive().Unpin(ctx); err != nil {
		return err
	}
	if checkout, _ := tree.Open(ctx); checkout != nil {
		checkout.UnlockIndex(record.ID) // no later sync would
	}
	// A claim that stays only keeps some ports from being used, and prune removes it.
	err := r.Claims.Release(ctx, record)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		r.Events.For(record.ID).Warn("the claim on the sandbox's ports stays: %v", err)
	}
	if decoy, err := record.PortDecoy(); err == nil {
		_ = os.Remove(decoy)
	}
	r.States.ForgetMountedWorktree(record)
	r.Guard.Store.Forget(record.ID)
	return r.States.Delete(record.ID)
}

// ClearTemporary makes way for a temporary sandbox that is to be made from
// checkout. An earlier one is cleaned, with its work saved; the user's own
// branch of that name is refused.
func (r *Remover) ClearTemporary(ctx context.Context, branch string, checkout *git.Repo) error {
	record, found, err := r.States.Find(ctx, branch)
	if err != nil {
		return err
	}
	if found && record.Temporary {
		if record.Worktree() == checkout.Root {
			return fmt.Errorf("this is the worktree of the temporary branch %q; run this from your own checkout", branch)
		}
		return r.Clean(ctx, branch, Options{})
	}
	tip, err := r.Host.Repo.Resolve(ctx, git.BranchRef(branch))
	if err == nil && (found || tip != "") {
		err = fmt.Errorf("branch %q is needed for a temporary sandbox, but is yours; rename it", branch)
	}
	return err
}

// Discard removes a temporary sandbox that nobody has worked in, and saves nothing.
func (r *Remover) Discard(ctx context.Context, link *workspace.Link) error {
	sandbox := link.Record()
	e, err := r.Connect(ctx, sandbox)
	if err != nil {
		return err
	}
	link.Close()
	if err := e.Destroy(ctx, sandbox.Project); err != nil {
		return err
	}
	if err := r.Disk.RemoveImagesOf(ctx, sandbox); err != nil {
		return err
	}
	if err := link.Tree().Discard(ctx, r.deleteAsRoot(sandbox)); err != nil {
		return err
	}
	return r.deleteState(ctx, sandbox)
}
