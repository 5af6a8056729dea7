// Package git is the only place that starts git on the host. A worktree may
// hold files that a sandbox wrote, so every command runs with hooks, filters
// and merge drivers off, and names its git directory.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Error is a git command that exited with a non-zero code.
type Error struct {
	Command string
	Code    int
	Stderr  string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit code %d", e.Command, e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// ExitedWith reports whether err is git exiting with code.
func ExitedWith(err error, code int) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Code == code
}

// Cmd is a git command that has not run yet.
type Cmd struct {
	cmd  *exec.Cmd
	ctx  context.Context
	name string
}

func command(ctx context.Context, dir string, env []string, args ...string) *Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = append(inheritedEnv(), env...)
	// Git removes its lock files on an interrupt, but not when it is killed.
	cmd.Cancel = func() error {
		if cmd.Process.Signal(os.Interrupt) != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	// An ssh master or a credential cache may keep the pipes open after git has
	// gone. Other commands' output must not be cut short, however slowly it is read.
	if slices.Contains([]string{"fetch", "push", "ls-remote", "submodule", "lfs", "credential"}, args[0]) {
		cmd.WaitDelay = 3 * time.Second
	}
	// These hold locks that the user's own git needs, such as packed-refs.lock, for a few milliseconds.
	if slices.Contains([]string{"update-ref", "branch", "config", "worktree"}, args[0]) {
		outliveGroup(cmd)
	}
	return &Cmd{cmd: cmd, ctx: ctx, name: args[0]}
}

// locationVariables are set when we run from a git hook or alias, and would
// point commands at the wrong repository.
var locationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE",
}

func inheritedEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locationVariables, name)
	})
}

// Env adds NAME=value entries to the command's environment.
func (c *Cmd) Env(entries ...string) *Cmd {
	c.cmd.Env = append(c.cmd.Env, entries...)
	return c
}

// Index makes the command use another index file.
func (c *Cmd) Index(file string) *Cmd { return c.Env("GIT_INDEX_FILE=" + file) }

// Stdin feeds r to the command.
func (c *Cmd) Stdin(r io.Reader) *Cmd {
	c.cmd.Stdin = r
	return c
}

// Input feeds text to the command.
func (c *Cmd) Input(text string) *Cmd { return c.Stdin(strings.NewReader(text)) }

// Stream runs the command with its output going to w.
func (c *Cmd) Stream(w io.Writer) error {
	var stderr bytes.Buffer
	c.cmd.Stdout, c.cmd.Stderr = w, &stderr
	err := c.cmd.Run()
	var exit *exec.ExitError
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay) && c.ctx.Err() == nil:
		return nil
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	case errors.As(err, &exit):
		return &Error{Command: c.name, Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("git is not on the PATH; install git %s or later", minimumVersion)
	}
	return fmt.Errorf("git %s: %w", c.name, err)
}

// Run runs the command and discards its output.
func (c *Cmd) Run() error { return c.Stream(nil) }

// Output returns what the command printed, even when it failed.
func (c *Cmd) Output() (string, error) {
	var out strings.Builder
	err := c.Stream(&out)
	return out.String(), err
}

// Line returns the command's output without the final newline.
func (c *Cmd) Line() (string, error) {
	out, err := c.Output()
	return strings.TrimSuffix(out, "\n"), err
}

// Lines returns the command's newline-terminated records.
func (c *Cmd) Lines() ([]string, error) { return c.records("\n") }

// Records returns the NUL-terminated records of a command run with -z.
func (c *Cmd) Records() ([]string, error) { return c.records("\x00") }

func (c *Cmd) records(terminator string) ([]string, error) {
	out, err := c.Output()
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, terminator), terminator), err
}

// Test runs a command that answers a question with exit code 0 or 1.
func (c *Cmd) Test() (bool, error) {
	err := c.Run()
	if ExitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}
