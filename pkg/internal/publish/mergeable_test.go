package publish

import (
	"errors"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

func TestJudgeMerge(t *testing.T) {
	var (
		untried  = trialMerge{}
		clean    = trialMerge{head: "pushed", base: "base"}
		clash    = trialMerge{head: "pushed", base: "base", conflicts: []string{"a.txt"}}
		oldClash = trialMerge{head: "pushed", base: "earlier", conflicts: []string{"a.txt"}}
		failed   = trialMerge{head: "pushed", base: "base", err: errors.New("cannot fetch")}
	)
	for name, c := range map[string]struct {
		state forge.MergeState
		head  string
		trial trialMerge
		want  verdict
	}{
		"no conflict":                       {forge.Mergeable, "pushed", untried, mergeable},
		"a conflict":                        {forge.Conflicting, "pushed", untried, conflicting},
		"not computed yet":                  {forge.Undetermined, "pushed", untried, undecided},
		"the commit before ours conflicted": {forge.Conflicting, "earlier", untried, undecided},
		"the commit before ours did not":    {forge.Mergeable, "earlier", untried, undecided},
		"merged":                            {forge.Merged, "later", clash, merged},
		"closed":                            {forge.Closed, "pushed", clean, closed},
		"Gitea is checking":                 {forge.Undetermined, "pushed", clean, undecided},
		"Gitea does not name a conflict":    {forge.Undetermined, "pushed", clash, conflicting},
		"Gitea has not seen the base move":  {forge.Mergeable, "pushed", clash, undecided},
		"a conflict with an earlier base":   {forge.Undetermined, "pushed", oldClash, undecided},
		"a draft on Gitea":                  {forge.UndisclosedDraft, "pushed", clean, mergeable},
		"a draft on Gitea that conflicts":   {forge.UndisclosedDraft, "pushed", clash, conflicting},
		"a draft that could not be tried":   {forge.UndisclosedDraft, "pushed", failed, undecided},
		"mergeable, and could not be tried": {forge.Mergeable, "pushed", failed, mergeable},
	} {
		status := forge.MergeStatus{State: c.state, Head: c.head, BaseCommit: "base"}
		assert.Check(t, cmp.Equal(judgeMerge("pushed", status, c.trial), c.want), name)
	}
}

func TestABaseMustBeCaughtUpWithOnlyByARule(t *testing.T) {
	old := trialMerge{head: "pushed", base: "base", lacksBase: true}
	status := forge.MergeStatus{State: forge.Mergeable, Head: "pushed", BaseCommit: "base"}
	assert.Check(t, cmp.Equal(judgeMerge("pushed", status, old), mergeable))
	status.NeedsBase = true
	assert.Check(t, cmp.Equal(judgeMerge("pushed", status, old), behind))
	assert.Check(t, cmp.Equal(judgeMerge("pushed", status, trialMerge{}), undecided))
	assert.Check(t, cmp.Equal(judgeMerge("pushed", status, trialMerge{head: "pushed", base: "base"}), mergeable))
}
