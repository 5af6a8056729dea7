package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	dockercli "github.com/docker/cli/cli"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// launch prepares a job on the user's terminal, and sends it to the background. If it
// ends before its agent is under way, this command ends as that would have in the foreground.
func (a *app) launch(ctx context.Context, cmd *cobra.Command, ops *operations, job supervisor.Job, as format) (supervisor.Launched, error) {
	program, err := a.program(cmd)
	if err != nil {
		return supervisor.Launched{}, err
	}
	var prepared event.Buffer
	s, err := ops.observedBy(&prepared).supervisor()
	if err != nil {
		return supervisor.Launched{}, err
	}
	if job, err = s.Prepare(ctx, job); err != nil {
		return supervisor.Launched{}, err
	}
	shown, pullRequest := prepared.Take(), ""
	relayed := event.SinkFunc(func(e event.Event) {
		switch body := e.Body.(type) {
		case event.PullPublished:
			pullRequest = body.URL
		case event.Notice: // the background process goes through some of the same steps
			if slices.ContainsFunc(shown, func(earlier event.Event) bool {
				notice, _ := earlier.Body.(event.Notice)
				return notice == body
			}) {
				return
			}
		case event.AgentWaiting:
			return
		}
		a.console().Emit(e)
	})
	launching, release := unlessHungUp(ctx)
	defer release()
	command := slices.Concat(program, []string{superviseName})
	launched, err := s.Launch(launching, command, supervisor.Order{Job: job, JSON: as == formatJSON}, relayed)
	if len(launched.Records) == 1 {
		launched.Records[0].PullRequest = pullRequest
	}
	if err != nil || launched.Exit == nil {
		return launched, err
	}
	fmt.Fprint(a.Out(), launched.Exit.Output)
	if launched.Exit.Code != 0 {
		err = dockercli.StatusError{StatusCode: launched.Exit.Code, Status: launched.Exit.Message}
	}
	return launched, err
}

// unlessHungUp returns a context that ends with ctx, unless that is because the terminal has gone.
func unlessHungUp(ctx context.Context) (_ context.Context, release func()) {
	// The Docker CLI dies of the same signal, which can end ctx before ours arrives.
	const signalLag = 250 * time.Millisecond
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-hangUp:
		case <-time.After(signalLag):
			cancel()
		}
	})
	return lasting, func() {
		stop()
		signal.Stop(hangUp)
		cancel()
	}
}

// detach is launch for -d.
func (a *app) detach(ctx context.Context, cmd *cobra.Command, ops *operations, job supervisor.Job, as format) error {
	launched, err := a.launch(ctx, cmd, ops, job, as)
	if err != nil || launched.Exit != nil || len(launched.Records) == 0 {
		return err
	}
	var branches []string
	for _, record := range launched.Records {
		branches = append(branches, record.Branch)
		if as == formatJSON {
			err = errors.Join(err, printJSON(a.Out(), detachedResult{Branch: record.Branch, Agent: record.Agent, URL: record.PullRequest}))
		}
	}
	first := launched.Records[0]
	if as != formatJSON && job.OnlyPublish {
		fmt.Fprintln(a.Out(), text.Printable(first.PullRequest))
	} else if as != formatJSON {
		fmt.Fprintln(a.Out(), text.Printable(fmt.Sprintf("Started %s in the background on %s", first.Name(), strings.Join(branches, ", "))))
	}
	ops.events.Say("`docker sandbox attach %[1]s` shows it, `wait %[1]s` waits for it, and `stop %[1]s --agent` ends it.", text.Quote(first.Branch))
	if job.IsBatch() {
		ops.events.Say("The batch's progress and its table go to %s", ops.events.Path(launched.Log))
	}
	return err
}

// detachedResult is what `run -d --format json` prints for each branch. Its fields are a promise to users' scripts.
type detachedResult struct {
	Branch, Agent string
	URL           string `json:",omitempty"`
}

func addDetachFlag(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVarP(detach, "detach", "d", false, "Return once the agent is under way, and leave it working in the background")
}
