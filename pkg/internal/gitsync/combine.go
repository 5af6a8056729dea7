package gitsync

import (
	"context"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Replay copies the commits from fork to tip on top of onto, and returns the new tip. It changes no ref or file, and
// gives the same commits each time. Of a *ConflictError, only the Paths are set.
func Replay(ctx context.Context, repo *git.Repo, fork, tip, onto git.ID) (git.ID, error) {
	return replay(ctx, repo, fork, tip, onto, []git.ID{onto}, nil)
}

// Squash is Replay that makes one commit, with the author and the dates of tip.
func Squash(ctx context.Context, repo *git.Repo, fork, tip, onto git.ID) (git.ID, error) {
	trees, err := repo.Trees(ctx, fork, onto, tip)
	if err != nil {
		return "", err
	}
	tree, err := mergeTrees(ctx, repo, trees[0], trees[1], trees[2], nil)
	if err != nil || tree == trees[1] {
		return onto, err
	}
	commits, err := repo.Log(ctx, "--reverse", "--topo-order", "--no-merges", string(tip), "^"+string(fork), "^"+string(onto))
	if err != nil {
		return "", err
	}
	return copyCommit(ctx, repo, tip, tree, []git.ID{onto}, func(own string) string {
		if len(commits) == 0 || len(commits) == 1 && commits[0].ID == tip {
			return own
		}
		return squashMessage(commits)
	})
}

// squashMessage is the first commit's message, and then a list of the others'.
func squashMessage(commits []git.Commit) string {
	var paragraphs []string
	for i, commit := range commits {
		if i > 0 {
			commit.Subject = "* " + commit.Subject
		}
		paragraphs = append(paragraphs, strings.TrimSpace(commit.Subject+"\n\n"+commit.Body))
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// Offer gives the sandbox a commit of the host's under a ref, which must be neither a branch nor a tag.
func (s *Syncer) Offer(ctx context.Context, ref string, commit git.ID) (Result, error) {
	return s.run(ctx, func(r *round) error {
		if err := r.pinCommits(ctx, []git.ID{commit}, nil); err != nil {
			return err
		}
		if err := r.sandbox.send(ctx, []git.ID{commit}); err != nil {
			return err
		}
		return r.session.tell(ctx, fmt.Sprintf("update %s %s\n", ref, commit), "refs")
	})
}
