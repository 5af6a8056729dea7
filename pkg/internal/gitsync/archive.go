package gitsync

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

const (
	refRoot    = "refs/sandbox/"
	timeLayout = "20060102-150405"
)

// Archive is one sandbox's refs in the host's repository: its saved work, which
// outlives the sandbox, and its pin, which does not.
type Archive struct {
	Repo *git.Repo
	ID   string
}

// Saved is work kept under refs/sandbox/.
type Saved struct {
	Ref    string
	Commit git.ID
	// Label says where the work was: "host", "sandbox", "stash", "branch-NAME", ...
	Label string
	Time  time.Time
	// Uncommitted means that Commit is a stash, whose first parent is the branch's tip.
	Uncommitted bool
}

// Describe says in words what was saved.
func (s Saved) Describe() string {
	kind, name, named := strings.Cut(s.Label, "-")
	switch {
	case named:
		return fmt.Sprintf("the sandbox's %s %q", kind, name)
	case kind == "unsigned":
		return "the commits as they were before signing"
	case kind == "stash":
		return "a stash from the sandbox"
	case s.Uncommitted:
		return "the " + kind + "'s commits and uncommitted work"
	}
	return "the " + kind + "'s commits"
}

// Prefix is what the ref of all saved work starts with.
func (a Archive) Prefix() string { return refRoot + a.ID + "/saved/" }

var notRefSafe = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Save keeps an object under a new ref, or returns one from the last day that
// holds it already. An older one would expire too soon.
func (a Archive) Save(ctx context.Context, label string, id git.ID) (saved Saved, isNew bool, err error) {
	if list, err := listSaved(ctx, a.Repo, "--points-at="+string(id), a.Prefix()); err != nil {
		return Saved{}, false, err
	} else if n := len(list); n > 0 && time.Since(list[n-1].Time) < 24*time.Hour {
		return list[n-1], false, nil
	}
	label = notRefSafe.ReplaceAllString(label, "-")
	ref := fmt.Sprintf("%s%s-%s-%s", a.Prefix(), time.Now().UTC().Format(timeLayout), id.Short(), label[:min(len(label), 60)])
	if err := a.Repo.UpdateRefs(ctx, map[string]git.ID{ref: id}); err != nil {
		return Saved{}, false, err
	}
	list, err := listSaved(ctx, a.Repo, ref)
	if err != nil {
		return Saved{}, false, err
	}
	return list[0], true, nil
}

// List returns the saved work, oldest first.
func (a Archive) List(ctx context.Context) ([]Saved, error) {
	return listSaved(ctx, a.Repo, a.Prefix())
}

var savedRef = regexp.MustCompile(`/saved/(\d{8}-\d{6})-[0-9a-f]+-(.*)$`)

func listSaved(ctx context.Context, repo *git.Repo, args ...string) ([]Saved, error) {
	lines, err := repo.Store(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(subject)"}, args...)...).Lines()
	list := []Saved{}
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 3)
		if match := savedRef.FindStringSubmatch(fields[0]); match != nil && len(fields) == 3 {
			when, _ := time.Parse(timeLayout, match[1])
			list = append(list, Saved{Ref: fields[0], Commit: git.ID(fields[1]), Label: match[2], Time: when, Uncommitted: fields[2] == uncommittedSubject})
		}
	}
	return list, err
}

func (r *round) save(ctx context.Context, label string, snapshot Snapshot) (Saved, error) {
	commit, err := snapshot.commit(ctx, r.Repo)
	if err != nil || commit == "" {
		return Saved{}, err
	}
	return r.saveObject(ctx, label, commit)
}

func (r *round) saveObject(ctx context.Context, label string, id git.ID) (Saved, error) {
	saved, isNew, err := r.Archive.Save(ctx, label, id)
	if isNew {
		r.result.Saved = append(r.result.Saved, saved)
	}
	return saved, err
}
