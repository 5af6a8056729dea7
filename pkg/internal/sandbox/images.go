package sandbox

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// ensureImages also adds git to the image of workspace.service, once that exists.
func (l *launch) ensureImages(ctx context.Context) error {
	var rebuild []string
	if l.options.Build {
		rebuild = l.generated.ServiceNames()
	}
	like := l.config.Workspace.Service
	if like == "" {
		return l.engine.EnsureImages(ctx, l.generated, rebuild...)
	}
	l.GitImage = ""
	if err := l.generate(ctx); err != nil {
		return err
	}
	if err := l.engine.EnsureImages(ctx, l.generated, rebuild...); err != nil {
		return err
	}
	base := l.generated.Services[names.Workspace].Image
	image, err := l.engine.EnsureLayer(ctx, engine.Layer{
		Name: "git", Context: filepath.Join(l.model.Templates, "git-layer"), Base: base, Args: map[string]string{"WORKSPACE_IMAGE": base},
	})
	if err != nil {
		return fmt.Errorf("cannot add git to the image of %q; install git in it, or base it on Debian or Alpine: %w", like, err)
	}
	l.GitImage = image
	return nil
}
