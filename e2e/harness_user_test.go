package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"
	"gotest.tools/v3/poll"
)

// Generous, because a first start may build images and download dependencies.
const commandTimeout = 10 * time.Minute

// user runs commands on the host, with a home folder and Docker configuration of its own.
type user struct {
	t    testing.TB
	home string
	dir  string
	env  []string
	// launcher goes before every command.
	launcher []string
}

// newUser returns a user who has not installed the plugin.
func newUser(t testing.TB) user {
	t.Helper()
	// Not t.TempDir: its parent is closed to other users, and its path is too long for sockets.
	home, err := os.MkdirTemp("", "sandbox-e2e-")
	assert.NilError(t, err)
	t.Cleanup(func() { assert.Check(t, os.RemoveAll(home)) })
	home, err = filepath.EvalSymlinks(home)
	assert.NilError(t, err)

	u := user{t: t, home: home, dir: home, env: []string{
		"HOME=" + home,
		"DOCKER_CONFIG=" + filepath.Join(home, ".docker"),
		"DOCKER_SANDBOX_HOME=" + stateDir,
		"GIT_CONFIG_NOSYSTEM=1",
		"LANG=C.UTF-8",
		"TERM=xterm",
		// No test may call a vendor, or ask a cloud's metadata server for credentials.
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"AWS_EC2_METADATA_DISABLED=true",
	}}
	for _, variable := range os.Environ() {
		for _, prefix := range []string{"PATH=", "DOCKER_HOST=", "DOCKER_TLS", "DOCKER_CERT_PATH=", "SANDBOX_", "REPL_"} {
			if strings.HasPrefix(variable, prefix) {
				u.env = append(u.env, variable)
			}
		}
	}
	u.write(".gitconfig", "[user]\nname = Ada Tester\nemail = ada@example.com\n")
	// A rootless engine can reach only its own user's files.
	if os.Getenv("E2E_UNKNOWN_USER") != "" {
		u, _ = asUnknownUser(u)
	}
	return u
}

// in returns the same user in another folder.
func (u user) in(dir string) user {
	u.dir = u.path(dir)
	return u
}

// with returns the same user with more environment variables.
func (u user) with(variables ...string) user {
	u.env = slices.Concat(u.env, variables)
	return u
}

func (u user) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.dir, name)
}

func (u user) command(args ...string) icmd.Cmd {
	return icmd.Cmd{Command: slices.Concat(u.launcher, args), Dir: u.dir, Env: u.env, Timeout: commandTimeout}
}

// try runs a command that may fail.
func (u user) try(args ...string) *icmd.Result {
	return icmd.RunCmd(u.command(args...))
}

// run runs a command that must succeed, and returns its trimmed output.
func (u user) run(args ...string) string {
	u.t.Helper()
	return strings.TrimSpace(u.try(args...).Assert(u.t, icmd.Success).Stdout())
}

func (u user) git(args ...string) string {
	u.t.Helper()
	return u.run(append([]string{"git"}, args...)...)
}

// write goes through a command, so that the file and its folders belong to the user.
func (u user) write(name, content string) {
	u.t.Helper()
	cmd := u.command("sh", "-c", `mkdir -p "$(dirname "$1")" && cat >"$1"`, "sh", u.path(name))
	icmd.RunCmd(cmd, icmd.WithStdin(strings.NewReader(content))).Assert(u.t, icmd.Success)
}

// read returns a file's trimmed content.
func (u user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.path(name))
	assert.NilError(u.t, err)
	return strings.TrimSpace(string(content))
}

func (u user) exists(name string) bool {
	_, err := os.Lstat(u.path(name))
	return err == nil
}

// commit adds a commit that writes one file, and returns its id.
func (u user) commit(name, subject string) string {
	u.t.Helper()
	u.write(name, subject+"\n")
	u.git("add", name)
	u.git("commit", "--message", subject)
	return u.git("rev-parse", "HEAD")
}

// eventually waits until done reports true.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	poll.WaitOn(t, func(poll.LogT) poll.Result {
		began := time.Now()
		if done() {
			return poll.Success()
		}
		// A look that runs commands must leave the cores to what it waits for.
		time.Sleep(min(time.Since(began), time.Second))
		return poll.Continue("waiting until %s", what)
	}, poll.WithTimeout(4*time.Minute), poll.WithDelay(50*time.Millisecond)) // long enough for a first build
}

// inParallel calls work for each number below count, at most width at a time.
func inParallel(count, width int, work func(n int)) {
	var group errgroup.Group
	group.SetLimit(width)
	for n := range count {
		group.Go(func() error {
			work(n)
			return nil
		})
	}
	_ = group.Wait()
}
