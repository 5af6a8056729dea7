package detached

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detachments returns the ways to start a process that outlives this one's terminal, best first.
// It gets a hidden console, since without any, each git that it starts would open a window.
// Some terminals end every process of their job, and some jobs let none leave.
func detachments() []*syscall.SysProcAttr {
	const flags = windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
	return []*syscall.SysProcAttr{{CreationFlags: flags | windows.CREATE_BREAKAWAY_FROM_JOB}, {CreationFlags: flags}}
}

// keepFilesToOurselves has nothing to do, since Go passes a child only the handles that it is asked to.
func keepFilesToOurselves() {}
