package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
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
	templates, err := sandbox.Templates()
	if err != nil {
		return "", err
	}
	plain, err := project.Plain(ctx, templates, options.variables)
	if err != nil {
		return "", err
	}
	workspace := plain.Services[project.Workspace]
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
func (a Agent) container(ctx context.Context, e *engine.Engine, user project.User, how invocation, args []string) (engine.OneOff, error) {
	run := engine.OneOff{Owner: user, Process: engine.Process{Env: a.environment(how.variables)}}
	if a.command != nil {
		run.Args = append(append(run.Args, a.command...), args...)
		run.Env = append(run.Env, "SANDBOX_MODEL="+a.model)
		return run, nil
	}
	setup, err := json.Marshal(a.setup(how))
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

var loginName = regexp.MustCompile(`^[A-Za-z0-9-]{0,60}$`)

// loginVolume names the volume with user's credentials. A variable selects another set of them.
func (a Agent) loginVolume(user project.User) (string, error) {
	const variable = "DOCKER_SANDBOX_LOGIN"
	name := os.Getenv(variable)
	if !loginName.MatchString(name) {
		return "", fmt.Errorf("%s is %q; use at most 60 letters, digits and hyphens", variable, name)
	}
	return project.SharedName(strings.TrimSuffix(fmt.Sprintf("login-%s-%d-%s", a.name, user.UID, name), "-")), nil
}

// Login runs the agent's own login, or the agent with args, outside any sandbox.
// What it stores is then in force in every sandbox on that engine.
func (a Agent) Login(ctx context.Context, e *engine.Engine, variables map[string]string, process engine.Process) error {
	if a.command != nil {
		return fmt.Errorf("agent.command has no login; %s, or name an agent", a.loginHint())
	}
	image, err := a.image(ctx, e, layerOptions{variables: variables})
	if err != nil {
		return err
	}
	args := a.login
	if len(process.Args) > 0 {
		// They replace the flags of the login command, and keep its name.
		args = append(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") }), process.Args...)
	}
	access, err := e.Access(ctx)
	if err != nil {
		return err
	}
	// It gets no key, which would make the agent think that it is logged in.
	run, err := a.container(ctx, e, access.User, invocation{}, args)
	if err != nil {
		return err
	}
	process.Args, process.Env = run.Args, slices.Concat(run.Env, process.Env, []string{"HOME=" + project.HomeDir})
	run.Image, run.Process = image, process
	return e.Run(ctx, run)
}
