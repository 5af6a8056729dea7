package cli

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/doctor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/land"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// launcher returns the launcher for one command. All its agents share logins.
func (o *operations) launcher() *launcher.Launcher {
	return o.launcherSharing(&launcher.Logins{Events: o.events})
}

func (o *operations) launcherSharing(logins *launcher.Logins) *launcher.Launcher {
	connect := o.connect.Connect
	return &launcher.Launcher{
		Trust: o.trust, Starter: o.starter, Follower: o.follower, Restarter: o.inside, Logins: logins,
		Connect:       func(ctx context.Context, r state.Record) (launcher.Engine, error) { return connect(ctx, r) },
		ConnectPinner: func(ctx context.Context, r state.Record) (pathguard.Engine, error) { return connect(ctx, r) },
	}
}

// doctorTools returns the operations of another repository, which write only to log.
func (o *operations) doctorTools(repo *git.Repo, log io.Writer) doctor.Tools {
	other := wire(repo, o.engines, o.events, o.asker).forLog(log)
	return doctor.Tools{Starter: other.starter, Launcher: other.launcher(), Remover: other.remover}
}

// supervisor reads the user's own configuration, so that a mistake in it shows before any work.
func (o *operations) supervisor() (*supervisor.Supervisor, error) {
	user, err := config.LoadUser()
	tools := func(observer event.Sink) supervisor.Tools {
		ops := o
		if observer != nil {
			ops = o.observedBy(observer)
		}
		return supervisor.Tools{
			Events: ops.events, Launcher: ops.launcher(), Open: ops.open, OpenPublisher: ops.openPublisher, Batch: ops.batch,
		}
	}
	return &supervisor.Supervisor{States: o.states, Activities: o.guard.Store, Notify: user.Notify, Tools: tools, Events: o.events}, err
}

func (o *operations) upstreamFinder() publish.UpstreamFinder {
	return publish.UpstreamFinder{Trust: o.trust, Host: o.host, Forges: forges(), Events: o.events}
}

// openPublisher finds the repository's remote and forge.
func (o *operations) openPublisher(
	ctx context.Context, branch string, options publish.Options,
) (*publish.Publisher, error) {
	upstream, err := o.upstreamFinder().Find(ctx, branch, options)
	if err != nil {
		return nil, err
	}
	return o.publisher(upstream), nil
}

func (o *operations) publisher(upstream *publish.Upstream) *publish.Publisher {
	return &publish.Publisher{
		Upstream: upstream, Repo: o.repo, Secrets: o.launcher().Secrets, Check: o.checkForPublish, Events: o.events,
	}
}

func (o *operations) checkForPublish(
	ctx context.Context, checkout *git.Repo, given publish.CheckOptions,
) (workspace.Verified, error) {
	checker, err := o.checkerOf(checkout, launcher.Choice{Name: given.Agent, Model: given.Model}, defaultArmTimeout)
	if err != nil {
		return workspace.Verified{}, err
	}
	return checker.BeforePublish(ctx, check.Options{Answers: given.Answers, Arm: given.Arm, RunScripts: given.RunScripts})
}

// batch returns a batch in which each issue gets a copy of template, a worker that has not been used.
func (o *operations) batch(
	upstream *publish.Upstream, template *run.Worker, options publish.Options, parallel int,
) *issues.Batch {
	operationsFor := func(log io.Writer, observer event.Sink) issues.Operations {
		logged := o.forLog(log).observedBy(observer)
		worker, publisher := *template, logged.publisher(upstream)
		worker.Launcher = logged.launcherSharing(template.Launcher.Logins)
		worker.Launcher.Keys, worker.Events = template.Launcher.Keys, logged.events
		return issues.Operations{Worker: &worker, Publisher: publisher, Remover: logged.remover}
	}
	return &issues.Batch{
		Upstream: upstream, States: o.states, OperationsFor: operationsFor,
		Options: options, Parallel: parallel, Events: o.events,
	}
}

// lander returns one without its Work.
func (o *operations) lander() *land.Lander {
	starterFor := func(output io.Writer) *start.Starter {
		return o.observedBy(event.OutputTo(output)).starter
	}
	return &land.Lander{
		States: o.states, Finder: o.finder, Host: o.host, Trust: o.trust, Links: o.links, StarterFor: starterFor,
		Remover: o.remover, Guard: o.guard, Engine: o.engines.Current(), Secrets: o.launcher().Secrets, Events: o.events,
	}
}

// checker returns the checker, and with it the scenarios' runner, of the checkout that holds the working folder.
func (o *operations) checker(ctx context.Context, choice launcher.Choice, timeout time.Duration) (*check.Checker, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	checkout, err := o.repo.Containing(ctx, dir)
	if err != nil {
		return nil, err
	}
	return o.checkerOf(checkout, choice, timeout)
}

func (o *operations) checkerOf(checkout *git.Repo, choice launcher.Choice, timeout time.Duration) (*check.Checker, error) {
	cfg, err := o.trust.Config()
	if err != nil {
		return nil, err
	}
	runner := &scenario.Runner{
		Checkout: checkout, Repo: o.repo, States: o.states, Starter: o.starter, Remover: o.remover,
		Launcher: o.launcher(), Open: o.open, Engine: o.engines.Current(), Agent: choice, Timeout: timeout,
	}
	return &check.Checker{
		Checkout: checkout, Config: cfg, Host: o.host, Runner: runner, Events: o.events, Asker: o.asker,
	}, nil
}
