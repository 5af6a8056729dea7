package worktree

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// A branch that was started from another has that parent as its base. This is kept in the branch's section of
// git's config, so that it outlives a clean, follows a rename and goes with the branch.
const (
	basesSetting = "sandboxBase"
	forkSetting  = "sandboxFork"
)

// ancestry is what a branch was built on.
type ancestry struct {
	// bases are its base, and then those that take its place in turn when it is merged or deleted.
	bases []string
	// fork is the last commit of the branch that is a parent's work. A parent that is rewritten or squashed loses it.
	fork git.ID
}

func ancestryIn(settings git.Config, branch string) ancestry {
	return ancestry{
		bases: strings.Fields(settings.OfBranch(branch, basesSetting)),
		fork:  git.ID(settings.OfBranch(branch, forkSetting)),
	}
}

// writeAncestry needs the repository's lock.
func (h *Host) writeAncestry(ctx context.Context, branch string, a ancestry) error {
	if err := h.Repo.SetForBranch(ctx, branch, forkSetting, string(a.fork)); err != nil {
		return err
	}
	return h.Repo.SetForBranch(ctx, branch, basesSetting, strings.Join(a.bases, " "))
}

// basesFrom returns the bases of a new child of parent.
func (h *Host) basesFrom(ctx context.Context, parent, defaultBase string) ([]string, error) {
	above := ancestryIn(h.Repo.Config, parent).bases
	if len(above) == 0 {
		above = []string{defaultBase}
	}
	// One that is merged already, as a release's branch may be, was chosen in spite of that.
	if into, err := h.mergedInto(ctx, parent, above); into != "" || err != nil {
		return []string{parent}, err
	}
	return slices.Concat([]string{parent}, above), nil
}

// mergedInto returns the first of bases that has all of a branch, here and on the remote, or "".
func (h *Host) mergedInto(ctx context.Context, branch string, bases []string) (string, error) {
	tips, err := h.baseTips(ctx, branch, "")
	if err != nil {
		return "", err
	}
	for _, base := range bases {
		tree := h.BranchTree(branch, base)
		tree.isSettled = true
		hasAll, hasOwn := true, false
		for _, tip := range slices.Compact(tips) {
			own, err := tree.OwnCommitsMerged(ctx, tip)
			merged := own
			if !own && err == nil && len(tips) > 1 {
				merged, err = tree.isMerged(ctx, tip)
			}
			if err != nil {
				return "", err
			}
			hasAll, hasOwn = hasAll && merged, hasOwn || own
		}
		if hasAll && hasOwn {
			return base, nil
		}
	}
	return "", nil
}

// HasOwnBase reports whether the branch has a base other than the repository's, or had one when last seen.
func (t *Tree) HasOwnBase() bool {
	sandbox := t.sandbox.Record()
	return len(sandbox.Bases) > 0 || t.repo.Config.OfBranch(sandbox.Branch, basesSetting) != ""
}

// FollowMissingParent finds the base anew if the parent is gone. It is quick otherwise.
func (t *Tree) FollowMissingParent(ctx context.Context) error {
	if !t.HasOwnBase() {
		return nil
	}
	tips, err := t.host.baseTips(ctx, t.sandbox.Record().Base, "")
	if len(tips) > 0 || err != nil {
		return err
	}
	return t.followParent(ctx)
}

// followParent brings the base of a branch that has its own up to date, once for a Tree.
func (t *Tree) followParent(ctx context.Context) error {
	if t.isSettled || !t.HasOwnBase() {
		return nil
	}
	settings, err := t.repo.CurrentConfig(ctx)
	if err != nil {
		return err
	}
	tip, err := t.Tip(ctx)
	if err != nil {
		return err
	}
	sandbox := t.sandbox.Record()
	was, now := ancestryIn(settings, sandbox.Branch), ancestry{}
	if tip != "" {
		if now, err = t.presentAncestry(ctx, was, tip); err != nil {
			return err
		}
	}
	if err := t.updateAncestry(ctx, was, now); err != nil {
		return err
	}
	t.isSettled, t.fork = true, now.fork
	var base string
	if len(now.bases) > 0 {
		base = now.bases[0]
	} else {
		cfg, _ := config.Load(t.repo.Root) // a start reports a fault in it
		if base, err = t.host.BaseBranch(ctx, cfg); err != nil {
			return err
		}
	}
	if base == sandbox.Base && slices.Equal(now.bases, sandbox.Bases) {
		return nil
	}
	return t.sandbox.Update(ctx, func(record *state.Record) { record.Base, record.Bases = base, now.bases })
}

func (t *Tree) updateAncestry(ctx context.Context, was, now ancestry) error {
	if was.fork == now.fork && slices.Equal(was.bases, now.bases) {
		return nil
	}
	unlock, err := t.host.States.LockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return t.host.writeAncestry(ctx, t.sandbox.Record().Branch, now)
}

// presentAncestry takes account of what has become of the bases of the branch at tip, and says what has changed.
func (t *Tree) presentAncestry(ctx context.Context, was ancestry, tip git.ID) (ancestry, error) {
	if len(was.bases) == 0 {
		return ancestry{}, nil
	}
	bases, parentIsGone, err := t.existingBases(ctx, was.bases)
	if err != nil {
		return was, err
	}
	if len(bases) == 0 {
		t.events.Say("The base branch %q is gone, so the repository's base takes its place.", was.bases[0])
		return ancestry{}, nil
	}
	now := ancestry{bases: bases}
	if now.fork, err = t.forkFrom(ctx, bases[0], was.fork, tip); err != nil {
		return was, err
	}
	change := "is gone"
	for len(now.bases) > 1 {
		into, err := t.host.mergedInto(ctx, now.bases[0], now.bases[1:])
		if err != nil {
			return was, err
		} else if into == "" {
			break
		}
		if !parentIsGone {
			change = "was merged into \"" + into + "\""
		}
		now.bases = now.bases[slices.Index(now.bases[1:], into)+1:]
	}
	if !parentIsGone && len(now.bases) == len(bases) {
		return now, nil
	}
	t.events.Say("The base branch %q %s, so the base is now %q.", was.bases[0], change, now.bases[0])
	return t.leaveParent(ctx, now, parentIsGone)
}

// existingBases follows renames, and leaves out the branches that are gone.
func (t *Tree) existingBases(ctx context.Context, bases []string) (existing []string, firstIsGone bool, _ error) {
	for i, base := range bases {
		tips, err := t.host.baseTips(ctx, base, "")
		name := base
		if len(tips) == 0 && err == nil {
			name, err = t.host.newNameOf(ctx, base)
		}
		switch {
		case err != nil:
			return nil, false, err
		case name == "" || name == t.sandbox.Record().Branch:
			firstIsGone = firstIsGone || i == 0
			continue
		case name != base && i == 0:
			t.events.Say("The base branch %q was renamed to %q.", base, name)
		}
		existing = append(existing, name)
	}
	return existing, firstIsGone, nil
}

// forkFrom returns the last commit of tip that base has, or had at former.
func (t *Tree) forkFrom(ctx context.Context, base string, former, tip git.ID) (git.ID, error) {
	tips, err := t.host.baseTips(ctx, base, "")
	if err != nil {
		return "", err
	}
	if former.Valid() {
		if former, _ = t.repo.Resolve(ctx, string(former)); former != "" { // git may have pruned it
			tips = append(tips, former)
		}
	}
	return t.repo.MergeBase(ctx, tip, tips...)
}

// leaveParent says what has become of the commits that the branch has from its former parent.
func (t *Tree) leaveParent(ctx context.Context, now ancestry, parentIsGone bool) (ancestry, error) {
	tips, err := t.host.baseTips(ctx, now.bases[0], "")
	if err != nil || now.fork == "" {
		return now, err
	}
	onto := ""
	for _, tip := range tips {
		if has, err := t.repo.IsAncestor(ctx, now.fork, tip); has || err != nil {
			return now, err
		}
		if merged, err := t.repo.Merged(ctx, now.fork, tip); err != nil {
			return now, err
		} else if merged {
			onto = cmp.Or(onto, t.host.nameOfTip(ctx, now.bases[0], tip))
		}
	}
	if onto == "" && parentIsGone {
		t.events.Say("Its commits were not merged, so they now count as this branch's.")
		now.fork = ""
		return now, nil
	}
	t.events.Say("This branch still has its old commits; `git rebase --onto %s %s` drops them.",
		text.Quote(cmp.Or(onto, now.bases[0])), now.fork.Short())
	return now, nil
}

// nameOfTip tells the local version of a branch from the remote's.
func (h *Host) nameOfTip(ctx context.Context, branch string, tip git.ID) string {
	if local, _ := h.Repo.Resolve(ctx, git.BranchRef(branch)); local == tip {
		return branch
	}
	names := h.Repo.RemoteRefs(branch)
	refs, _ := h.Repo.Refs(ctx, names...)
	at := slices.IndexFunc(names, func(name string) bool { return refs[name] == tip })
	return strings.TrimPrefix(names[max(at, 0)], "refs/remotes/")
}
