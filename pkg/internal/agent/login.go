package agent

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// loginVariable selects another set of logins.
const loginVariable = "DOCKER_SANDBOX_LOGIN"

// customKeyHint says how agent.command gets its credentials.
const customKeyHint = "list its key under `env` in " + config.FileName

var loginName = regexp.MustCompile(`^[A-Za-z0-9-]{0,60}$`)

// loginVolume names the volume with user's credentials.
func (a Agent) loginVolume(user names.User) (string, error) {
	name := os.Getenv(loginVariable)
	if !loginName.MatchString(name) {
		return "", fmt.Errorf("%s is %q; use at most 60 letters, digits and hyphens", loginVariable, name)
	}
	return names.GlobalVolume(strings.TrimSuffix(fmt.Sprintf("login-%s-%d-%s", a.name, user.UID, name), "-")), nil
}

// Login runs the agent's own login, or the agent with args, outside any sandbox.
// What it stores is then in force in every sandbox on that engine.
func (a Agent) Login(ctx context.Context, e *engine.Engine, variables map[string]string, process engine.Process) error {
	if a.command != nil {
		return fmt.Errorf("agent.command has no login; %s, or name an agent", customKeyHint)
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
	run, err := a.container(ctx, e, access.User, invocation{isLogin: true}, args)
	if err != nil {
		return err
	}
	process.Args, process.Env = run.Args, slices.Concat(run.Env, process.Env, []string{"HOME=" + names.HomeDir})
	run.Image, run.Process = image, process
	return e.Run(ctx, run)
}
