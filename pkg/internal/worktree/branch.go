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

// Side is the local or the remote version of a branch. The zero Side means "ask".
type Side string

// The sides.
const (
	Local  Side = "local"
	Remote Side = "remote"
)

// BranchRequest is what the user has said about a branch that has no worktree.
type BranchRequest struct {
	Branch  string
	Base    string
	Use     Side
	From    string
	Yes     bool
	NoFetch bool
	// Checkpoint, if set, describes the one that From is of. The branch must then be new.
	Checkpoint string
}

// NotNewError refuses --from-checkpoint for a branch that exists.
func NotNewError(branch string) error {
	return fmt.Errorf("branch %q exists already, and --from-checkpoint makes a new one; choose another name", branch)
}

// BranchFacts is what git knows about a branch that has no worktree.
type BranchFacts struct {
	Name, Remote        string
	LocalTip, RemoteTip git.ID // "" for a side that does not exist
	Ahead, Behind       int
}

// BranchPlan is what must happen to the branch before it gets a worktree.
type BranchPlan struct {
	Facts  BranchFacts
	Target git.ID // where the branch must point
	Track  bool
	// Bases is set for a new branch that starts from another: that parent, and then the parent's own bases.
	Bases []string
	// Fork is the last commit that is the parent's, if that is not Target.
	Fork git.ID
}

// PlanBranch decides where a branch will point, and asks if it must. Beyond a fetch, it changes nothing.
func (h *Host) PlanBranch(ctx context.Context, request BranchRequest) (BranchPlan, error) {
	facts, err := h.branchFacts(ctx, request)
	if err != nil {
		return BranchPlan{}, err
	}
	if err := facts.checkSideExists(request.Use); err != nil {
		return BranchPlan{}, err
	}
	if facts.LocalTip == "" && facts.RemoteTip == "" {
		return h.planNewBranch(ctx, facts, request)
	}
	if request.Checkpoint != "" {
		return BranchPlan{}, NotNewError(request.Branch)
	}
	if request.From != "" {
		h.Events.Warn("branch %q exists already, so --from is ignored", request.Branch)
	}
	if err := h.showBranch(ctx, facts); err != nil {
		return BranchPlan{}, err
	}
	choice, err := chooseSide(facts, request)
	if err != nil {
		return BranchPlan{}, err
	}
	side, err := h.settleSide(ctx, choice)
	if side == Remote {
		return BranchPlan{Facts: facts, Target: facts.RemoteTip, Track: true}, err
	}
	return BranchPlan{Facts: facts, Target: facts.LocalTip}, err
}

// branchFacts looks on the branch's remote and then, if the base follows another, on that one.
func (h *Host) branchFacts(ctx context.Context, request BranchRequest) (facts BranchFacts, err error) {
	if h.Repo.Remote(request.Branch) == "" {
		h.Events.Say("The repository has no remote, so only local branches are considered.")
	}
	for _, remote := range slices.Compact([]string{h.Repo.Remote(request.Branch), h.Repo.Remote(request.Base)}) {
		if remote != "" && !request.NoFetch {
			from := strings.TrimPrefix(request.From, remote+"/")
			if err := h.fetchOrWarn(ctx, remote, request.Branch, request.Base, from); err != nil {
				return facts, err
			}
		}
		if facts, err = h.compareWithRemote(ctx, request.Branch, remote); err != nil {
			return facts, err
		}
		if facts.LocalTip != "" || facts.RemoteTip != "" {
			break
		}
	}
	if facts.LocalTip != "" {
		return facts, nil
	}
	return facts, h.checkNameIsFree(ctx, request.Branch)
}

func (h *Host) checkNameIsFree(ctx context.Context, branch string) error {
	top, _, _ := strings.Cut(branch, "/")
	refs, err := h.Repo.Refs(ctx, git.BranchRef(top))
	for ref := range refs {
		other := strings.TrimPrefix(ref, git.BranchRef(""))
		if strings.HasPrefix(other, branch+"/") || strings.HasPrefix(branch, other+"/") {
			return fmt.Errorf("git cannot have a branch %q while %q exists; choose another name", branch, other)
		}
	}
	return err
}

func (h *Host) compareWithRemote(ctx context.Context, branch, remoteName string) (BranchFacts, error) {
	facts := BranchFacts{Name: branch, Remote: remoteName}
	local, remote := git.BranchRef(branch), git.RemoteRef(remoteName, branch)
	refs, err := h.Repo.Refs(ctx, local, remote)
	facts.LocalTip, facts.RemoteTip = refs[local], refs[remote]
	if facts.LocalTip == "" || facts.RemoteTip == "" || facts.LocalTip == facts.RemoteTip {
		return facts, err
	}
	if facts.Ahead, err = h.Repo.Count(ctx, remote+".."+local); err != nil {
		return facts, err
	}
	facts.Behind, err = h.Repo.Count(ctx, local+".."+remote)
	return facts, err
}

func (f BranchFacts) remoteName() string { return f.Remote + "/" + f.Name }

func (f BranchFacts) checkSideExists(use Side) error {
	switch {
	case use == Remote && f.RemoteTip == "":
		return fmt.Errorf("--use remote: no remote has a branch %q; leave the flag out", f.Name)
	case use == Local && f.LocalTip == "" && f.RemoteTip != "":
		return fmt.Errorf("--use local: branch %q exists only as %s; pass --use remote", f.Name, f.remoteName())
	}
	return nil
}

func (f BranchFacts) describe() string {
	branch := fmt.Sprintf("Branch %q", f.Name)
	switch {
	case f.RemoteTip == "":
		return branch + " is local only"
	case f.LocalTip == "":
		return branch + " is remote only, as " + f.remoteName()
	case f.LocalTip == f.RemoteTip:
		return branch + " is the same as " + f.remoteName()
	case f.Behind == 0:
		return fmt.Sprintf("%s is %s ahead of %s", branch, text.Count(f.Ahead, "commit"), f.remoteName())
	case f.Ahead == 0:
		return fmt.Sprintf("%s is %s behind %s", branch, text.Count(f.Behind, "commit"), f.remoteName())
	}
	return fmt.Sprintf("%s has diverged from %s (%d ahead, %d behind)", branch, f.remoteName(), f.Ahead, f.Behind)
}

// showBranch prints the last commit of each side.
func (h *Host) showBranch(ctx context.Context, facts BranchFacts) error {
	h.Events.Say("%s:", facts.describe())
	labels := []string{"Local: ", "Remote:"}
	for i, tip := range slices.Compact([]git.ID{facts.LocalTip, facts.RemoteTip}) {
		if tip == "" {
			continue
		}
		commits, err := h.Repo.Log(ctx, "-1", string(tip))
		if err != nil {
			return err
		}
		last := commits[0]
		h.Events.Say("  %s %s %s (%s, %s)", labels[i], tip.Short(), last.Subject, last.Author, text.Ago(last.Time))
	}
	return nil
}

// sideChoice is which version of an existing branch to use, or how to find that out.
type sideChoice struct {
	side   Side
	notice string
	// question, if set, either confirms side or offers the local and the remote side.
	question *event.Question
}

func chooseSide(facts BranchFacts, request BranchRequest) (sideChoice, error) {
	const flag = "--use local or --use remote"
	side, confirmation := Local, "Use this branch?"
	if facts.LocalTip == "" {
		side, confirmation = Remote, fmt.Sprintf("Create local branch %q tracking %s?", facts.Name, facts.remoteName())
	}
	switch {
	case request.Use != "":
		return sideChoice{side: request.Use}, nil
	case request.Yes && facts.Ahead > 0 && facts.Behind > 0:
		return sideChoice{}, fmt.Errorf("branch %q has diverged from %s, and -y picks no side; pass %s", facts.Name, facts.remoteName(), flag)
	case request.Yes && facts.Behind > 0:
		return sideChoice{side: side, notice: "Using the local branch; --use remote takes the remote's commits."}, nil
	case request.Yes:
		return sideChoice{side: side}, nil
	case facts.Ahead+facts.Behind == 0:
		question := event.Question{ID: "use-branch", Kind: event.YesOrNo, Text: confirmation, YesByDefault: true, Flag: "-y"}
		return sideChoice{side: side, question: &question}, nil
	}
	remote := "Remote (move the branch up to " + facts.remoteName() + ")"
	if facts.Ahead > 0 {
		remote = "Remote (reset to " + facts.remoteName() + "; the local commits are saved)"
	}
	return sideChoice{question: &event.Question{
		ID: "branch-side", Kind: event.OneChoice, Text: "Which version?", Flag: flag,
		Choices: []string{"Local (leave the branch as it is)", remote},
	}}, nil
}

func (h *Host) settleSide(ctx context.Context, choice sideChoice) (Side, error) {
	if choice.notice != "" {
		h.Events.Say("%s", choice.notice)
	}
	if choice.question == nil {
		return choice.side, nil
	}
	answer, err := h.Asker.Ask(ctx, *choice.question)
	return cmp.Or(choice.side, []Side{Local, Remote}[answer.Choice]), err
}

// moveBranch carries out a plan. It runs under the repository's lock.
func (t *Tree) moveBranch(ctx context.Context, plan BranchPlan) error {
	branch, before := t.sandbox.Record().Branch, plan.Facts.LocalTip
	if plan.Target == before {
		return nil
	}
	if plan.Facts.Ahead > 0 {
		if err := t.SaveCommit(ctx, "host", before); err != nil {
			return err
		}
	}
	// A branch of this name that was deleted by hand may have left its own.
	if before == "" && (len(plan.Bases) > 0 || t.repo.Config.OfBranch(branch, basesSetting) != "") {
		if err := t.host.writeAncestry(ctx, branch, ancestry{bases: plan.Bases, fork: cmp.Or(plan.Fork, plan.Target)}); err != nil {
			return err
		}
	}
	err := t.repo.Store(ctx, "update-ref", "--create-reflog", "-m", "docker sandbox: start",
		git.BranchRef(branch), string(plan.Target), string(before)).Run()
	if err != nil || !plan.Track {
		return err
	}
	return t.repo.SetUpstream(ctx, branch, plan.Facts.Remote)
}
