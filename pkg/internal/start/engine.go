package start

import (
	"context"
	"net/netip"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/datacopy"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
)

// Engine is what a start needs of the engine, by job.
type Engine struct {
	Facts      Facts
	Images     Images
	Containers Containers
	Data       datacopy.Engine
	// Create makes the project's networks, volumes and containers, and starts nothing.
	Create func(context.Context, *types.Project) (Startup, error)
	// CreatePart is Create for some of a project's services, and leaves the others' containers alone.
	CreatePart func(context.Context, *types.Project) (Startup, error)
}

// EngineOf returns a real engine's jobs.
func EngineOf(e *engine.Engine) Engine {
	create := func(ctx context.Context, p *types.Project) (Startup, error) { return e.Create(ctx, p) }
	createPart := func(ctx context.Context, p *types.Project) (Startup, error) { return e.CreatePart(ctx, p, true) }
	return Engine{Facts: e, Images: e, Containers: e, Data: e, Create: create, CreatePart: createPart}
}

// Facts is what planning asks the engine.
type Facts interface {
	Access(ctx context.Context) (engine.Access, error)
	Identity(ctx context.Context) (string, error)
	BootID(ctx context.Context) string
	Sees(ctx context.Context, project string, folders ...string) (_ bool, awaitRemoval func(), _ error)
	HasSubpaths() bool
	HasStartInterval() bool
	Proxy(ctx context.Context) (company.Proxy, error)
	Cores(ctx context.Context) (int, error)
	RunningContainers(ctx context.Context) ([]engine.Container, error)
	Subnets(ctx context.Context) (map[netip.Prefix]string, error)
}

// Images pulls and builds.
type Images interface {
	EnsureImages(ctx context.Context, p *types.Project, rebuild ...string) error
	LookAhead(ctx context.Context, p *types.Project)
	EnsureLayer(ctx context.Context, layer engine.Layer) (image string, err error)
	ImageVolumes(ctx context.Context, p *types.Project) (map[string][]string, error)
	HasImage(ctx context.Context, name string) (bool, error)
	HasLost(ctx context.Context, images []string) bool
	HasImageFor(ctx context.Context, name, platform string) (bool, error)
	ImageUser(ctx context.Context, image string) (user string, labels map[string]string, err error)
	SaveChanges(ctx context.Context, containerID, image string) (changed bool, err error)
}

// Containers works on a project's containers and volumes.
type Containers interface {
	Containers(ctx context.Context, project string) ([]engine.Container, error)
	Outdated(ctx context.Context, p *types.Project) (services []string, err error)
	Volumes(ctx context.Context, project string) ([]string, error)
	Down(ctx context.Context, project string) error
	Unpause(ctx context.Context, project string) error
	ChownFolders(ctx context.Context, containerID string, user names.User, dirs []string) error
	AddAccount(ctx context.Context, containerID string, user names.User) error
	WriteVolume(ctx context.Context, project, image, volume string, files []engine.File) error
	RunInHelper(ctx context.Context, project string, helper engine.Helper, process engine.Process) error
	services.VolumeRenewer
}

// Startup starts the containers of a created project. See engine.Startup.
type Startup interface {
	Container(service string) engine.Container
	CheckBeforeStart(check func(types.ServiceConfig) error)
	StartSlowServices(ctx context.Context, services ...string) error
	Ready(ctx context.Context, services ...string) error
	Listening(ctx context.Context, service string, await []string) error
	Close()
}
