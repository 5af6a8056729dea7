package issues

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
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
		prompt, err := issuePrompt(t.Context(), upstream, h.forge.Issues[i])
		assert.NilError(t, err)
		var quoted []string
		for line := range strings.Lines(prompt) {
			if author, isHint := strings.CutPrefix(line, "> Hint of "); isHint {
				quoted = append(quoted, strings.TrimSpace(author))
			}
		}
		assert.Check(t, cmp.Equal(strings.Join(quoted, " "), want))
		assert.Check(t, cmp.Contains(prompt, h.forge.Issues[i].Body))
	}
}

func TestIssuesOnOneBranchAreDoneOnceAndClosedByOnePullRequest(t *testing.T) {
	t.Parallel()
	h := newHosted(t, forge.Issue{Author: "owner", Title: "First"}, forge.Issue{Author: "colleague", Title: "Second"})
	assign := func(assignment Assignment, openErr error) (string, error) {
		ops := h.operations()
		defer ops.Worker.Close()
		ops.Worker.Start.Branch = "backlog"
		open := func(context.Context, publish.Options) (*publish.Publisher, error) { return ops.Publisher, openErr }
		assigner := Assigner{Worker: ops.Worker, States: ops.Remover.States, OpenPublisher: open, Events: ops.Worker.Events}
		return assigner.Run(t.Context(), assignment)
	}
	_, err := assign(Assignment{}, errors.New("there is no remote"))
	assert.Error(t, err, "without --prompt or --prompt-file, run works on the open issues, but there is no remote")

	url, err := assign(Assignment{}, nil)
	assert.NilError(t, err)
	assert.Check(t, cmp.Equal(url+h.forge.Tip("backlog"), ""))

	url, err = assign(Assignment{Publish: true}, nil)
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(h.Said(), "Issue #2 is done on this branch already"))
	pull, tip := h.forge.PullRequests[0], h.forge.Tip("backlog")
	assert.Check(t, cmp.Equal(url, pull.URL))
	assert.Check(t, cmp.Contains(pull.Body, "Closes #1\nCloses #2\n"))

	_, err = assign(Assignment{Publish: true}, nil)
	assert.NilError(t, err)
	assert.Check(t, cmp.Contains(h.Said(), "Issue #2 has a pull request already: "+url))
	assert.Check(t, cmp.DeepEqual(h.forge.PullRequests, []forge.Pull{pull}))
	assert.Check(t, cmp.Equal(h.forge.Tip("backlog"), tip))
	assert.Check(t, cmp.Len(h.agents.Calls(), 2))
}
