package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/ui"
)

// Git waits for ever on a remote that has stopped answering, so each of its transfers gets a limit.
const (
	transferNotice = 30 * time.Second
	transferLimit  = 30 * time.Minute
)

// transfer runs work, in which git talks to the remote. There is no spinner, as git may be asking for a password.
func (u *Upstream) transfer(ctx context.Context, console *ui.Console, work func(context.Context) error) error {
	tooSlow := fmt.Errorf("git did not finish with remote %q within %s; if there is that much to transfer, run git yourself first", u.remote, transferLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, transferLimit, tooSlow)
	defer cancel()
	notice := time.AfterFunc(transferNotice, func() { console.Say("Still waiting for remote %q, for at most %s", u.remote, transferLimit) })
	defer notice.Stop()
	err := work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), tooSlow) {
		return tooSlow
	}
	return err
}

// remoteTip asks the remote where a branch is, and fetches that commit.
func (u *Upstream) remoteTip(ctx context.Context, s *sandbox.Sandbox, branch string) (tip git.ID, err error) {
	err = u.transfer(ctx, s.Console, func(ctx context.Context) (err error) {
		tip, err = s.Repo.RemoteTip(ctx, u.remote, branch)
		return err
	})
	return tip, err
}
