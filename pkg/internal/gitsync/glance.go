package gitsync

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// Glance returns a text that almost always changes when Follow has something to do. It starts no
// program on either side, so that it can be called often. It is "" if only Follow can tell.
func (s *Syncer) Glance(ctx context.Context) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil || s.session.failed || s.Worktree == nil {
		return ""
	}
	inSandbox, err := s.session.ask(ctx, "glance", git.BranchRef(s.Branch))
	if err != nil {
		return ""
	}
	var glance strings.Builder
	glance.WriteString(inSandbox)
	// A reftable's list of tables has a new name in it after each change of a ref.
	for _, dir := range []string{s.Worktree.GitDir, s.Repo.CommonDir} {
		glance.WriteString(readOptional(filepath.Join(dir, "reftable", "tables.list")))
	}
	describe := func(dir string, names ...string) {
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(dir, filepath.FromSlash(name))); err == nil {
				fmt.Fprintln(&glance, name, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	// The log of HEAD grows with each commit, which shows even where files have coarse times.
	describe(s.Worktree.GitDir, "HEAD", "logs/HEAD",
		"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
	describe(s.Repo.CommonDir, append(s.baseRefs(), "packed-refs", "refs/tags", git.BranchRef(s.Branch))...)
	return glance.String()
}

// GitFileLine returns the first line of the work tree's .git as the sandbox has it, or "". It is for
// just after a sync, whose exec it uses.
func (s *Syncer) GitFileLine(ctx context.Context) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil || s.session.failed {
		return ""
	}
	line, _ := s.session.ask(ctx, "gitfile")
	return strings.TrimSpace(line)
}
