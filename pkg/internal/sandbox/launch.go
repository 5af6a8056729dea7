package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/compose/v2/pkg/api"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// launch is one start in progress.
type launch struct {
	*Sandbox
	options StartOptions
	config  config.Config
	isNew   bool

	engine    *engine.Engine
	branch    *branchPlan // nil if the worktree exists
	worktree  *git.Repo
	model     *definition.Model
	placed    project.Placement
	generated *types.Project
	busyPorts []int // as the engine has reported
}

// apply can be cut short at any point and run again.
func (l *launch) apply(ctx context.Context) error {
	digest, err := l.prepareFiles(ctx)
	if err != nil {
		return err
	}
	containers, err := l.engine.Containers(ctx, l.Project)
	if err != nil {
		return err
	}
	// They still have the deleted worktree mounted, or are on networks of the other kind.
	if len(containers) > 0 && (l.branch != nil || hasGateway(containers) != l.Contained()) {
		l.keepNetworkLog(ctx, containers)
		if err := l.engine.Down(ctx, l.Project); err != nil {
			return err
		}
		containers = nil
	}
	if workspace, running := findContainer(containers, names.Workspace); running && digest == l.Applied && l.Guards == guards(l.config) && !l.options.Build && len(l.options.restart) == 0 && l.allReady(containers, project.AwaitedJobs(l.generated)) {
		err = l.deliverCode(ctx, workspace.ID)
	} else {
		l.keepNetworkLog(ctx, containers)
		err = l.up(ctx)
	}
	if err == nil {
		err = l.runDueHooks(ctx, l.config.Hooks)
	}
	if err != nil && ctx.Err() == nil && l.Contained() {
		requests, _ := l.requests(ctx)
		if advice := gateway.Advice(gateway.Denied(requests, time.Time{})); advice != "" {
			err = fmt.Errorf("%w\n%s", err, advice)
		}
	}
	if _, failed := errors.AsType[*engine.ServiceError](err); failed {
		return fmt.Errorf("%w\nCorrect the cause and start again, or remove the sandbox with `docker sandbox clean %s`", err, text.Quote(l.Branch))
	}
	return err
}

// makeWorktree records the sandbox first, so that clean can find whatever is made.
func (l *launch) makeWorktree(ctx context.Context) (err error) {
	if l.worktree != nil {
		return nil
	}
	l.Repository, l.CheckoutDue = l.Repo.CommonDir, l.CheckoutDue || l.branch != nil
	if err := l.record(); err != nil {
		return err
	}
	if l.branch != nil {
		if err := l.addWorktree(ctx, *l.branch); err != nil {
			return err
		}
	}
	if l.worktree, err = l.Repo.At(ctx, l.Worktree()); err != nil {
		return err
	}
	return l.checkOut(ctx, l.worktree)
}

func (l *launch) prepareFiles(ctx context.Context) (digest string, err error) {
	if err := l.makeWorktree(ctx); err != nil {
		return "", err
	}
	if l.NREPLPort != 0 && l.NREPLPort != l.model.NREPLPort || l.model.UsesPortVariables() {
		if l.model, err = l.loadModel(ctx, l.config); err != nil {
			return "", err
		}
	}
	if err := l.writePortFile(ctx, l.worktree); err != nil {
		return "", err
	}
	l.noteBranchDefinition()
	return l.settle(ctx)
}

// settle generates the project for the worktree as it now is, and records it.
func (l *launch) settle(ctx context.Context) (digest string, err error) {
	if err := l.generate(ctx); err != nil {
		return "", err
	}
	l.describe(l.generated)
	l.Shared, l.Watches = slices.Concat(l.config.Share, slices.Sorted(maps.Keys(l.model.HostAccess()))), l.model.Watches()
	l.ToolImage = l.model.ToolImage()
	if err := l.record(); err != nil {
		return "", err
	}
	if err := pathguard.Check(l.generated, l.Worktree()); err != nil {
		return "", err
	}
	if root, err := os.OpenRoot(l.Worktree()); err == nil {
		for _, folder := range project.MountPoints(l.generated, l.Worktree()) {
			_ = root.MkdirAll(folder, 0o755) // failing that, the engine makes it
		}
		_ = root.Close()
	}
	return l.writeProject(l.generated, l.placed)
}

// describe notes what later commands need to know of a generated project.
func (s *Sandbox) describe(generated *types.Project) {
	workspace := generated.Services[names.Workspace]
	s.Image, s.Services, s.Jobs = api.GetImageNameOrDefault(workspace, s.Project), project.Started(generated), project.Jobs(generated)
	s.BindParts = slices.DeleteFunc(slices.Clone(s.Services), func(name string) bool {
		return !project.MountsPartOf(generated, generated.Services[name], s.Worktree())
	})
	s.Volumes, s.CodeVolumes = []engine.Mount{repositoryMount(s.Project, s.Mode)}, nil
	for _, volume := range workspace.Volumes {
		if folder, nested := strings.CutPrefix(volume.Target, names.CodeDir+"/"); nested && volume.Type == types.VolumeTypeVolume {
			s.CodeVolumes = append(s.CodeVolumes, folder)
		}
	}
}
