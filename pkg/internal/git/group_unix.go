//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// outliveGroup lets cmd finish when our whole process group is killed.
func outliveGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
