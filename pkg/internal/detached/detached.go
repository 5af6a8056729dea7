// Package detached starts this program again, in a process that has no terminal and can outlive the one that starts it.
package detached

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Process is one that has started.
type Process struct {
	Cmd    *exec.Cmd
	Stdin  io.WriteCloser
	Stdout io.Reader
}

// Environ returns our environment for another process of ours, without the variables named.
func Environ(without ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// The Docker CLI's socket would tell the process to end when that CLI does.
		return name == "DOCKER_CLI_PLUGIN_SOCKET" || slices.Contains(without, name)
	})
}

// Start runs command in dir, or for "" in the working folder.
func Start(command []string, dir string, env []string, stderr io.Writer) (p Process, err error) {
	keepFilesToOurselves()
	for _, attributes := range detachments() {
		p.Cmd = exec.Command(command[0], command[1:]...)
		p.Cmd.Dir, p.Cmd.Env = dir, append(env, "GIT_TERMINAL_PROMPT=0")
		p.Cmd.Stderr, p.Cmd.SysProcAttr = stderr, attributes
		p.Cmd.WaitDelay = 100 * time.Millisecond // a program that it has started, such as a browser, may keep stderr open
		if p.Stdin, err = p.Cmd.StdinPipe(); err != nil {
			return p, err
		}
		if p.Stdout, err = p.Cmd.StdoutPipe(); err != nil {
			return p, err
		}
		if err = p.Cmd.Start(); err == nil {
			break
		}
	}
	return p, err
}
