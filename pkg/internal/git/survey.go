package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// These ask one git about many branches at once.

// Forks returns, for each of tips, the commits of base's history that its own commits were made on.
// A tip that base contains has none.
func (r *Repo) Forks(ctx context.Context, base ID, tips []ID) (map[ID][]ID, error) {
	input := "^" + string(base) + "\n"
	for _, tip := range tips {
		input += string(tip) + "\n"
	}
	lines, err := r.Store(ctx, "rev-list", "--parents", "--topo-order", "--reverse", "--stdin").Input(input).Lines()
	forks := map[ID][]ID{}
	for _, line := range lines {
		ids := strings.Fields(line)
		reached := []ID{}
		for _, parent := range ids[1:] {
			if further, isOwn := forks[ID(parent)]; isOwn {
				reached = append(reached, further...)
			} else {
				reached = append(reached, ID(parent))
			}
		}
		slices.Sort(reached)
		forks[ID(ids[0])] = slices.Compact(reached)
	}
	return forks, err
}

// Span is the way from one commit to another.
type Span struct{ From, To ID }

// ChangedPaths returns the paths that differ between the ends of each span.
func (r *Repo) ChangedPaths(ctx context.Context, spans []Span) (map[Span][]string, error) {
	changed := map[Span][]string{}
	if len(spans) == 0 {
		return changed, nil
	}
	var input strings.Builder
	for _, span := range spans {
		fmt.Fprintf(&input, "%s %s\n", span.To, span.From) // a commit, and the parent to take for it
	}
	args := []string{"diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", "--ignore-submodules=none"}
	records, err := r.Store(ctx, args...).Input(input.String()).Records()
	for at, n := 0, -1; at < len(records) && n < len(spans); at++ {
		if !strings.HasPrefix(records[at], ":") { // the commit's id, before its changes
			n++
		} else if at++; at < len(records) && n >= 0 {
			changed[spans[n]] = append(changed[spans[n]], records[at])
		}
	}
	return changed, err
}

// CommittedOn returns those of branches, which must exist, whose reflog tells of a commit.
func (r *Repo) CommittedOn(ctx context.Context, branches []string) (map[string]bool, error) {
	committed := map[string]bool{}
	if len(branches) == 0 {
		return committed, nil
	}
	var input strings.Builder
	for _, branch := range branches {
		input.WriteString(BranchRef(branch) + "\n")
	}
	lines, err := r.Store(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gD %gs", "--stdin").Input(input.String()).Lines()
	for _, line := range lines {
		entry, message, _ := strings.Cut(line, " ")
		if ref, _, _ := strings.Cut(entry, "@{"); strings.HasPrefix(message, "commit") {
			committed[strings.TrimPrefix(ref, BranchRef(""))] = true
		}
	}
	return committed, err
}
