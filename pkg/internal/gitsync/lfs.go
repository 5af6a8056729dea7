package gitsync

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

func lfsObject(oid string) string { return path.Join("objects", oid[:2], oid[2:4], oid) }

var lfsPointer = regexp.MustCompile(`(?m)^oid sha256:([0-9a-f]{64})$`)

// sendLFS gives the sandbox the host's LFS objects for the files of tree.
func (s *sandboxSide) sendLFS(ctx context.Context, tree git.ID) error {
	if _, err := os.Stat(filepath.Join(s.Repo.LFSDir(), "objects")); err != nil {
		return nil //nolint:nilerr // a repository without LFS objects has none to send
	}
	records, err := s.Repo.Store(ctx, "ls-tree", "-r", "-z", "--format=%(objectsize) %(objectname)", string(tree)).Records()
	if err != nil {
		return err
	}
	var candidates strings.Builder
	for _, record := range records {
		text, id, _ := strings.Cut(record, " ")
		if size, _ := strconv.Atoi(text); size >= 120 && size <= 200 { // the sizes that a pointer has
			candidates.WriteString(id + "\n")
		}
	}
	blobs, err := s.Repo.Store(ctx, "cat-file", "--batch").Input(candidates.String()).Output()
	if err != nil {
		return err
	}
	for _, match := range lfsPointer.FindAllStringSubmatch(blobs, -1) {
		if oid := match[1]; !s.lfs[oid] {
			if err := s.sendLFSObject(ctx, oid); err != nil && !errors.Is(err, os.ErrNotExist) {
				return err
			}
			s.lfs[oid] = true
		}
	}
	return nil
}

func (s *sandboxSide) sendLFSObject(ctx context.Context, oid string) error {
	file, err := os.Open(filepath.Join(s.Repo.LFSDir(), lfsObject(oid)))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return s.session.do(ctx, request{op: "put", args: []string{"lfs/" + lfsObject(oid)}, input: file, size: info.Size()})
}

// fetchLFS brings the sandbox's new LFS objects to the host.
func (s *sandboxSide) fetchLFS(ctx context.Context) error {
	for oid := range s.lfs {
		if len(oid) != 64 || !git.ID(oid).Valid() {
			continue
		}
		target := filepath.Join(s.Repo.LFSDir(), lfsObject(oid))
		if _, err := os.Stat(target); err == nil {
			continue
		}
		if err := s.fetchLFSObject(ctx, oid, target); err != nil {
			return fmt.Errorf("fetch LFS object %s: %w", oid, err)
		}
	}
	return nil
}

func (s *sandboxSide) fetchLFSObject(ctx context.Context, oid, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.Repo.LFSDir(), "incoming-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	digest := sha256.New()
	err = s.session.do(ctx, request{op: "get", args: []string{"lfs/" + lfsObject(oid)}, size: -1, output: io.MultiWriter(file, digest)})
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != oid {
		return errors.New("its content does not match its name; delete it in the sandbox and add the file again")
	}
	return os.Rename(file.Name(), target)
}
