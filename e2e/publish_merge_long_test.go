//go:build long

package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/icmd"

	"github.com/docker-sandbox/docker-sandbox/e2e/giteatest"
)

// Each case ends with Gitea merging what the plugin has called mergeable.
func TestGreenMeansMergeable(t *testing.T) {
	t.Parallel()
	serverKey, _ := newSigningKey(t)
	userKey, userPublic := newSigningKey(t)
	runOnGitea(t, map[string]func(*testing.T, hosted){
		"TwoOnOneLine": testTwoPullRequestsOnOneLine,
		"Fork":         testAFork,
		"NoFork":       testACopyThatIsNoFork,
		"Signed":       func(t *testing.T, h hosted) { testARuleForSignedCommits(t, h, userKey) },
		"Rules":        testBranchRules,
		"Check":        testCheckAndVerifyComeFirst,
	}, "[repository.signing]", "SIGNING_FORMAT = ssh", "SIGNING_KEY = "+serverKey+".pub", "SIGNING_NAME = Gitea",
		"SIGNING_EMAIL = gitea@example.com", "MERGES = commitssigned", "TRUSTED_SSH_KEYS = "+userPublic)
}

func newSigningKey(t *testing.T) (file, public string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "key")
	assert.NilError(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file).Run())
	content, err := os.ReadFile(file + ".pub")
	assert.NilError(t, err)
	return file, strings.TrimSpace(string(content))
}

// catchingUpAgent is forgeAgent, and also runs the command with which it is told to catch up. It keeps both sides of a conflict.
const catchingUpAgent = `prompt=$(cat)
catch_up=$(printf '%s\n' "$prompt" | sed -n 's/.*First run .\(git [a-z]* [a-z/]*\).*/\1/p')
if [ -n "$catch_up" ] && ! $catch_up; then
	sed -i '/^[<=>]\{7\}/d' line.txt; git add line.txt; GIT_EDITOR=true git rebase --continue
fi
printf '%s\n' "$prompt" >>"$(git branch --show-current).prompts"
eval "$(printf '%s\n' "$prompt" | sed -n 's/^> agent://p')"
git add -A; git commit -qm 'wip: try'; finish`

func (h hosted) useCatchingUpAgent() {
	h.t.Helper()
	h.commitFiles(map[string]string{"line.txt": "first\n"})
	h.agentScript(catchingUpAgent, fmt.Sprintf("forge: {type: gitea, url: %q, bots: [%s]}", h.gate.url, h.bot.Name))
	h.git("push")
}

func (h hosted) pullFrom(branch string) pullRequest {
	h.t.Helper()
	for _, pull := range h.pulls() {
		if pull.Head.Ref == branch {
			return pull
		}
	}
	h.t.Fatalf("no pull request is from %s", branch)
	return pullRequest{}
}

func testTwoPullRequestsOnOneLine(t *testing.T, h hosted) {
	h.useCatchingUpAgent()
	ready := h.label("ready")
	h.issue(h.owner, "Say one", "agent: echo one >line.txt", ready)
	h.issue(h.owner, "Say two", "agent: echo two >line.txt", ready)
	h.runIssues(0, "published published", "--label", "ready", "--parallel", "2")
	h.merge(h.pullFrom("issue-1"))
	eventually(t, "the first issue is closed", func() bool { return h.issueState(1) == "closed" })

	outcome := h.runIssues(0, "green", "--label", "ready", "--wait", "--check-grace", "0s")[0]
	second := h.pullFrom("issue-2")
	assert.Check(t, cmp.Equal(outcome.URL, second.URL))
	assert.Check(t, cmp.Equal(second.Title, "Say two"))
	assert.Check(t, cmp.Equal(h.git("show", second.Head.SHA+":line.txt"), "one\ntwo"))
	assert.Check(t, cmp.Equal(h.git("rev-parse", second.Head.SHA+"~2"), h.remoteTip("main")), "it is not rebased")
	assertContains(t, h.prompts("issue-2"), "conflicts with main in line.txt")
	assert.Check(t, cmp.Len(h.list(), 0))
	h.merge(second)
}

func testAFork(t *testing.T, h hosted) {
	h.useCatchingUpAgent()
	h.issue(h.owner, "Say ours", "agent: echo ours >line.txt")
	h.stranger.Call(t, "POST", h.api("/forks"), giteatest.Object{}, nil)
	fork := strings.Replace(h.repo, h.owner.Name, h.stranger.Name, 1)
	original := h.git("remote", "get-url", "origin")
	h.write("../.git-credentials", strings.Replace(h.gate.url, "://", "://"+h.stranger.Name+":"+h.stranger.Token+"@", 1)+"\n")
	h.user = h.with("GITEA_TOKEN=" + h.stranger.Token)
	assertFails(t, h.sandbox("run", "--issue", "1"), 1, `git cannot push to remote "origin"`, "remote.pushDefault")

	// main follows the fork, which falls behind.
	h.git("remote", "set-url", "origin", h.gate.url+"/"+fork+".git")
	h.git("remote", "add", "upstream", original)
	readOnly := h.with("GITEA_TOKEN=" + h.stranger.WithScopes(t, "read:repository", "read:issue").Token)
	assertFails(t, readOnly.sandbox("run", "--issue", "1"), 1, "it needs the scope write:repository")
	h.assertNoSandbox()
	h.runIssues(0, "published", "--issue", "1")
	pull := h.onlyPull()
	assert.Check(t, cmp.Equal(h.remoteTip("issue-1"), ""))
	assertContains(t, h.git("ls-remote", "origin", "issue-1"), pull.Head.SHA)

	colleague := h.colleagueClone("main")
	colleague.commitFiles(map[string]string{"line.txt": "theirs\n"})
	colleague.git("push")
	h.comment(h.colleague, pull.Number, "Spell it as a digit")
	wait := []string{"publish", "issue-1", "--wait", "--check-grace", "0s"}
	h.sandbox(wait...).Assert(t, icmd.Expected{Out: pull.URL, Err: "The pull request can be merged"})
	assertContains(t, h.git("show", "issue-1:issue-1.prompts"), "git rebase upstream/main", "Spell it as a digit")
	assert.Check(t, !strings.Contains(h.sandbox(wait...).Assert(t, icmd.Success).Stderr(), "Handing"))
	h.merge(pull)
}

func testACopyThatIsNoFork(t *testing.T, h hosted) {
	h.stranger.Call(t, "POST", "/user/repos", giteatest.Object{"name": "original"}, nil)
	h.git("push", h.stranger.CloneURL("stranger/original"), "main")
	h.git("remote", "add", "upstream", h.gate.url+"/stranger/original.git")
	assertContains(t, h.must("run", "topic", "-y", "--prompt", "Work", "--publish"), h.repo+"/pulls/1")
	h.merge(h.onlyPull())
}

func testARuleForSignedCommits(t *testing.T, h hosted, key string) {
	for _, branch := range []string{"main", "topic"} {
		h.owner.Call(t, "POST", h.api("/branch_protections"), giteatest.Object{"rule_name": branch, "enable_push": true, "require_signed_commits": true}, nil)
	}
	assertFails(t, h.sandbox("run", "topic", "-y", "--prompt", "Work", "--publish"), 1, "the push failed", "unverified commit")

	for name, value := range map[string]string{"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": key} {
		h.git("config", "--global", name, value)
	}
	const prompt = "> agent: { env; git config --list; } >surroundings.txt"
	result := h.sandbox("run", "topic", "--prompt", prompt, "--wait", "--check-grace", "0s", "--format", "json")
	summary := decode[struct{ Commits []struct{ ID string } }](t, result.Assert(t, icmd.Success).Stdout())
	pull := h.onlyPull()
	assert.Check(t, cmp.Equal(summary.Commits[0].ID, pull.Head.SHA))
	assert.Check(t, cmp.Equal(h.sh("topic", "git rev-parse HEAD; git status --porcelain"), pull.Head.SHA))
	assert.Check(t, !strings.Contains(h.worktree("topic").read("surroundings.txt"), key))
	h.merge(pull)
}

func testBranchRules(t *testing.T, h hosted) {
	h.useCatchingUpAgent()
	h.owner.Call(t, "PUT", h.api("/collaborators/%s", h.bot.Name), giteatest.Object{"permission": "read"}, nil)
	h.owner.Call(t, "POST", h.api("/branch_protections"), giteatest.Object{
		"rule_name": "main", "enable_push": true, "required_approvals": 1, "block_on_outdated_branch": true,
		"enable_status_check": true, "status_check_contexts": []string{"test*"},
	}, nil)
	h.must("run", "topic", "-y", "--prompt", "Work", "--publish")
	pull := h.onlyPull()
	h.owner.Call(t, "POST", h.api("/contents/new.txt"), giteatest.Object{"content": base64.StdEncoding.EncodeToString([]byte("new"))}, nil)
	h.comment(h.stranger, pull.Number, "Unwanted comment")

	wait := []string{"publish", "topic", "--wait", "--check-grace", "0s"}
	assertFails(t, h.sandbox(append(wait, "--wait-timeout", "3s")...), 4, "it must catch up with main", `waiting for the required check "test*"`,
		`bots: ["review-bot", "stranger"]`)

	h.setStatus(h.remoteTip("topic"), "success", "")
	h.owner.Call(t, "POST", h.api("/pulls/%d/requested_reviewers", pull.Number), giteatest.Object{"reviewers": []string{h.bot.Name}}, nil)
	assertFails(t, h.sandbox(append(wait, "--wait-timeout", "1s")...), 4, "waiting for the review of review-bot")

	h.bot.Call(t, "POST", h.api("/pulls/%d/reviews", pull.Number), giteatest.Object{"event": "APPROVED"}, nil)
	tip := h.tip("topic")
	h.must(append(wait, "--detach")...)
	ended := h.sandbox("wait", "topic")
	assertFails(t, ended, 4, "it needs an approval")
	assertContains(t, ended.Stdout(), "topic: done")
	assert.Check(t, cmp.Equal(h.tip("topic"), tip))

	h.colleague.Call(t, "POST", h.api("/pulls/%d/reviews", pull.Number), giteatest.Object{"event": "APPROVED"}, nil)
	assertFails(t, h.sandbox(wait...), 0, "Green: 1 check passed")
	h.merge(pull)
}

func testCheckAndVerifyComeFirst(t *testing.T, h hosted) {
	h.commitFiles(map[string]string{
		"greet.sh":                 "echo Hello\n",
		"scenarios/cli/greet.yaml": "covers: [greet.sh]\ncommand: sh greet.sh\nexpect: {reply: ^Hello}\n",
	})
	h.git("push")
	h.start("topic")
	work := h.worktree("topic")
	work.commitFiles(map[string]string{"greet.sh": "echo Bye\n"})
	assertFails(t, h.sandbox("publish", "topic", "--check"), 1, "nothing was pushed", "scenario cli:greet failed")
	assertFails(t, h.sandbox("publish", "topic", "--verify", "grep Hello greet.sh"), 1, "nothing was pushed", "exit code 1")
	assert.Check(t, cmp.Equal(h.remoteTip("topic"), ""))

	work.commitFiles(map[string]string{"greet.sh": "echo Hello, you\n"})
	h.must("publish", "topic", "--check", "--verify", "grep Hello greet.sh")
	assertContains(t, h.onlyPull().Body, "- `grep Hello greet.sh` passed\n- Scenario `cli:greet` passed 1 assertion\n")
	assert.Check(t, cmp.Len(h.list(), 1))

	work.commit("more.txt", "Add more")
	h.must("publish", "topic")
	assertContains(t, h.onlyPull().Body, "- `grep Hello greet.sh` passed (on earlier code; not run again since)")
	h.merge(h.onlyPull())
}
