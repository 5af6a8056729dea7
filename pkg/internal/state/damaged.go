package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Missing returns the Problem of a sandbox that has no record.
func (s *Store) Missing(id string) error {
	return fmt.Errorf("%s is missing", s.Events.Path(s.file(id)))
}

// unusable says what is wrong with a record, without the advice that suits other files.
func (s *Store) unusable(id string, readErr error) error {
	if readErr == nil || errors.Is(readErr, store.ErrDamaged) {
		return fmt.Errorf("%s is %w", s.Events.Path(s.file(id)), store.ErrDamaged)
	}
	return readErr
}

// Repairable reports whether the record has a Problem that the next command on the sandbox will mend.
func (r Record) Repairable() bool {
	_, unreadable := errors.AsType[*fs.PathError](r.Problem)
	return r.Problem != nil && !unreadable && !errors.Is(r.Problem, store.ErrNewer)
}

// ProblemText describes the record's Problem, with the way out.
func (r Record) ProblemText() string {
	if r.Repairable() {
		return fmt.Sprintf("%v; `docker sandbox start -d %s` rebuilds it, and keeps the work and the data",
			r.Problem, text.Quote(r.Branch))
	}
	return r.Problem.Error()
}

// Reclaim marks a guessed record as this repository's, under its present name.
func (r *Record) Reclaim() {
	r.GitCommonDir = r.commonDir
	r.NamedAt = time.Now().Unix()
	r.renamedFrom = ""
}

var storedBranch = regexp.MustCompile(`"branch":\s*("(?:[^"\\]|\\.)+")`)

// guess names a sandbox whose record cannot be read. If nothing tells its branch, its id stands in.
func (s *Store) guess(ctx context.Context, id string, problem error) Record {
	repo := s.Repo
	record := s.place(Record{
		Identity: Identity{ID: id, Project: names.Project(repo.Root, id), GitCommonDir: repo.CommonDir, Choices: &definition.Choices{}},
		Problem:  problem,
	})
	remains, _ := os.ReadFile(s.file(id))
	if match := storedBranch.FindSubmatch(remains); match != nil {
		_ = json.Unmarshal(match[1], &record.Branch)
	}
	if saved := record.SavedProjectIfWhole(ctx); saved != nil {
		record.Branch = cmp.Or(record.Branch, saved.Services[names.Workspace].Labels[names.LabelBranch])
		record.Project, record.Choices = saved.Name, definition.ChoicesOf(saved)
	}
	// The labels still have the old name after a rename, so the worktree that gave the id is trusted most.
	dir := configuredWorktreesDir(repo)
	for name, folder := range ourFolders(repo) {
		if names.ID(repo.Root, name) == id && isFolderOf(ctx, repo, name, folder.branch) {
			record.Branch, record.FolderName, dir = folder.branch, name, folder.dir
		}
	}
	record.Branch = cmp.Or(record.Branch, id)
	record.placeIn(dir)
	if location, known := s.Locate(id); known {
		record.Engine.Host = location.EngineHost
		record.EngineID = location.EngineID
		record.GitCommonDir = location.GitCommonDir
	}
	return record
}

// SavedProjectIfWhole returns the saved Compose file, or nil if that is damaged or missing too.
func (r Record) SavedProjectIfWhole(ctx context.Context) *types.Project {
	saved, err := project.LoadSaved(ctx, r.ComposeFile())
	if err != nil || saved.Services[names.Workspace].Labels[names.LabelID] != r.ID {
		return nil
	}
	return saved
}
