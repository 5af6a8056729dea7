package term

import (
	"context"
	"os/exec"
	"strings"
	"time"
)

// Copy puts text on the clipboard with the first tool that works, and reports whether one did.
func Copy(ctx context.Context, text string) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for _, tool := range [][]string{{"wl-copy"}, {"xclip", "-selection", "clipboard"}, {"pbcopy"}, {"clip.exe"}} {
		cmd := exec.CommandContext(ctx, tool[0], tool[1:]...)
		if cmd.Stdin = strings.NewReader(text); cmd.Run() == nil {
			return true
		}
	}
	return false
}
