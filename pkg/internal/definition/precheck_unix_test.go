//go:build unix

package definition

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
)

func TestAPipeOrADeviceInTheDefinitionIsRefused(t *testing.T) {
	for special, files := range map[string]map[string]string{
		"compose.yaml":          {},
		"compose.override.yaml": {"compose.yaml": plainStack},
		"included.yaml":         {"compose.yaml": "include: [included.yaml]"},
		"extended.yaml":         {"compose.yaml": "services: {app: {extends: {file: extended.yaml, service: app}}}"},
		"app.env":               {"compose.yaml": "services: {app: {image: app, env_file: app.env}}"},
		"part/.env":             {"compose.yaml": "include: [part/a.yaml]", "part/a.yaml": plainStack},
		"own/compose.yaml":      {"sandbox.yaml": "template: ./own", "own/README": ""},
	} {
		for kind, create := range map[string]func(string) error{
			"pipe":   func(path string) error { return syscall.Mkfifo(path, 0o600) },
			"device": func(path string) error { return os.Symlink("/dev/zero", path) },
		} {
			t.Run(special+" is a "+kind, func(t *testing.T) {
				root := folderWith(t, files)
				assert.NilError(t, create(filepath.Join(root, special)))
				_, err := loadFolder(t.Context(), t, root)
				assert.ErrorContains(t, err, special+": it is not a regular file")
			})
		}
	}
}
