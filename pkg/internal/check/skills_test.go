package check

import "testing"

func TestSkillRules(t *testing.T) {
	const candidate = `Scenario for setup-gov? Candidate: scripts/sandbox/infra/gov.sh (path under scripts/sandbox/, or "none")`
	gov := []string{skillFile("setup-gov")}
	testPairings(t, skillsSettings, skillsTree, []pairingCase{
		{name: "split name, stale", edits: []string{skillFile("git-commit")}, want: []string{"STALE git-commit scripts/sandbox/git/commit.sh /git-commit"}},
		{name: "split name, aligned", edits: []string{skillFile("git-commit"), "scripts/sandbox/git/commit.sh"}, want: []string{"ALIGNED git-commit scripts/sandbox/git/commit.sh /git-commit"}},
		{name: "split at the first dash", edits: []string{skillFile("a-b-c"), "scripts/sandbox/a/b-c.sh", "scripts/sandbox/a-b/c.sh"}, want: []string{"ALIGNED a-b-c scripts/sandbox/a/b-c.sh /a-b-c"}},
		{name: "split name before the census", files: tree{"scripts/sandbox/setup/init.sh": ""}, edits: []string{skillFile("setup-init")}, want: []string{"STALE setup-init scripts/sandbox/setup/init.sh /setup-init"}},
		{name: "split name of an internal skill", edits: []string{"." + skillFile("git-commit")}, want: []string{"STALE git-commit scripts/sandbox/git/commit.sh /git-commit"}},
		{name: "census spelling before a candidate", files: tree{"scripts/sandbox/infra/init.sh": ""}, edits: []string{skillFile("setup-init")}, want: []string{"STALE setup-init scripts/sandbox/claude/setup-init.sh /setup-init"}},
		{name: "a candidate is only offered", edits: gov, want: []string{"UNMAPPED setup-gov /setup-gov"}, says: candidate},
		{name: "candidate typed", edits: gov, typed: "infra/gov.sh\n", want: []string{"STALE setup-gov scripts/sandbox/infra/gov.sh /setup-gov"}, says: candidate},
		{name: "Enter does not take the candidate", edits: gov, typed: "\n", want: []string{"UNMAPPED setup-gov /setup-gov"}, says: candidate},
		{name: "candidate by flag", edits: gov, answers: map[string]string{"setup-gov": "scripts/sandbox/infra/gov.sh"}, want: []string{"STALE setup-gov scripts/sandbox/infra/gov.sh /setup-gov"}},
		{name: "candidate declined", edits: gov, answers: map[string]string{"setup-gov": "none"}, want: []string{"NONE setup-gov /setup-gov"}},
		{name: "candidate before an exemption", files: tree{"scripts/sandbox/infra/search.sh": ""}, edits: []string{skillFile("web-search")}, want: []string{"UNMAPPED web-search /web-search"}, says: "Candidate: scripts/sandbox/infra/search.sh"},
		{name: "exempt", edits: []string{skillFile("web-search")}, want: []string{"EXEMPT web-search Needs the network, which a run lacks."}},
		{name: "no search past the candidate", files: tree{"scripts/sandbox/docs/write.sh": "", "scripts/sandbox/git/docs.sh": ""}, edits: []string{skillFile("write-docs")}, want: []string{"SHOULD-BE-ASSERTED write-docs /write-docs"}},
		{name: "an answer cannot overrule the census", edits: []string{skillFile("write-docs")}, answers: map[string]string{"write-docs": "none"}, want: []string{"SHOULD-BE-ASSERTED write-docs /write-docs"}, says: "--answer is ignored"},
		{name: "internal skill", edits: []string{"." + skillFile("team-gov")}, want: []string{"OUTSIDE-CENSUS team-gov /team-gov"}},
		{
			name: "a failed census holds nothing", files: tree{skillsExemptFile: "[broken"},
			edits: []string{skillFile("git-commit"), skillFile("setup-init"), "." + skillFile("team-gov")},
			want:  []string{"STALE git-commit scripts/sandbox/git/commit.sh /git-commit", "UNMAPPED setup-init /setup-init", "OUTSIDE-CENSUS team-gov /team-gov"},
			says:  `Scenario for setup-init? (path under scripts/sandbox/, or "none" if the skill has no scenario)`,
		},
	})
}

func TestScriptRules(t *testing.T) {
	testPairings(t, skillsSettings, skillsTree, []pairingCase{
		{name: "domain folder", edits: []string{"scripts/gov/sync.sh"}, want: []string{"STALE scripts/gov/sync.sh scripts/sandbox/infra/gov.sh"}},
		{name: "manage script", edits: []string{"scripts/manage-gov.sh", "scripts/sandbox/infra/gov.sh"}, want: []string{"ALIGNED scripts/manage-gov.sh scripts/sandbox/infra/gov.sh"}},
		{name: "library's own scenario before those that source it", edits: []string{"scripts/lib/gov.sh"}, want: []string{"STALE scripts/lib/gov.sh scripts/sandbox/infra/gov.sh"}},
		{
			name: "every scenario that sources a library", files: tree{"scripts/sandbox/infra/lib.sh": ""},
			edits: []string{"scripts/lib/ui.sh", "scripts/sandbox/claude/setup-init.sh"},
			want:  []string{"STALE scripts/lib/ui.sh scripts/sandbox/git/commit.sh", "ALIGNED scripts/lib/ui.sh scripts/sandbox/claude/setup-init.sh"},
		},
		{name: "library that nothing sources", edits: []string{"scripts/lib/c++.sh"}, want: []string{"UNMAPPED scripts/lib/c++.sh"}, says: "Scenario for scripts/lib/c++.sh?"},
		{name: "src is never asked about", edits: []string{"src/gov/cli.ts"}, want: []string{"UNMAPPED src/gov/cli.ts Closest e2e: bun run check:install"}},
		{name: "domain with no scenario", edits: []string{"scripts/git/tag.sh"}, want: []string{"UNMAPPED scripts/git/tag.sh"}, says: `Scenario for scripts/git/tag.sh? (path under scripts/sandbox/, or "none" if the domain has no scenario)`},
		{name: "domain answered", edits: []string{"scripts/git/tag.sh"}, answers: map[string]string{"scripts/git/tag.sh": "git/pr.sh"}, want: []string{"STALE scripts/git/tag.sh scripts/sandbox/git/pr.sh"}},
		{name: "domain declined", edits: []string{"scripts/git/tag.sh"}, typed: "none\n", want: []string{"NONE scripts/git/tag.sh"}, says: "Scenario for"},
		{name: "a scenario is no item", edits: []string{"scripts/sandbox/git/pr.sh", "scripts/sandbox/run.sh"}},
	})
}
