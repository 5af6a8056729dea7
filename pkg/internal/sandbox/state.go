package sandbox

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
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
	// Repository is the git common dir at the last start. It tells a copy of the
	// repository, which must not share sandboxes, from one that has moved.
	Repository string `json:"repository"`
	// Folder is the worktree, relative to the main checkout if it is inside it.
	Folder string `json:"worktree"`

	Ports []project.Port `json:"ports"`
	// OriginalPorts means that the sandbox publishes on the Compose file's own ports.
	OriginalPorts bool                    `json:"originalPorts,omitempty"`
	NREPLPort     int                     `json:"nreplPort,omitempty"`
	Services      []string                `json:"services,omitempty"`
	Jobs          []string                `json:"jobs,omitempty"`  // services that may have finished
	Image         string                  `json:"image,omitempty"` // the workspace's
	User          project.User            `json:"user"`
	Volumes       []engine.Mount          `json:"volumes,omitempty"`     // those of the private repository
	CodeVolumes   []string                `json:"codeVolumes,omitempty"` // folders of the code that are volumes
	NoLabels      bool                    `json:"noLabels,omitempty"`
	Subnets       map[string]netip.Prefix `json:"subnets,omitempty"`
	ImageVolumes  map[string][]string     `json:"imageVolumes,omitempty"`
	// Approved is a digest of the branch's own definition, while that is in use.
	Approved    string          `json:"approved,omitempty"`
	DataFrom    string          `json:"dataFrom,omitempty"`
	DataFolders []string        `json:"dataFolders,omitempty"` // ignored ones that are still to be copied
	GitImage    string          `json:"gitImage,omitempty"`    // see project.Placement
	ToolImage   string          `json:"toolImage,omitempty"`   // see project.Model.ToolImage
	BindParts   []string        `json:"bindParts,omitempty"`   // services that mount a path below the worktree
	Shared      []string        `json:"shared,omitempty"`      // services that reach the host
	Watches     []project.Watch `json:"watches,omitempty"`
	DataDue     bool            `json:"dataDue,omitempty"`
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
}

func stateDir(commonDir, id string) string { return filepath.Join(commonDir, "sandbox", id) }

func stateFile(commonDir, id string) string {
	return filepath.Join(stateDir(commonDir, id), "state.json")
}

// readStates returns a repository's sandboxes whose id starts with prefix, by branch.
func readStates(commonDir, prefix string) ([]State, error) {
	entries, _ := os.ReadDir(filepath.Join(commonDir, "sandbox"))
	var states []State
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		state, found, err := store.Read[State](stateFile(commonDir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if found && !state.copiedInto(commonDir) {
			states = append(states, state)
		}
	}
	slices.SortFunc(states, func(a, b State) int { return strings.Compare(a.Branch, b.Branch) })
	return states, nil
}

func (s State) copiedInto(commonDir string) bool {
	if s.Repository == commonDir {
		return false
	}
	original, err := os.Stat(stateFile(s.Repository, s.ID))
	here, _ := os.Stat(stateFile(commonDir, s.ID))
	return err == nil && !os.SameFile(original, here)
}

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
