package start

import (
	"errors"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
)

func TestAFailedInstallNamesItsCause(t *testing.T) {
	var cfg config.Config
	cfg.User.Workspace.Packages = config.Packages{"vim"}
	for said, want := range map[string]string{
		"did not complete successfully: exit code: 100": `"jq"; look up its name in that distribution, ` +
			"and correct it under workspace.packages in sandbox.yaml",
		"returned a non-zero code: 101":                 "in your config.yaml",
		"while running runtime: exit status 98":         "has none of apt, apk, dnf and yum",
		"did not complete successfully: exit code: 99":  "lists of packages could not be fetched",
		"did not complete successfully: exit code: 137": "exit code: 137",
		"no space left on device":                       "cannot install jq, vim, of workspace.packages",
	} {
		failure := &engine.BuildError{Cause: errors.New(said)}
		assert.Check(t, cmp.Contains(explainPackages(cfg, []string{"jq", "vim"}, failure), want))
	}
}
