package gitsync

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// hostMarks are the host's skip-worktree and assume-unchanged marks, as lines for session.sh.
type hostMarks struct {
	lines []string
	stamp string // of the index that they were read from
}

func markLine(flag, path string) string { return flag + " " + strings.ReplaceAll(path, "\n", "\x01") }

// readMarks starts git only if the index has changed since this process last read it.
func (s *Syncer) readMarks(ctx context.Context) ([]string, error) {
	var stamp string
	if info, err := os.Stat(s.Worktree.IndexFile()); err == nil {
		stamp = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	if stamp == s.marks.stamp {
		return s.marks.lines, nil
	}
	records, err := s.Worktree.Git(ctx, "ls-files", "-z", "-v", "--sparse").Records()
	if err != nil {
		return nil, err
	}
	// A sparse checkout sets and clears that mark by itself, for the files that it leaves out.
	isSparse := s.Worktree.Config.Bool("core.sparsecheckout")
	s.marks = hostMarks{stamp: stamp}
	for _, record := range records {
		tag, path, _ := strings.Cut(record, " ")
		if (tag == "S" || tag == "s") && !isSparse {
			s.marks.lines = append(s.marks.lines, markLine("skip-worktree", path))
		}
		if tag == "h" || tag == "s" {
			s.marks.lines = append(s.marks.lines, markLine("assume-unchanged", path))
		}
	}
	return s.marks.lines, nil
}

// sendMarks has git in the sandbox overlook the files that the host's does, so that it commits no private edit.
func (r *round) sendMarks(ctx context.Context) error {
	marks, err := r.readMarks(ctx)
	if err != nil {
		return err
	}
	// A submodule's commits stay in the sandbox, so no commit of the branch may name one.
	marks = slices.Clone(marks)
	if !r.Layout.SharedWorktree {
		for _, path := range slices.Sorted(maps.Keys(r.state.Modules)) {
			marks = append(marks, markLine("skip-worktree", path))
		}
	}
	var wanted string
	if len(marks) > 0 {
		wanted = digest(marks)
	}
	if wanted == r.state.Marks {
		return nil
	}
	// While a git there holds the index, as in an editor, this is left to the next sync.
	if locked, err := r.session.exchange(ctx, lines(marks), "marks"); err != nil || locked != "" {
		return err
	}
	r.state.Marks = wanted
	return r.record()
}
