package engine

import (
	"context"
	"slices"

	"github.com/docker/cli/cli/command"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
)

// uncheckedCLI shows Compose a health check that is turned off, as the workspace's and a
// forwarder's are, as none at all. Otherwise `up --wait` fails on such a container.
type uncheckedCLI struct{ command.Cli }

func (c uncheckedCLI) Client() client.APIClient { return uncheckedAPI{c.Cli.Client()} }

type uncheckedAPI struct{ client.APIClient }

func (a uncheckedAPI) ContainerInspect(ctx context.Context, id string) (container.InspectResponse, error) {
	found, err := a.APIClient.ContainerInspect(ctx, id)
	if err == nil && found.Config.Healthcheck != nil && slices.Equal(found.Config.Healthcheck.Test, []string{"NONE"}) {
		found.Config.Healthcheck = nil
	}
	return found, err
}
