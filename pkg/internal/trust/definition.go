// Package trust keeps what the user has approved: definitions, services that reach the host, and the chosen stack.
// A sandbox can write a definition, and a definition can run anything on the host, so none is used unseen.
package trust

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Ledger holds one repository's approvals.
type Ledger struct {
	Repo   *git.Repo // the main checkout
	Events event.Reporter
	Asker  event.Asker
}

func (l *Ledger) file(name string) string { return filepath.Join(l.Repo.CommonDir, "sandbox", name) }

// Config reads sandbox.yaml from the main checkout. It fails while that holds a
// change to the definition that came from a sandbox and is not approved.
func (l *Ledger) Config() (config.Config, error) {
	if err := l.checkMainCheckout(); err != nil {
		return config.Config{}, err
	}
	return config.Load(l.Repo.Root)
}

// ConfigOf returns the configuration that a sandbox was started with: the main
// checkout's, or the branch's as it was approved.
func (l *Ledger) ConfigOf(sandbox state.Record) (config.Config, error) {
	if sandbox.ApprovedDigest == "" {
		return l.Config()
	}
	return config.Load(definition.InSnapshot(sandbox.ApprovedDefinition(), l.Repo.Root))
}

// StandingApproval returns the sandbox's ApprovedDigest, or "" if the branch no longer has that definition.
func (l *Ledger) StandingApproval(sandbox state.Record) string {
	if sandbox.ApprovedDigest == "" || definition.ReadFiles(l.Repo.Root, sandbox.Worktree()).Digest() != sandbox.ApprovedDigest {
		return ""
	}
	return sandbox.ApprovedDigest
}

// branchDifferences returns both definitions, and the files in which they differ.
func (l *Ledger) branchDifferences(sandbox state.Record) (main, branch definition.Files, paths []string) {
	main = definition.ReadFiles(l.Repo.Root, "")
	branch = definition.ReadFiles(l.Repo.Root, sandbox.Worktree())
	for _, path := range slices.Sorted(maps.Keys(branch)) {
		if !bytes.Equal(main[path], branch[path]) {
			paths = append(paths, path)
		}
	}
	return main, branch, paths
}

// MentionBranchDefinition tells the user if the branch has a definition of its own that is not in use.
func (l *Ledger) MentionBranchDefinition(sandbox state.Record) {
	if sandbox.ApprovedDigest != "" || sandbox.InMainCheckout() {
		return
	}
	if _, _, paths := l.branchDifferences(sandbox); len(paths) > 0 {
		l.Events.For(sandbox.ID).Say("The branch's definition differs in %s; using the main checkout's. "+
			"--branch-definition shows the difference and uses it.", l.list(paths))
	}
}

// ApproveBranchDefinition shows how the branch's definition differs, and keeps a copy to use.
// It returns the sandbox's new ApprovedDigest, which is "" if nothing differs.
func (l *Ledger) ApproveBranchDefinition(sandbox state.Record) (digest string, err error) {
	main, branch, paths := l.branchDifferences(sandbox)
	if len(paths) == 0 {
		return "", nil
	}
	for _, path := range paths {
		l.Events.For(sandbox.ID).Say("%s", unifiedDiff(l.relative(path), main[path], branch[path]))
	}
	sandbox.ApprovedDigest = branch.Digest()
	folder := sandbox.ApprovedDefinition()
	if err := os.RemoveAll(filepath.Dir(folder)); err != nil {
		return "", err
	}
	for path, content := range branch {
		if content == nil {
			continue
		}
		mode := os.FileMode(0o644) // as a build would see it; the folder above is private
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode().Perm()
		}
		if err := store.WriteFile(definition.InSnapshot(folder, path), content, mode); err != nil {
			return "", err
		}
	}
	return sandbox.ApprovedDigest, os.Chmod(folder, 0o700)
}

// unifiedDiff does not remark on a last line that lacks its newline.
func unifiedDiff(name string, before, after []byte) string {
	withNewline := func(content []byte) string {
		if len(content) == 0 {
			return ""
		}
		return strings.TrimSuffix(string(content), "\n") + "\n"
	}
	return udiff.Unified("a/"+name, "b/"+name, withNewline(before), withNewline(after))
}

func (l *Ledger) relative(path string) string {
	name, _ := filepath.Rel(l.Repo.Root, path)
	return filepath.ToSlash(name)
}

func (l *Ledger) list(paths []string) string {
	relative := make([]string, len(paths))
	for i, path := range paths {
		relative[i] = l.relative(path)
	}
	return text.List(relative)
}
