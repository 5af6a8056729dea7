package publish

import (
	"path/filepath"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// progress is what lets a command pick up where a killed one stopped.
type progress struct {
	Issues  []int    `json:"issues,omitempty"`  // done on this branch
	Working int      `json:"working,omitempty"` // the issue under way
	Since   git.ID   `json:"since,omitempty"`   // where the branch was when that began
	Pushed  []git.ID `json:"pushed,omitempty"`  // commits that we brought to the remote
	Title   string   `json:"title,omitempty"`   // as we last wrote it
}

func progressFile(s *sandbox.Sandbox) string { return filepath.Join(s.Dir(), "publish.json") }

func readProgress(s *sandbox.Sandbox) (progress, error) {
	p, _, err := store.Read[progress](progressFile(s))
	return p, err
}

func (p *progress) addIssues(numbers ...int) {
	p.Issues = slices.Compact(slices.Sorted(slices.Values(append(p.Issues, numbers...))))
}
