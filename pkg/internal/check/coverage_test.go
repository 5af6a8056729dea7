package check

import (
	"fmt"
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func (b *branch) coverage() (rows []string, err error) {
	_, layout := b.open()
	entries, err := layout.Coverage(b.t.Context())
	for _, e := range entries {
		rows = append(rows, fmt.Sprintf("%s %s %v%s", e.Item, e.Status, e.Scenarios, e.Reason))
	}
	return rows, err
}

func TestSkillsCoverage(t *testing.T) {
	rows, err := newBranch(t, skillsSettings, skillsTree, tree{
		"." + skillFile("internal"):                            "",
		"scripts/sandbox/fixtures/git/split/small/expect.toml": "",
		"scripts/sandbox/fixtures/git/pr/notes.txt":            "",
		"scripts/sandbox/claude/git-pr.sh":                     "",
	}).coverage()
	assert.NilError(t, err)
	assert.DeepEqual(t, rows, []string{
		"git-commit asserted [scripts/sandbox/git/commit.sh]",
		"git-pr should-be-asserted [scripts/sandbox/git/pr.sh]",
		"git-split asserted [scripts/sandbox/git/split.sh]",
		"setup-gov should-be-asserted []",
		"setup-init should-be-asserted [scripts/sandbox/claude/setup-init.sh]",
		"web-search exempt []Needs the network, which a run lacks.",
		"write-docs should-be-asserted []",
	})
}

func TestNativeCoverage(t *testing.T) {
	b := newBranch(t, config.Check{}, nativeTree, tree{"scenarios/cli/make.yaml": "covers: Makefile\nexpect: {}\n", "deleted": ""}).edit("untracked")
	assert.NilError(t, os.Remove(b.Join("deleted")))
	rows, err := b.coverage()
	assert.NilError(t, err)
	b.assertSaid("scenarios/cli/make.yaml: expect: line 2: it asserts nothing")
	assert.DeepEqual(t, rows, []string{
		"Makefile should-be-asserted [scenarios/cli/make.yaml]",
		"bin/count should-be-asserted [scenarios/cli/count.yaml]",
		"bin/greet asserted [scenarios/cli/greet.yaml]",
		"lib/text.sh asserted [scenarios/cli/count.yaml scenarios/cli/greet.yaml]",
		"logo.svg exempt []Only a person can judge it.",
		"untracked should-be-asserted []",
	})
}

func TestBadExemptions(t *testing.T) {
	for _, c := range []struct{ name, file, content, want string }{
		{"no reason", skillsExemptFile, "[write-docs]\n", `"write-docs" has no reason`},
		{"unknown", skillsExemptFile, "[gone]\nreason = 'x'\n", `"gone" is not a watched item`},
		{"asserted", skillsExemptFile, "[git-commit]\nreason = 'x'\n", `"git-commit" is asserted`},
		{"no table", skillsExemptFile, "write-docs = 'x'\n", "give each skill a table"},
		{"native, no reason", nativeExemptFile, "Makefile:\n", `"Makefile" has no reason`},
		{"native, blank reason", nativeExemptFile, "Makefile: {reason: ' '}\n", `"Makefile" has no reason`},
		{"native, unknown", nativeExemptFile, "gone: {reason: x}\n", `"gone" is not a watched item`},
		{"native, asserted", nativeExemptFile, "bin/greet: {reason: x}\n", `"bin/greet" is asserted`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			settings, files := skillsSettings, skillsTree
			if c.file == nativeExemptFile {
				settings, files = config.Check{}, nativeTree
			}
			_, err := newBranch(t, settings, files, tree{c.file: c.content}).coverage()
			assert.ErrorContains(t, err, c.file)
			assert.ErrorContains(t, err, c.want)
		})
	}
}
