package start

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/netlog"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// OwnStack is the value of --data-from that means the user's own Compose stack. No branch can have this name.
const OwnStack = "."

// PolicyDigest returns a digest of the settings that must not wait for a later start.
// Records hold it, so the text that is hashed must stay the same from release to release.
func PolicyDigest(cfg config.Config) string {
	if cfg.Network.Allow == nil && cfg.Limits == (config.Limits{}) {
		return ""
	}
	return names.Digest(fmt.Sprint(cfg.Network.Allow, cfg.Limits))[:16]
}

// mayReuseRunning reports whether the request is content with a running sandbox as it is.
func mayReuseRunning(record state.Record, request Request) bool {
	changesSomething := request.Build || request.RenewVolumes || request.BranchDefinition || request.DataFrom != "" || request.OriginalPorts != nil ||
		request.FromCheckpoint != "" || cmp.Or(request.Mode, record.Mode) != record.Mode
	return request.KeepRunning && !changesSomething
}

// isUp reports whether a start has run to its end under the given policy, and all its services still stand.
// jobs are the services that count as ready when they have finished.
func isUp(record state.Record, containers []engine.Container, policyDigest string, jobs []string) bool {
	_, running := services.FindRunning(containers, names.Workspace)
	return running && record.ProjectDigest != "" && record.PolicyDigest == policyDigest &&
		services.AllReady(containers, record.Services, jobs)
}

// observed is what a start finds once it has generated the project.
type observed struct {
	containers    []engine.Container
	projectDigest string
	policyDigest  string
	awaitedJobs   []string
}

// bringUpNeeded reports whether the engine has anything to do, or only the code needs refreshing.
func bringUpNeeded(record state.Record, now observed, request Request) bool {
	return request.Build || request.RenewVolumes || len(request.Restart) > 0 || now.projectDigest != record.ProjectDigest ||
		!isUp(record, now.containers, now.policyDigest, now.awaitedJobs)
}

// takeDownNeeded reports whether the containers cannot be kept: they still have a deleted
// worktree mounted, or they are on networks of the other kind.
func takeDownNeeded(record state.Record, containers []engine.Container, newWorktree bool) bool {
	return len(containers) > 0 && (newWorktree || netlog.HasGateway(containers) != record.Contained())
}

// takesData reports whether --data-from names a new source. Only a sandbox that has never had data takes another's.
func takesData(record state.Record, isNew bool, from string) (bool, error) {
	if from == "" || from == record.DataFrom {
		return false, nil
	}
	if from == record.Branch || !isNew && (!record.DataDue || record.Origin != nil) {
		return false, fmt.Errorf("sandbox %q has data of its own, which --data-from would replace; run `docker sandbox clean %s` first",
			record.Branch, text.Quote(record.Branch))
	}
	return true, nil
}

// startOrder says which services start before the code is in the workspace.
type startOrder struct {
	// early start beside the workspace. The rest wait for the code.
	early []string
	// hookFirst means that the rest also wait for postSyncIn.
	hookFirst bool
}

func chooseStartOrder(record state.Record, generated *types.Project, postSyncIn config.Hook) startOrder {
	hookFirst := record.PostSyncInDue && postSyncIn.Run != "" && cmp.Or(postSyncIn.Service, names.Workspace) == names.Workspace
	codeComesLater := record.Mode == config.Copy || hookFirst
	var mustWait func(name string) bool
	mustWait = func(name string) bool {
		service := generated.Services[name]
		// In mount mode the files are there from the first, and the repository is not.
		needsCode := codeComesLater && project.UsesCode(service, record.Worktree()) || name != names.Workspace && project.UsesRepository(service)
		return needsCode || slices.ContainsFunc(service.GetDependencies(), mustWait)
	}
	early := slices.DeleteFunc(slices.Clone(record.Services), func(name string) bool {
		return name == names.Workspace || mustWait(name)
	})
	return startOrder{early: early, hookFirst: hookFirst}
}

// lostVolumes returns those of wanted that were made once and are not present.
func lostVolumes(wanted, made, present []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(wanted)), func(name string) bool {
		return !slices.Contains(made, name) || slices.Contains(present, name)
	})
}

// renewedServices returns those whose anonymous volumes a request empties.
func renewedServices(record state.Record, request Request) []string {
	services := request.Restart
	if len(services) == 0 {
		services = record.Services
	}
	return slices.DeleteFunc(slices.Clone(services), func(name string) bool {
		return !request.RenewVolumes || name == names.Workspace || len(record.Anonymous[name]) == 0
	})
}
