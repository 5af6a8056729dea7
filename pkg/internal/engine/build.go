package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli-plugins/manager"
	"github.com/docker/cli/cli/command"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/compose/v2/pkg/compose"
	"github.com/docker/docker/api/types/versions"
	"github.com/spf13/cobra"
)

// builderChoice says which builder makes an image.
type builderChoice int

const (
	// builderOfUser is the one that `docker build` would use.
	builderOfUser builderChoice = iota
	// builderOfEngine is for our own images. A builder in a container or a cloud cannot see those that they start from.
	builderOfEngine
)

func (e *Engine) build(ctx context.Context, p *types.Project, services []string, builder builderChoice) error {
	if len(services) == 0 {
		return nil
	}
	p, err := labelled(p)
	if err != nil {
		return err
	}
	if err := buildForOnePlatform(p, services); err != nil {
		return err
	}
	if err := e.buildThroughProxy(ctx, p); err != nil {
		return err
	}
	usesBake := e.prepareBuilder()
	// Compose's builders print their progress to os.Stdout, which the command line has pointed at the standard error.
	progress := cmp.Or(p.Environment["COMPOSE_PROGRESS"], "auto")
	if e.logOnly {
		progress = "quiet"
	}
	options := api.BuildOptions{Services: services, Progress: progress}
	service := e.compose(e.progress())
	switch {
	case builder == builderOfUser:
	case e.isPodman(ctx): // it has no BuildKit, so buildx would start one in a container
		service = compose.NewComposeService(withoutBuildKit{redirected{e.cli, e.progress()}})
	case usesBake:
		options.Builder = command.DefaultContextName // Compose gives buildx the engine's address, which is that context
	default:
		options.Builder = e.cli.CurrentContext()
	}
	defer e.imagesChanged()
	e.events.Say("Building %s", strings.Join(services, ", "))
	err = guardBuilds(ctx, func(ctx context.Context) error {
		return withParallelLimit(service, p).Build(ctx, p, options)
	})
	if err != nil {
		return &BuildError{Services: services, Cause: err}
	}
	return nil
}

// BuildError is a build that failed.
type BuildError struct {
	Services []string
	Cause    error
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("build %s: %v", strings.Join(e.Services, ", "), e.Cause)
}
func (e *BuildError) Unwrap() error { return e.Cause }

// exitOfStep matches the words of BuildKit, of the classic builder and of Podman. None has a field for the code.
var exitOfStep = regexp.MustCompile(`(?:exit code:|non-zero code:|exit status) (\d+)`)

// ExitCode returns that of the step that failed, or 0 if the build failed in another way.
func (e *BuildError) ExitCode() int {
	match := exitOfStep.FindStringSubmatch(e.Cause.Error())
	if match == nil {
		return 0
	}
	code, _ := strconv.Atoi(match[1])
	return code
}

// prepareBuilder reports whether Compose will build by running `buildx bake`.
func (e *Engine) prepareBuilder() (usesBake bool) {
	// The record of provenance that buildx adds holds the time. With the containerd image store, each build would
	// so give a new image, and recreate its containers in every sandbox. Compose's option for this fails on other stores.
	_ = os.Setenv("BUILDX_NO_DEFAULT_ATTESTATIONS", "1")
	hasBuildx := e.avoidUnusableBuildx()
	isWanted, _ := strconv.ParseBool(cmp.Or(os.Getenv("COMPOSE_BAKE"), "true"))
	return hasBuildx && isWanted
}

// avoidUnusableBuildx chooses Compose's own builder if buildx is old or broken, on which Compose would fail.
// Compose reads this choice only from the environment. It is not made when the program starts, since
// asking buildx for its version would slow down every command.
func (e *Engine) avoidUnusableBuildx() (isInstalled bool) {
	buildx, err := manager.GetPlugin("buildx", e.cli, &cobra.Command{})
	if err == nil && (buildx.Err != nil || versions.LessThan(strings.TrimPrefix(buildx.Version, "v"), "0.17")) {
		_ = os.Setenv("COMPOSE_BAKE", "false")
	}
	return err == nil
}
