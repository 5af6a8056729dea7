// Package e2e tests the installed plugin through the real docker CLI, on a real engine.
// `make e2e` provides the engine and the images.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	// plugin is the binary under test.
	plugin string
	// stateDir is shared by all tests, as by all of one user's repositories, so that
	// their ports do not collide.
	stateDir string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "sandbox-e2e-")
	if err == nil {
		err = setUp(dir)
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func setUp(dir string) error {
	if os.Getenv("DOCKER_HOST") == "" {
		return errors.New("DOCKER_HOST is not set; run these tests with `make e2e`")
	}
	if out, err := exec.Command("docker", "version").CombinedOutput(); err != nil {
		return fmt.Errorf("no engine answers; run these tests with `make e2e`: %w\n%s", err, out)
	}
	stateDir = filepath.Join(dir, "state")
	plugin = filepath.Join(dir, "docker-sandbox")

	// A copy, so that a rebuild during the run changes nothing and other users can run it.
	obtain := exec.Command("go", "build", "-o", plugin, "../cmd/docker-sandbox")
	if built := os.Getenv("E2E_PLUGIN"); built != "" {
		obtain = exec.Command("cp", built, plugin)
	}
	if out, err := obtain.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", obtain, err, out)
	}
	return errors.Join(os.Chmod(dir, 0o755), os.Chmod(plugin, 0o755))
}
