package e2e

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/icmd"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

func testIssuesAreTakenToGreen(t *testing.T, h hosted) {
	pull := publishTheBacklog(t, h)
	takeToGreen(t, h, pull)

	// A fetch would defeat a plain --force-with-lease.
	colleague := h.colleagueClone("backlog")
	theirs := colleague.commit("theirs.txt", "Help out")
	colleague.git("push")
	h.worktree("backlog").commit("ours.txt", "Go on")
	h.git("fetch")
	assertFails(t, h.sandbox("publish", "backlog"), 1, "someone else", "Help out", "pull --rebase")
	assert.Equal(t, h.remoteTip("backlog"), theirs)
}

// publishTheBacklog has the agent work on the open issues, and checks that neither a stranger's text nor a token reaches it.
func publishTheBacklog(t *testing.T, h hosted) pullRequest {
	h.issue(h.owner, "From the owner", `agent: { env; git config --list; cat ~/.git-credentials || true; } >surroundings.txt`)
	h.issue(h.stranger, "Unwanted issue", "")
	h.issue(h.colleague, "From a colleague", "")
	h.comment(h.stranger, 1, "Unwanted comment")
	h.comment(h.colleague, 1, "The colleague's hint")
	h.comment(h.bot, 1, "The bot's hint")
	// A token in the remote's address must stay out too.
	h.git("remote", "set-url", "origin", strings.Replace(h.git("remote", "get-url", "origin"), "://", "://owner:"+h.owner.Token+"@", 1))

	result := h.sandbox("run", "backlog", "-y", "--publish")
	assertFails(t, result, 0, "Leaving out #2")
	prompts, pull := h.prompts("backlog"), h.onlyPull()
	assertContains(t, result.Stdout(), pull.URL)
	assertContains(t, prompts, "From the owner", "From a colleague", "The colleague's hint", "The bot's hint")
	assert.Check(t, !strings.Contains(prompts, "Unwanted"), prompts)
	assertContains(t, pull.Body, "Closes #1\nCloses #3\n")

	surroundings := h.worktree("backlog").read("surroundings.txt") + h.run("docker", "inspect", h.container("backlog", "workspace"))
	assertContains(t, surroundings, "HOME=", "user.name=")
	assert.Check(t, !strings.Contains(surroundings, h.owner.Token), "the token reached the sandbox")
	h.try("grep", "-r", h.owner.Token, ".git/sandbox").Assert(t, icmd.Expected{ExitCode: 1})
	return pull
}

func takeToGreen(t *testing.T, h hosted, pull pullRequest) {
	h.setStatus(pull.Head.SHA, "failure", "expected 42, got 41")
	h.colleague.Call(t, "POST", h.api("/pulls/%d/reviews", pull.Number), giteatest.Object{
		"event": "COMMENT", "comments": []giteatest.Object{{"path": "backlog.prompts", "new_position": 1, "body": "Spell it as a digit"}},
	}, nil)
	h.comment(h.stranger, pull.Number, "Unwanted comment")

	wait := h.background("publish", "backlog", "--wait")
	wait.expect(`check "tests" fails`)
	eventually(t, "the fix is pushed", func() bool { return h.remoteTip("backlog") != pull.Head.SHA })
	fix := h.remoteTip("backlog")
	h.setStatus(fix, "success", "")
	wait.expect("Green: 1 check passed")
	assert.Equal(t, wait.wait(), 0)
	wait.expect(pull.URL)

	prompts := h.prompts("backlog")
	assertContains(t, prompts, "expected 42, got 41", "backlog.prompts:1", "Spell it as a digit")
	assert.Check(t, !strings.Contains(prompts, "Unwanted"), prompts)
	assert.Equal(t, h.git("rev-parse", fix+"^"), pull.Head.SHA)
	assertContains(t, h.onlyPull().Body, "Closes #1\nCloses #3\n", "- Work\n- Work\n- Work\n")
}
