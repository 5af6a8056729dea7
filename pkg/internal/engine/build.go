package engine

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli-plugins/manager"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/versions"
	"github.com/spf13/cobra"
)

func (e *Engine) build(ctx context.Context, p *types.Project, services []string) error {
	if len(services) == 0 {
		return nil
	}
	p, err := labelled(p)
	if err != nil {
		return err
	}
	e.avoidUnusableBuildx()
	// Compose's builders print their progress to os.Stdout, which the command line has pointed at the standard error.
	progress := "auto"
	if e.logOnly {
		progress = "quiet"
	}
	e.events.Say("Building %s", strings.Join(services, ", "))
	err = guardBuilds(ctx, func(ctx context.Context) error {
		return e.compose(e.progress()).Build(ctx, p, api.BuildOptions{Services: services, Progress: progress})
	})
	if err != nil {
		return fmt.Errorf("build %s: %w", strings.Join(services, ", "), err)
	}
	return nil
}

// avoidUnusableBuildx chooses Compose's own builder if buildx is old or broken, on which Compose would fail.
// Compose reads this choice only from the environment. It is not made when the program starts, since
// asking buildx for its version would slow down every command.
func (e *Engine) avoidUnusableBuildx() {
	buildx, err := manager.GetPlugin("buildx", e.cli, &cobra.Command{})
	if err == nil && (buildx.Err != nil || versions.LessThan(strings.TrimPrefix(buildx.Version, "v"), "0.17")) {
		_ = os.Setenv("COMPOSE_BAKE", "false")
	}
}
