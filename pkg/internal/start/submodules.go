package start

import (
	"context"
	"path"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// moduleLinks returns the files that cover the .git of a mounted worktree's submodules.
func (g *Generator) moduleLinks(ctx context.Context, record state.Record) (links []project.ModuleLink, _ error) {
	if record.Mode != config.Mount {
		return nil, nil
	}
	places, err := g.Repo.GitFiles()[record.Worktree()].LinkedSubmodules(ctx)
	for _, place := range places {
		links = append(links, project.ModuleLink{
			Folder: place.Path,
			File:   record.GitCover() + "-" + names.Digest(place.GitDir)[:12],
			GitDir: path.Join(names.PrivateGitDir, place.GitDir),
		})
	}
	return links, err
}

func writeModuleLinks(links []project.ModuleLink) error {
	for _, link := range links {
		if err := store.WriteFile(link.File, []byte("gitdir: "+link.GitDir+"\n"), 0o644); err != nil {
			return err
		}
	}
	return nil
}
