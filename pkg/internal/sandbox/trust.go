package sandbox

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// snapshot returns the folder with the approved copy of the branch's definition,
// or "". It is read from there, as the sandbox could change the worktree's at any moment.
func (s *Sandbox) snapshot() string {
	if s.Approved == "" {
		return ""
	}
	return filepath.Join(s.Dir(), "definition", s.Approved[:12])
}

// Config returns the configuration that the sandbox was started with: the main
// checkout's, or the branch's as it was approved.
func (s *Sandbox) Config() (config.Config, error) {
	if s.Approved == "" {
		return s.Manager.Config()
	}
	return config.Load(definition.InSnapshot(s.snapshot(), s.Repo.Root))
}

// checkApproval drops an approval whose content the branch no longer has.
func (l *launch) checkApproval() {
	if l.Approved != "" && definition.ReadFiles(l.Repo.Root, l.Worktree()).Digest() != l.Approved {
		l.Approved = ""
	}
}

// branchDifferences returns both definitions, and the files in which they differ.
func (l *launch) branchDifferences() (main, branch definition.Files, paths []string) {
	main, branch = definition.ReadFiles(l.Repo.Root, ""), definition.ReadFiles(l.Repo.Root, l.Worktree())
	for _, path := range slices.Sorted(maps.Keys(branch)) {
		if !bytes.Equal(main[path], branch[path]) {
			paths = append(paths, path)
		}
	}
	return main, branch, paths
}

func (l *launch) noteBranchDefinition() {
	if l.Approved != "" || l.Worktree() == l.Repo.Root {
		return
	}
	if _, _, paths := l.branchDifferences(); len(paths) > 0 {
		l.Events.Say("The branch's definition differs in %s; using the main checkout's. --branch-definition shows the difference and uses it.", text.List(l.relative(paths)))
	}
}

// approveBranchDefinition shows how the branch's definition differs, and keeps a copy to use.
func (l *launch) approveBranchDefinition(context.Context) error {
	main, branch, paths := l.branchDifferences()
	if l.Approved = ""; len(paths) == 0 {
		return nil
	}
	for _, path := range paths {
		l.showDifference(path, main[path], branch[path])
	}
	l.Approved = branch.Digest()
	if err := os.RemoveAll(filepath.Dir(l.snapshot())); err != nil {
		return err
	}
	for path, content := range branch {
		if content == nil {
			continue
		}
		mode := os.FileMode(0o644) // as a build would see it; the folder above is private
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode().Perm()
		}
		if err := store.WriteFile(definition.InSnapshot(l.snapshot(), path), content, mode); err != nil {
			return err
		}
	}
	return os.Chmod(l.snapshot(), 0o700)
}

func (m *Manager) showDifference(path string, before, after []byte) {
	name := m.relative([]string{path})[0]
	text, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: diffLines(before), B: diffLines(after), FromFile: "a/" + name, ToFile: "b/" + name, Context: 3,
	})
	m.Events.Say("%s", text)
}

// diffLines differs from difflib.SplitLines in adding no empty line at the end.
func diffLines(content []byte) (lines []string) {
	for line := range bytes.Lines(content) {
		lines = append(lines, string(bytes.TrimSuffix(line, []byte("\n")))+"\n")
	}
	return lines
}

func (m *Manager) relative(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		name, _ := filepath.Rel(m.Repo.Root, path)
		names[i] = filepath.ToSlash(name)
	}
	return names
}
