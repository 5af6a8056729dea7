//go:build !unix

package git

import "os/exec"

func outliveGroup(*exec.Cmd) {}
