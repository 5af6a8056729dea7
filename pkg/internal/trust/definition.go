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

// branchDifferences returns the definition in a snapshot, or else the main checkout's, the branch's, and the files in which they differ.
func (l *Ledger) branchDifferences(sandbox state.Record, snapshot string) (base, branch definition.Files, paths []string) {
	read := func(worktree string) definition.Files {
		if sandbox.HasYetToChoose() {
			return definition.ReadAllFiles(l.Repo.Root, worktree)
		}
		return definition.ReadFiles(l.Repo.Root, worktree, sandbox.Chosen())
	}
	base, branch = read(""), read(sandbox.Worktree())
	for _, name := range sandbox.Included {
		// That we have rewritten our copy's addresses is no change of the definition.
		if path := filepath.Join(l.Repo.Root, name); branch[path] != nil {
			branch[path] = sandbox.Addresses.Restore(branch[path], base[path])
		}
	}
	for _, path := range slices.Sorted(maps.Keys(branch)) {
		if snapshot != "" {
			base[path], _ = os.ReadFile(definition.InSnapshot(snapshot, path))
		}
		if !bytes.Equal(base[path], branch[path]) {
			paths = append(paths, path)
		}
	}
	return base, branch, paths
}

// MentionBranchDefinition tells the user if the branch has a definition of its own that is not in use.
func (l *Ledger) MentionBranchDefinition(sandbox state.Record) {
	if sandbox.InMainCheckout() {
		return
	}
	inUse := "the main checkout's"
	if sandbox.ApprovedDigest != "" {
		inUse = "the one that you approved"
	}
	if _, _, paths := l.branchDifferences(sandbox, sandbox.ApprovedDefinition()); len(paths) > 0 {
		l.Events.For(sandbox.ID).Say("The branch's definition differs in %s; using %s. "+
			"--branch-definition shows the difference and uses it.", l.list(paths), inUse)
	}
}

// ApproveBranchDefinition shows how the branch's definition differs, and keeps a copy to use.
// It returns the sandbox's new ApprovedDigest, which is "" if nothing differs.
func (l *Ledger) ApproveBranchDefinition(sandbox state.Record) (digest string, err error) {
	main, branch, paths := l.branchDifferences(sandbox, "")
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
