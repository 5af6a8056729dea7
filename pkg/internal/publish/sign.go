package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// maxSignings bounds how often the commits that arrive during signing are signed too.
const maxSignings = 10

// sign returns tip with its unpublished commits signed, if the user's git signs. The branch and
// the sandbox move to the new ids. published is the remote's branch, and may be empty.
func (w *pullWriter) sign(ctx context.Context, tip, published git.ID) (git.ID, error) {
	worktree, err := w.link.Tree().Open(ctx)
	if err != nil {
		return "", err
	}
	signer := cmp.Or(worktree, w.repo)
	if !signer.Signs() {
		return tip, nil
	}
	fixed, err := w.mustNotChange(ctx, tip, published)
	if err != nil {
		return "", err
	}
	if unsigned, err := w.repo.Unsigned(ctx, slices.Concat([]string{string(tip)}, fixed)...); err != nil {
		return "", err
	} else if len(unsigned) == 0 {
		w.mentionUnsigned(ctx, tip)
		return tip, nil
	}
	// There is no spinner, as the key may ask for its passphrase.
	w.events.Say("Signing the new commits")
	copies := map[git.ID]git.ID{}
	if err := w.moveToSigned(ctx, signer, copies, fixed); err != nil {
		return "", err
	}
	if w.fixer != nil {
		w.fixer.RenameCommits(copies)
	}
	// The next sync does the same, so an agent that is busy with a rebase need not hold the push up.
	if err := w.link.FollowHost(ctx); err != nil && !workspace.IsSyncStop(err) {
		return "", err
	} else if err != nil {
		w.events.Warn("the sandbox still has the unsigned commits: %v", err)
	}
	if copies[tip] == "" {
		return "", fmt.Errorf("branch %q was rewritten while it was being signed; run this again", w.link.Record().Branch)
	}
	w.mentionUnsigned(ctx, copies[tip])
	return copies[tip], nil
}

// mustNotChange returns rev-list's arguments that leave out what is pushed, tagged, or a base's.
func (w *pullWriter) mustNotChange(ctx context.Context, tip, published git.ID) ([]string, error) {
	record := w.link.Record()
	// The branch may hold commits that were pulled from the base by its address.
	base, err := w.upstream.baseTip(ctx, w.events, record.Base)
	if err != nil {
		return nil, err
	}
	fork, err := w.link.Tree().ForkPoint(ctx, tip)
	args := []string{"--not", "--remotes", "--tags"}
	for _, id := range []git.ID{published, base, fork} {
		if id != "" && id != w.repo.EmptyTree() {
			args = append(args, string(id))
		}
	}
	return args, err
}

// moveToSigned changes no file, since each copy has its original's tree.
func (w *pullWriter) moveToSigned(ctx context.Context, signer *git.Repo, copies map[git.ID]git.ID, fixed []string) error {
	tree, branch := w.link.Tree(), w.link.Record().Branch
	for attempt := 1; ; attempt++ {
		tip, err := tree.Tip(ctx)
		if err != nil {
			return err
		}
		if err := signer.Sign(ctx, copies, slices.Concat([]string{string(tip)}, fixed)...); err != nil {
			return err
		}
		if copies[tip] == "" {
			return nil
		}
		if signer != w.repo {
			if _, err := tree.OpenOnBranch(ctx); err != nil {
				return err
			}
		}
		saved, _, err := tree.Archive().Save(ctx, "unsigned", tip)
		if err != nil {
			return err
		}
		err = signer.Git(ctx, "update-ref", "-m", "docker sandbox: sign", git.BranchRef(branch), string(copies[tip]),
			string(tip)).Run()
		if err == nil {
			w.events.Say("Saved %s at %s", saved.Describe(), saved.Ref)
			return nil
		} else if attempt == maxSignings || ctx.Err() != nil {
			return fmt.Errorf("branch %q keeps moving while it is signed; run this again when it is at rest: %w",
				branch, err)
		}
	}
}

// mentionUnsigned names what the pull request holds unsigned, because it must not change.
func (w *pullWriter) mentionUnsigned(ctx context.Context, tip git.ID) {
	record := w.link.Record()
	base := git.RemoteRef(w.upstream.Remote, record.Base)
	if left, _ := w.repo.Unsigned(ctx, string(tip), "^"+base, "--"); len(left) > 0 {
		w.notices.add(fmt.Sprintf("Left unsigned: %s, such as %s. "+
			"Only those of this branch that were never pushed or tagged are signed.",
			text.Count(len(left), "commit"), left[0].Short()))
	}
}
