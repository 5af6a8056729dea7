// Package forgetest is the contract suite that every forge must pass.
package forgetest

import (
	"os"
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
)

// Isolate runs a package's tests with none of the user's tokens or settings, and returns their exit code.
func Isolate(run func() int) int {
	for _, name := range []string{
		"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN",
		"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GITLAB_HOST", "GH_HOST", "GH_CONFIG_DIR", "GITHUB_SERVER_URL",
	} {
		_ = os.Unsetenv(name)
	}
	return gittest.Isolate(run)
}

// Checkout makes a repository with a remote, and pairs of git settings.
func Checkout(t *testing.T, remote string, settings ...string) *git.Repo {
	t.Helper()
	dir := gittest.Empty(t, t.TempDir())
	dir.Git("remote", "add", "origin", remote)
	for pair := range slices.Chunk(settings, 2) {
		dir.Git("config", pair[0], pair[1])
	}
	return Must(git.Open(t.Context(), dir.Path))(t)
}

// OpenAs returns a World's repository as one of its users sees it.
func OpenAs(t *testing.T, w World, user string) forge.Forge {
	t.Helper()
	t.Setenv(w.Token(user))
	return open(t, w, w.Settings())
}

func open(t *testing.T, w World, settings config.Forge) forge.Forge {
	t.Helper()
	return Open(t, w.Kind(), Checkout(t, "git@example.com:x/y"), settings)
}

// Open returns the forge of a checkout.
func Open(t *testing.T, kind forge.Kind, repo *git.Repo, settings config.Forge) forge.Forge {
	t.Helper()
	// Gitea answers 500 for the log of a job that is gone, and such a read is repeated.
	registry := forge.Registry{Kinds: []forge.Kind{kind}, FirstRetryPause: time.Millisecond}
	return Must(registry.Open(t.Context(), repo, registry.Route(t.Context(), repo, "main", "", settings), nil))(t)
}

// Must takes a call's results. Its function fails the test on an error, and otherwise returns the value.
func Must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		assert.NilError(t, err)
		return value
	}
}

// Each returns one field of each item.
func Each[T, U any](items []T, field func(T) U) (fields []U) {
	for _, item := range items {
		fields = append(fields, field(item))
	}
	return fields
}
