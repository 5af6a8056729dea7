package checkpoint

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// A checkpoint holds at most this much of the files of .worktreeinclude.
const (
	maxIncludedFiles = 1000
	maxIncludedBytes = 256 << 20
)

// included is a checkpoint's files of .worktreeinclude. They hold secrets, so they stay out of git.
type included struct {
	// Archive is the name of a tar file in archivesDir, or "".
	Archive string   `json:"archive,omitempty"`
	Absent  []string `json:"absent,omitempty"`
	// Addresses is the book by which the files had been rewritten.
	Addresses address.Book `json:"addresses,omitzero"`
}

func archivesDir(sandbox state.Record) string {
	return filepath.Join(sandbox.Dir(), "checkpoint-files")
}

// heldNames prefers the files near the top, where settings are.
func heldNames(all []string) []string {
	byDepth := func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) }
	return slices.SortedStableFunc(slices.Values(all), byDepth)[:min(len(all), maxIncludedFiles)]
}

// keepIncluded stores the files in an archive that is named for its content, and returns those that it leaves out.
func keepIncluded(ctx context.Context, view gitsync.View, sandbox state.Record) (_ included, leftOut []string, _ error) {
	if len(sandbox.Included) == 0 {
		return included{}, nil, nil
	}
	dir := archivesDir(sandbox)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return included{}, nil, err
	}
	file, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return included{}, nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	digest, room, held := sha256.New(), int64(maxIncludedBytes), map[string]bool{}
	archive := tar.NewWriter(io.MultiWriter(file, digest))
	absent, err := view.ReadIgnored(ctx, heldNames(sandbox.Included), func(f gitsync.IgnoredFile) error {
		if f.Size > room {
			return nil
		}
		room, held[f.Name] = room-f.Size, true
		if err := archive.WriteHeader(&tar.Header{Name: f.Name, Mode: int64(f.Mode), Size: f.Size}); err != nil {
			return err
		}
		if _, err := io.CopyN(archive, f.Content, f.Size); err != nil {
			return fmt.Errorf("keep %s: %w", f.Name, err)
		}
		return nil
	})
	if err := cmp.Or(err, archive.Close()); err != nil {
		return included{}, nil, err
	}
	for _, name := range absent {
		held[name] = true
	}
	leftOut = slices.DeleteFunc(slices.Clone(sandbox.Included), func(name string) bool { return held[name] })
	kept := included{Archive: fmt.Sprintf("%x.tar", digest.Sum(nil)[:16]), Absent: absent, Addresses: sandbox.Addresses}
	target := filepath.Join(dir, kept.Archive)
	if _, err := os.Stat(target); err == nil {
		return kept, leftOut, nil
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return included{}, nil, err
	}
	return kept, leftOut, os.Rename(file.Name(), target)
}

// dropUnusedArchives may fail, which only costs space until the next checkpoint.
func dropUnusedArchives(sandbox state.Record, x index) {
	entries, _ := os.ReadDir(archivesDir(sandbox))
	for _, entry := range entries {
		if !slices.ContainsFunc(x.Checkpoints, func(c Checkpoint) bool { return c.Included.Archive == entry.Name() }) {
			_ = os.Remove(filepath.Join(archivesDir(sandbox), entry.Name()))
		}
	}
}

// each reads the files, which the sandbox owner has kept.
func (i included) each(owner state.Record, do func(gitsync.IgnoredFile) error) error {
	if i.Archive == "" {
		return nil
	}
	archive, err := os.Open(filepath.Join(archivesDir(owner), i.Archive))
	if err != nil {
		return fmt.Errorf("read the checkpoint's files of .worktreeinclude: %w", err)
	}
	defer archive.Close()
	return gitsync.ReadArchive(archive, do)
}

// digests has an empty one for each absent file.
func (i included) digests(owner state.Record) (map[string]string, error) {
	digests := map[string]string{}
	for _, name := range i.Absent {
		digests[name] = ""
	}
	return digests, i.each(owner, func(file gitsync.IgnoredFile) error {
		digest := sha256.New()
		_, err := io.Copy(digest, file.Content)
		digests[file.Name] = fmt.Sprintf("%x %o", digest.Sum(nil), file.Mode)
		return err
	})
}

// differingFrom returns the files that restoring would change, if now holds the present ones.
func (i included) differingFrom(now included, owner state.Record) ([]string, error) {
	then, err := i.digests(owner)
	if err != nil {
		return nil, err
	}
	present, err := now.digests(owner)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(then)), func(name string) bool {
		digest, isKnown := present[name]
		return isKnown && digest == then[name]
	}), err
}

// restore writes the files, with their addresses led to where the sandbox target now is.
func (i included) restore(ctx context.Context, owner, target state.Record, files gitsync.IgnoredFiles) error {
	err := i.each(owner, func(file gitsync.IgnoredFile) error {
		if file.Size <= address.MaxFileSize {
			content, err := io.ReadAll(file.Content)
			if err != nil {
				return err
			}
			content = readdress(content, i.Addresses, target.Addresses)
			file.Size, file.Content = int64(len(content)), bytes.NewReader(content)
		}
		if err := files.Write(ctx, file); err != nil {
			return fmt.Errorf("restore %s: %w", file.Name, err)
		}
		return nil
	})
	if err != nil || len(i.Absent) == 0 {
		return err
	}
	return files.Delete(ctx, i.Absent)
}

// readdress leaves a file as it is, unless the sandbox's ports or its host name are others.
func readdress(content []byte, then, now address.Book) []byte {
	if slices.Equal(then.Routes, now.Routes) && then.Site == now.Site {
		return content
	}
	if then.HasOwnName() && !bytes.Contains(content, []byte{0}) {
		content = bytes.ReplaceAll(content, []byte("//"+then.Site), []byte("//"+cmp.Or(now.Site, "localhost")))
	}
	return now.Since(then).RewriteFile(content)
}
