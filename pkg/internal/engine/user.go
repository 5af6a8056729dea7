package engine

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// PrepareUser sets a container up for a user who may have no account in its image. It makes the
// user the owner of dirs, since new volumes belong to root. It adds the account, without which ssh
// and Node's os.userInfo fail. Any other files are copied in with the same request.
func (e *Engine) PrepareUser(ctx context.Context, containerID string, user names.User, dirs []string, files ...File) error {
	if user.UID == 0 && len(files) == 0 {
		return nil
	}
	files = slices.Clone(files)
	for _, dir := range dirs {
		files = append(files, File{Path: dir, Mode: 0o755, User: user})
	}
	accounts, err := e.readFile(ctx, containerID, "/etc/passwd", 1<<20)
	if err == nil && !hasAccount(string(accounts), user.UID) {
		accounts = fmt.Appendf(bytes.TrimRight(accounts, "\n"), "\nsandbox:x:%d:%d::%s:/bin/sh\n", user.UID, user.GID, names.HomeDir)
		files = append(files, TextFile("/etc/passwd", 0o644, accounts, names.User{}))
	}
	return e.CopyIn(ctx, containerID, files)
}

func hasAccount(accounts string, uid int) bool {
	for line := range strings.Lines(accounts) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[2] == strconv.Itoa(uid) {
			return true
		}
	}
	return false
}

// ChownVolumes makes user the owner of the files in volumes. It uses a helper, as the workspace may not do that.
func (e *Engine) ChownVolumes(ctx context.Context, projectName, image string, volumes []string, user names.User) error {
	chown := []string{"find", "/volumes", "!", "-user", fmt.Sprint(user.UID), "-exec", "chown", "-h", user.String(), "{}", "+"}
	return e.RunInHelper(ctx, projectName, helperWithVolumes(image, volumes), Process{Args: chown, Stderr: e.events})
}

// ImageUser returns the user that an image runs as, and its labels.
func (e *Engine) ImageUser(ctx context.Context, image string) (user string, labels map[string]string, err error) {
	inspected, err := e.api.ImageInspect(ctx, image)
	if err != nil || inspected.Config == nil {
		return "", nil, err
	}
	return inspected.Config.User, inspected.Config.Labels, nil
}
