//go:build unix

package supervisor

import "syscall"

// detachments returns the ways to start a process that outlives this one's terminal, best first.
func detachments() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setsid: true}} }
