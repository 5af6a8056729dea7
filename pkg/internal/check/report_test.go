package check

import (
	"strings"
	"testing"

	"gotest.tools/v3/golden"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func TestReports(t *testing.T) {
	for name, edits := range map[string][]string{
		"skills-every-status": {
			"." + skillFile("team-notes"), skillFile("git-commit"), skillFile("setup-gov"), skillFile("setup-init"), skillFile("web-search"), skillFile("write-docs"),
			"scripts/lib/ui.sh", "scripts/manage-gov.sh", "src/cli.ts", "scripts/sandbox/git/commit.sh", "scripts/sandbox/git/pr.sh",
		},
		"skills-all-clear":   {skillFile("git-commit"), "scripts/sandbox/git/commit.sh", skillFile("web-search")},
		"skills-gated":       {"scripts/manage-gov.sh"},
		"skills-no-scenario": {skillFile("write-docs")},
		"skills-unmapped":    {"src/cli.ts"},
		"native-queued":      {"Makefile", "bin/greet", "lib/text.sh", "logo.svg", "scenarios/cli/greet.yaml", "scenarios/cli/new.yaml"},
		"native-all-clear":   {"bin/greet", "scenarios/cli/greet.yaml"},
		"native-gated":       {"bin/count"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings, files := skillsSettings, skillsTree
			if strings.HasPrefix(name, "native") {
				settings, files = config.Check{}, nativeTree
			}
			b := newBranch(t, settings, files).edit(edits...)
			report := b.check(Options{Answers: map[string]string{"setup-gov": "none"}})
			report.Copied = strings.HasSuffix(name, "all-clear")
			prompt := report.String() + "\n"
			for _, folder := range []string{"/.sandbox", "/claude", ""} {
				prompt = strings.ReplaceAll(prompt, text.Quote(b.Path+folder), "/repo"+folder)
			}
			golden.Assert(t, prompt, name+".golden")
		})
	}
}
