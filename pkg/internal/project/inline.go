package project

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// InlineFile is a config or secret whose content is in the Compose file or in a variable. Compose copies such a
// file into the container, which must not be done to one that binds the worktree. That mounts it from a volume.
type InlineFile struct {
	Name    string // in the volume
	Content string
	Mode    int64
	Owner   names.User
}

// FileUse is one entry of a service's `secrets` or `configs`.
type FileUse struct {
	types.FileReferenceConfig // with an absolute Target
	Definition                types.FileObjectConfig
}

func secretUse(p *types.Project, used types.ServiceSecretConfig) FileUse {
	used.Target = inFolder("/run/secrets", cmp.Or(used.Target, used.Source))
	return FileUse{types.FileReferenceConfig(used), types.FileObjectConfig(p.Secrets[used.Source])}
}

func configUse(p *types.Project, used types.ServiceConfigObjConfig) FileUse {
	used.Target = inFolder("/", cmp.Or(used.Target, used.Source))
	return FileUse{types.FileReferenceConfig(used), types.FileObjectConfig(p.Configs[used.Source])}
}

func inFolder(folder, target string) string {
	if path.IsAbs(target) {
		return target
	}
	return path.Join(folder, target)
}

// FileUses returns a service's secrets, then its configs.
func FileUses(p *types.Project, service types.ServiceConfig) (uses []FileUse) {
	for _, used := range service.Secrets {
		uses = append(uses, secretUse(p, used))
	}
	for _, used := range service.Configs {
		uses = append(uses, configUse(p, used))
	}
	return uses
}

// inline reports false for a file on disk, and for one that Compose will refuse with its own message.
func (u FileUse) inline(variables types.Mapping) (InlineFile, bool) {
	uid, uidErr := strconv.Atoi(cmp.Or(u.UID, "0"))
	gid, gidErr := strconv.Atoi(cmp.Or(u.GID, "0"))
	file := InlineFile{
		Content: cmp.Or(u.Definition.Content, variables[u.Definition.Environment]),
		Mode:    int64(*cmp.Or(u.Mode, new(types.FileMode(0o444)))),
		Owner:   names.User{UID: uid, GID: gid},
	}
	// The name is saved with the project, so a secret has no part in it. A config's content replaces the container.
	shown := u.Definition.Content
	if u.Definition.Environment != "" {
		shown = ""
	}
	file.Name = names.Digest(u.Source, u.Target, shown, fmt.Sprint(file.Mode, file.Owner))[:16]
	return file, file.Content != "" && uidErr == nil && gidErr == nil
}

// mountInlineFiles leaves to Compose the services that only its own commands start, and engines before 26.
func (g *generator) mountInlineFiles(service *types.ServiceConfig) {
	if !BindsWorktree(*service, g.model.Worktree) || !g.Subpaths || g.model.IsOptional(service.Name) {
		return
	}
	moveToVolume := func(use FileUse) bool {
		file, isInline := use.inline(g.out.Environment)
		if isInline {
			mount := g.ownVolume(names.InlineVolume, use.Target)
			mount.Volume.Subpath = file.Name
			service.Volumes = append(service.Volumes, mount)
		}
		return isInline
	}
	service.Secrets = slices.DeleteFunc(service.Secrets, func(used types.ServiceSecretConfig) bool {
		return moveToVolume(secretUse(g.model.Project, used))
	})
	service.Configs = slices.DeleteFunc(service.Configs, func(used types.ServiceConfigObjConfig) bool {
		return moveToVolume(configUse(g.model.Project, used))
	})
}

// InlineFiles returns the files of a model's project that a project generated from it mounts from names.InlineVolume.
func InlineFiles(model, generated *types.Project) (files []InlineFile) {
	due := map[string]bool{}
	for _, service := range generated.Services {
		for _, mount := range service.Volumes {
			if mount.Source == names.InlineVolume {
				due[mount.Volume.Subpath] = true
			}
		}
	}
	for _, service := range model.Services {
		for _, use := range FileUses(model, service) {
			if file, isInline := use.inline(model.Environment); isInline && due[file.Name] {
				delete(due, file.Name)
				files = append(files, file)
			}
		}
	}
	return files
}
