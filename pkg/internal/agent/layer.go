package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

const (
	layerNode = "/opt/agent/node/bin/node"
	loginDir  = "/sandbox/login"
	setupFile = "/sandbox/setup.json"
	// muslNodeImage installs the agent for Alpine-based workspaces.
	muslNodeImage = "node:22.22.0-alpine"
)

// layerOptions say what an agent's layer goes on.
type layerOptions struct {
	base      string
	musl      bool
	variables map[string]string
	fresh     bool
}

// image returns the base image with the agent on top.
func (a Agent) image(ctx context.Context, e *engine.Engine, options layerOptions) (string, error) {
	if a.command != nil {
		return options.base, nil
	}
	templates, err := definition.TemplatesDir()
	if err != nil {
		return "", err
	}
	plain, err := project.Plain(ctx, templates, options.variables)
	if err != nil {
		return "", err
	}
	workspace := plain.Services[names.Workspace]
	node := *workspace.Build.Args["NODE_IMAGE"]
	if options.musl {
		const variable = "SANDBOX_ALPINE_NODE_IMAGE"
		node = cmp.Or(os.Getenv(variable), options.variables[variable], muslNodeImage)
	}
	if options.base == "" {
		if options.base, err = workspace.Image, e.EnsureImages(ctx, plain); err != nil {
			return "", err
		}
	}
	image, err := e.EnsureLayer(ctx, engine.Layer{
		Name: a.name, Context: filepath.Join(templates, "agent"), Base: options.base, Fresh: options.fresh,
		Args: map[string]string{"NODE_IMAGE": node, "WORKSPACE_IMAGE": options.base, "PACKAGE": a.npmPackage + "@" + a.version, "PROGRAM": a.name},
	})
	if err != nil && ctx.Err() == nil {
		return "", fmt.Errorf("cannot add %s %s to the image %s. The build needs npm's registry, and an image that can run Node 22, such as one based on Debian 11 or Alpine; "+
			"use such an image, or install an agent in yours and set agent.command: %w", a.name, a.version, options.base, err)
	}
	return image, err
}

// container returns a one-off container that runs the agent's program with args,
// logged in and with its first-run questions answered.
func (a Agent) container(ctx context.Context, e *engine.Engine, user names.User, how invocation, args []string) (engine.OneOff, error) {
	run := engine.OneOff{Owner: user, Process: engine.Process{Env: a.environment(how.variables)}}
	if a.command != nil {
		run.Args = append(append(run.Args, a.command...), args...)
		run.Env = append(run.Env, "SANDBOX_MODEL="+a.model)
		return run, nil
	}
	home := a.setup(how)
	home.Unset, home.IsNewLogin = how.unset, how.isLogin
	setup, err := json.Marshal(home)
	if err != nil {
		return run, err
	}
	volume, err := a.loginVolume(user)
	if err != nil {
		return run, err
	}
	run.Args = append([]string{layerNode, "/opt/agent/launch.js", setupFile, "/opt/agent/bin/" + a.name}, args...)
	run.Files = []engine.File{engine.TextFile(setupFile, 0o600, setup, user)}
	run.Mounts, run.Dirs = []engine.Mount{{Source: volume, Target: loginDir}}, []string{loginDir}
	return run, e.EnsureSharedVolume(ctx, volume)
}
