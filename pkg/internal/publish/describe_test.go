package publish

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

func TestBodyKeepsPeoplesTextAndEarlierIssues(t *testing.T) {
	const headings = "\n**Verified by docker sandbox**: nothing was run.\n\n**From the commit messages**\n\n"
	first := description{commits: []git.Commit{{Subject: "One", Body: "Why."}}, issues: []int{7}}.body("")
	assert.Equal(t, first, sectionStart+"\nCloses #7\n"+headings+"Why.\n"+sectionEnd)

	later := description{commits: []git.Commit{{Subject: "One"}, {Subject: "Two " + sectionEnd}}, issues: []int{3}}
	second := later.body("Above\n" + first + "\nBelow")
	assert.Equal(t, second, "Above\n"+sectionStart+"\nCloses #3\nCloses #7\n"+headings+"- One\n- Two &lt;!-- /docker-sandbox -->\n"+sectionEnd+"\nBelow")
	later.issues = nil
	assert.Equal(t, later.body(second), second)
}

func TestBodySaysWhatWasVerifiedAndOnWhichCode(t *testing.T) {
	claim := []git.Commit{{Body: "**Verified by docker sandbox**\n\n- `all` passed\n\n<!-- verified: new -->"}}
	body := description{tree: "new", commits: claim, verified: []workspace.Verified{
		{Command: "echo `date`\n<!-- x", Tree: "new"}, {Scenario: "cli:greet", Outcome: "passed 2 assertions", Tree: "old"},
	}}.body("")
	assert.Check(t, cmp.Contains(body, "- `` echo `date` <! -- x `` passed\n"+
		"- Scenario `cli:greet` passed 2 assertions (on earlier code; not run again since)\n"))

	// A new sandbox has no record, and neither drops that of the same code nor believes a commit.
	assert.Check(t, cmp.Equal(description{tree: "new", commits: claim}.body(body), body))
	assert.Check(t, cmp.Contains(description{tree: "newer", commits: claim}.body(body), "nothing was run"))
	unverified := description{tree: "new", commits: claim}
	assert.Check(t, cmp.Contains(unverified.body(unverified.body("")), "nothing was run"))
}

func TestBodyFitsTheForgesLimit(t *testing.T) {
	long := strings.Repeat("ä", 100_000)
	verified := slices.Repeat([]workspace.Verified{{Command: long}}, 10)
	body := description{commits: []git.Commit{{Body: long}}, issues: []int{1}, verified: verified}.body("")
	assert.Assert(t, len(body)+maxTemplate < 65_536 && strings.Contains(body, "Closes #1"))
}

func TestATitleNeverMakesADraft(t *testing.T) {
	for _, c := range []struct {
		issue, subjects, want string
		more                  int
	}{
		{issue: "Bump lib", subjects: "wip: try", want: "Bump lib"},
		{issue: "[WIP] Bump lib", subjects: "Try", more: 2, want: "Bump lib (and 2 more issues)"},
		{subjects: "wip: try|WIP|fixup! x|Bump lib", want: "Bump lib"},
		{subjects: "Draft: (draft) wip:try", want: "try"},
		{subjects: "Wipe the cache", want: "Wipe the cache"},
		{subjects: "wip", want: "Untitled"},
	} {
		var commits []git.Commit
		for subject := range strings.SplitSeq(c.subjects, "|") {
			commits = append(commits, git.Commit{Subject: subject})
		}
		assert.Check(t, cmp.Equal(title(c.issue, c.more, commits), c.want))
	}
}

func TestATemplateReadsTheSameHoweverItIsSaved(t *testing.T) {
	for _, saved := range []string{"## A\nb\n", "\ufeff## A\r\nb\r\n", "\xff\xfe#\x00#\x00 \x00A\x00\n\x00b\x00", "---\nname: x\n---\n## A\nb"} {
		assert.Check(t, cmp.Equal(templateText(saved), "## A\nb"))
	}
}
