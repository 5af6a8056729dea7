package gitsync

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// ErrNotSent means that the sandbox did not deliver objects that it had named.
var ErrNotSent = errors.New("the sandbox's commits could not be read")

// fetch brings the wanted objects to the host, which checks them as untrusted
// input. Each maps to the type that it must have, or to "" for any.
func (s *sandboxSide) fetch(ctx context.Context, wanted map[git.ID]string) error {
	ids := slices.Collect(maps.Keys(wanted))
	if slices.ContainsFunc(ids, func(id git.ID) bool { return !id.Valid() }) {
		return errGarbled
	}
	if err := s.fetchLFS(ctx); err != nil {
		return err
	}
	present, err := s.Repo.Present(ctx, withoutEmpty(slices.Concat(ids, s.state.Base.objects(), s.state.Kept, s.branchTips(s.state.Mirrored))))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(ids, func(id git.ID) bool { return present[id] == "" }) {
		if err := s.fetchPack(ctx, revisions(ids, present)); err != nil {
			return err
		}
		if present, err = s.Repo.Present(ctx, ids); err != nil {
			return err
		}
	}
	for id, kind := range wanted {
		if present[id] == "" || kind != "" && present[id] != kind {
			return errGarbled
		}
	}
	return nil
}

func (s *sandboxSide) fetchPack(ctx context.Context, revisions string) error {
	pack, packWriter := io.Pipe()
	indexed := make(chan error, 1)
	go func() {
		err := s.Repo.TakeInPack(ctx, pack)
		_ = pack.Close()
		indexed <- err
	}()
	sendErr := s.session.do(ctx, request{op: "send", input: strings.NewReader(revisions), size: int64(len(revisions)), output: packWriter})
	_ = packWriter.Close()
	if err := <-indexed; err != nil && (sendErr == nil || errors.Is(sendErr, io.ErrClosedPipe)) {
		return fmt.Errorf("the host did not accept the sandbox's objects, and is unchanged; correct the cause and sync again: %w", err)
	}
	if sendErr != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", ErrNotSent, sendErr)
	}
	return sendErr
}

// send gives the sandbox those of the wanted objects that it lacks.
func (s *sandboxSide) send(ctx context.Context, wanted []git.ID) error {
	if s.Layout.SharedWorktree {
		return nil
	}
	held := withoutEmpty(slices.Concat(s.held.objects(), slices.Collect(maps.Values(s.refs))))
	wanted = slices.DeleteFunc(withoutEmpty(wanted), func(id git.ID) bool {
		_, found := slices.BinarySearch(held, id)
		return found
	})
	if len(wanted) == 0 {
		return nil
	}
	common, err := s.Repo.Present(ctx, held)
	if err != nil {
		return err
	}
	return s.sendPack(ctx, s.Repo, revisions(wanted, common))
}

// sendPack is to the branch's repository, unless within names an operation that leads to another.
func (s *sandboxSide) sendPack(ctx context.Context, repo *git.Repo, revisions string, within ...string) error {
	args := []string{"pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout"}
	var flags []string
	if IsPartial(repo) {
		args, flags = append(args, "--missing=allow-promisor"), []string{"--promisor"}
	}
	pack, packWriter := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := repo.Store(ctx, args...).Input(revisions).Stream(packWriter)
		packed <- err
		_ = packWriter.CloseWithError(err)
	}()
	defer pack.Close()
	words := slices.Concat(within, []string{"receive"}, flags)
	err := s.session.do(ctx, request{op: words[0], args: words[1:], input: pack, size: -1})
	select {
	case packErr := <-packed:
		return errors.Join(packErr, err)
	default:
		return err
	}
}

// IsPartial reports whether repo is a partial clone, whose old file contents
// a sandbox cannot fetch.
func IsPartial(repo *git.Repo) bool {
	return len(repo.Config.Names("remote", "promisor")) > 0 || repo.Config["extensions.partialclone"] != ""
}

// revisions writes pack-objects' input: the wanted objects, without the common ones.
func revisions(wanted []git.ID, common map[git.ID]string) string {
	var text strings.Builder
	for _, id := range wanted {
		if common[id] == "" {
			text.WriteString(string(id) + "\n")
		}
	}
	for id := range common {
		text.WriteString("^" + string(id) + "\n")
	}
	return text.String()
}

// withoutEmpty returns the distinct, non-empty ids in order.
func withoutEmpty(ids []git.ID) []git.ID {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	return slices.DeleteFunc(ids, func(id git.ID) bool { return id == "" })
}
