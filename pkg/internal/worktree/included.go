package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// IncludeFile lists, in .gitignore's syntax, the ignored files that a new worktree needs.
const IncludeFile = ".worktreeinclude"

// IncludeDigest returns a digest of IncludeFile, or "" if there is none.
func (h *Host) IncludeDigest() string {
	content, err := config.ReadFile(filepath.Join(h.Repo.Root, IncludeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return names.Digest(string(content))[:16]
}

// Included returns the regular files that IncludeFile selects, from the checkout's root and with slashes.
func (h *Host) Included(ctx context.Context) ([]string, error) {
	if h.IncludeDigest() == "" {
		return nil, nil
	}
	selected, err := h.Repo.Git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+filepath.Join(h.Repo.Root, IncludeFile),
		"--", ":(exclude)"+git.WorktreesDir).Output()
	if err != nil || selected == "" {
		return nil, err
	}
	ignored, err := h.Repo.Git(ctx, "check-ignore", "-z", "--stdin").Input(selected).Records()
	if git.ExitedWith(err, 1) {
		return nil, nil
	}
	return slices.DeleteFunc(ignored, func(name string) bool {
		info, err := os.Stat(filepath.Join(h.Repo.Root, name))
		return err != nil || !info.Mode().IsRegular()
	}), err
}

// CopyIncluded copies files of the main checkout into the worktree, unless it has them.
func (t *Tree) CopyIncluded(files []string) error {
	for _, name := range files {
		if err := t.copyFile(name); err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (t *Tree) copyFile(name string) error {
	source, err := os.Open(filepath.Join(t.repo.Root, name))
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return createFile(t.sandbox.Record().Worktree(), name, info.Mode().Perm(), source)
}

// ReadSettings returns those of a folder's files that are small enough to be settings.
func ReadSettings(folder fs.FS, files []string) map[string][]byte {
	contents := map[string][]byte{}
	for _, name := range files[:min(len(files), maxSettingsFiles)] {
		if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() || info.Size() > address.MaxFileSize {
			continue
		}
		if content, err := fs.ReadFile(folder, name); err == nil && !bytes.Contains(content, []byte{0}) {
			contents[name] = content
		}
	}
	return contents
}

// maxSettingsFiles keeps a whole folder of packages, if IncludeFile names one, from slowing each start.
const maxSettingsFiles = 500

// RewriteIncluded leads the addresses in our copies of the user's files by a book. Any edits stay.
func (t *Tree) RewriteIncluded(ctx context.Context, worktree *git.Repo, book address.Book) error {
	root, err := os.OpenRoot(worktree.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range ReadSettings(root.FS(), t.sandbox.Record().Included) {
		if bytes.Equal(book.RewriteFile(content), content) {
			continue
		}
		// The branch may track a file that the main checkout ignores.
		if tracked, err := worktree.Tracks(ctx, name); err != nil || tracked {
			continue
		}
		if err := rewriteInPlace(root, name, book); err != nil {
			return fmt.Errorf("point the addresses in %s at the sandbox: %w", name, err)
		}
	}
	return nil
}

// rewriteInPlace keeps the file itself, which a service may have mounted. It leaves a link that a sandbox has put there.
func rewriteInPlace(root *os.Root, name string, book address.Book) error {
	entry, err := root.Lstat(name)
	if err != nil || !entry.Mode().IsRegular() {
		return err
	}
	file, err := root.OpenFile(name, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrPermission) && root.Chmod(name, entry.Mode()|0o600) == nil {
		defer func() { _ = root.Chmod(name, entry.Mode()) }()
		file, err = root.OpenFile(name, os.O_RDWR, 0)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(entry, opened) {
		return err
	}
	content, err := io.ReadAll(io.LimitReader(file, address.MaxFileSize+1))
	if err != nil || len(content) > address.MaxFileSize {
		return err
	}
	content = book.RewriteFile(content)
	if _, err := file.WriteAt(content, 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(content)))
}

var (
	localSettings = regexp.MustCompile(`(^|/)(\.env(\.[\w.-]+)?|config/(master\.key|database\.yml|[\w-]+\.secret\.exs))$`)
	// notInUse matches a file that only shows what to write, or that is for another machine.
	notInUse = regexp.MustCompile(`(?i)` + anExample + `|` + forElsewhere + `|` + inUnusedFolder)
)

const (
	anExample      = `example|sample|template|[._-]dist\b`
	forElsewhere   = `[/._-]prod|staging|vagrant|\.bak$`
	inUnusedFolder = `(^|/)(node_modules|vendor|docs?|fixtures|testdata)/`
)

// IgnoredSettings returns the main checkout's env files, and the like, that git ignores.
func (h *Host) IgnoredSettings(ctx context.Context) ([]string, error) {
	files, err := h.Repo.Git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").Records()
	return slices.DeleteFunc(files, func(name string) bool { return !localSettings.MatchString(name) || notInUse.MatchString(name) }), err
}

// trackedSettings select the files in which projects usually keep addresses.
var trackedSettings = []string{
	".env", ".env.*", "*.env", ".envrc", "application*.properties", "application*.y*ml", "appsettings*.json", "database.yml",
	"config/dev.exs", "config/test.exs", "config.edn", "vite.config.*", "next.config.*", "proxy.conf.*", "playwright.config.*", "cypress.config.*",
}

// Settings returns the content of the worktree's files that are likely to hold addresses.
func (t *Tree) Settings(ctx context.Context, worktree *git.Repo) (map[string][]byte, error) {
	args := []string{"ls-files", "-z", "--"}
	for _, pattern := range trackedSettings {
		args = append(args, ":(glob)**/"+pattern)
	}
	files, err := worktree.Git(ctx, args...).Records()
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(worktree.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	sandbox := t.sandbox.Record()
	for _, folder := range []string{".", path.Clean(sandbox.Chosen().Folder)} {
		copiedByHand, _ := fs.Glob(root.FS(), path.Join(folder, ".env*"))
		files = append(files, copiedByHand...)
	}
	return ReadSettings(root.FS(), append(slices.DeleteFunc(files, notInUse.MatchString), sandbox.Included...)), nil
}
