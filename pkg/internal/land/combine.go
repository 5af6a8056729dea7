package land

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// plan is the branches put on the base, as commits that no ref has yet.
type plan struct {
	from git.ID // the base
	// start is from, or the later commit of the remote's base that some branch is built on.
	start  git.ID
	steps  []step
	result git.ID
}

// step is one branch put on those before it.
type step struct {
	branch        *branch
	before, after git.ID
	commits       int
}

// namesOf returns the branches of those steps that bring anything.
func namesOf(steps []step) (names []string) {
	for _, step := range steps {
		if step.commits > 0 {
			names = append(names, step.branch.name)
		}
	}
	return names
}

func (l *landing) combine(ctx context.Context) (p plan, err error) {
	defer l.Events.Step("Putting the branches on %s", l.base)()
	if p.from, err = l.repo.Resolve(ctx, git.BranchRef(l.base)); err != nil {
		return p, err
	} else if p.from == "" {
		return p, fmt.Errorf("there is no local branch %q to land on; make it with `git branch %s`, from the remote's",
			l.base, text.Quote(l.base))
	}
	if p.start, err = l.startingPoint(ctx, p.from); err != nil {
		return p, err
	}
	p.result = p.start
	for _, b := range l.branches {
		next := step{branch: b, before: p.result, after: p.result}
		if b.tip != "" {
			if next.after, err = l.put(ctx, b, p); err != nil {
				return p, err
			}
		}
		if next.commits, err = l.repo.Count(ctx, string(next.after), "^"+string(next.before)); err != nil {
			return p, err
		}
		p.steps, p.result = append(p.steps, next), next.after
	}
	if len(namesOf(p.steps)) == 0 {
		p.result = p.from
	}
	return p, nil
}

// startingPoint keeps the remote's commits from being copied, as if they were a branch's own.
func (l *landing) startingPoint(ctx context.Context, local git.ID) (git.ID, error) {
	refs, err := l.repo.Refs(ctx, l.repo.RemoteRefs(l.base)...)
	if err != nil || len(refs) == 0 {
		return local, err
	}
	start := local
	for _, b := range l.branches {
		if b.tip == "" {
			continue
		}
		fork, err := l.repo.MergeBase(ctx, b.tip, slices.Collect(maps.Values(refs))...)
		if err != nil {
			return "", err
		}
		if has, err := l.repo.IsAncestor(ctx, fork, start); err != nil {
			return "", err
		} else if has {
			continue
		}
		if isAhead, err := l.repo.IsAncestor(ctx, start, fork); err != nil {
			return "", err
		} else if !isAhead {
			return "", fmt.Errorf("nothing was landed: branch %q is built on the remote's %q, from which yours has diverged; "+
				"first bring yours up to date, as with `git pull --rebase`", b.name, l.base)
		}
		start = fork
	}
	return start, nil
}

// put returns the plan's result with a branch on top. A branch that is there already keeps its commits.
func (l *landing) put(ctx context.Context, b *branch, p plan) (git.ID, error) {
	onto := p.result
	if isOnTop, err := l.repo.IsAncestor(ctx, onto, b.tip); err != nil || isOnTop && !l.options.Squash {
		return b.tip, err
	}
	fork, err := l.ownWorkBegins(ctx, b, p)
	if err != nil || fork == b.tip {
		return onto, err
	}
	combine := gitsync.Replay
	if l.options.Squash {
		combine = gitsync.Squash
	}
	result, err := combine(ctx, l.repo, fork, b.tip, onto)
	if conflict, ok := errors.AsType[*gitsync.ConflictError](err); ok {
		return "", l.explainConflict(ctx, b, p, fork, conflict.Paths)
	}
	return result, err
}

// ownWorkBegins returns the last commit of a branch whose work the plan's result has, or that is another branch's.
func (l *landing) ownWorkBegins(ctx context.Context, b *branch, p plan) (git.ID, error) {
	fromBase, err := b.tree.ForkPoint(ctx, b.tip)
	if err != nil {
		return "", err
	} else if fromBase == l.repo.EmptyTree() {
		return "", fmt.Errorf("nothing was landed: branch %q has no commit in common with %q; merge it yourself", b.name, l.base)
	}
	others := slices.Concat([]git.ID{p.result, fromBase}, b.offered)
	for _, earlier := range p.steps {
		if earlier.branch.tip != "" {
			others = append(others, earlier.branch.tip)
		}
	}
	fork, err := l.repo.MergeBase(ctx, b.tip, others...)
	if err != nil {
		return "", err
	}
	return l.afterLanded(ctx, b, fork, p.result)
}

// maxSearched bounds the search for the part of a branch that was squashed into the base.
const maxSearched = 100

// afterLanded passes over the first commits since fork, if onto has copies of them or their squashed changes.
func (l *landing) afterLanded(ctx context.Context, b *branch, fork, onto git.ID) (git.ID, error) {
	commits, err := l.repo.Store(ctx, "rev-list", "--reverse", "--first-parent", string(b.tip), "^"+string(fork)).Lines()
	if err != nil {
		return "", err
	}
	marked, err := l.repo.Store(ctx, "rev-list", "--cherry-mark", "--right-only", string(onto+"..."+b.tip)).Lines()
	if err != nil {
		return "", err
	}
	for len(commits) > 0 && slices.Contains(marked, "="+commits[0]) {
		fork, commits = git.ID(commits[0]), commits[1:]
	}
	landings, err := l.Host.Landings(ctx, l.base, b.name)
	if err != nil {
		return "", err
	}
	searched := 1 // a forge squashes only a whole branch
	if len(landings) > 0 {
		searched = maxSearched
	}
	for _, commit := range slices.Backward(commits[max(len(commits)-searched, 0):]) {
		if merged, err := l.repo.Merged(ctx, git.ID(commit), onto); merged || err != nil {
			return git.ID(commit), err
		}
	}
	return fork, nil
}

// ConflictError means that a branch and what comes before it changed the same lines. Nothing has landed.
type ConflictError struct {
	Branch string
	With   []string // the base, and the earlier branches, that changed those files
	Paths  []string

	base    string
	earlier []string
	onto    git.ID
}

func (e *ConflictError) Error() string {
	advice := fmt.Sprintf("Rebase %s on %s", e.Branch, e.base)
	if len(e.earlier) > 0 {
		advice = fmt.Sprintf("Land %s first and rebase %s on %s", text.List(e.earlier), e.Branch, e.base)
	}
	return fmt.Sprintf("nothing was landed: %s\n%s, or pass --fix to have its agent resolve that", e.summary(), advice)
}

func (e *ConflictError) summary() string {
	return fmt.Sprintf("%s conflicts with %s in %s", e.Branch, strings.Join(e.With, " and "), text.List(e.Paths))
}

func (l *landing) explainConflict(ctx context.Context, b *branch, p plan, fork git.ID, paths []string) error {
	conflict := &ConflictError{Branch: b.name, Paths: paths, base: l.base, earlier: namesOf(p.steps), onto: p.result}
	common, err := l.repo.MergeBase(ctx, fork, p.start)
	if err != nil {
		return err
	}
	ofBase := step{branch: &branch{name: l.base}, before: common, after: p.start}
	for _, other := range append([]step{ofBase}, p.steps...) {
		changes, err := l.repo.Changes(ctx, other.before, other.after)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(changes, func(change git.Change) bool { return slices.Contains(paths, change.Path) }) {
			conflict.With = append(conflict.With, other.branch.name)
		}
	}
	if len(conflict.With) == 0 { // as when a file has been renamed
		conflict.With = append([]string{l.base}, conflict.earlier...)
	}
	return conflict
}

// sign leaves the steps as they are, since a signed copy has the same files.
func (l *landing) sign(ctx context.Context, p *plan) error {
	if !l.repo.Signs() || l.options.DryRun {
		return nil
	}
	newCommits := []string{string(p.result), "^" + string(p.start)}
	if unsigned, err := l.repo.Unsigned(ctx, newCommits...); err != nil || len(unsigned) == 0 {
		return err
	}
	// There is no spinner, as the key may ask for its passphrase.
	l.Events.Say("Signing the new commits")
	copies := map[git.ID]git.ID{}
	if err := l.repo.Sign(ctx, copies, newCommits...); err != nil {
		return fmt.Errorf("nothing was landed: %w", err)
	}
	p.result = copies[p.result]
	return nil
}
