package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// In mount mode, a read-only file covers the worktree's .git in each container. That mount goes away if the host
// replaces the file, and some file shares drop it. The sandbox can then write the file that the host's git follows.
// So we look from both sides and, when the cover is gone, stop those containers and restore the file.

//go:embed check-cover.sh
var checkCoverScript string

// uncoveredCode is that script's exit code for a lost cover.
const uncoveredCode = 86

// The files of the sandbox's state folder.
const (
	stampFile = "git-file-stamp" // the git.GitFile.Stamp at the last look inside; missing after a stop
	lossFile  = "cover-lost"     // has a new text after each loss, for the commands that it has cut off
)

// connectLimit keeps an engine that does not answer from holding up a command that may not need it.
const connectLimit = 5 * time.Second

// CoverLostError means that a sandbox's containers have been stopped, since they could write the host's .git file.
type CoverLostError struct{ Branch string }

func (e *CoverLostError) Error() string {
	return fmt.Sprintf("sandbox %q lost the mount that keeps it from the worktree's .git, so the containers "+
		"with the code were stopped, and that file was restored. No work is lost; "+
		"`docker sandbox start -d %s` mounts it again.\nIf this recurs, use copy mode or, "+
		"in Docker Desktop for Mac, choose the Apple Virtualization framework", e.Branch, text.Quote(e.Branch))
}

// CheckGitFiles looks at the host's .git of every sandbox that has been mounted. It needs
// the engine only for a file that has changed. It warns of what it finds, and the command goes on.
func (l *Linker) CheckGitFiles(ctx context.Context) {
	records := l.States.Stored(ctx)
	if len(records) == 0 {
		return
	}
	files := l.Host.Repo.GitFiles()
	for _, record := range records {
		l.Open(record).checkGitFile(ctx, files)
	}
}

// CheckGitFile is CheckGitFiles for one sandbox.
func (l *Link) CheckGitFile(ctx context.Context) { l.checkGitFile(ctx, l.linker.Host.Repo.GitFiles()) }

func (l *Link) checkGitFile(ctx context.Context, files map[string]git.GitFile) {
	file, isMounted := l.mountedGitFile(files)
	if !isMounted {
		return
	}
	if stamp := l.readState(stampFile); !file.IsRight() || stamp != "" && stamp != file.Stamp() {
		l.CheckCover(ctx)
	}
}

// CheckCover is CheckGitFile that always looks inside the containers too. It reports whether it has had to act.
func (l *Link) CheckCover(ctx context.Context) (wasLost bool) {
	lost := l.checkCover(ctx)
	if lost != nil {
		l.events.Warn("%v", lost)
	}
	return lost != nil
}

// checkCover returns the result of stopAndRestore, or nil if that was not needed.
func (l *Link) checkCover(ctx context.Context) error {
	file, isMounted := l.mountedGitFile(l.linker.Host.Repo.GitFiles())
	if !isMounted || !file.HasWorktree() {
		return nil
	}
	stamp, isRight, wasStopped := file.Stamp(), file.IsRight(), l.readState(stampFile) == ""
	if isRight || wasStopped {
		// A command that needs the engine will say what is wrong with that.
		e, containers, err := l.coveredContainersSoon(ctx)
		if err != nil || len(containers) == 0 && wasStopped {
			return nil
		}
		if isRight && !isAnyUncovered(ctx, e, containers) {
			l.writeState(stampFile, stamp)
			return nil
		}
	}
	return l.stopAndRestore(ctx, file)
}

// BeginCoverCheck runs CheckCover beside other work. await may be called any number of times.
// Where only the workspace has the worktree, it waits instead: after a sync, that sync's exec can look at no cost.
func (l *Link) BeginCoverCheck(ctx context.Context) (await func() (wasLost bool)) {
	covers := l.Record().GitCovers
	syncCanLook := len(covers) == 1 && len(covers[names.Workspace]) == 1
	await = sync.OnceValue(func() bool {
		if syncCanLook && l.syncer != nil && l.syncer.GitFileLine(ctx) == names.GitCoverLine {
			return false
		}
		return l.CheckCover(ctx)
	})
	if !syncCanLook {
		go await()
	}
	return await
}

// Unmounted is for when the sandbox's containers are gone, and CheckGitFile has followed their end.
// Until the next start, whatever happens to the worktree's folder is the user's doing.
func (l *Link) Unmounted() {
	_ = os.Remove(filepath.Join(l.Record().Dir(), stampFile))
	l.linker.States.ForgetMountedWorktree(l.Record())
}

func (l *Link) mountedGitFile(files map[string]git.GitFile) (_ git.GitFile, isMounted bool) {
	record := l.Record()
	file, isKnown := files[record.Worktree()]
	_, neverMounted := os.Lstat(record.GitCover())
	return file, isKnown && neverMounted == nil
}

func (l *Link) readState(name string) string {
	content, _ := os.ReadFile(filepath.Join(l.Record().Dir(), name))
	return string(content)
}

// writeState may fail, which costs only a later look or a fuller message. It revives no sandbox that was cleaned.
func (l *Link) writeState(name, content string) {
	if _, err := os.Lstat(l.Record().GitCover()); err == nil {
		_ = store.WriteFile(filepath.Join(l.Record().Dir(), name), []byte(content), 0o600)
	}
}

// coveredContainer is a running container that can write to the worktree.
type coveredContainer struct {
	id, service string
	covers      []string
}

func (l *Link) coveredContainers(ctx context.Context) (Engine, []coveredContainer, error) {
	e, err := l.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	record := l.Record()
	byService := record.GitCovers
	if byService == nil { // as in a record of the first release, or a damaged one
		byService = map[string][]string{names.Workspace: {names.CodeDir + "/.git"}}
		if saved := record.SavedProjectIfWhole(ctx); saved != nil {
			maps.Copy(byService, project.GitCovers(saved, record.GitCover()))
		}
	}
	containers, err := e.LiveContainers(ctx, record.Project)
	var covered []coveredContainer
	for _, c := range containers {
		// A helper has the workspace's labels, and not its mounts.
		covers := slices.DeleteFunc(slices.Clone(byService[c.Service]), func(cover string) bool {
			return !slices.Contains(c.MountTargets, cover)
		})
		if len(covers) > 0 {
			covered = append(covered, coveredContainer{id: c.ID, service: c.Service, covers: covers})
		}
	}
	return e, covered, err
}

// isUncovered looks once, and again for each line of again, which may be nil.
// It says no if it cannot tell, as in an image with no shell.
func (c coveredContainer) isUncovered(ctx context.Context, e Engine, again io.Reader) bool {
	args := append([]string{"sh", "-c", checkCoverScript, "check-cover", names.GitCoverLine}, c.covers...)
	err := e.ExecUntilInputEnds(ctx, c.id, engine.Process{Args: args, Stdin: again})
	exit, exited := errors.AsType[*engine.ExitError](err)
	return exited && exit.Code == uncoveredCode
}

func (l *Link) coveredContainersSoon(ctx context.Context) (Engine, []coveredContainer, error) {
	limited, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	if _, err := l.connect(limited); err != nil {
		return nil, nil, err
	}
	return l.coveredContainers(ctx)
}

func isAnyUncovered(ctx context.Context, e Engine, containers []coveredContainer) bool {
	answers := make([]bool, len(containers))
	var looks sync.WaitGroup
	for n, c := range containers {
		looks.Go(func() { answers[n] = c.isUncovered(ctx, e, nil) })
	}
	looks.Wait()
	return slices.Contains(answers, true)
}

// stopAndRestore returns what the user must be told, which is a *CoverLostError if it has stopped anything.
func (l *Link) stopAndRestore(ctx context.Context, file git.GitFile) error {
	ctx = context.WithoutCancel(ctx)
	l.writeState(lossFile, rand.Text())
	var kept []string
	restore := func() error {
		folder, err := file.Restore()
		if folder != "" {
			kept = append(kept, l.events.Path(folder))
		}
		return err
	}
	if !file.IsRight() {
		_ = restore() // at once, since the engine may be slow
	}
	stopped, stopErr := l.killCoveredContainers(ctx)
	// A new file even in place of a right one, to which the sandbox may have made a hard link.
	restoreErr := restore()
	l.writeState(stampFile, file.Stamp())

	record, path := l.Record(), l.events.Path(filepath.Join(file.Worktree, ".git"))
	var outcome error
	switch {
	case restoreErr != nil:
		outcome = fmt.Errorf("sandbox %q may have written %s, which could not be restored (%w); run no git there "+
			"until you have deleted it and run `git worktree repair` in the main checkout", record.Branch, path, restoreErr)
	case stopErr != nil:
		outcome = fmt.Errorf("%s has been restored, but sandbox %q may still be able to write it; "+
			"stop that with `docker sandbox stop %s` (%w)", path, record.Branch, text.Quote(record.Branch), stopErr)
	case len(stopped) == 0:
		outcome = fmt.Errorf("%s did not lead to this repository, and has been restored", path)
	default:
		outcome = &CoverLostError{Branch: record.Branch}
	}
	if saved := record.SavedProjectIfWhole(ctx); saved != nil && stopErr == nil {
		_ = l.Stack().Stop(ctx, saved, stopped) // those that share their networks, which a start must join anew
	}
	if len(kept) > 0 {
		return fmt.Errorf("%w\nThe folder that had taken the place of .git is now in %s", outcome, strings.Join(kept, " and "))
	}
	return outcome
}

func (l *Link) killCoveredContainers(ctx context.Context) (services []string, _ error) {
	e, containers, err := l.coveredContainers(ctx)
	var group errgroup.Group
	for _, c := range containers {
		services = append(services, c.service)
		group.Go(func() error { return e.Kill(ctx, c.id) })
	}
	return services, cmp.Or(err, group.Wait())
}
