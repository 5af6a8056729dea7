package engine

import (
	"context"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli/command"
	"github.com/docker/cli/cli/streams"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/compose/v2/pkg/compose"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
)

// redirected sends all that Compose prints to one stream.
type redirected struct {
	command.Cli
	out *streams.Out
}

func (r redirected) Out() *streams.Out { return r.out }
func (r redirected) Err() *streams.Out { return r.out }

// FormatWarnings has the Compose libraries print their warnings like ours.
var FormatWarnings = sync.OnceFunc(func() { logrus.SetFormatter(warningFormat{}) })

// compose returns the Compose service, printing to out. It answers no to the one
// question that Compose asks: whether to delete a volume whose definition changed.
func (e *Engine) compose(out *streams.Out) api.Compose { return composeWith(e.cli, out) }

func composeWith(cli command.Cli, out *streams.Out) api.Compose {
	answerNo := func(string, bool) (bool, error) { return false, nil }
	return compose.NewComposeService(redirected{cli, out}, compose.WithPrompt(answerNo))
}

func (e *Engine) quietCompose() api.Compose { return e.compose(streams.NewOut(io.Discard)) }

// withParallelLimit applies COMPOSE_PARALLEL_LIMIT, which only Compose's own command line reads.
func withParallelLimit(service api.Compose, p *types.Project) api.Compose {
	if limit, err := strconv.Atoi(p.Environment["COMPOSE_PARALLEL_LIMIT"]); err == nil && limit > 0 {
		service.MaxConcurrency(limit)
	}
	return service
}

// progress is where pulls and builds show how far they are.
func (e *Engine) progress() *streams.Out {
	if e.logOnly {
		return streams.NewOut(e.events)
	}
	return e.cli.Err()
}

// warningFormat prints Compose's warnings like ours, and drops those that our users cannot act on.
type warningFormat struct{}

func (warningFormat) Format(entry *logrus.Entry) ([]byte, error) {
	for _, noise := range []string{"using Bake", "COMPOSE_BAKE", "No resource found to remove", "`version` is obsolete"} {
		if strings.Contains(entry.Message, noise) {
			return nil, nil
		}
	}
	return []byte(entry.Level.String() + ": " + entry.Message + "\n"), nil
}

// labelled returns a copy of project as `docker compose` would run it: with its
// standard labels, and the host's values for variables that have none.
func labelled(project *types.Project) (*types.Project, error) {
	project, err := project.WithServicesEnvironmentResolved(true)
	if err != nil {
		return nil, err
	}
	return project.WithServicesTransform(func(name string, service types.ServiceConfig) (types.ServiceConfig, error) {
		service.Environment = service.Environment.Resolve(os.LookupEnv).RemoveEmpty()
		service.CustomLabels = types.Labels{
			api.ProjectLabel:     project.Name,
			api.ServiceLabel:     name,
			api.VersionLabel:     api.ComposeVersion,
			api.WorkingDirLabel:  project.WorkingDir,
			api.ConfigFilesLabel: strings.Join(project.ComposeFiles, ","),
			api.OneoffLabel:      "False",
		}
		return service, nil
	})
}

// StopAll stops a project's containers in the order of their dependencies, and keeps the services' containers.
func (e *Engine) StopAll(ctx context.Context, project string) error {
	if err := e.quietCompose().Stop(ctx, project, api.StopOptions{}); err != nil {
		return err
	}
	return e.KillAll(ctx, project)
}

// KillAll ends every process of a project at once. When it returns, nothing writes to its volumes.
func (e *Engine) KillAll(ctx context.Context, project string) error {
	alive, err := e.LiveContainers(ctx, project)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, c := range alive {
		group.Go(func() error { return e.Kill(ctx, c.ID) })
	}
	return group.Wait()
}

// Down removes a project's containers and networks, and keeps its volumes.
func (e *Engine) Down(ctx context.Context, project string) error {
	return e.quietCompose().Down(ctx, project, api.DownOptions{RemoveOrphans: true})
}

// Destroy removes a project with its data, so its services get no time to shut down.
func (e *Engine) Destroy(ctx context.Context, project string) error {
	if err := e.quietCompose().Down(ctx, project, api.DownOptions{RemoveOrphans: true, Timeout: new(time.Duration(0))}); err != nil {
		return err
	}
	return e.removeVolumes(ctx, project)
}
