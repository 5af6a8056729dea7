package publish

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest/workflowtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
)

func TestPublishOpensOnePullRequestAndKeepsItUpToDate(t *testing.T) {
	t.Parallel()
	b := newTopic(t)
	b.forge.Issues = []forge.Issue{{Number: 1, Title: "Bump lib"}}
	b.agents.Environment = []string{`KEY=pass"word`}
	b.assertRefused(Options{}, "nothing to publish")

	b.work.Commit("change.txt", "good")
	b.work.Write("notes.txt", "draft")
	b.assertRefused(Options{}, "uncommitted", "notes.txt")
	assert.NilError(t, os.Remove(b.work.Join("notes.txt")))
	b.assertRefused(Options{Issues: []int{99}}, "#99")

	b.forge.Remote.Git("config", "receive.maxInputSize", "1")
	b.assertRefused(Options{}, "the push failed", "run this again")
	b.forge.Remote.Git("config", "--unset", "receive.maxInputSize")
	assert.Check(t, cmp.Equal(b.forge.Tip("topic"), ""))
	assert.Check(t, cmp.Len(b.forge.PullRequests, 0))

	pull := b.publish(Options{Issues: []int{1}, Draft: true})
	assert.Check(t, pull.Draft)
	assert.Check(t, cmp.Equal(pull.Title, "Bump lib"))
	assert.Check(t, cmp.Contains(pull.Body, "Closes #1"))

	// A rebase that also changes the patch, and a person's addition to the body.
	b.forge.PullRequests[0].Body += "\nTested by hand."
	b.Repo.Commit("base.txt", "")
	b.Repo.Git("push", "origin", "main")
	b.work.Git("rebase", "main")
	b.work.Write("change.txt", "better")
	b.work.Git("commit", "--all", "--amend", "--message", `Use pass"word`, "--message", `It is pass"word.`)
	pull = b.publish(Options{})
	assert.Check(t, cmp.Equal(pull.Title, "Bump lib"))
	assert.Check(t, cmp.Regexp(`(?s)Closes #1\n.*It is \[hidden\]\..*Tested by hand\.$`, pull.Body))
	assert.Check(t, cmp.Contains(b.Said(), "if that value is secret, revoke it"))
}

func TestPublishDropsNobodysCommits(t *testing.T) {
	t.Parallel()
	b := newTopic(t)
	b.work.Commit("change.txt", "")
	b.publish(Options{})

	// A fetch would defeat a plain --force-with-lease.
	colleague := b.forge.Clone(t, "topic")
	theirs := colleague.Commit("theirs.txt", "")
	colleague.Git("push")
	b.work.Commit("ours.txt", "")
	b.Repo.Git("fetch")
	b.assertRefused(Options{}, "someone else", "Write theirs.txt", "pull --rebase")
	assert.Equal(t, b.forge.Tip("topic"), theirs)

	b.work.Git("pull", "--rebase", "origin", "topic")
	b.publish(Options{})
	assert.Equal(t, b.work.Git("rev-parse", "HEAD^"), theirs)

	b.work.Git("reset", "--hard", theirs+"^")
	b.assertRefused(Options{}, "someone else", "Write theirs.txt")

	// A forced push drops a commit of ours, and so does the advised pull.
	b.work.Git("reset", "--hard", "origin/topic")
	ours := b.work.Commit("dropped.txt", "")
	b.publish(Options{})
	colleague.Commit("forced.txt", "")
	colleague.Git("push", "--force")
	b.assertRefused(Options{}, "someone else", "pull --rebase")
	b.work.Git("pull", "--rebase", "origin", "topic")
	assert.Check(t, cmp.Equal(b.work.Git("ls-files", "dropped.txt"), ""))
	assert.Check(t, cmp.Contains(b.Repo.Git("for-each-ref", "--contains", ours, "refs/sandbox/**/saved/*"), "overwritten"))
}

func TestWithNoForgeABranchIsOnlyPushed(t *testing.T) {
	t.Parallel()
	b := newTopic(t)
	remote := b.forge
	b.forge = nil
	_, err := findUpstream(t, b.World, Options{Wait: true})
	assert.Check(t, cmp.ErrorContains(err, `--wait needs GitHub, GitLab or Gitea, and remote "origin" is on no known forge`))

	content := strings.Repeat("large ", 1000)
	b.Repo.Git("lfs", "install", "--local", "--skip-repo")
	b.work.Commit(".gitattributes", "*.bin filter=lfs -text\n")
	b.work.Write("data.bin", content)
	b.work.Git("add", "data.bin")
	b.work.Git("-c", "core.hooksPath="+os.DevNull, "commit", "--message", "Add data")
	pull, err := b.try(Options{})
	assert.NilError(t, err)
	assert.Check(t, cmp.Equal(pull.Number, 0))
	assert.Check(t, cmp.Contains(b.Said(), `Pushed. Remote "origin" is on no known forge`))
	assert.Check(t, cmp.Equal(remote.Tip("topic"), b.work.Head()))

	_, pointer, _ := strings.Cut(remote.Remote.Git("show", "topic:data.bin"), "oid sha256:")
	objects := gittest.Dir{T: t, Path: remote.Remote.Join("lfs/objects")}
	assert.Check(t, objects.Read(pointer[:2]+"/"+pointer[2:4]+"/"+pointer[:64]) == content, "the remote lacks the LFS object")

	b.Repo.Git("remote", "remove", "origin")
	_, err = findUpstream(t, b.World, Options{})
	assert.Check(t, cmp.ErrorContains(err, "no remote to publish to"))
}

func TestAPullRequestIsAgainstTheParent(t *testing.T) {
	t.Parallel()
	w := sandboxtest.New(t, nil)
	b := &topic{World: w, t: t, forge: workflowtest.NewForge(t, w)}
	w.Repo.Git("config", "remote.origin.fetch", "+refs/heads/main:refs/remotes/origin/main")
	w.Repo.Git("switch", "--create", "parent")
	w.Repo.Commit("parent.txt", "parent")
	w.Repo.Git("switch", "main")
	record, err := w.TryStart(start.Request{Branch: "topic", From: "parent", Yes: true})
	assert.NilError(t, err)
	b.work, b.link = w.Worktree(record), w.Open("topic")
	b.work.Commit("child.txt", "child")

	b.assertRefused(Options{}, `its base "parent" is not on origin`, "git push origin parent")
	assert.Equal(t, w.Repo.Git("ls-remote", "origin", "topic"), "")

	w.Repo.Git("push", "origin", "parent")
	pull := b.publish(Options{})
	assert.Equal(t, pull.Base+": "+pull.Title, "parent: Write child.txt")
	assert.Equal(t, w.Repo.Git("rev-parse", "origin/topic"), b.work.Head(), "clean would take it for unpushed")

	// Someone merges the parent on the forge, which leaves the pull request as it is.
	other := b.forge.Clone(t, "main")
	other.Git("pull", "--no-rebase", "--no-ff", "origin", "parent")
	other.Git("push", "origin", "main")
	b.publish(Options{})
	assert.Equal(t, b.link.Record().Base, "main")
	assert.Check(t, cmp.Contains(w.Said(), `is against "parent", and the branch's base is now "main"`))
}

func TestANewPullRequestHasTheTemplateAndSaysWhatIsLeftOut(t *testing.T) {
	t.Parallel()
	b := newTopic(t)
	b.Repo.Commit(".github/PULL_REQUEST_TEMPLATE.md", "- [ ] Tested\r\n")
	b.Repo.Git("push")
	b.Repo.Write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n")
	assert.NilError(t, os.Chmod(b.Repo.Join(".git/hooks/pre-push"), 0o755))
	b.work.Commit("pull_request_template.md", "The branch's own")

	assert.Check(t, strings.HasSuffix(b.publish(Options{}).Body, sectionEnd+"\n\n- [ ] Tested"))
	assert.Check(t, cmp.Contains(b.Said(), "Your hook .git/hooks/pre-push does not run"))
	b.work.Commit("more.txt", "")
	assert.Check(t, cmp.Equal(strings.Count(b.publish(Options{}).Body, "Tested"), 1))
}
