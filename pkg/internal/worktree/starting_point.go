package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// planNewBranch is PlanBranch for a branch that exists nowhere.
func (h *Host) planNewBranch(ctx context.Context, facts BranchFacts, request BranchRequest) (BranchPlan, error) {
	plan, from, err := h.startingPoint(ctx, request.From, request.Base)
	if err != nil {
		return BranchPlan{}, err
	}
	plan.Facts, from = facts, cmp.Or(request.Checkpoint, from)
	if request.Yes {
		h.Events.Say("Creating branch %q from %s", request.Branch, from)
		return plan, nil
	}
	return plan, event.Confirm(ctx, h.Asker, event.Question{
		ID: "create-branch", Text: fmt.Sprintf("Create branch %q from %s?", request.Branch, from),
		YesByDefault: true, Flag: "-y",
	})
}

// startAtBase also returns the words that say which version of the base it took.
func (h *Host) startAtBase(ctx context.Context, base string) (_ BranchPlan, from string, _ error) {
	facts, err := h.compareWithRemote(ctx, base, h.Repo.Remote(base))
	if err == nil && facts.LocalTip == "" && facts.RemoteTip == "" {
		err = fmt.Errorf("the base branch %q does not exist; set `base` in sandbox.yaml, or pass --from", base)
	}
	target, from := newestVersion(facts)
	return BranchPlan{Target: target}, from, err
}

// newestVersion takes the remote's version of a branch only if that leaves out no local commit.
func newestVersion(f BranchFacts) (_ git.ID, description string) {
	switch {
	case f.LocalTip == "":
		return f.RemoteTip, f.remoteName()
	case f.Ahead == 0 && f.Behind == 0:
		return f.LocalTip, f.Name
	case f.Ahead == 0:
		return f.RemoteTip, fmt.Sprintf("%s, since %s is %s behind it",
			f.remoteName(), f.Name, text.Count(f.Behind, "commit"))
	case f.Behind == 0:
		return f.LocalTip, fmt.Sprintf("%s, which is %s ahead of %s",
			f.Name, text.Count(f.Ahead, "commit"), f.remoteName())
	}
	return f.LocalTip, fmt.Sprintf("%s, which has diverged from %s (%d ahead, %d behind)",
		f.Name, f.remoteName(), f.Ahead, f.Behind)
}

// startingPoint is startAtBase unless --from gave a revision. Any other branch becomes the new one's parent.
func (h *Host) startingPoint(ctx context.Context, revision, base string) (_ BranchPlan, from string, _ error) {
	if revision == "" {
		return h.startAtBase(ctx, base)
	}
	target, err := h.Repo.Resolve(ctx, revision)
	if remote := h.Repo.Remote(revision); target == "" && err == nil && remote != "" {
		if target, err = h.Repo.Resolve(ctx, git.RemoteRef(remote, revision)); target != "" {
			revision = remote + "/" + revision
		}
	}
	if target == "" && err == nil {
		err = fmt.Errorf("--from: %q names no commit; pass a branch, a tag or a commit's id", revision)
	}
	if err != nil {
		return BranchPlan{}, "", err
	}
	plan := BranchPlan{Target: target}
	parent, err := h.branchNamed(ctx, revision)
	if err != nil || parent == "" || parent == base {
		return plan, revision, err
	}
	plan.Bases, err = h.basesFrom(ctx, parent, base)
	return plan, revision + ", with " + parent + " as its base", err
}

// branchNamed returns the branch that a revision names, locally or on that branch's remote, or "".
func (h *Host) branchNamed(ctx context.Context, revision string) (string, error) {
	// In the order in which git looks.
	candidates := []string{
		revision, "refs/" + revision, "refs/tags/" + revision, git.BranchRef(revision), "refs/remotes/" + revision,
	}
	refs, err := h.Repo.Refs(ctx, append([]string{"--"}, candidates...)...)
	at := slices.IndexFunc(candidates, func(ref string) bool { return refs[ref] != "" })
	if at < 0 {
		return "", err
	}
	if name, isLocal := strings.CutPrefix(candidates[at], git.BranchRef("")); isLocal {
		return name, nil
	}
	for _, remote := range h.Repo.Config.Names("remote", "url") {
		name, isThere := strings.CutPrefix(candidates[at], git.RemoteRef(remote, ""))
		if isThere && name != "HEAD" && h.Repo.Remote(name) == remote {
			return name, nil
		}
	}
	return "", nil
}
