package gitsync

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/timezone"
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
	describe(s.Worktree.GitDir, "HEAD", "logs/HEAD", "index",
		"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
	describe(s.Repo.CommonDir, append(s.baseRefs(), "packed-refs", "refs/tags", git.BranchRef(s.Branch))...)
	return glance.String() + s.Worktree.SubmoduleStamp()
}

// GitFileLine returns the first line of the work tree's .git as the sandbox has it, or "".
func (s *Syncer) GitFileLine(ctx context.Context) string { return s.askAfterSync(ctx, "gitfile") }

// ZoneSupport returns what the sandbox offers for the time zone of that name, which may be "".
func (s *Syncer) ZoneSupport(ctx context.Context, name string) (_ timezone.Support, answered bool) {
	switch s.askAfterSync(ctx, "zone", name) {
	case "own":
		return timezone.Support{HasOwn: true}, true
	case "file":
		return timezone.Support{Name: name}, true
	case "none":
		return timezone.Support{}, true
	}
	return timezone.Support{}, false
}

// askAfterSync uses the exec of the last sync, and returns "" if that has ended.
func (s *Syncer) askAfterSync(ctx context.Context, op string, args ...string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil || s.session.failed {
		return ""
	}
	line, _ := s.session.ask(ctx, op, args...)
	return strings.TrimSpace(line)
}
