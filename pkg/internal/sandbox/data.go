package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// OwnStack is the value of --data-from that means the user's own Compose stack. No branch can have this name.
const OwnStack = "."

// planData checks --data-from. Only a sandbox that has never had data takes another's.
func (l *launch) planData(ctx context.Context) error {
	from := l.options.DataFrom
	if from == "" || from == l.DataFrom {
		return nil
	}
	if from == l.Branch || !l.isNew && !l.DataDue {
		return fmt.Errorf("sandbox %q has data of its own, which --data-from would replace; run `docker sandbox clean %s` first", l.Branch, text.Quote(l.Branch))
	}
	l.DataFrom, l.DataDue = from, true
	if from == OwnStack {
		return nil
	}
	source, err := l.Open(ctx, from)
	if err != nil {
		return fmt.Errorf("--data-from: %w\nFor your own Compose stack, pass --data-from %s", err, OwnStack)
	}
	if source.Engine.Host != l.Engine.Host {
		return fmt.Errorf("--data-from: sandbox %q is on the engine at %s; start this one there too", from, source.Engine.Host)
	}
	return nil
}

// dataSource is a stack whose data can be copied.
type dataSource struct {
	project  string
	checkout string
	volume   func(key string) string
	seeded   bool
}

func (l *launch) dataSource(ctx context.Context) (dataSource, error) {
	if l.DataFrom != OwnStack {
		source, err := l.Open(ctx, l.DataFrom)
		if err != nil {
			return dataSource{}, err
		}
		return dataSource{source.Project, source.Worktree(), func(key string) string { return source.Project + "_" + key }, !source.PostCreateDue}, nil
	}
	stack, err := l.model.OwnStack(ctx)
	if err != nil || stack == nil {
		return dataSource{}, cmp.Or(err, errors.New("the repository has no Compose stack of its own; name a sandbox"))
	}
	return dataSource{stack.Name, l.Repo.Root, func(key string) string { return stack.Volumes[key].Name }, true}, nil
}

// dataFolders adds the bound folders that the new worktree lacks and the source
// has, such as an ignored ./data. They are recorded, as they exist after a kill.
func (l *launch) dataFolders(source dataSource, clone *engine.Clone) (copied []string, err error) {
	for folder, absence := range l.placed.MissingPaths {
		if absence == definition.UseEmptyFolder && !slices.Contains(l.DataFolders, folder) {
			l.DataFolders = append(l.DataFolders, folder)
		}
	}
	if err := l.record(); err != nil || l.Engine.Remote() {
		return nil, err
	}
	for _, folder := range l.DataFolders {
		from := filepath.Join(source.checkout, folder)
		if resolved, err := filepath.EvalSymlinks(from); err != nil || resolved != from {
			continue // a link could lead anywhere
		}
		target := engine.Mount{Source: l.generated.Volumes[names.FolderVolume(folder)].Name}
		if target.Source == "" {
			target = engine.Mount{Source: filepath.Join(l.Worktree(), folder), Bind: true}
			if err := os.MkdirAll(target.Source, 0o755); err != nil {
				return nil, err
			}
		}
		clone.Folders[target], copied = from, append(copied, "./"+folder)
	}
	return copied, nil
}

// copyData runs between the creation of the containers and their first start.
func (l *launch) copyData(ctx context.Context) error {
	if !l.DataDue {
		return nil
	}
	source, err := l.dataSource(ctx)
	if err != nil {
		return fmt.Errorf("--data-from: %w", err)
	}
	available, err := l.engine.Volumes(ctx, source.project)
	if err != nil {
		return err
	}
	clone := engine.Clone{From: source.project, To: l.Project, Image: l.Image, DisableSELinux: l.NoLabels, Volumes: map[string]string{}, Folders: map[engine.Mount]string{}}
	copied, err := l.dataFolders(source, &clone)
	if err != nil {
		return err
	}
	for _, key := range project.DataVolumes(l.generated) {
		if name, target := source.volume(key), l.generated.Volumes[key].Name; slices.Contains(available, name) {
			delete(clone.Folders, engine.Mount{Source: target})
			clone.Volumes[target], copied = name, append(copied, key)
		}
	}
	if len(copied) == 0 {
		l.Events.Warn("%q has no volume that this one's services use, so no data is copied", l.DataFrom)
	} else {
		done := l.Events.Step("Copying the data of %s", l.DataFrom)
		err := l.engine.CloneVolumes(ctx, clone)
		if done(); err != nil {
			return err
		}
		l.Events.Say("Copied from %s: %s", l.DataFrom, text.List(copied))
		// The data is seeded already, if the source's hook has run.
		l.PostCreateDue = !source.seeded
	}
	l.DataDue, l.DataFolders = false, nil
	return l.record()
}
