package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// source returns the file to read for one of the definition's paths.
func (d Definition) source(path string) string { return InSnapshot(d.Snapshot, path) }

// InSnapshot returns where a snapshot keeps the file at path. The whole path is
// mirrored, so that relative references resolve as they do in the checkout.
func InSnapshot(snapshot, path string) string {
	if snapshot == "" {
		return path
	}
	return filepath.Join(snapshot, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// meant undoes source, for a path that a file of the snapshot refers to.
func (d Definition) meant(path string) string {
	if relative, ok := below(d.Snapshot, path); ok && d.Snapshot != "" {
		return filepath.Join(filepath.VolumeName(d.Root)+string(filepath.Separator), relative)
	}
	return path
}

// repositoryPath returns path relative to the worktree or the main checkout,
// whichever holds it.
func (m *Model) repositoryPath(path string) (string, bool) {
	if relative, ok := below(m.Worktree, m.meant(path)); ok {
		return relative, true
	}
	return below(m.Root, m.meant(path))
}

func (m *Model) inWorktree(relative string) string {
	return filepath.Join(m.Worktree, filepath.FromSlash(relative))
}

// bindSource returns the host's path behind a mount. A volume can be a bind in disguise.
func (m *Model) bindSource(mount types.ServiceVolumeConfig) (string, bool) {
	if options := m.project.Volumes[mount.Source].DriverOpts; mount.Type == types.VolumeTypeVolume && strings.Contains(options["o"], "bind") {
		return absolute(m.Root, m.meant(options["device"])), true
	}
	return m.meant(mount.Source), mount.Type == types.VolumeTypeBind
}

// branchPath points a path inside the main checkout into the worktree.
func (g *generator) branchPath(path string) string {
	relative, ok := g.repositoryPath(path)
	switch {
	case !ok || !filepath.IsAbs(path):
		return g.meant(path)
	case g.Absent[relative] == FromMain:
		return filepath.Join(g.Root, relative)
	}
	return g.inWorktree(relative)
}

func (g *generator) buildFromBranch(build *types.BuildConfig) {
	build.Context, build.Dockerfile = g.branchPath(build.Context), g.branchPath(build.Dockerfile)
	for name, context := range build.AdditionalContexts {
		build.AdditionalContexts[name] = g.branchPath(context)
	}
}

func (g *generator) filesFromBranch() {
	for key, secret := range g.out.Secrets {
		secret.File = g.branchPath(secret.File)
		g.out.Secrets[key] = secret
	}
	for key, config := range g.out.Configs {
		config.File = g.branchPath(config.File)
		g.out.Configs[key] = config
	}
}

func mountedFiles(project *types.Project) (files []string) {
	for _, secret := range project.Secrets {
		files = append(files, secret.File)
	}
	for _, config := range project.Configs {
		files = append(files, config.File)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

func filesInWorktree(project *types.Project, worktree string) []string {
	return slices.DeleteFunc(mountedFiles(project), func(file string) bool { return !within(worktree, file) })
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	_, ok := below(dir, path)
	return ok
}

// below returns path relative to dir, with forward slashes, if it is within dir.
func below(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

func absolute(dir, path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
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
