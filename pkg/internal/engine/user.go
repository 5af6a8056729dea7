package engine

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

//go:embed add-account.sh
var addAccountScript string

// The files that AddAccount changes.
const (
	AccountsFile    = "/etc/passwd"
	GitSettingsFile = "/etc/gitconfig"
)

// trustAnyRepository is for git before 2.38, which does not take this setting from the environment.
const trustAnyRepository = "[safe] directory = *"

// AddAccount sets a running container up for a user who may be unknown to its image. Without an
// account, ssh and Node's os.userInfo fail. And git refuses a bind that shows another owner.
func (e *Engine) AddAccount(ctx context.Context, containerID string, user names.User) error {
	if user.UID == 0 {
		return nil
	}
	var output strings.Builder
	err := e.ExecUntilInputEnds(ctx, containerID, Process{
		Args: []string{"/bin/sh", "-c", addAccountScript, "sh", strconv.Itoa(user.UID), accountOf(user), trustAnyRepository},
		// The container's own values may name libraries that the sandbox has written.
		Env:  []string{"LD_PRELOAD=", "LD_LIBRARY_PATH=", "LD_AUDIT=", "BASH_ENV="},
		User: "0", Stdout: &output, Stderr: &output,
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("add user %d to the workspace: %s: %s", user.UID, err.Error(), output.String())
	}
	return err
}

func accountOf(user names.User) string {
	return fmt.Sprintf("sandbox:x:%d:%d::%s:/bin/sh", user.UID, user.GID, names.HomeDir)
}

// accountFiles is AddAccount for a container that has yet to start. It returns the files to copy in.
func (e *Engine) accountFiles(ctx context.Context, containerID string, user names.User) []File {
	if user.UID == 0 {
		return nil
	}
	accounts, err := e.readFile(ctx, containerID, AccountsFile, 1<<20)
	if err != nil || hasAccount(string(accounts), user.UID) {
		return nil
	}
	accounts = fmt.Appendf(bytes.TrimRight(accounts, "\n"), "\n%s\n", accountOf(user))
	return []File{TextFile(AccountsFile, 0o644, accounts, names.User{})}
}

func hasAccount(accounts string, uid int) bool {
	for line := range strings.Lines(accounts) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[2] == strconv.Itoa(uid) {
			return true
		}
	}
	return false
}

// ChownFolders makes user the owner of some folders in a container's volumes, since new volumes belong to root.
func (e *Engine) ChownFolders(ctx context.Context, containerID string, user names.User, dirs []string) error {
	if user.UID == 0 {
		return nil
	}
	return e.copyToVolumes(ctx, containerID, foldersOf(user, dirs))
}

func foldersOf(user names.User, dirs []string) (folders []File) {
	for _, dir := range dirs {
		folders = append(folders, File{Path: dir, Mode: 0o755, User: user})
	}
	return folders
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
