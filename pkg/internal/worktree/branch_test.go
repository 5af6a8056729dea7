package worktree

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gittest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func topicAt(local, remote git.ID, ahead, behind int) BranchFacts {
	return BranchFacts{Name: "topic", Remote: "origin", LocalTip: local, RemoteTip: remote, Ahead: ahead, Behind: behind}
}

var (
	nowhere    = topicAt("", "", 0, 0)
	localOnly  = topicAt("mine", "", 0, 0)
	remoteOnly = topicAt("", "theirs", 0, 0)
	same       = topicAt("ours", "ours", 0, 0)
	ahead      = topicAt("mine", "theirs", 2, 0)
	behind     = topicAt("mine", "theirs", 0, 1)
	diverged   = topicAt("mine", "theirs", 2, 1)
)

func TestChooseSide(t *testing.T) {
	const (
		use    = "Use this branch?"
		track  = `Create local branch "topic" tracking origin/topic?`
		which  = "Which version? | Local (leave the branch as it is) | "
		moveUp = which + "Remote (move the branch up to origin/topic)"
		reset  = which + "Remote (reset to origin/topic; the local commits are saved)"
		flag   = "--use local or --use remote"
	)
	yes := BranchRequest{Yes: true}
	for name, c := range map[string]struct {
		facts                           BranchFacts
		request                         BranchRequest
		side                            Side
		question, flag, notice, refusal string
	}{
		"local only":  {facts: localOnly, side: Local, question: use, flag: "-y"},
		"the same":    {facts: same, side: Local, question: use, flag: "-y"},
		"remote only": {facts: remoteOnly, side: Remote, question: track, flag: "-y"},
		"ahead":       {facts: ahead, question: reset, flag: flag},
		"behind":      {facts: behind, question: moveUp, flag: flag},
		"diverged":    {facts: diverged, question: reset, flag: flag},

		"-y, local only":  {facts: localOnly, request: yes, side: Local},
		"-y, the same":    {facts: same, request: yes, side: Local},
		"-y, remote only": {facts: remoteOnly, request: yes, side: Remote},
		"-y, ahead":       {facts: ahead, request: yes, side: Local},
		"-y, behind":      {facts: behind, request: yes, side: Local, notice: "Using the local branch; --use remote takes the remote's commits."},
		"-y, diverged":    {facts: diverged, request: yes, refusal: "-y picks no side; pass " + flag},

		"--use local":          {facts: diverged, request: BranchRequest{Use: Local}, side: Local},
		"--use remote":         {facts: diverged, request: BranchRequest{Use: Remote}, side: Remote},
		"--use remote over -y": {facts: behind, request: BranchRequest{Use: Remote, Yes: true}, side: Remote},
	} {
		t.Run(name, func(t *testing.T) {
			choice, err := chooseSide(c.facts, c.request)
			assertRefusal(t, err, c.refusal)
			assert.Equal(t, choice.side, c.side)
			assert.Equal(t, choice.notice, c.notice)
			var question event.Question
			if choice.question != nil {
				question = *choice.question
			}
			assert.Equal(t, strings.Join(append([]string{question.Text}, question.Choices...), " | "), c.question)
			assert.Equal(t, question.Flag, c.flag)
			assert.Equal(t, question.YesByDefault, c.flag == "-y")
		})
	}
}

func TestUseNeedsItsSide(t *testing.T) {
	for name, c := range map[string]struct {
		facts   BranchFacts
		use     Side
		refusal string
	}{
		"no flag":             {facts: nowhere},
		"local, a new branch": {facts: nowhere, use: Local},
		"local":               {facts: localOnly, use: Local},
		"remote":              {facts: remoteOnly, use: Remote},
		"local, remote only":  {facts: remoteOnly, use: Local, refusal: "exists only as origin/topic; pass --use remote"},
		"remote, local only":  {facts: localOnly, use: Remote, refusal: `no remote has a branch "topic"`},
		"remote, new branch":  {facts: nowhere, use: Remote, refusal: `no remote has a branch "topic"`},
	} {
		t.Run(name, func(t *testing.T) { assertRefusal(t, c.facts.checkSideExists(c.use), c.refusal) })
	}
}

func TestDescribeABranch(t *testing.T) {
	for facts, want := range map[BranchFacts]string{
		localOnly:  "is local only",
		remoteOnly: "is remote only, as origin/topic",
		same:       "is the same as origin/topic",
		ahead:      "is 2 commits ahead of origin/topic",
		behind:     "is 1 commit behind origin/topic",
		diverged:   "has diverged from origin/topic (2 ahead, 1 behind)",
	} {
		assert.Check(t, cmp.Equal(facts.describe(), `Branch "topic" `+want))
	}
}

// answering is a user who gives one answer to any question.
type answering struct {
	choice int
	err    error
}

func (a answering) CanAsk() bool { return true }

func (a answering) Ask(context.Context, event.Question) (event.Answer, error) {
	return event.Answer{Choice: a.choice}, a.err
}

// commitOn makes a branch with one commit on top of main, and returns that commit.
func commitOn(repo gittest.Dir, branch, subject string) string {
	id := repo.Git("commit-tree", "-p", "main", "-m", subject, "main^{tree}")
	repo.Git("update-ref", "refs/heads/"+branch, id)
	return id
}

// addRemote returns a new remote that has main. Nothing is fetched from it yet.
func (f *fixture) addRemote(name string) gittest.Dir {
	remote := gittest.Dir{T: f.t, Path: filepath.Join(f.t.TempDir(), "remote.git")}
	f.main.Git("clone", "--bare", ".", remote.Path)
	f.main.Git("remote", "add", name, remote.Path)
	return remote
}

func TestPlanBranch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	remote, first := f.addRemote("upstream"), f.main.Head()
	mine, theirs := commitOn(f.main, "both", "Either | or"), commitOn(remote, "both", "Theirs")
	unpushed, pushed := commitOn(f.main, "ahead", "Unpushed"), commitOn(remote, "behind", "Pushed")
	remote.Git("branch", "ahead", "main")
	remote.Git("branch", "far", "behind")
	f.main.Git("branch", "behind")
	f.main.Git("branch", "near", mine)
	f.main.Git("tag", "near", "main")
	f.main.Git("tag", "tagged", mine)
	host, branches := f.host(), f.main.Git("for-each-ref", "refs/heads")
	assert.NilError(t, host.Fetch(t.Context(), "upstream"))

	agrees, declines := answering{}, answering{err: event.ErrCancelled}
	for name, c := range map[string]struct {
		request BranchRequest
		user    answering
		target  string
		track   bool
		said    []string
		refusal string
	}{
		"new":                 {request: BranchRequest{Branch: "new"}, user: agrees, target: first},
		"new, declined":       {request: BranchRequest{Branch: "new"}, user: declines, refusal: "cancelled"},
		"new, another base":   {request: BranchRequest{Branch: "new", Base: "ahead"}, target: unpushed},
		"new, a remote base":  {request: BranchRequest{Branch: "new", Base: "far"}, target: pushed},
		"new, a missing base": {request: BranchRequest{Branch: "new", Base: "gone"}, refusal: `the base branch "gone" does not exist`},
		"new, --from": {
			request: BranchRequest{Branch: "new", From: "ahead", Yes: true}, user: declines,
			target: unpushed, said: []string{`Creating branch "new" from ahead`},
		},
		"a tag is no branch": {request: BranchRequest{Branch: "tagged"}, target: first},
		"a branch beside a tag of its name": {
			request: BranchRequest{Branch: "near", From: "main"},
			target:  mine, said: []string{"--from is ignored", "local only", mine[:7], "Either | or (Test, ", " ago)"},
		},
		"below another branch":  {request: BranchRequest{Branch: "near/b"}, refusal: `a branch "near/b" while "near" exists`},
		"remote only":           {request: BranchRequest{Branch: "far"}, target: pushed, track: true, said: []string{"upstream/far", pushed[:7], "Pushed"}},
		"remote only, declined": {request: BranchRequest{Branch: "far"}, user: declines, refusal: "cancelled"},
		"ahead":                 {request: BranchRequest{Branch: "ahead", Use: Local}, target: unpushed, said: []string{"1 commit ahead", "Unpushed"}},
		"behind":                {request: BranchRequest{Branch: "behind", Use: Remote}, target: pushed, track: true, said: []string{"1 commit behind", "Pushed"}},
		"diverged, local":       {request: BranchRequest{Branch: "both"}, target: mine, said: []string{"diverged", "Local:  " + mine[:7], "Remote: " + theirs[:7]}},
		"diverged, remote":      {request: BranchRequest{Branch: "both"}, user: answering{choice: 1}, target: theirs, track: true},
		"diverged, cancelled":   {request: BranchRequest{Branch: "both"}, user: declines, refusal: "cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.request.Base == "" {
				c.request.Base = "main"
			}
			host.Asker, c.request.NoFetch = c.user, true
			plan, err := host.PlanBranch(t.Context(), c.request)
			said := f.said()
			assertRefusal(t, err, c.refusal)
			if err == nil {
				assert.Equal(t, plan.Target, git.ID(c.target))
				assert.Equal(t, plan.Track, c.track)
			}
			for _, words := range c.said {
				assert.Check(t, cmp.Contains(said, words))
			}
		})
	}
	assert.Equal(t, f.main.Git("for-each-ref", "refs/heads"), branches, "planning moves no branch")
}

func TestPlanBranchFetchesIfItCan(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	target := func(noFetch bool) string {
		t.Helper()
		plan, err := f.host().PlanBranch(t.Context(), BranchRequest{Branch: "topic", Base: "main", Yes: true, NoFetch: noFetch})
		assert.NilError(t, err)
		return string(plan.Target)
	}
	assert.Equal(t, target(false), f.main.Head())
	assert.Assert(t, cmp.Contains(f.said(), "The repository has no remote"))

	theirs := commitOn(f.addRemote("upstream"), "topic", "Theirs")
	assert.Equal(t, target(true), f.main.Head())
	assert.Equal(t, target(false), theirs)

	f.main.Git("remote", "set-url", "upstream", f.main.Join("gone.git"))
	assert.Equal(t, target(false), theirs)
	assert.Assert(t, cmp.Contains(f.said(), "warning: could not fetch from upstream"))
}

func TestMakeCarriesOutThePlan(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		use                       Side
		hasLocal                  bool
		subject, upstream, stored string
	}{
		"a remote branch": {use: Remote, subject: "Theirs", upstream: "origin/topic"},
		"the local side":  {use: Local, hasLocal: true, subject: "Mine"},
		"the remote side": {use: Remote, hasLocal: true, subject: "Theirs", upstream: "origin/topic", stored: "Mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			commitOn(f.addRemote("origin"), "topic", "Theirs")
			if c.hasLocal {
				commitOn(f.main, "topic", "Mine")
			}
			f.main.Git("tag", "topic", "main")
			host := f.host()
			plan, err := host.PlanBranch(t.Context(), BranchRequest{Branch: "topic", Use: c.use})
			assert.NilError(t, err)
			made, err := host.Tree(state.Unstored(f.record(host, "topic"))).Make(t.Context(), &plan)
			assert.NilError(t, err)

			worktree := gittest.Dir{T: t, Path: made.Root}
			assert.Equal(t, worktree.Git("symbolic-ref", "HEAD"), "refs/heads/topic")
			assert.Equal(t, worktree.Read("README.md"), "hello\n")
			assert.Equal(t, f.main.Git("for-each-ref", "--format=%(subject) %(upstream:short)", "refs/heads/topic"), c.subject+" "+c.upstream)
			assert.Equal(t, f.main.Git("for-each-ref", "--format=%(subject)", "refs/sandbox/*/saved/*"), c.stored)
			assert.Equal(t, strings.Contains(f.said(), "refs/sandbox/"), c.stored != "")
		})
	}
}
