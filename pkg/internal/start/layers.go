package start

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/compose/v2/pkg/api"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/devcontainer"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// workspaceLayer is one of our builds on top of the workspace's image.
type workspaceLayer struct {
	layer engine.Layer
	// explain words its failure.
	explain func(*engine.BuildError) string
}

// ensureLayers lists in a.layers the images of our layers on the workspace's, from the bottom up, as far as it gets.
func (a *attempt) ensureLayers(ctx context.Context) error {
	a.layers = nil
	workspace := a.generated.project.Services[names.Workspace]
	layers, err := a.workspaceLayers(ctx)
	if err != nil || len(layers) == 0 {
		return err
	}
	image := api.GetImageNameOrDefault(workspace, a.generated.project.Name)
	platform := engine.PlatformOf(a.generated.project, workspace)
	for _, next := range layers {
		image, err = a.plan.engine.Images.EnsureLayer(ctx, next.layer.On(image, platform))
		if failure, failed := errors.AsType[*engine.BuildError](err); failed && ctx.Err() == nil {
			return errors.New(next.explain(failure))
		} else if err != nil {
			return err
		}
		a.layers = append(a.layers, image)
	}
	return nil
}

// workspaceLayers lists them from the bottom up. Each may download through those below it.
func (a *attempt) workspaceLayers(ctx context.Context) (list []workspaceLayer, _ error) {
	model, workspace := a.plan.model, a.generated.project.Services[names.Workspace]
	layers := project.Layers{Templates: model.Templates, Certificates: a.generated.placement.Certificates}
	because := func(advice string) func(*engine.BuildError) string {
		return func(failure *engine.BuildError) string { return advice + ": " + failure.Error() }
	}
	if len(layers.Certificates) > 0 && !project.IsTrusting(workspace) {
		advice := "cannot add your `certificates` to the workspace's image; use one that has sh"
		list = append(list, workspaceLayer{layers.Trust(), because(advice)})
	}
	dev := model.DevContainer
	if dev != nil && dev.NodeImage != "" {
		node := engine.Layer{
			Name: "node", Context: filepath.Join(model.Templates, "toolchain"),
			Args: map[string]string{"NODE_IMAGE": dev.NodeImage},
		}
		advice := "cannot add Node to the image of " + dev.Name + "; install Node in it, and remove that feature"
		list = append(list, workspaceLayer{node, because(advice)})
	}
	if packages := slices.Sorted(slices.Values(model.Config.Workspace.Packages)); len(packages) > 0 {
		explain := func(failure *engine.BuildError) string { return explainPackages(model.Config, packages, failure) }
		list = append(list, workspaceLayer{layers.Packages(packages), explain})
	}
	if setup := model.Config.Workspace.Setup; setup != "" {
		explain := func(failure *engine.BuildError) string { return explainSetup(setup, failure) }
		list = append(list, workspaceLayer{layers.Setup(setup), explain})
	}
	if !model.NeedsUserLayer() {
		return list, nil
	}
	imageUser, labels, err := a.plan.engine.Images.ImageUser(ctx, workspace.Image)
	if err != nil {
		return nil, err
	}
	service := model.Config.Workspace.Service
	user, owner := model.Project.Services[service].User, strconv.Quote(service)
	if dev != nil {
		user, owner = cmp.Or(dev.User, devcontainer.ImageUser(labels)), dev.Name
	}
	// This one adds git, and hands the files of the image's user to the host's.
	git := engine.Layer{
		Name: "git", Context: filepath.Join(model.Templates, "user-layer"), BaseArgument: "WORKSPACE_IMAGE",
		Args: map[string]string{"IMAGE_USER": cmp.Or(user, imageUser), "HOST_USER": a.sandbox.Record().User.String()},
	}
	advice := "cannot add git to the image of " + owner + "; install git in it, or base it on Debian or Alpine"
	return append(list, workspaceLayer{git, because(advice)}), nil
}

// The exit codes of the script that installs packages.
const (
	noPackageManager = 98
	noPackageLists   = 99
	firstPackage     = 100
)

// explainPackages is given the packages in the order of the layer's list.
func explainPackages(cfg config.Config, packages []string, failure *engine.BuildError) string {
	code, all := failure.ExitCode(), text.List(packages)
	switch n := code - firstPackage; {
	case code == noPackageManager:
		return fmt.Sprintf("cannot install %s, as the workspace's image has none of apt, apk, dnf and yum; "+
			"use workspace.setup in place of workspace.packages, or another image", all)
	case code == noPackageLists:
		return fmt.Sprintf("cannot install %s, as the lists of packages could not be fetched; check the connection. "+
			"Behind a company's proxy, set HTTP_PROXY and HTTPS_PROXY, and `certificates` in your %s",
			all, config.UserFileName)
	case n >= 0 && n < len(packages):
		file := config.FileName
		if slices.Contains(cfg.User.Workspace.Packages, packages[n]) {
			file = "your " + config.UserFileName
		}
		return fmt.Sprintf("the image's package manager cannot install %q; look up its name in that distribution, "+
			"and correct it under workspace.packages in %s", packages[n], file)
	}
	return fmt.Sprintf("cannot install %s, of workspace.packages: %v", all, failure)
}

func explainSetup(setup string, failure *engine.BuildError) string {
	if failure.ExitCode() == 0 {
		return "cannot run workspace.setup: " + failure.Error()
	}
	return fmt.Sprintf("workspace.setup failed with exit code %d:\n%s\nCorrect it in %s, and start again. "+
		"It runs without the repository's files; a command that needs them belongs in hooks.postSyncIn",
		failure.ExitCode(), text.Indent(strings.TrimSpace(setup)), config.FileName)
}
