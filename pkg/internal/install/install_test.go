package install

import (
	"os"
	"testing"

	dockerconfig "github.com/docker/cli/cli/config"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/fs"
)

// setUp returns a private Docker configuration and a program of our module: this test.
func setUp(t *testing.T, content ...fs.PathOp) (dir *fs.Dir, executable string) {
	t.Helper()
	dir, previous := fs.NewDir(t, "docker", content...), dockerconfig.Dir()
	dockerconfig.SetDir(dir.Path())
	t.Cleanup(func() { dockerconfig.SetDir(previous) })
	executable, err := os.Executable()
	assert.NilError(t, err)
	return dir, executable
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	assert.NilError(t, err)
	return string(content)
}

func TestInstallAndUpgrade(t *testing.T) {
	dir, executable := setUp(t)
	for range 2 {
		result, err := Install(executable, "box")
		assert.NilError(t, err)
		assert.Equal(t, result, Result{Path: dir.Join("cli-plugins", "docker-box")})
		assert.Assert(t, isOurs(result.Path))
	}
	_, err := os.Stat(dir.Join("config.json"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestInstallBesideAStub(t *testing.T) {
	dir, executable := setUp(t, fs.WithDir("cli-plugins", fs.WithFile("docker-sandbox", "stub")),
		fs.WithFile("config.json", `{"detachKeys": "ctrl-x", "cliPluginsExtraDirs": ["other"]}`))
	for range 2 {
		result, err := Install(executable, "sandbox")
		assert.NilError(t, err)
		assert.Equal(t, result.Path, dir.Join("docker-sandbox-plugins", "docker-sandbox"))
	}
	assert.Equal(t, read(t, dir.Join("cli-plugins", "docker-sandbox")), "stub")
	config, err := dockerconfig.Load(dir.Path())
	assert.NilError(t, err)
	assert.DeepEqual(t, config.CLIPluginsExtraDirs, []string{dir.Join("docker-sandbox-plugins"), "other"})
	assert.Equal(t, config.DetachKeys, "ctrl-x")
}

func TestInstallRefuses(t *testing.T) {
	dir, executable := setUp(t, fs.WithFile("config.json", "{broken"))
	for name, want := range map[string]string{"": "cannot name a plugin", "my-box": "cannot name a plugin", "../x": "cannot name a plugin", "sandbox": "correct the file"} {
		_, err := Install(executable, name)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, read(t, dir.Join("config.json")), "{broken")
}
