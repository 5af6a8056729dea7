// Package gittest makes real git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gotest.tools/v3/assert"
)

// T is the part of testing.T that a property test's T has too.
type T interface {
	assert.TestingT
	Helper()
}

// Isolate runs a package's tests with a private HOME and a fixed identity, and
// returns their exit code.
func Isolate(run func() int) int {
	home, err := os.MkdirTemp("", "gittest-home-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	config := "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n"
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o644); err != nil {
		panic(err)
	}
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": filepath.Join(home, ".config"), "DOCKER_SANDBOX_HOME": filepath.Join(home, "sandbox"),
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	for _, name := range []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"} {
		_ = os.Unsetenv(name)
	}
	return run()
}

// Dir is a folder in which a test acts as a user would.
type Dir struct {
	T    T
	Path string
	Env  []string // more variables for git
}

// Init makes a repository at path with one commit on main.
func Init(t T, path string) Dir {
	t.Helper()
	d := Empty(t, path)
	d.Commit("README.md", "hello\n")
	return d
}

// Empty makes a repository at path with no commits.
func Empty(t T, path string) Dir {
	t.Helper()
	assert.NilError(t, os.MkdirAll(path, 0o755))
	path, err := filepath.EvalSymlinks(path)
	assert.NilError(t, err)
	d := Dir{T: t, Path: path}
	d.Git("init", "--quiet")
	return d
}

// Try runs git and returns all that it printed.
func (d Dir) Try(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = d.Path, append(os.Environ(), d.Env...)
	out, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

// Git runs git, which must succeed.
func (d Dir) Git(args ...string) string {
	d.T.Helper()
	out, err := d.Try(args...)
	assert.NilError(d.T, err, "git %s: %s", strings.Join(args, " "), out)
	return out
}

// Join returns the full path of name.
func (d Dir) Join(name string) string { return filepath.Join(d.Path, filepath.FromSlash(name)) }

// Write creates or replaces a file.
func (d Dir) Write(name, content string) {
	d.T.Helper()
	assert.NilError(d.T, os.MkdirAll(filepath.Dir(d.Join(name)), 0o755))
	assert.NilError(d.T, os.WriteFile(d.Join(name), []byte(content), 0o644))
}

// Read returns a file's content.
func (d Dir) Read(name string) string {
	d.T.Helper()
	content, err := os.ReadFile(d.Join(name))
	assert.NilError(d.T, err)
	return string(content)
}

// Commit writes a file, commits it alone, and returns the commit.
func (d Dir) Commit(name, content string) string {
	d.T.Helper()
	d.Write(name, content)
	d.Git("add", "--", name)
	d.Git("commit", "--quiet", "-m", "Write "+name, "--", name)
	return d.Head()
}

// Head returns the current commit.
func (d Dir) Head() string {
	d.T.Helper()
	return d.Git("rev-parse", "HEAD")
}
