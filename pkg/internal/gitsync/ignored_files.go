package gitsync

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// IgnoredFile is a file of the code that no snapshot holds, such as .env.
type IgnoredFile struct {
	Name    string // from the top of the code, with slashes
	Mode    fs.FileMode
	Size    int64
	Content io.Reader
}

// ReadIgnored calls each with those of the named files that the sandbox has, and returns those that it lacks.
// A file that cannot be read, or is no regular one, is neither.
func (v View) ReadIgnored(ctx context.Context, names []string, each func(IgnoredFile) error) (absent []string, _ error) {
	r := v.round
	if r.Layout.SharedWorktree {
		if r.Worktree == nil {
			return nil, nil
		}
		return readHostFiles(r.Worktree.Root, names, each)
	}
	unread := slices.DeleteFunc(slices.Clone(names), isUnfitForLines)
	list := oneOnEachLine(unread)
	archive, output := io.Pipe()
	read := make(chan error, 1)
	go func() {
		err := ReadArchive(archive, func(file IgnoredFile) error {
			at := slices.Index(unread, file.Name)
			if at < 0 { // the sandbox can send anything
				return nil
			}
			unread = slices.Delete(unread, at, at+1)
			return each(file)
		})
		_, _ = io.Copy(io.Discard, archive)
		read <- err
	}()
	err := r.session.do(ctx, request{op: "archive", input: strings.NewReader(list), size: int64(len(list)), output: output})
	_ = output.Close()
	if err := cmp.Or(err, <-read); err != nil || len(unread) == 0 {
		return nil, err
	}
	reply, err := r.session.exchange(ctx, oneOnEachLine(unread), "absent")
	missing := strings.Split(reply, "\n")
	return slices.DeleteFunc(unread, func(name string) bool { return !slices.Contains(missing, name) }), err
}

// isUnfitForLines also picks the names that tar would read as escaped.
func isUnfitForLines(name string) bool { return strings.ContainsAny(name, "\n\\") }

func oneOnEachLine(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return strings.Join(names, "\n") + "\n"
}

// ReadArchive calls each with the regular files of a tar archive.
func ReadArchive(archive io.Reader, each func(IgnoredFile) error) error {
	entries := tar.NewReader(archive)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		mode := header.FileInfo().Mode().Perm()
		if err := each(IgnoredFile{Name: path.Clean(header.Name), Mode: mode, Size: header.Size, Content: entries}); err != nil {
			return err
		}
	}
}

func readHostFiles(dir string, names []string, each func(IgnoredFile) error) (absent []string, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range names {
		info, err := root.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, name)
		}
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := root.Open(name)
		if err != nil {
			continue
		}
		err = each(IgnoredFile{Name: name, Mode: info.Mode().Perm(), Size: info.Size(), Content: file})
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
	return absent, nil
}

// IgnoredFiles changes the ignored files of one side.
type IgnoredFiles interface {
	Write(ctx context.Context, file IgnoredFile) error
	Delete(ctx context.Context, names []string) error
}

// IgnoredFiles returns the sandbox's. They can be used only while the view can.
func (v View) IgnoredFiles() IgnoredFiles {
	if r := v.round; r.Layout.SharedWorktree && r.Worktree != nil {
		return WorktreeFiles(r.Worktree.Root)
	}
	return sandboxFiles{v.round.session}
}

type sandboxFiles struct{ session *session }

func (s sandboxFiles) Write(ctx context.Context, file IgnoredFile) error {
	if isUnfitForLines(file.Name) {
		return fmt.Errorf("copy mode cannot carry the file %q; rename it", file.Name)
	}
	heading := file.Name + "\n"
	return s.session.do(ctx, request{
		op: "place", args: []string{fmt.Sprintf("%o", file.Mode)},
		input: io.MultiReader(strings.NewReader(heading), file.Content), size: int64(len(heading)) + file.Size,
	})
}

func (s sandboxFiles) Delete(ctx context.Context, names []string) error {
	return s.session.tell(ctx, oneOnEachLine(slices.DeleteFunc(slices.Clone(names), isUnfitForLines)), "delete")
}

// WorktreeFiles is the path of a worktree on the host, as IgnoredFiles.
type WorktreeFiles string

// Write keeps a file that is there, which a service may have mounted. It writes through no link.
func (w WorktreeFiles) Write(_ context.Context, file IgnoredFile) error {
	root, err := os.OpenRoot(string(w))
	if err != nil {
		return err
	}
	defer root.Close()
	target := openRegular(root, file.Name)
	if target == nil {
		if err := root.MkdirAll(path.Dir(file.Name), 0o755); err != nil {
			return err
		}
		if err := root.Remove(file.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if target, err = root.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, file.Mode); err != nil {
			return err
		}
	}
	_, err = io.Copy(target, file.Content)
	return errors.Join(err, target.Truncate(file.Size), target.Chmod(file.Mode), target.Close())
}

// openRegular returns nil unless the name itself is a regular file that can be written.
func openRegular(root *os.Root, name string) *os.File {
	entry, err := root.Lstat(name)
	if err != nil || !entry.Mode().IsRegular() {
		return nil
	}
	file, err := root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return nil
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(entry, opened) {
		_ = file.Close()
		return nil
	}
	return file
}

// Delete leaves a folder of such a name.
func (w WorktreeFiles) Delete(_ context.Context, names []string) error {
	root, err := os.OpenRoot(string(w))
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if entry, err := root.Lstat(name); err != nil || entry.IsDir() {
			continue
		}
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	return nil
}
