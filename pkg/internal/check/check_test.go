package check

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
)

func TestGuards(t *testing.T) {
	for _, c := range []struct {
		settings config.Check
		files    tree
		subject  string
	}{{skillsSettings, skillsTree, "skill or script"}, {config.Check{}, nativeTree, "watched"}} {
		t.Run(c.subject, func(t *testing.T) {
			b := newBranch(t, c.settings, c.files).edit("README.md", "docs/guide.txt", "claude/skills/git-commit/notes.md")
			assert.Equal(t, b.check(Options{}).String(), "✅ No "+c.subject+" changes since main.")
			for _, name := range []string{"main", "master"} {
				b.Git("switch", "--quiet", "--force-create", name)
				_, err := b.try(Options{})
				assert.Error(t, err, "❌ On "+name+". Checkout a feature branch first.")
			}
		})
	}
}

func TestChangesSinceTheMergeBase(t *testing.T) {
	b := newBranch(t, skillsSettings, tree{"src/deleted": "1", "src/old": "2", "src/unstaged": "3", ".gitignore": "*.log\n"})
	b.Git("switch", "--quiet", "main")
	b.Commit("src/only-on-main", "")
	b.Git("switch", "--quiet", "feature")
	b.Commit("src/committed", "")
	b.edit("src/staged", "src/unstaged", "src/untracked", "src/ignored.log")
	b.Git("add", "src/staged")
	b.Git("rm", "src/deleted")
	b.Git("mv", "src/old", "src/renamed")
	var items []string
	for _, finding := range b.check(Options{}).Findings {
		items = append(items, finding.Item)
	}
	assert.DeepEqual(t, items, []string{"src/committed", "src/deleted", "src/old", "src/renamed", "src/staged", "src/unstaged", "src/untracked"})
}

func TestAParentsChangesAreNotTheBranchs(t *testing.T) {
	b := newBranch(t, skillsSettings, tree{"README.md": ""})
	fork := b.Commit("src/parent", "")
	b.Git("switch", "--quiet", "--create", "child")
	b.Git("config", "branch.child.sandboxBase", "feature main")
	b.Git("config", "branch.child.sandboxFork", fork)
	assert.Equal(t, b.check(Options{}).String(), "✅ No skill or script changes since feature.")
}

func TestArmsAndGates(t *testing.T) {
	const run, count = "scripts/sandbox/run.sh ", "docker sandbox scenario run cli:count"
	split := skillFile("git-split")
	for _, c := range []struct {
		name, edit, arm, typed string
		native                 bool
		gh                     string // its exit code
		headless, says         string
		gate                   scenario.Gate
	}{
		{name: "one arm", edit: skillFile("git-commit"), gh: "1", headless: run + `git:commit "/canon:git-commit"`},
		{name: "one arm takes no name", edit: skillFile("git-commit"), arm: "small", headless: run + `git:commit "/canon:git-commit"`, says: "--arm is ignored"},
		{name: "target from the scenario, prompt from the skill", edit: skillFile("setup-init"), headless: run + `claude:setup-init "/canon:setup-init"`},
		{name: "arm by flag", edit: split, arm: "large", headless: run + `git:split "/canon:git-split" large`},
		{name: "arm typed", edit: split, typed: "small\n", headless: run + `git:split "/canon:git-split" small`, says: `Arm for git:split? (arm name, or "none" to skip verification)`},
		{name: "arm declined", edit: split, arm: "none", gate: scenario.NoMechanism},
		{name: "arm not guessed", edit: split, gate: scenario.NoMechanism, says: "Answer with --arm"},
		{name: "a script has no prompt", edit: "scripts/manage-gov.sh", gate: scenario.NoMechanism},
		{name: "anchor, logged out", edit: skillFile("git-pr"), gh: "1", gate: scenario.Credentials},
		{name: "anchor, logged in", edit: skillFile("git-pr"), gh: "0", headless: run + `git:pr "/canon:git-pr"`},
		{name: "no scenario, no gate", edit: "src/cli.ts"},
		{name: "native, one arm", native: true, edit: "bin/greet", headless: "docker sandbox scenario run cli:greet"},
		{name: "native, arm by flag", native: true, edit: "bin/count", arm: "words", headless: count + " --arm words"},
		{name: "native, arm declined", native: true, edit: "bin/count", typed: "none\n", gate: scenario.NoMechanism, says: "Arm for cli:count?"},
		{name: "native, arm not guessed", native: true, edit: "bin/count", gate: scenario.NoMechanism, says: "Answer with --arm"},
		{name: "native, nothing to run", native: true, edit: "idle", gate: scenario.NoMechanism},
	} {
		t.Run(c.name, func(t *testing.T) {
			tools := t.TempDir()
			assert.NilError(t, os.WriteFile(filepath.Join(tools, "gh"), []byte("#!/bin/sh\n[ \"$*\" = 'auth status' ] && exit "+c.gh+"\n"), 0o755))
			t.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
			settings, files := skillsSettings, skillsTree
			if c.native {
				settings, files = config.Check{}, nativeTree
			}
			b := newBranch(t, settings, files, tree{"scenarios/cli/idle.yaml": "covers: idle\n"}).edit(c.edit)
			b.typed = c.typed
			report := b.check(Options{Arm: c.arm})
			assert.Equal(t, report.Gate, c.gate)
			assert.Equal(t, report.Headless, c.headless)
			b.assertSaid(c.says)
		})
	}
}

func TestWrongAnswers(t *testing.T) {
	b := newBranch(t, config.Check{}, nativeTree).edit("Makefile", "bin/count")
	_, err := b.try(Options{Answers: map[string]string{"Makefile": "cli:gret"}})
	assert.ErrorContains(t, err, `"cli:gret", the answer for Makefile, is no scenario`)
	_, err = b.try(Options{Arm: "bytes"})
	assert.ErrorContains(t, err, "has the arms lines, words")
}

func TestSkillsSettings(t *testing.T) {
	b := newBranch(t, config.Check{Layout: config.SkillsLayout}, skillsTree, tree{"claude/.claude-plugin/plugin.json": `{"name": "my-kit"}`})
	report := b.edit(skillFile("git-commit"), "src/cli.ts").check(Options{})
	assert.Equal(t, report.Provisioning, "MY_KIT_NON_INTERACTIVE=1 ./scripts/manage-sandbox.sh git:commit")
	assert.Equal(t, report.Headless, `scripts/sandbox/run.sh git:commit "/my-kit:git-commit"`)

	b.config.Variable, b.config.ClosestE2E = "QUIET", "make e2e"
	report = b.check(Options{})
	assert.Equal(t, report.Provisioning, "QUIET=1 ./scripts/manage-sandbox.sh git:commit")
	assert.Equal(t, report.Findings[1].Hint, "Closest e2e: make e2e")
}
