package publish

import (
	"context"
	"fmt"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

// transfer runs work, in which git talks to the remote. Git itself waits for ever on one that
// has stopped answering. There is no spinner, as git may be asking for a password.
func (u *Upstream) transfer(ctx context.Context, console event.Reporter, work func(context.Context) error) error {
	return deadline.Wait{
		For: fmt.Sprintf("git's transfer with %q", u.remote), Limit: 30 * time.Minute,
		Advice: "if there is that much to transfer, push or fetch with git yourself first",
		Notify: func(notice string) { console.Say("%s", notice) },
	}.Do(ctx, work)
}

// remoteTip asks the remote where a branch is, and fetches that commit.
func (u *Upstream) remoteTip(ctx context.Context, s *sandbox.Sandbox, branch string) (tip git.ID, err error) {
	err = u.transfer(ctx, s.Events, func(ctx context.Context) (err error) {
		tip, err = s.Repo.RemoteTip(ctx, u.remote, branch)
		return err
	})
	return tip, err
}
