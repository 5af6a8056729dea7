//go:build unix

package detached

import (
	"os"
	"strconv"
	"syscall"
)

// detachments returns the ways to start a process that outlives this one's terminal, best first.
func detachments() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setsid: true}} }

// keepFilesToOurselves stops a child from inheriting files that our own caller left open, such as a wrapper's lock.
func keepFilesToOurselves() {
	open, _ := os.ReadDir("/dev/fd")
	for _, file := range open {
		if descriptor, _ := strconv.Atoi(file.Name()); descriptor > syscall.Stderr {
			syscall.CloseOnExec(descriptor)
		}
	}
}
