package publish

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

func TestBodyKeepsPeoplesTextAndEarlierIssues(t *testing.T) {
	first := body("", []git.Commit{{Subject: "One", Body: "Why."}}, []int{7})
	assert.Equal(t, first, sectionStart+"\nCloses #7\n\nWhy.\n"+sectionEnd)

	commits := []git.Commit{{Subject: "One"}, {Subject: "Two " + sectionEnd}}
	second := body("Above\n"+first+"\nBelow", commits, []int{3})
	assert.Equal(t, second, "Above\n"+sectionStart+"\nCloses #3\nCloses #7\n\n- One\n- Two &lt;!-- /docker-sandbox -->\n"+sectionEnd+"\nBelow")
	assert.Equal(t, body(second, commits, nil), second)
}

func TestBodyFitsTheForgesLimit(t *testing.T) {
	text := body("", []git.Commit{{Body: strings.Repeat("ä", 100_000)}}, []int{1})
	assert.Assert(t, len(text) < 65_536 && strings.Contains(text, "Closes #1"))
}

func TestAwaited(t *testing.T) {
	passed, failed := forge.Check{Name: "lint", State: forge.Passed}, forge.Check{Name: "test", State: forge.Failed}
	for name, c := range map[string]struct {
		now, earlier []forge.Check
		inGrace      bool
		want         []string
	}{
		"none yet":                   {inGrace: true, want: []string{"the first check"}},
		"none at all":                {},
		"pending":                    {now: []forge.Check{passed, {Name: "test", State: forge.Pending}}, want: []string{"test"}},
		"finished":                   {now: []forge.Check{passed, failed}, inGrace: true},
		"late, and passed before":    {now: []forge.Check{failed}, earlier: []forge.Check{passed}, inGrace: true, want: []string{"lint"}},
		"missing, and passed before": {now: []forge.Check{failed}, earlier: []forge.Check{passed}},
		"missing, and failed before": {now: []forge.Check{passed}, earlier: []forge.Check{failed}, want: []string{"test"}},
	} {
		t.Run(name, func(t *testing.T) { assert.DeepEqual(t, awaited(c.now, c.earlier, c.inGrace), c.want) })
	}
}
