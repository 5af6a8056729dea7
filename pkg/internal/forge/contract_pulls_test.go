package forge

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"
)

func testPulls(t *testing.T, w world, f Forge) {
	want := Pull{Branch: "fix/é", Base: "main", Title: "Draft", Body: "One", Draft: true}
	want.Head = w.branch(t, want.Branch)
	assert.Check(t, cmp.Len(must(f.Pulls(t.Context(), want.Branch))(t), 0))
	created := must(f.CreatePull(t.Context(), want))(t)
	want.Number, want.URL = created.Number, created.URL
	assert.Equal(t, created, want)
	assert.Check(t, cmp.Regexp(fmt.Sprintf("/owner/app/pulls?/%d$", want.Number), want.URL))
	_, err := f.CreatePull(t.Context(), want)
	assert.ErrorContains(t, err, "already exists")

	want.Title, want.Body = "Better", ""
	assert.NilError(t, f.UpdatePull(t.Context(), Pull{Number: want.Number, Title: want.Title}))
	assert.DeepEqual(t, must(f.Pulls(t.Context(), want.Branch))(t), []Pull{want})

	w.close(t, want.Number)
	want.Draft = false
	second := must(f.CreatePull(t.Context(), want))(t)
	w.merge(t, second.Number)
	second.Merged = true
	assert.DeepEqual(t, must(f.Pulls(t.Context(), want.Branch))(t), []Pull{second})
}

func testMergeStatus(t *testing.T, w world, f Forge) {
	// A forge takes a while to check, and meanwhile must not claim a conflict.
	await := func(pull Pull, states ...MergeState) (status MergeStatus) {
		t.Helper()
		poll.WaitOn(t, func(poll.LogT) poll.Result {
			if status = must(f.MergeStatus(t.Context(), pull.Number))(t); slices.Contains(states, status.State) {
				return poll.Success()
			}
			assert.Check(t, status.State != Conflicting)
			return poll.Continue("it is %s", status.State)
		}, poll.WithTimeout(time.Minute))
		assert.Equal(t, status.Base, "main")
		return status
	}
	pull := newPull(t, w, f, "clashing", "")
	assert.Equal(t, await(pull, Mergeable).Head, pull.Head)
	base := w.conflict(t, pull.Number, "clashing")
	status := await(pull, Conflicting, Undetermined)
	if status.BaseCommit == "" {
		await(pull, Conflicting)
	} else {
		assert.Equal(t, status.BaseCommit, base)
	}
	w.close(t, pull.Number)
	await(pull, Closed)

	w.branch(t, "unfinished")
	draft := must(f.CreatePull(t.Context(), Pull{Branch: "unfinished", Base: "main", Title: "Draft", Draft: true}))(t)
	status = await(draft, Mergeable, UndisclosedDraft)
	assert.Check(t, status.State == Mergeable || status.BaseCommit == base, status)

	pull = newPull(t, w, f, "landing", "")
	w.merge(t, pull.Number)
	await(pull, Merged)
}

func testClosing(t *testing.T, w world, f Forge) {
	issue := w.issue(t, "owner", "bug", "")
	ours := newPull(t, w, f, "closing", fmt.Sprintf("Text\n\nCloses #%d", issue))
	newPull(t, w, f, "mention", fmt.Sprintf("See #%[1]d, fixes #%[1]d0, closes other/app#%[1]d", issue))
	w.close(t, newPull(t, w, f, "dropped", fmt.Sprintf("Fixes #%d", issue)).Number)
	fork := w.forkPull(t, "closing", fmt.Sprintf("resolves: owner/app#%d", issue))

	got := each(must(f.PullsClosing(t.Context(), issue))(t), func(p Pull) string { return fmt.Sprint(p.Number, p.Branch) })
	assert.DeepEqual(t, got, []string{fmt.Sprint(fork), fmt.Sprint(ours.Number, "closing")})
	assert.DeepEqual(t, must(f.Pulls(t.Context(), "closing"))(t), []Pull{ours})
}

func testReviews(t *testing.T, w world, f Forge) {
	pull := newPull(t, w, f, "reviewed", "").Number
	assert.Check(t, cmp.Len(must(f.Reviews(t.Context(), pull))(t), 0))
	for _, r := range []review{
		{state: "APPROVED", body: "fine", inline: "nit"},
		{state: "CHANGES_REQUESTED", body: "withdrawn", dismissed: true},
		{state: "COMMENTED", body: "why?", inline: "here"},
		{state: "CHANGES_REQUESTED", body: "redo", inline: "there"},
		{state: "COMMENTED", inline: "settled", resolved: true},
		{state: "PENDING", body: "unsent", inline: "unsent"},
	} {
		r.path = "reviewed.txt"
		w.review(t, pull, r)
	}
	comments := must(f.Reviews(t.Context(), pull))(t)
	assert.DeepEqual(t, each(comments, func(c Comment) string { return fmt.Sprintf("%s %s %s:%d", c.Author, c.Body, c.Path, c.Line) }), []string{
		"owner why? :0", "owner redo :0", "owner nit reviewed.txt:1", "owner here reviewed.txt:1", "owner there reviewed.txt:1",
	})
	ids := each(comments, func(c Comment) string { return c.ID })
	slices.Sort(ids)
	assert.Check(t, cmp.Len(slices.Compact(ids), len(comments)))
}
