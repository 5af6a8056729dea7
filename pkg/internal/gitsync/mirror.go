package gitsync

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// The sandbox calls the remote "origin", whatever the host calls it.
func originRef(branch string) string { return git.RemoteRef("origin", branch) }

// In a fork whose base branch follows the fork, the sandbox has the original's too, as that of "upstream".
func upstreamRef(branch string) string { return git.RemoteRef("upstream", branch) }

// SandboxName returns the sandbox's name for a base branch as it is on one of the host's remotes, or "".
func SandboxName(repo *git.Repo, remote, base string) string {
	switch upstream, _ := repo.UpstreamRemote(); remote {
	case repo.Remote(base):
		return "origin/" + base
	case upstream:
		return "upstream/" + base
	}
	return ""
}

// BaseRefsInSandbox returns the refs under which the sandbox of a branch may have its base.
func BaseRefsInSandbox(base, branch string) []string {
	if base == branch {
		return []string{originRef(base)}
	}
	return []string{git.BranchRef(base), originRef(base), upstreamRef(base)}
}

func (s *Syncer) bases() []string { return slices.Compact(append([]string{s.Base}, s.OtherBases...)) }

// baseRefs returns the host's local and remote refs of each base.
func (s *Syncer) baseRefs() (refs []string) {
	for _, base := range s.bases() {
		refs = append(append(refs, git.BranchRef(base)), s.Repo.RemoteRefs(base)...)
	}
	return refs
}

func (s *Syncer) branchTips(refs map[string]git.ID) (tips []git.ID) {
	for _, base := range s.bases() {
		tips = append(tips, refs[git.BranchRef(base)], refs[originRef(base)], refs[upstreamRef(base)])
	}
	return withoutEmpty(tips)
}

// mirror refreshes the sandbox's base branches, their origin/<base> and the tags.
func (r *round) mirror(ctx context.Context) error {
	desired := r.mirroredRefs()
	updates := map[string]git.ID{}
	for name, id := range desired {
		if have := r.sandbox.refs[name]; have != id && (have == "" || r.state.Mirrored[name] != id) {
			updates[name] = id
		}
	}
	for name, id := range r.state.Mirrored {
		if desired[name] == "" && r.sandbox.refs[name] == id {
			updates[name] = ""
		}
	}
	if len(updates) == 0 && maps.Equal(desired, r.state.Mirrored) {
		return nil
	}
	if err := r.keepOtherRefs(ctx); err != nil {
		return err
	}
	if err := r.pinCommits(ctx, r.branchTips(desired), nil); err != nil {
		return err
	}
	if err := r.sandbox.send(ctx, slices.Collect(maps.Values(updates))); err != nil {
		return err
	}
	// A ref that the sandbox has moved since it was read stays, and the next sync saves it.
	var commands strings.Builder
	for _, name := range slices.Sorted(maps.Keys(updates)) {
		commands.WriteString(r.Repo.CheckedUpdate(name, r.sandbox.refs[name], updates[name]))
	}
	if err := r.session.tell(ctx, commands.String(), "refs"); err != nil {
		return err
	}
	for _, base := range r.bases() {
		if origin := desired[originRef(base)]; origin != "" {
			if err := r.session.tell(ctx, string(origin)+"\n", "put", "origin.git/"+git.BranchRef(base)); err != nil {
				return err
			}
		}
	}
	maps.Copy(r.sandbox.refs, updates)
	r.state.Mirrored = desired
	return r.record()
}

func (r *round) mirroredRefs() map[string]git.ID {
	refs := map[string]git.ID{}
	for _, name := range r.bases() {
		base := git.BranchRef(name)
		remotes := r.Repo.RemoteRefs(name)
		local, remote := r.host.refs[base], r.host.refs[remotes[0]]
		if len(remotes) > 1 {
			refs[upstreamRef(name)] = r.host.refs[remotes[1]]
		}
		if name == r.Branch {
			// The branch itself is synced, so only a real remote's view of it is mirrored.
			refs[originRef(name)] = remote
			continue
		}
		refs[base], refs[originRef(name)] = cmp.Or(local, remote), cmp.Or(remote, local)
		if r.sandbox.head == base {
			refs[base] = r.state.Mirrored[base]
		}
	}
	for name, id := range r.host.refs {
		if strings.HasPrefix(name, "refs/tags/") {
			refs[name] = id
		}
	}
	maps.DeleteFunc(refs, func(_ string, id git.ID) bool { return id == "" })
	return refs
}

// keepOtherRefs saves the branches, tags, notes and stashes made in the sandbox.
func (r *round) keepOtherRefs(ctx context.Context) error {
	labels := map[git.ID]string{}
	for _, id := range r.sandbox.stashes {
		labels[id] = "stash"
	}
	for _, name := range slices.Sorted(maps.Keys(r.sandbox.refs)) {
		id := r.sandbox.refs[name]
		if id == "" || id == r.state.Mirrored[name] || id == r.host.refs[name] || name == git.BranchRef(r.Branch) {
			continue
		}
		for prefix, kind := range map[string]string{"refs/heads/": "branch-", "refs/tags/": "tag-", "refs/notes/": "notes-"} {
			if short, ok := strings.CutPrefix(name, prefix); ok {
				labels[id] = kind + short
			}
		}
	}
	wanted := map[git.ID]string{}
	for id := range labels {
		if !slices.Contains(r.state.Kept, id) {
			wanted[id] = ""
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	if err := r.sandbox.fetch(ctx, wanted); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		if _, err := r.saveObject(ctx, labels[id], id); err != nil {
			return err
		}
		r.state.Kept = append(r.state.Kept, id)
	}
	return r.record()
}
