package gitsync

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// WritePatches writes the work that the host's branch lacks to dir, as a series
// for `git am --3way`, and returns the files. Each merge becomes one patch,
// empty commits are left out, and uncommitted work is the last patch.
func (s *Syncer) WritePatches(ctx context.Context, dir string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".patch" }) {
		return nil, fmt.Errorf("%s holds patches already, which would mix with the new series; name another folder", dir)
	}
	sandbox, err := s.SandboxSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	root, tip, err := s.linearize(ctx, sandbox)
	if err != nil || root == tip {
		return nil, err
	}
	revisions := []string{"--root", string(tip)}
	if root != "" {
		revisions = []string{string(root) + ".." + string(tip)}
	}
	files, err := s.Repo.Store(ctx, append([]string{
		"format-patch", "--binary", "--full-index", "--no-textconv", "--no-ext-diff", "--no-cover-letter", "--no-base",
		"--no-signoff", "--no-attach", "--src-prefix=a/", "--dst-prefix=b/", "--suffix=.patch", "--output-directory", dir,
	}, revisions...)...).Lines()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := protectLineEnds(file); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// endsMessage matches the lines that `git am` takes for the start of the diff or
// of another mail.
var endsMessage = regexp.MustCompile(`(?m)^(---|diff -|Index: |From )`)

func (s *Syncer) linearize(ctx context.Context, sandbox Snapshot) (root, tip git.ID, err error) {
	var lines []string
	if sandbox.Head != "" {
		lines, err = s.Repo.Store(ctx, "rev-list", "--reverse", "--first-parent", "--parents", "--ignore-missing",
			string(sandbox.Head), "^"+git.BranchRef(s.Branch), "--").Lines()
		if err != nil {
			return "", "", err
		}
	}
	root = sandbox.Head
	if len(lines) > 0 {
		root = git.ID(append(strings.Fields(lines[0]), "")[1])
	}
	tip = root
	for _, line := range lines {
		commit := git.ID(strings.Fields(line)[0])
		trees, err := s.Repo.Trees(ctx, tip, commit)
		if err == nil && trees[0] != trees[1] {
			tip, err = copyCommit(ctx, s.Repo, commit, trees[1], []git.ID{tip}, func(message string) string {
				return endsMessage.ReplaceAllString(message, " $1")
			})
		}
		if err != nil {
			return "", "", err
		}
	}
	if sandbox.Work != sandbox.Tree {
		tip, err = s.Repo.CommitTree(ctx, sandbox.Work, "Uncommitted work from the sandbox", tip)
	}
	return root, tip, err
}

// protectLineEnds encodes a patch that holds carriage returns, which `git am`
// strips from plain text.
func protectLineEnds(file string) error {
	patch, err := os.ReadFile(file)
	if err != nil || !bytes.ContainsRune(patch, '\r') {
		return err
	}
	headers, body, _ := bytes.Cut(patch, []byte("\n\n"))
	encoded := bytes.NewBuffer(bytes.ReplaceAll(headers, []byte("\nContent-Transfer-Encoding: 8bit"), nil))
	encoded.WriteString("\nContent-Transfer-Encoding: base64\n\n")
	for line := range slices.Chunk(body, 57) {
		encoded.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return os.WriteFile(file, encoded.Bytes(), 0o644)
}
