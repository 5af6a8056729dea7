package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// lostVolumes returns those of wanted that were made once and are not present.
func lostVolumes(wanted, made, present []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(wanted)), func(name string) bool {
		return !slices.Contains(made, name) || slices.Contains(present, name)
	})
}

// noticeLostVolumes runs before the engine would silently make empty ones in their place.
func (l *launch) noticeLostVolumes(ctx context.Context) error {
	made := l.MadeVolumes
	if made == nil && !l.isNew && gitsync.HasBegun(l.Dir()) { // the first release kept no list
		made = []string{repositoryMount(l.Project, l.Mode).Source}
	}
	if made == nil {
		return nil
	}
	present, err := l.engine.Volumes(ctx, l.Project)
	if err != nil {
		return err
	}
	var wanted []string
	for _, volume := range l.generated.Volumes {
		if !volume.External {
			wanted = append(wanted, volume.Name)
		}
	}
	if len(present) == 0 && l.MadeVolumes == nil {
		made = wanted
	}
	lost := lostVolumes(wanted, made, present)
	if len(lost) == 0 {
		return nil
	}
	for i := range lost {
		lost[i] = strings.TrimPrefix(lost[i], l.Project+"_")
	}
	l.Events.Warn("the data of sandbox %q is gone from the engine, in %s; it starts empty there, and its hooks run again", l.Branch, text.List(lost))
	l.PostSyncInDue, l.PostCreateDue = true, true
	return l.record()
}

// reportLostRepository is for after sync has had to make the private repository anew.
func (s *Sandbox) reportLostRepository(ctx context.Context) error {
	s.Events.Warn("the sandbox's own repository was gone, with any work that had not been synced or saved; it is made anew from the host's branch")
	saved, err := s.savedOffBranch(ctx)
	if err != nil {
		return err
	}
	const shown = 5
	for _, work := range saved[max(len(saved)-shown, 0):] {
		s.Events.Say("Saved %s, and not on the branch: %s, at %s", text.Ago(work.Time), work.Describe(), work.Ref)
	}
	if len(saved) > shown {
		s.Events.Say("`docker sandbox inspect %s` lists %d more.", text.Quote(s.Branch), len(saved)-shown)
	}
	for _, work := range slices.Backward(saved) {
		if work.Label == "sandbox" {
			s.Events.Say("To bring the latest back:\n%s", gitsync.RestoreCommands(work, s.Events.Path(s.Worktree()), s.Branch, s.Mode == config.Mount))
			break
		}
	}
	return s.update(ctx, func(state *State) { state.IncludesDue, state.PostSyncInDue, state.PostCreateDue = true, true, true })
}

func (s *Sandbox) savedOffBranch(ctx context.Context) (off []gitsync.Saved, err error) {
	all, err := s.archive().List(ctx)
	if err != nil {
		return nil, err
	}
	tip, err := s.Repo.Resolve(ctx, git.BranchRef(s.Branch))
	if err != nil {
		return nil, err
	}
	for _, saved := range all {
		if held, _ := s.Repo.IsAncestor(ctx, saved.Commit, tip); !held {
			off = append(off, saved)
		}
	}
	return off, nil
}
