package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// State is what is stored about a sandbox, in <git common dir>/sandbox/<id>/state.json.
type State struct {
	ID      string          `json:"id"`
	Branch  string          `json:"branch"`
	Project string          `json:"project"`
	Base    string          `json:"base"`
	Mode    config.Mode     `json:"mode"`
	Engine  engine.Endpoint `json:"engine"`
	// EngineID is the engine's identity at the last start, since an address can come to lead to another.
	EngineID string `json:"engineId,omitempty"`
	// NamedAt is when the sandbox took the branch's present name, in Unix time.
	NamedAt int64 `json:"namedAt,omitempty"`
	// FolderName is the name of our worktree below .worktrees, if that is not the branch's: it stays through a rename.
	FolderName string `json:"folderName,omitempty"`
	// Repository is the git common dir at the last start. It tells a copy of the
	// repository, which must not share sandboxes, from one that has moved.
	Repository string `json:"repository"`
	// Folder is the worktree, relative to the main checkout if it is inside it.
	Folder string `json:"worktree"`

	Ports []names.Port `json:"ports"`
	// OriginalPorts means that the sandbox publishes on the Compose file's own ports.
	OriginalPorts bool                    `json:"originalPorts,omitempty"`
	NREPLPort     int                     `json:"nreplPort,omitempty"`
	Services      []string                `json:"services,omitempty"`
	Jobs          []string                `json:"jobs,omitempty"`  // services that may have finished
	Image         string                  `json:"image,omitempty"` // the workspace's
	User          names.User              `json:"user"`
	Volumes       []engine.Mount          `json:"volumes,omitempty"`     // the private repository's; only the first release reads this
	CodeVolumes   []string                `json:"codeVolumes,omitempty"` // folders of the code that are volumes
	NoLabels      bool                    `json:"noLabels,omitempty"`
	Subnets       map[string]netip.Prefix `json:"subnets,omitempty"`
	ImageVolumes  map[string][]string     `json:"imageVolumes,omitempty"`
	// Approved is a digest of the branch's own definition, while that is in use.
	Approved    string             `json:"approved,omitempty"`
	DataFrom    string             `json:"dataFrom,omitempty"`
	DataFolders []string           `json:"dataFolders,omitempty"` // ignored ones that are still to be copied
	GitImage    string             `json:"gitImage,omitempty"`    // see project.Placement
	ToolImage   string             `json:"toolImage,omitempty"`   // see definition.Model.ToolImage
	BindParts   []string           `json:"bindParts,omitempty"`   // services that mount a path below the worktree
	Shared      []string           `json:"shared,omitempty"`      // services that reach the host
	Watches     []definition.Watch `json:"watches,omitempty"`
	DataDue     bool               `json:"dataDue,omitempty"`
	// MadeVolumes are all that the sandbox had on the engine at its last start.
	MadeVolumes []string `json:"madeVolumes,omitempty"`
	// Applied is a digest of the project that was last brought up in full.
	Applied string `json:"applied,omitempty"`

	// Guards is a digest of the allowlist and limits that came with Applied.
	Guards string `json:"guards,omitempty"`

	// Temporary means that the branch and worktree go with the sandbox.
	Temporary bool `json:"temporary,omitempty"`
	// Origin is the commit at which the sandbox began.
	Origin git.ID `json:"origin,omitempty"`

	CheckoutDue   bool `json:"checkoutDue,omitempty"`
	IncludesDue   bool `json:"includesDue,omitempty"`
	PostSyncInDue bool `json:"postSyncInDue,omitempty"`
	PostCreateDue bool `json:"postCreateDue,omitempty"`

	// Problem is why the record cannot be used. The other fields are then guesses, or empty.
	Problem error `json:"-"`
	// renamedFrom is the stored branch, until a rename has been recorded.
	renamedFrom string
}

func stateDir(commonDir, id string) string { return filepath.Join(commonDir, "sandbox", id) }

func stateFile(commonDir, id string) string {
	return filepath.Join(stateDir(commonDir, id), "state.json")
}

func composeFile(commonDir, id string) string {
	return filepath.Join(stateDir(commonDir, id), "compose.yaml")
}

// readStates returns a repository's sandboxes as they are stored. Only repo's paths are used.
func readStates(ctx context.Context, repo *git.Repo) []State {
	entries, _ := os.ReadDir(filepath.Join(repo.CommonDir, "sandbox"))
	var states []State
	for _, entry := range entries {
		id, file := entry.Name(), stateFile(repo.CommonDir, entry.Name())
		if !entry.IsDir() {
			continue
		}
		state, found, err := store.Read[State](file)
		switch {
		case state.isWhole(id):
		case found || err != nil:
			state = guessState(ctx, repo, id, unusableRecord(file, err))
		case hasRemains(repo.CommonDir, id):
			state = guessState(ctx, repo, id, missingRecord(file))
		default:
			continue
		}
		if !state.copiedInto(repo.CommonDir) {
			states = append(states, state)
		}
	}
	for i, guessed := range states {
		if guessed.Problem != nil && slices.ContainsFunc(states, func(other State) bool { return other.Problem == nil && other.Branch == guessed.Branch }) {
			states[i].Branch = guessed.ID
		}
	}
	return states
}

func (s State) isWhole(id string) bool {
	return s.ID == id && s.Branch != "" && s.Project != "" && s.Folder != "" && s.Engine.Host != "" && (s.Mode == config.Mount || s.Mode == config.Copy)
}

// hasRemains reports whether a state folder is that of a sandbox, whatever has become of its record.
func hasRemains(commonDir, id string) bool {
	for _, file := range []string{stateFile(commonDir, id), composeFile(commonDir, id)} {
		if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	return gitsync.HasBegun(stateDir(commonDir, id))
}

func (s State) copiedInto(commonDir string) bool {
	if s.Repository == commonDir || s.Repository == "" {
		return false
	}
	original, err := os.Stat(stateDir(s.Repository, s.ID))
	here, _ := os.Stat(stateDir(commonDir, s.ID))
	return err == nil && hasRemains(s.Repository, s.ID) && !os.SameFile(original, here)
}

// record stores the whole state. Only a command that holds the branch's lock may.
func (s *Sandbox) record() error { return store.Write(stateFile(s.Repo.CommonDir, s.ID), s.State) }

// update makes one change to the state, here and as it is stored now. A command that has
// run for a while must not write its old copy back, nor revive a sandbox that was cleaned.
func (s *Sandbox) update(ctx context.Context, change func(*State)) error {
	change(&s.State)
	file := stateFile(s.Repo.CommonDir, s.ID)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	unlock, err := store.Lock(ctx, file+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	stored, _, _ := store.Read[State](file)
	if !stored.isWhole(s.ID) { // the next command repairs or refuses it
		return nil
	}
	change(&stored)
	return store.Write(file, stored)
}

func (s State) folderName() string { return cmp.Or(s.FolderName, s.Branch) }

func (s State) worktreeIn(root string) string {
	if folder := filepath.FromSlash(s.Folder); !filepath.IsAbs(folder) {
		return filepath.Join(root, folder)
	}
	return filepath.FromSlash(s.Folder)
}

func (s *State) setWorktree(root, path string) {
	if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	s.Folder = filepath.ToSlash(path)
}
