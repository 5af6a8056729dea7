package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// Verified is what the plugin has seen for itself of a sandbox's code.
type Verified struct {
	// Command is one that passed, without secrets. It is empty for a result of `check`.
	Command  string `json:"command,omitempty"`
	Scenario string `json:"scenario,omitempty"`
	Outcome  string `json:"outcome,omitempty"` // of `check`, in our own words
	Tree     git.ID `json:"tree"`              // the code
}

type verifiedFile struct {
	Entries []Verified `json:"entries"`
}

// maxVerified is how many results are kept.
const maxVerified = 10

func (l *Link) verifiedPath() string { return filepath.Join(l.Record().Dir(), "verified.json") }

// Verified returns the latest result of each command, and of `check`.
func (l *Link) Verified() ([]Verified, error) {
	file, _, err := store.ReadOrSetAside[verifiedFile](l.verifiedPath(), l.events.Warning)
	return file.Entries, err
}

// RecordVerified replaces the last result for the same command. One without a Tree only removes that.
func (l *Link) RecordVerified(ctx context.Context, result Verified) error {
	if _, err := l.Verified(); err != nil { // it sets a damaged file aside
		return err
	}
	return store.Update(ctx, l.verifiedPath(), func(file *verifiedFile) error {
		file.Entries = slices.DeleteFunc(file.Entries, func(old Verified) bool { return old.Command == result.Command })
		if result.Tree != "" {
			file.Entries = append(file.Entries[max(len(file.Entries)+1-maxVerified, 0):], result)
		}
		return nil
	})
}

// Verification is a run of the command of --verify.
type Verification struct {
	Command string
	Idle    time.Duration // how long it may print nothing; 0 for no limit
	Secrets secret.Set    // to hide
	Output  io.Writer
}

// Verify runs a command in the workspace, and records whether it passed. A non-zero exit is an *engine.ExitError.
func (l *Link) Verify(ctx context.Context, v Verification) error {
	code, err := l.SandboxSnapshot(ctx)
	if err != nil {
		return err
	}
	result := Verified{Command: v.Secrets.Hide(v.Command)}
	if err = l.execWatched(ctx, v); err == nil {
		result.Tree = code.Work
	}
	return cmp.Or(err, l.RecordVerified(ctx, result))
}

func (l *Link) execWatched(ctx context.Context, v Verification) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	activity, stopWatching := deadline.WatchSilence(v.Idle, func() {
		const detail = "the --verify command printed nothing for --idle-timeout %s; make it end, or raise the limit"
		stop(incomplete.New("idle-timeout", fmt.Sprintf(detail, v.Idle)))
	})
	defer stopWatching()
	stdout, flushStdout := v.Secrets.Writer(v.Output, activity)
	stderr, flushStderr := v.Secrets.Writer(v.Output, activity)
	defer flushStderr()
	defer flushStdout()
	err := l.Exec(ctx, engine.Process{Args: []string{"sh", "-c", v.Command}, Stdout: stdout, Stderr: stderr})
	return cmp.Or(context.Cause(ctx), err)
}
