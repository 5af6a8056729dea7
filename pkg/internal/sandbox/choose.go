package sandbox

import (
	"context"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// chooseSide shows an existing branch and settles which version of it to use.
func (s *Sandbox) chooseSide(ctx context.Context, facts branchFacts, options StartOptions) (Side, error) {
	s.Events.Say("%s:", facts.describe())
	for _, side := range []struct {
		label string
		id    git.ID
	}{{"Local: ", facts.local}, {"Remote:", facts.origin}} {
		if side.id == "" {
			continue
		}
		commits, err := s.Repo.Log(ctx, "-1", string(side.id))
		if err != nil {
			return "", err
		}
		s.Events.Say("  %s %s %s (%s, %s)", side.label, side.id.Short(), commits[0].Subject, commits[0].Author, text.Ago(commits[0].Time))
		if facts.local == facts.origin {
			break
		}
	}

	side, question := Local, "Use this branch?"
	if facts.local == "" {
		side, question = Remote, fmt.Sprintf("Create local branch %q tracking %s?", s.Branch, facts.remoteName())
	}
	const flag = "--use local or --use remote"
	switch {
	case options.Use != "":
		return options.Use, nil
	case options.Yes && facts.ahead > 0 && facts.behind > 0:
		return "", fmt.Errorf("branch %q has diverged from %s, and -y picks no side; pass %s", s.Branch, facts.remoteName(), flag)
	case options.Yes && facts.behind > 0:
		s.Events.Say("Using the local branch; --use remote takes the remote's commits.")
		return side, nil
	case options.Yes:
		return side, nil
	case facts.ahead+facts.behind == 0:
		return side, event.Confirm(ctx, s.Asker, event.Question{ID: "branch-side", Text: question, YesByDefault: true, Flag: "-y"})
	}
	remote := "Remote (move the branch up to " + facts.remoteName() + ")"
	if facts.ahead > 0 {
		remote = "Remote (reset to " + facts.remoteName() + "; the local commits are saved)"
	}
	choice, err := event.Choose(ctx, s.Asker, event.Question{ID: "branch-side", Text: "Which version?", Choices: []string{"Local (leave the branch as it is)", remote}, Flag: flag})
	return []Side{Local, Remote}[choice], err
}

func (f branchFacts) describe() string {
	branch := fmt.Sprintf("Branch %q", f.name)
	switch {
	case f.origin == "":
		return branch + " is local only"
	case f.local == "":
		return branch + " is remote only, as " + f.remoteName()
	case f.local == f.origin:
		return branch + " is the same as " + f.remoteName()
	case f.behind == 0:
		return fmt.Sprintf("%s is %s ahead of %s", branch, text.Count(f.ahead, "commit"), f.remoteName())
	case f.ahead == 0:
		return fmt.Sprintf("%s is %s behind %s", branch, text.Count(f.behind, "commit"), f.remoteName())
	}
	return fmt.Sprintf("%s has diverged from %s (%d ahead, %d behind)", branch, f.remoteName(), f.ahead, f.behind)
}
