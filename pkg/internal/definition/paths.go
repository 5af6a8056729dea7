package definition

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// snapshotPath returns the file to read for one of the definition's paths.
func (m *Model) snapshotPath(path string) string { return InSnapshot(m.Snapshot, path) }

// InSnapshot returns where a snapshot keeps the file at path. The whole path is
// mirrored, so that relative references resolve as they do in the checkout.
func InSnapshot(snapshot, path string) string {
	if snapshot == "" {
		return path
	}
	return filepath.Join(snapshot, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// OriginalPath undoes InSnapshot, for a path that a file of the snapshot refers to.
func (m *Model) OriginalPath(path string) string {
	if relative, ok := fspath.Below(m.Snapshot, path); ok && m.Snapshot != "" {
		return filepath.Join(filepath.VolumeName(m.Root)+string(filepath.Separator), relative)
	}
	return path
}

// RepositoryPath returns path relative to the worktree or the main checkout,
// whichever holds it.
func (m *Model) RepositoryPath(path string) (string, bool) {
	if relative, ok := fspath.Below(m.Worktree, m.OriginalPath(path)); ok {
		return relative, true
	}
	return fspath.Below(m.Root, m.OriginalPath(path))
}

// InWorktree returns where the worktree has a path of the repository.
func (m *Model) InWorktree(relative string) string {
	return filepath.Join(m.Worktree, filepath.FromSlash(relative))
}

// BindSource returns the host's path behind a mount, and whether it is a bind. A volume
// counts as one if its driver's options bind a folder.
func (m *Model) BindSource(mount types.ServiceVolumeConfig) (string, bool) {
	options := m.Project.Volumes[mount.Source].DriverOpts
	if mount.Type == types.VolumeTypeVolume && strings.Contains(options["o"], "bind") {
		return fspath.Absolute(m.Root, m.OriginalPath(options["device"])), true
	}
	return m.OriginalPath(mount.Source), mount.Type == types.VolumeTypeBind
}

// MountedFiles returns the files behind a project's secrets and configs.
func MountedFiles(project *types.Project) (files []string) {
	for _, secret := range project.Secrets {
		files = append(files, secret.File)
	}
	for _, config := range project.Configs {
		files = append(files, config.File)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// existsAsFile is isFile, but also true of a pipe or a device, which is then refused by name.
func existsAsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
