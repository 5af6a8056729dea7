package start

import (
	"cmp"
	"context"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// noticeStaleHook is Link.NoticeStaleHook, for the hook's container among containers.
func noticeStaleHook(ctx context.Context, link *workspace.Link, hook config.Hook, containers []engine.Container) error {
	container, exists := services.Find(containers, cmp.Or(hook.Service, names.Workspace))
	if !exists { // running the hook says what is wrong
		return nil
	}
	return link.NoticeStaleHook(ctx, hook, container.ID)
}

func (a *attempt) noticeStaleHookOf(ctx context.Context, startup Startup) error {
	hook := a.plan.config.Hooks.PostSyncIn
	service := cmp.Or(hook.Service, names.Workspace)
	if !slices.Contains(a.sandbox.Record().Services, service) {
		return nil
	}
	return a.link.NoticeStaleHook(ctx, hook, startup.Container(service).ID)
}

// isBrandNew reports whether nothing of the sandbox existed before this start, and nothing comes into it from another.
func isBrandNew(p *plan, request Request, presentVolumes []string) bool {
	return p.isNew && p.branch != nil && len(presentVolumes) == 0 &&
		!request.BranchDefinition && p.record.DataFrom == "" && p.record.Origin == nil
}

// trustedTree returns the content that a brand-new sandbox begins with, if that is the repository's base branch's, and else "".
// It must be called before the volumes are made. A parent branch does not count, as it may hold an agent's work.
func (a *attempt) trustedTree(ctx context.Context) (git.ID, error) {
	if len(a.plan.config.Hooks.PostSyncIn.Inputs) == 0 || !isBrandNew(a.plan, a.request, nil) {
		return "", nil
	}
	present, err := a.plan.engine.Containers.Volumes(ctx, a.plan.record.Project)
	if err != nil || !isBrandNew(a.plan, a.request, present) {
		return "", err
	}
	ofBase, err := a.starter.Host.BaseTrees(ctx, a.plan.config)
	if err != nil {
		return "", err
	}
	own, err := a.starter.Host.Repo.Trees(ctx, a.plan.branch.Target)
	if err != nil || !slices.Contains(ofBase, own[0]) {
		return "", err
	}
	return own[0], nil
}
