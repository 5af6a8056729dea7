package project

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// bind fails on a source that the engine cannot see. Without its empty options, it would mount a new, empty folder.
func (g *generator) bind(source, target string, readOnly bool) types.ServiceVolumeConfig {
	mount := types.ServiceVolumeConfig{Type: types.VolumeTypeBind, Source: source, Target: target, ReadOnly: readOnly}
	if !g.model.FirstRelease {
		mount.Bind = &types.ServiceVolumeBind{}
	}
	return mount
}

// codeFolder returns the repository's folder behind a mount of the model, if it is of one.
func (g *generator) codeFolder(mount types.ServiceVolumeConfig) (folder string, isCode bool) {
	source, isBind := g.model.BindSource(mount)
	folder, inRepository := g.model.RepositoryPath(source)
	return folder, isBind && inRepository
}

// trustRepository lets git work on files of another owner, as Docker Desktop shows them or as a service's user
// finds them. count is how many settings the service's variables give git already.
func trustRepository(service *types.ServiceConfig, count int) {
	service.Environment.OverrideBy(types.NewMappingWithEquals([]string{
		fmt.Sprint("GIT_CONFIG_COUNT=", count+1),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=safe.directory", count), fmt.Sprintf("GIT_CONFIG_VALUE_%d=*", count),
	}))
}

// coverMainCheckout mounts the sandbox's code over the main checkout's, in a bind of the folder above the repository.
func (g *generator) coverMainCheckout(service *types.ServiceConfig) {
	for _, mount := range slices.Clone(service.Volumes) {
		source, isBind := g.model.BindSource(mount)
		target := path.Join(mount.Target, filepath.Base(g.model.Root))
		if isBind && source == filepath.Dir(g.model.Root) && !hasMountAt(service, target) && !g.model.FirstRelease {
			service.Volumes = append(service.Volumes, g.bind(g.model.Root, target, mount.ReadOnly && service.Name != names.Workspace))
		}
	}
}

// privateRepositoryAt replaces a bind of .git by itself with the sandbox's own repository, read-only.
func (g *generator) privateRepositoryAt(target string) []types.ServiceVolumeConfig {
	key, _ := names.RepositoryVolume(g.Mode)
	repository := g.ownVolume(key, target)
	repository.ReadOnly = true
	if g.Mode == config.Copy && !g.Subpaths {
		return nil
	} else if g.Mode == config.Copy {
		repository.Volume.Subpath = ".git"
	}
	return []types.ServiceVolumeConfig{repository}
}

// mountCode gives a service the sandbox's code wherever it binds the repository.
func (g *generator) mountCode(service *types.ServiceConfig) error {
	var volumes []types.ServiceVolumeConfig
	var gitDirs []string
	hasRoot := false
	g.coverMainCheckout(service)
	for _, volume := range service.Volumes {
		source, isBind := g.model.BindSource(volume)
		folder, inRepository := g.model.RepositoryPath(source)
		if !isBind || !inRepository {
			if volume.Type == types.VolumeTypeBind {
				volume.Source = source
			}
			volumes = append(volumes, volume)
			continue
		}
		if volume.Type != types.VolumeTypeBind { // a volume whose driver binds the folder
			volume = g.bind("", volume.Target, volume.ReadOnly)
			volume.Bind = &types.ServiceVolumeBind{CreateHostPath: true}
		}
		mounts, err := g.codeMounts(service.Name, volume, folder)
		if err != nil {
			return err
		}
		volumes = append(volumes, mounts...)
		hasRoot = hasRoot || folder == "."
		if folder == ".git" && !g.model.FirstRelease {
			gitDirs = append(gitDirs, volume.Target)
		}
	}
	for _, target := range gitDirs {
		isCovered := func(mount types.ServiceVolumeConfig) bool {
			return mount.Target == target || mount.Source == names.CodeVolume && mount.Volume.Subpath == "" && mount.Target == path.Dir(target)
		}
		if !slices.ContainsFunc(volumes, isCovered) {
			volumes = append(volumes, g.privateRepositoryAt(target)...)
		}
	}
	hasGit := hasRoot || len(gitDirs) > 0
	if hasGit && service.Name != names.Workspace && !g.model.FirstRelease {
		count, _ := strconv.Atoi(g.Environment[service.Name].ToMapping()["GIT_CONFIG_COUNT"])
		trustRepository(service, count)
	}
	if hasGit && g.Mode == config.Mount {
		repository := g.ownVolume(names.GitVolume, names.PrivateGitDir)
		repository.ReadOnly = service.Name != names.Workspace
		volumes = append(volumes, repository)
		for n, dir := range g.ObjectDirs {
			volumes = append(volumes, g.bind(dir, names.ObjectsDir(n), true))
		}
	}
	service.Volumes = volumes
	g.coverSubmodules(service)
	return nil
}

// coverSubmodules leads git from each submodule to its private repository, wherever the worktree's .git is covered.
func (g *generator) coverSubmodules(service *types.ServiceConfig) {
	for _, cover := range slices.Clone(service.Volumes) {
		if !isBind(cover) || cover.Source != g.GitLink {
			continue
		}
		code := path.Dir(cover.Target)
		for _, link := range g.ModuleLinks {
			target := path.Join(code, link.Folder, ".git")
			if enclosingMount(*service, target).Target == code && !hasMountAt(service, target) {
				service.Volumes = append(service.Volumes, g.bind(link.File, target, true))
			}
		}
	}
}

// codeMounts returns the mounts that replace a service's bind of one of the repository's folders.
func (g *generator) codeMounts(
	service string, volume types.ServiceVolumeConfig, folder string,
) ([]types.ServiceVolumeConfig, error) {
	switch {
	case strings.EqualFold(strings.Split(folder, "/")[0], ".git"):
		return nil, nil // the host's repository is never mounted
	case g.MissingPaths[folder] == definition.UseMainCheckout:
		return []types.ServiceVolumeConfig{g.bind(filepath.Join(g.model.Root, folder), volume.Target, true)}, nil
	case g.MissingPaths[folder] == definition.UseEmptyFolder && g.Mode == config.Copy:
		key := g.declareVolume(names.FolderVolume(folder))
		return []types.ServiceVolumeConfig{{Type: types.VolumeTypeVolume, Source: key, Target: volume.Target}}, nil
	case g.Mode == config.Copy:
		code := g.ownVolume(names.CodeVolume, volume.Target)
		code.ReadOnly = volume.ReadOnly
		if folder != "." {
			if !g.Subpaths {
				return nil, fmt.Errorf("it binds %q, and copy mode needs Docker Engine 26 or later to mount "+
					"part of the repository; upgrade the engine, or bind the whole repository", folder)
			}
			code.Volume.Subpath = folder
		}
		return []types.ServiceVolumeConfig{code}, nil
	case folder != ".":
		volume.Source = g.model.InWorktree(folder)
		return []types.ServiceVolumeConfig{volume}, nil
	}
	mounts := []types.ServiceVolumeConfig{
		g.bind(g.model.Worktree, volume.Target, volume.ReadOnly),
		g.bind(g.GitLink, path.Join(volume.Target, ".git"), true),
	}
	if slices.ContainsFunc(g.Ports, func(port names.Port) bool { return port.NREPL && port.Service == service }) {
		mounts = append(mounts, g.bind(g.PortDecoy, path.Join(volume.Target, names.PortFile), false))
	}
	return mounts, nil
}

// branchPath points a path inside the main checkout into the worktree.
func (g *generator) branchPath(path string) string {
	relative, ok := g.model.RepositoryPath(path)
	switch {
	case !ok || !filepath.IsAbs(path):
		return g.model.OriginalPath(path)
	case g.MissingPaths[relative] == definition.UseMainCheckout:
		return filepath.Join(g.model.Root, relative)
	}
	return g.model.InWorktree(relative)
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
