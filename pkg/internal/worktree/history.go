package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// BaseBranch returns the branch that new ones start from.
func (h *Host) BaseBranch(ctx context.Context, cfg config.Config) (string, error) {
	if cfg.Base != "" {
		return cfg.Base, nil
	}
	return h.Repo.DefaultBase(ctx, h.Repo.Remote(""))
}

// BaseTrees returns the content of the repository's base branch, as it is locally and on the remotes.
func (h *Host) BaseTrees(ctx context.Context, cfg config.Config) ([]git.ID, error) {
	base, err := h.BaseBranch(ctx, cfg)
	if base == "" || err != nil {
		return nil, err
	}
	tips, err := h.baseTips(ctx, base, "")
	if len(tips) == 0 || err != nil {
		return nil, err
	}
	return h.Repo.Trees(ctx, tips...)
}

// baseTips returns the base branch as it is locally and on the remotes. For the
// base branch itself, only the remote's tip counts, if there is one.
func (h *Host) baseTips(ctx context.Context, base, branch string) ([]git.ID, error) {
	names := append([]string{git.BranchRef(base)}, h.Repo.RemoteRefs(base)...)
	refs, err := h.Repo.Refs(ctx, names...)
	if base == branch && refs[names[1]] != "" {
		names = names[1:2]
	}
	var tips []git.ID
	for _, name := range names {
		if refs[name] != "" {
			tips = append(tips, refs[name])
		}
	}
	return tips, err
}

// baseTips also takes up the new name of a base branch that is gone, if it was renamed.
func (t *Tree) baseTips(ctx context.Context) ([]git.ID, error) {
	if err := t.followParent(ctx); err != nil {
		return nil, err
	}
	sandbox := t.sandbox.Record()
	tips, err := t.host.baseTips(ctx, sandbox.Base, sandbox.Branch)
	if len(tips) > 0 || err != nil {
		return tips, err
	}
	name, err := t.host.newNameOf(ctx, sandbox.Base)
	if name == "" {
		return nil, err
	}
	t.events.Say("The base branch %q was renamed to %q.", sandbox.Base, name)
	if err := t.sandbox.Update(ctx, func(record *state.Record) { record.Base = name }); err != nil {
		return nil, err
	}
	return t.host.baseTips(ctx, name, sandbox.Branch)
}

// newNameOf returns what a branch was renamed to, or "".
func (h *Host) newNameOf(ctx context.Context, branch string) (string, error) {
	branches, err := h.Repo.Branches(ctx)
	if err != nil {
		return "", err
	}
	renames, err := h.Repo.Renames(ctx, branches)
	for _, name := range branches {
		if slices.ContainsFunc(renames[name], func(rename git.Rename) bool { return rename.From == branch }) {
			return name, nil
		}
	}
	return "", err
}

// Base returns the base branch's present name.
func (t *Tree) Base(ctx context.Context) (string, error) {
	_, err := t.baseTips(ctx)
	return t.sandbox.Record().Base, err
}

// ForkPoint returns the commit at which head left the sandbox's base branch, or
// the empty tree if the two have nothing in common.
func (t *Tree) ForkPoint(ctx context.Context, head git.ID) (git.ID, error) {
	tips, err := t.baseTips(ctx)
	if err != nil {
		return "", err
	}
	if len(tips) == 0 {
		return "", fmt.Errorf("the base branch %q does not exist; "+
			"set `base` in sandbox.yaml, and start the sandbox again", t.sandbox.Record().Base)
	}
	if t.fork != "" {
		tips = append(tips, t.fork)
	}
	if head == "" {
		return t.repo.EmptyTree(), nil
	}
	if fork, err := t.repo.MergeBase(ctx, head, tips...); fork != "" || err != nil {
		return fork, err
	}
	if t.repo.IsShallow() {
		t.events.Warn("this shallow clone lacks the commit at which the branch left %s, so every file counts as new; "+
			"`git fetch --unshallow` gets it", t.sandbox.Record().Base)
	}
	return t.repo.EmptyTree(), nil
}

// BranchTree returns the Tree of a branch that need not have a sandbox. base counts unless the branch has its own.
func (h *Host) BranchTree(branch, base string) *Tree {
	return h.Tree(state.Unstored(state.Record{Identity: state.Identity{Branch: branch, Base: base}}))
}

// CommitsSince returns the commits of the host's branch that neither the base
// nor since has, oldest first. since may be empty.
func (t *Tree) CommitsSince(ctx context.Context, since git.ID) ([]git.Commit, error) {
	known, err := t.baseTips(ctx)
	if err != nil {
		return nil, err
	}
	sandbox := t.sandbox.Record()
	if sandbox.Base == sandbox.Branch && since != "" {
		known = nil
	}
	args := []string{"--reverse", "--topo-order", git.BranchRef(sandbox.Branch)}
	for _, id := range append(known, since, t.fork) {
		if id != "" {
			args = append(args, "^"+string(id))
		}
	}
	return t.repo.Log(ctx, args...)
}

// isMerged reports whether the base has the changes of tip, if only by a squash.
func (t *Tree) isMerged(ctx context.Context, tip git.ID) (bool, error) {
	bases, err := t.baseTips(ctx)
	if err != nil {
		return false, err
	}
	for _, base := range bases {
		if merged, err := t.repo.Merged(ctx, tip, base); merged || err != nil {
			return merged, err
		}
	}
	return false, nil
}

// OwnCommitsMerged reports whether the branch has commits of its own, all of which the
// base has. In doubt it says no, and it always does for a long-lived branch.
func (t *Tree) OwnCommitsMerged(ctx context.Context, tip git.ID) (bool, error) {
	if t.isLongLived() {
		return false, nil
	}
	if merged, err := t.isMerged(ctx, tip); !merged || err != nil {
		return false, err
	}
	sandbox := t.sandbox.Record()
	unmoved := tip == sandbox.StartCommit
	onTrunk, err := t.isOnTrunk(ctx, tip)
	if err != nil {
		return false, err
	}
	if !onTrunk && !unmoved && tip != t.fork {
		return true, nil
	}
	// The history alone cannot tell a branch that the base was fast-forwarded to
	// from one that only caught up with the base.
	if committed, err := t.reflogLeadsTo(ctx, sandbox.Branch, "commit", tip); committed || err != nil || unmoved {
		return committed, err
	}
	if landed, err := t.wasLandedAsItIs(ctx, tip); landed || err != nil {
		return landed, err
	}
	return t.reflogLeadsTo(ctx, sandbox.Base, "merge "+sandbox.Branch+":", tip)
}

// isOnTrunk reports whether tip is on the base's line of first parents.
func (t *Tree) isOnTrunk(ctx context.Context, tip git.ID) (bool, error) {
	bases, err := t.baseTips(ctx)
	if err != nil {
		return false, err
	}
	for _, base := range bases {
		steps, err := t.repo.Count(ctx, "--first-parent", string(base), "^"+string(tip))
		if err != nil {
			return false, err
		}
		if reached, err := t.repo.Resolve(ctx, fmt.Sprintf("%s~%d", base, steps)); reached == tip || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// reflogLeadsTo reports whether the last action of a kind on branch gave a commit
// that tip contains.
func (t *Tree) reflogLeadsTo(ctx context.Context, branch, action string, tip git.ID) (bool, error) {
	entries, err := t.host.reflog(ctx, branch)
	for _, entry := range entries {
		if strings.HasPrefix(entry.message, action) {
			return t.repo.IsAncestor(ctx, entry.commit, tip)
		}
	}
	return false, err
}

type reflogEntry struct {
	commit  git.ID
	message string
}

// reflog returns a branch's entries, newest first.
func (h *Host) reflog(ctx context.Context, branch string) (entries []reflogEntry, _ error) {
	if present, err := h.Repo.Resolve(ctx, git.BranchRef(branch)); present == "" || err != nil {
		return nil, err
	}
	lines, err := h.Repo.Store(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs",
		git.BranchRef(branch), "--").Lines()
	for _, line := range lines {
		id, message, _ := strings.Cut(line, " ")
		entries = append(entries, reflogEntry{commit: git.ID(id), message: message})
	}
	return entries, err
}
