package project

import (
	"context"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// Plain returns the minimal template's project, for work that needs a workspace's
// image and no sandbox.
func Plain(ctx context.Context, templates string, variables map[string]string) (*types.Project, error) {
	model, err := Load(ctx, Definition{Root: templates, Templates: templates, Config: config.Config{Template: "minimal", Compose: &config.List{}, Variables: variables}},
		Identity{Name: "docker-sandbox", Worktree: templates})
	if err != nil {
		return nil, err
	}
	return Generate(model, Placement{Mode: config.Copy})
}
