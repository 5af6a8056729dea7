package issues

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
)

func TestOnlyVouchedForTextReachesTheAgent(t *testing.T) {
	t.Parallel()
	h := newHosted(t, forge.Issue{Author: "owner"}, forge.Issue{Author: workflowtest.Stranger, Body: "A stranger's wish"})
	upstream := h.operations().Publisher.Upstream
	for name, c := range map[string]struct {
		selection  Selection
		want, said string
	}{
		"all":       {Selection{}, "[1]", "Leaving out #2, as stranger is no collaborator; --issue 2 takes it.\n"},
		"by number": {Selection{Numbers: []int{2, 1, 2}}, "[1 2]", ""},
		"by label":  {Selection{Label: "ready"}, "[1 2]", ""},
	} {
		var said strings.Builder
		selected, err := Select(t.Context(), upstream, event.Reporter{}.ToLog(&said), c.selection)
		assert.NilError(t, err)
		var numbers []int
		for _, issue := range selected {
			numbers = append(numbers, issue.Number)
		}
		assert.Check(t, cmp.Equal(fmt.Sprint(numbers), c.want), name)
		assert.Check(t, cmp.Equal(said.String(), c.said), name)
	}

	var comments []forge.Comment
	for _, author := range []string{"colleague", "review-bot", "other-bot", workflowtest.Stranger} {
		comments = append(comments, forge.Comment{Author: author, Body: "Hint of " + author})
	}
	h.forge.Conversations = map[int][]forge.Comment{1: comments, 2: comments}
	for i, want := range []string{"colleague review-bot", "colleague review-bot stranger"} {
		prompt, leftOut, err := issuePrompt(t.Context(), upstream, h.forge.Issues[i])
		assert.NilError(t, err)
		var quoted []string
		for line := range strings.Lines(prompt) {
			if author, isHint := strings.CutPrefix(line, "> Hint of "); isHint {
				quoted = append(quoted, strings.TrimSpace(author))
			}
		}
		assert.Check(t, cmp.Equal(strings.Join(quoted, " "), want))
		assert.Check(t, cmp.Contains(leftOut, "by other-bot"))
		assert.Check(t, cmp.Contains(prompt, h.forge.Issues[i].Body))
	}
}

func TestIssuesOnOneBranchAreDoneOnceAndClosedByOnePullRequest(t *testing.T) {
	t.Parallel()
	h := newHosted(t, forge.Issue{Author: "owner", Title: "First"}, forge.Issue{Author: "colleague", Title: "Second"})
	_, err := h.assign(Assignment{}, errors.New("there is no remote"))
	assert.Error(t, err, "without --prompt or --prompt-file, run works on the open issues, but there is no remote")

	url, err := h.assign(Assignment{}, nil)
	assert.NilError(t, err)
	assert.Check(t, cmp.Equal(url+h.forge.Tip("backlog"), ""))

	url, err = h.assign(Assignment{Publish: true}, nil)
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(h.Said(), "Issue #2 is done on this branch already"))
	pull, tip := h.forge.PullRequests[0], h.forge.Tip("backlog")
	assert.Check(t, cmp.Equal(url, pull.URL))
	assert.Check(t, cmp.Contains(pull.Body, "Closes #1\nCloses #2\n"))

	_, err = h.assign(Assignment{Publish: true}, nil)
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(h.Said(), "Issue #2 has a pull request already: "+url))
	assert.Check(t, cmp.DeepEqual(h.forge.PullRequests, []forge.Pull{pull}))
	assert.Check(t, cmp.Equal(h.forge.Tip("backlog"), tip))
	assert.Check(t, cmp.Len(h.agents.Calls(), 2))
}

func TestAHardIssueIsSetAsideAndTheRestGoOn(t *testing.T) {
	t.Parallel()
	for _, mode := range []config.Mode{config.Mount, config.Copy} {
		h := newHosted(t, forge.Issue{Author: "owner", Title: "Hard"}, forge.Issue{Author: "owner", Title: "Easy"})
		work := h.Worktree(h.Start("backlog", mode))
		work.Write("mine.txt", "from before the run")
		h.agents.Act = workflowtest.InTurn(func(c workflowtest.Call) error {
			c.Code.Commit("mine.txt", "overwritten")
			c.Code.Commit("attempt.txt", "committed")
			c.Code.Write("staged.txt", "staged")
			c.Code.Git("add", "staged.txt")
			c.Code.Write("scratch.txt", "untracked")
			return nil
		}, func(c workflowtest.Call) error {
			assert.Check(t, cmp.Equal(c.Code.Git("status", "--porcelain"), "?? mine.txt"), mode)
			c.Code.Commit("mine.txt", c.Code.Read("mine.txt"))
			return commitPrompt(c)
		})

		url, err := h.assign(Assignment{Publish: true}, nil)
		assert.Check(t, cmp.Equal(run.ReasonOf(t.Context(), err), "iterations"), err)
		assert.Assert(t, url != "", err)
		saved := regexp.MustCompile(`(?s)issue #1: .*set aside.* saved at (\S+)\.$`).FindStringSubmatch(err.Error())
		assert.Assert(t, saved != nil, err)
		assert.Check(t, cmp.Equal(h.Repo.Git("diff", "--name-only", "main", saved[1]), "attempt.txt\nmine.txt\nscratch.txt\nstaged.txt"))
		assert.Check(t, cmp.Equal(h.forge.Remote.Git("diff", "--name-only", "main", "backlog"), "mine.txt\nprompt.txt"))
		assert.Check(t, cmp.Equal(work.Read("mine.txt"), "from before the run"))
		assert.Check(t, cmp.Regexp(`-->\nCloses #2\n\n`, h.forge.PullRequests[0].Body))
	}
}

func TestNoAgentIsPaidForWorkThatCannotBePublished(t *testing.T) {
	t.Parallel()
	h := newHosted(t, forge.Issue{Author: "owner"})
	refused := func(words string) {
		t.Helper()
		_, err := h.assign(Assignment{Publish: true}, nil)
		assert.Check(t, cmp.ErrorContains(err, words))
		_, err = h.newBatch(publish.Options{}).Run(t.Context(), h.forge.Issues)
		assert.Check(t, cmp.ErrorContains(err, words))
	}
	h.Repo.Git("config", "commit.gpgsign", "true")
	h.Repo.Git("config", "gpg.program", "false")
	refused("cannot sign here")
	h.Repo.Git("config", "remote.origin.receivepack", "false")
	refused(`git cannot push to remote "origin"`)
	h.forge.TokenErr = errors.New("the token may only read")
	refused("may only read")
	assert.Check(t, cmp.Len(h.agents.Calls(), 0))
}
