package pathguard

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// PinnedFolder is a volume that stands for a folder of the worktree.
type PinnedFolder struct{ Volume, Folder string }

// Pinner takes the paths below a worktree out of a project, since the engine looks
// a path up at each start, and a sandbox could turn it into a link at just that moment.
//
// A file is replaced by a hard link in Dir. A folder is replaced by a volume, which
// the engine looks up only when its first user starts; see MountPinnedFolders.
type Pinner struct {
	Worktree *os.Root
	Dir      string
	Folders  []PinnedFolder
	Pinned   bool // a service's mounts have changed
}

// Pin rewrites the mounts, secrets and configs of project.
func (p *Pinner) Pin(project *types.Project) (err error) {
	for name, service := range project.Services {
		for i := range service.Volumes {
			if err := p.pinBind(project, name, &service.Volumes[i]); err != nil {
				return fmt.Errorf("service %q: %w", name, err)
			}
		}
	}
	for key, secret := range project.Secrets {
		if secret.File, err = p.pinFile(secret.File); err != nil {
			return fmt.Errorf("secret %q: %w", key, err)
		}
		project.Secrets[key] = secret
	}
	for key, config := range project.Configs {
		if config.File, err = p.pinFile(config.File); err != nil {
			return fmt.Errorf("config %q: %w", key, err)
		}
		project.Configs[key] = config
	}
	return nil
}

func (p *Pinner) pinBind(project *types.Project, service string, mount *types.ServiceVolumeConfig) error {
	folder, inside := fspath.Below(p.Worktree.Name(), mount.Source)
	if mount.Type != types.VolumeTypeBind || !inside || folder == "." {
		return nil
	}
	if mount.Bind != nil && mount.Bind.CreateHostPath {
		_ = p.Worktree.MkdirAll(folder, 0o755) // as the engine would, if nothing is there
	}
	info, err := p.Worktree.Stat(folder)
	if err != nil {
		return fmt.Errorf("it binds %q, which is gone or leaves the worktree through a symbolic link; "+
			"put a file or folder there", folder)
	} else if !info.IsDir() {
		mount.Source, err = p.pinFile(mount.Source)
		return err
	}
	key := names.VolumeKey("pinned "+service, folder)
	if project.Volumes == nil {
		project.Volumes = types.Volumes{}
	}
	project.Volumes[key] = types.VolumeConfig{Name: project.Name + "_" + key, External: true}
	*mount = types.ServiceVolumeConfig{
		Type:     types.VolumeTypeVolume,
		Source:   key,
		Target:   mount.Target,
		ReadOnly: mount.ReadOnly,
		Volume:   &types.ServiceVolumeVolume{NoCopy: true},
	}
	p.Folders = append(p.Folders, PinnedFolder{Volume: project.Volumes[key].Name, Folder: folder})
	p.Pinned = true
	return nil
}

// pinFile returns a hard link to the file at path. It checks the link after making it,
// since by then the sandbox can no longer change which file that is.
func (p *Pinner) pinFile(path string) (string, error) {
	name, inside := fspath.Below(p.Worktree.Name(), path)
	if !inside || path == "" {
		return path, nil
	}
	link := filepath.Join(p.Dir, names.Digest(name)[:16])
	if err := os.MkdirAll(p.Dir, 0o755); err != nil {
		return "", err
	}
	_ = os.Remove(link)
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		err = os.Link(target, link)
	}
	if err != nil {
		return "", fmt.Errorf("%q cannot be held in place; run `docker sandbox restart` on the host: %w", name, err)
	}
	linked, _ := os.Lstat(link)
	original, _ := p.Worktree.Stat(name)
	gitLink, _ := p.Worktree.Lstat(".git")
	if !os.SameFile(linked, original) || os.SameFile(linked, gitLink) {
		_ = os.Remove(link)
		return "", fmt.Errorf("%q has changed, or leaves the worktree through a symbolic link; try again", name)
	}
	p.Pinned = true
	return link, nil
}
