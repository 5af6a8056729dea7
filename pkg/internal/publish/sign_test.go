package publish

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// startSigning gives the user's git a key.
func (b *topic) startSigning() {
	b.t.Helper()
	key := filepath.Join(b.t.TempDir(), "key")
	assert.NilError(b.t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	public, err := os.ReadFile(key + ".pub")
	assert.NilError(b.t, err)
	assert.NilError(b.t, os.WriteFile(key+".signers", append([]byte("* "), public...), 0o600))
	for name, value := range map[string]string{
		"commit.gpgsign": "true", "gpg.format": "ssh", "user.signingkey": key, "gpg.ssh.allowedSignersFile": key + ".signers",
	} {
		b.Repo.Git("config", name, value)
	}
	b.link = b.World.Open("topic")
}

// signatures has a letter for each of the branch's commits, oldest first: G for a good one, and N for none.
func (b *topic) signatures() string {
	return strings.ReplaceAll(b.Repo.Git("log", "--reverse", "--topo-order", "--format=%G?", "origin/main..origin/topic"), "\n", "")
}

func TestUnpublishedCommitsAreSignedAndTheSandboxFollows(t *testing.T) {
	t.Parallel()
	for _, mode := range []config.Mode{config.Mount, config.Copy} {
		b := newTopicIn(t, mode)
		inside := b.Inside(b.link.Record())
		pushed := inside.Commit("pushed.txt", "")
		b.publish(Options{})
		b.startSigning()

		inside.Git("commit", "--allow-empty", "--author", "Zoë <zoe@example.com>", "--date", "2001-02-03T04:05:06+07:00",
			"--cleanup", "verbatim", "--message", "# Two\n\n  kept  \n")
		inside.Git("switch", "--create", "side", pushed)
		inside.Commit("side.txt", "")
		inside.Git("switch", "topic")
		inside.Git("merge", "--no-edit", "side")
		const facts = "--format=%T %an %ae %ad %cd %B"
		unsigned, before := inside.Head(), inside.Git("log", "--topo-order", "--date=raw", facts)
		b.publish(Options{})

		assert.Check(t, cmp.Equal(b.signatures(), "NGGG"), mode)
		assert.Check(t, cmp.Contains(b.Said(), "Left unsigned: 1 commit, such as "+pushed[:8]))
		assert.Check(t, cmp.Equal(b.work.Git("log", "--topo-order", "--date=raw", facts), before))
		assert.Check(t, cmp.Equal(inside.Head(), b.work.Head()))
		assert.Check(t, cmp.Equal(inside.Git("status", "--porcelain")+b.work.Git("status", "--porcelain"), ""))
		assert.Check(t, b.Repo.Git("for-each-ref", "--points-at", unsigned, "refs/sandbox/**/saved/*") != "")
		assert.Check(t, !strings.Contains(inside.Git("config", "--list"), "signingkey"))

		// Signed commits keep their ids, whether we or the user signed them.
		own := b.work.Commit("own.txt", "")
		b.publish(Options{})
		assert.Check(t, cmp.Equal(b.work.Head(), own))
		assert.Check(t, cmp.Equal(b.signatures(), "NGGGG"))
	}
}

func TestSigningLeavesTheBasesCommitsAndFailsWithoutLoss(t *testing.T) {
	t.Parallel()
	b := newTopic(t)
	onMain := b.Repo.Commit("unpushed.txt", "")
	b.work.Git("merge", "main")
	tip := b.work.Commit("change.txt", "")
	b.startSigning()

	b.Repo.Git("config", "gpg.ssh.program", "false")
	b.assertRefused(Options{}, "cannot sign here", "run this again")
	assert.Check(t, cmp.Equal(b.work.Head()+b.forge.Tip("topic"), tip))

	b.Repo.Git("config", "--unset", "gpg.ssh.program")
	b.publish(Options{})
	assert.Check(t, cmp.Equal(b.signatures(), "NG"))
	assert.Check(t, cmp.Equal(b.work.Git("rev-parse", "HEAD^"), onMain))
}
