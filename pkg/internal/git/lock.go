package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// BusyError means that another git holds a lock, or has moved the branch.
type BusyError struct{ Detail string }

func (e *BusyError) Error() string { return e.Detail }

// IndexFile returns the path of the worktree's index.
func (r *Repo) IndexFile() string { return filepath.Join(r.GitDir, "index") }

func (r *Repo) indexLock() string { return r.IndexFile() + ".lock" }

// CheckIndexIsFree fails with a *BusyError while the index is locked.
func (r *Repo) CheckIndexIsFree() error {
	if exists(r.indexLock()) {
		return &BusyError{Detail: r.indexLock() + " exists"}
	}
	return nil
}

// The content of our lock tells it from git's own, which holds an index.
func lockText(owner string) string { return "docker sandbox: sync of " + owner + "\n" }

// LockIndex takes git's own lock on the worktree's index, or fails with a *BusyError.
func (r *Repo) LockIndex(owner string) (unlock func(), err error) {
	lock, err := os.OpenFile(r.indexLock(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil, &BusyError{Detail: r.indexLock() + " exists"}
	} else if err != nil {
		return nil, err
	}
	_, err = lock.WriteString(lockText(owner))
	if err := errors.Join(err, lock.Close()); err != nil {
		_ = os.Remove(r.indexLock())
		return nil, err
	}
	// Not a plain removal: the user may have deleted our lock, and their git may hold a new one.
	return func() { r.UnlockIndex(owner) }, nil
}

// UnlockIndex removes the index's lock if it is owner's, and reports whether it was.
func (r *Repo) UnlockIndex(owner string) bool {
	if info, err := os.Lstat(r.indexLock()); err != nil || info.Size() != int64(len(lockText(owner))) {
		return false
	}
	text, _ := os.ReadFile(r.indexLock())
	return string(text) == lockText(owner) && os.Remove(r.indexLock()) == nil
}

// BranchMove is an update of a branch that is ready to be made. Until it is
// closed, git holds the branch's lock, and HEAD's if the worktree is on that branch.
type BranchMove struct {
	requests io.WriteCloser
	ended    chan struct{}
	err      error
}

// PrepareBranchMove locks a branch that is still at from, or fails with a *BusyError.
// If this process is killed, git sees its input end and lets go of the locks.
func (r *Repo) PrepareBranchMove(ctx context.Context, branch string, from, to ID, reason string) (*BranchMove, error) {
	// Once the index has been replaced, an interrupt must not keep the branch from following it.
	cmd := r.Git(context.WithoutCancel(ctx), "update-ref", "-m", reason, "--stdin")
	requests, err := cmd.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, output := io.Pipe()
	move := &BranchMove{requests: requests, ended: make(chan struct{})}
	go func() {
		defer close(move.ended)
		move.err = cmd.Stream(output)
		_ = output.Close()
	}()
	_, _ = fmt.Fprintf(requests, "start\n%sprepare\n", r.CheckedUpdate(BranchRef(branch), from, to))
	for lines := bufio.NewScanner(replies); lines.Scan(); {
		if lines.Text() == "prepare: ok" {
			go func() { _, _ = io.Copy(io.Discard, replies) }()
			return move, nil
		}
	}
	move.Close()
	if failure, refused := errors.AsType[*Error](move.err); refused {
		detail, _, _ := strings.Cut(failure.Stderr, "\n")
		return nil, &BusyError{Detail: detail}
	}
	return nil, cmp.Or(move.err, io.ErrUnexpectedEOF)
}

// Commit moves the branch.
func (m *BranchMove) Commit() error {
	_, err := io.WriteString(m.requests, "commit\n")
	m.Close()
	return cmp.Or(m.err, err)
}

// Close lets go of the locks. Without Commit, the branch stays where it was.
func (m *BranchMove) Close() {
	_ = m.requests.Close()
	<-m.ended
}

// CheckedUpdate is a line for `git update-ref --stdin` that fails unless ref is at
// from. The empty ID stands for no ref, on either side.
func (r *Repo) CheckedUpdate(ref string, from, to ID) string {
	none := ID(strings.Repeat("0", len(r.EmptyTree())))
	return fmt.Sprintf("update %s %s %s\n", ref, cmp.Or(to, none), cmp.Or(from, none))
}
