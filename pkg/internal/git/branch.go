package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// MaxBranchLength is the longest branch name in bytes: a file name's 255, less
// the ".lock" that git appends.
const MaxBranchLength = 250

// CheckBranchName refuses a name that git would not accept for a branch.
func (r *Repo) CheckBranchName(ctx context.Context, name string) error {
	var cause string
	switch {
	case len(name) > MaxBranchLength:
		return fmt.Errorf("the branch name is %d bytes long; use at most %d", len(name), MaxBranchLength)
	case strings.HasPrefix(name, "-"):
		cause = "it starts with a dash"
	case strings.Contains(name, ".."):
		cause = `it contains ".."`
	case strings.Contains(name, " "):
		cause = "it contains a space"
	case name == "HEAD" || name == "@":
		cause = "git reserves it"
	default:
		if valid, err := r.Store(ctx, "check-ref-format", BranchRef(name)).Test(); valid || err != nil {
			return err
		}
		cause = "it breaks the rules in `git help check-ref-format`"
	}
	return fmt.Errorf("%q is not a valid branch name: %s; choose another", name, cause)
}

// Remote returns the remote that branch follows, else origin, else the first
// one, else "".
func (r *Repo) Remote(branch string) string {
	remotes := r.Config.Names("remote", "url")
	for _, preferred := range []string{r.Config["branch."+branch+".remote"], r.Config["checkout.defaultremote"], "origin"} {
		if slices.Contains(remotes, preferred) {
			return preferred
		}
	}
	if len(remotes) > 0 {
		return remotes[0]
	}
	return ""
}

// UpstreamRemote returns the remote that gh would prefer to origin, or "". isChosen means that the user has told gh so.
func (r *Repo) UpstreamRemote() (remote string, isChosen bool) {
	remotes := r.Config.Names("remote", "url")
	for _, name := range r.Config.Names("remote", "gh-resolved") {
		if slices.Contains(remotes, name) {
			return name, true
		}
	}
	for _, name := range []string{"upstream", "github"} {
		if slices.Contains(remotes, name) {
			return name, false
		}
	}
	return "", false
}

// RemoteRefs returns the ref of a base branch on its Remote and then, if that is another, on the UpstreamRemote.
func (r *Repo) RemoteRefs(base string) []string {
	followed := r.Remote(base)
	if upstream, _ := r.UpstreamRemote(); upstream != "" && upstream != followed {
		return []string{RemoteRef(followed, base), RemoteRef(upstream, base)}
	}
	return []string{RemoteRef(followed, base)}
}

// PushRemote returns the remote that the user's settings push a branch to, or "".
func (r *Repo) PushRemote(branch string) string {
	remote := cmp.Or(r.Config.OfBranch(branch, "pushRemote"), r.Config["remote.pushdefault"])
	// One that follows another branch, such as upstream/main, only pulls from there.
	if followed := r.Config.OfBranch(branch, "remote"); followed != "." &&
		r.Config.OfBranch(branch, "merge") == BranchRef(branch) {
		return cmp.Or(remote, followed)
	}
	return remote
}

// Fetch updates the remote-tracking branches of remote. It also gets those of branches that the remote has,
// in a clone that follows only some. It adds no refspec, since git's own fetch fails on one whose branch is gone.
func (r *Repo) Fetch(ctx context.Context, remote string, branches ...string) error {
	if err := r.trackRemote(ctx, remote); err != nil {
		return err
	}
	err := r.fetch(ctx, remote).Run()
	if err != nil || len(branches) == 0 || r.Bare || r.followsAllBranches(ctx, remote) {
		return err
	}
	wanted := make([]string, len(branches))
	for i, branch := range branches {
		wanted[i] = BranchRef(branch)
	}
	lines, err := r.Git(ctx, append([]string{"ls-remote", "--heads", "--", remote}, wanted...)...).Lines()
	var refspecs []string
	for _, line := range lines {
		_, ref, _ := strings.Cut(line, "\t")
		if at := slices.Index(wanted, ref); at >= 0 {
			refspecs = append(refspecs, "+"+ref+":"+RemoteRef(remote, branches[at]))
		}
	}
	if len(refspecs) == 0 {
		return err
	}
	return r.fetch(ctx, remote, refspecs...).Run()
}

// followsAllBranches reports whether git keeps a remote-tracking branch for each branch of remote.
func (r *Repo) followsAllBranches(ctx context.Context, remote string) bool {
	refspecs, _ := r.Store(ctx, "config", "-z", "--get-all", "remote."+remote+".fetch").Records()
	excludes := func(refspec string) bool { return strings.HasPrefix(refspec, "^") }
	return slices.Contains(refspecs, trackingRefspec(remote)) && !slices.ContainsFunc(refspecs, excludes)
}

// IsShallow reports whether the repository lacks the older part of its history.
func (r *Repo) IsShallow() bool { return exists(filepath.Join(r.CommonDir, "shallow")) }

// DefaultBase returns the remote's HEAD, else a bare repository's, else main, else
// master, else the current branch. It is "" when HEAD is detached and nothing else fits.
func (r *Repo) DefaultBase(ctx context.Context, remote string) (string, error) {
	lines, err := r.Store(ctx, "for-each-ref", "--format=%(refname) %(symref)", RemoteRef(remote, "HEAD"),
		BranchRef("main"), BranchRef("master"), RemoteRef(remote, "main"), RemoteRef(remote, "master")).Lines()
	if err != nil {
		return "", err
	}
	for _, line := range lines {
		if base, ok := strings.CutPrefix(line, RemoteRef(remote, "HEAD")+" "+RemoteRef(remote, "")); ok {
			return base, nil
		}
	}
	if r.Bare {
		if base, err := r.bareHead(ctx); base != "" || err != nil {
			return base, err
		}
	}
	for _, base := range []string{"main", "master"} {
		if slices.Contains(lines, BranchRef(base)+" ") || slices.Contains(lines, RemoteRef(remote, base)+" ") {
			return base, nil
		}
	}
	head, err := r.SymbolicRef(ctx, "HEAD")
	return strings.TrimPrefix(head, BranchRef("")), err
}

// Merged reports whether the changes of tip are all in base, by a merge, a
// rebase or a squash.
func (r *Repo) Merged(ctx context.Context, tip, base ID) (bool, error) {
	fork, err := r.MergeBase(ctx, tip, base)
	if err != nil || fork == "" || fork == tip {
		return fork == tip, err
	}
	trees, err := r.Trees(ctx, fork, base, tip)
	if err != nil || trees[0] == trees[2] {
		// Commits that cancel out still hold content that exists nowhere else.
		return false, err
	}
	merged, conflicts, err := r.MergeTrees(ctx, trees[0], trees[1], trees[2])
	if err != nil || len(conflicts) == 0 {
		return merged == trees[1], err
	}
	// The base has edited the same lines since, so look for the squashed patch.
	squashed, err := r.CommitTree(ctx, trees[2], "squashed", fork)
	if err != nil {
		return false, err
	}
	lines, err := r.Store(ctx, "rev-list", "--cherry-mark", "--left-only", string(base)+"..."+string(squashed)).Lines()
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "=") })
	if err != nil || at < 0 {
		return false, err
	}
	// Patches count as equal when only white space differs, so compare once more.
	then, err := r.Trees(ctx, ID(lines[at][1:]))
	if err != nil {
		return false, err
	}
	merged, conflicts, err = r.MergeTrees(ctx, trees[0], then[0], trees[2])
	return len(conflicts) == 0 && merged == then[0], err
}

// SetUpstream makes branch follow the branch of the same name on remote.
func (r *Repo) SetUpstream(ctx context.Context, branch, remote string) error {
	if err := r.Store(ctx, "config", "branch."+branch+".remote", remote).Run(); err != nil {
		return err
	}
	return r.Store(ctx, "config", "branch."+branch+".merge", BranchRef(branch)).Run()
}

// SetForBranch sets a variable in the branch's section of the config. An empty value removes it.
func (r *Repo) SetForBranch(ctx context.Context, branch, variable, value string) error {
	key := "branch." + branch + "." + variable
	if value != "" {
		return r.Store(ctx, "config", "--replace-all", key, value).Run()
	}
	const wasNotSet = 5
	if err := r.Store(ctx, "config", "--unset-all", key).Run(); !ExitedWith(err, wasNotSet) {
		return err
	}
	return nil
}

// DeleteBranch deletes a branch that no worktree has checked out, if it exists.
func (r *Repo) DeleteBranch(ctx context.Context, branch string) error {
	if tip, err := r.Resolve(ctx, BranchRef(branch)); err != nil || tip == "" {
		return err
	}
	return r.Git(ctx, "branch", "--quiet", "-D", "--", branch).Run()
}
