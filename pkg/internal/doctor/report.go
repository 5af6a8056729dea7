package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/docker/cli/cli-plugins/manager"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

// describeSystem gives what someone who reads a bug report would ask first.
func (d *Doctor) describeSystem(ctx context.Context) []Finding {
	e, err := d.Engines.Connect(ctx, d.Engines.Current())
	if err != nil {
		return found(Problem, err.Error())
	}
	description, err := e.Describe(ctx)
	if err != nil {
		return found(Problem, err.Error())
	}
	builds := []string{"no buildx"}
	if buildx, err := manager.GetPlugin("buildx", d.Engines.CLI, &cobra.Command{}); err == nil {
		builds[0] = "buildx " + cmp.Or(buildx.Version, "that does not run")
	}
	for _, name := range []string{"BUILDX_BUILDER", "COMPOSE_BAKE", "DOCKER_BUILDKIT", names.PlatformVariable} {
		if value := os.Getenv(name); value != "" {
			builds = append(builds, name+"="+value)
		}
	}
	return found(OK, fmt.Sprintf("docker sandbox %s on %s/%s\nengine on %s\n%s",
		d.Version, runtime.GOOS, runtime.GOARCH, description, strings.Join(builds, ", ")))
}

// urlAccount matches the name and password in a URL, such as a proxy's.
var urlAccount = regexp.MustCompile(`://[^/\s]*@`)

// forStrangers returns a function that takes out of a text what must not be in a public bug report:
// the values of variables that look secret, accounts in URLs, a remote engine's machine, and the home folder's path.
func forStrangers(environment []string, home string, endpoint engine.Endpoint) func(string) string {
	var values, replacements []string
	for _, entry := range environment {
		if name, value, _ := strings.Cut(entry, "="); secret.LooksSecret(name) {
			values = append(values, value)
		}
	}
	if len(home) > 1 {
		replacements = append(replacements, home, "~")
	}
	if endpoint.Remote() {
		machine := endpoint.Machine()
		replacements = append(replacements, machine, "REMOTE", machine[strings.LastIndex(machine, "@")+1:], "REMOTE")
	}
	secrets, replacer := secret.NewSet(values...), strings.NewReplacer(replacements...)
	return func(text string) string {
		return replacer.Replace(urlAccount.ReplaceAllString(secrets.Hide(text), "://"))
	}
}
