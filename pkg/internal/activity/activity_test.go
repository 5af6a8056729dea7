package activity

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// begin records an agent in the sandbox "id", which ends when it is stopped.
func begin(t *testing.T, s Store) (context.Context, *Recorder, event.Reporter) {
	t.Helper()
	ctx, r := NewRecorder(t.Context())
	assert.NilError(t, r.Begin(s, Record{Sandbox: "id", Branch: "topic", Agent: "claude"}))
	end := func() { _, _ = r.End(Ending{Reason: "interrupted"}, "", "") }
	context.AfterFunc(ctx, end)
	t.Cleanup(end)
	return ctx, r, event.Reporter{Sink: r}
}

func foremost(s Store) Record {
	record, _ := Foremost(s.Of("id"))
	return record
}

func TestAnAgentWhoseProcessIsGoneIsInterrupted(t *testing.T) {
	s := In(t.TempDir())
	_, r, _ := begin(t, s)
	containers := []engine.Container{{ID: "service"}, {ID: "agent", Activity: r.Record().ID}}
	assert.Equal(t, foremost(s).State, Working)
	assert.Check(t, cmp.Len(s.Abandoned("id", containers), 0))

	r.unlock() // as the system does
	assert.Equal(t, foremost(s).State, Interrupted)
	assert.DeepEqual(t, s.Abandoned("id", containers), containers[1:])
}

func TestTheRecordFollowsTheEvents(t *testing.T) {
	s := In(t.TempDir())
	_, r, events := begin(t, s)
	notified := make(chan Record, 3)
	r.Waiting = func(record Record) { notified <- record }
	for _, body := range []event.Body{
		event.AgentWaiting{JustStarted: true},
		event.AgentWorking{},
		event.AgentSpent{Cost: 0.25},
		event.AgentSpent{Cost: 0.5},
		event.AgentText{Text: "Red\tor\n\x1b[2Jblue?\n<promise>BLOCKED</promise>"},
		event.AgentWaiting{},
		event.AgentWaiting{},
	} {
		events.Emit(body)
	}
	record := foremost(s)
	assert.Equal(t, fmt.Sprint(record.State, " ", record.Cost, " ", record.LastMessage), "waiting 0.75 Red or \ufffd[2Jblue?")
	assert.Equal(t, (<-notified).LastMessage, record.LastMessage)
	assert.Check(t, cmp.Len(record.Journal().Read(), 6))
	assert.Check(t, cmp.Len(notified, 0))
}

func TestTheForemostNeedsTheUserMost(t *testing.T) {
	ended := func(id string, at int64) Record {
		return Record{ID: id, State: Done, Ending: &Ending{Time: time.Unix(at, 0)}}
	}
	working, waiting := Record{ID: "working", State: Working}, Record{ID: "waiting", State: Waiting}
	for want, records := range map[string][]Record{
		"waiting": {waiting, working, ended("", 9)},
		"working": {working, ended("", 9)},
		"asks":    {{State: Waiting, Interactive: true}, {ID: "asks", State: Blocked, Since: time.Now(), Ending: &Ending{}}},
		"last":    {ended("last", 9), ended("", 1)},
	} {
		got, _ := Foremost(records)
		assert.Check(t, cmp.Equal(got.ID, want))
	}
}

func TestAJournalKeepsItsEnd(t *testing.T) {
	s := In(t.TempDir())
	_, r, events := begin(t, s)
	follower, followed := r.Record().Journal(), 0
	for n := range 300 {
		events.Emit(event.AgentText{Text: fmt.Sprint(n, strings.Repeat(" ", 2*maxEventText))})
		if n%7 == 0 {
			followed += len(follower.Read())
		}
	}
	assert.Equal(t, followed+len(follower.Read()), 300)
	kept := r.Record().Journal().Read()
	assert.Check(t, len(kept)*maxEventText <= 2*maxJournalFile, "%d events are kept", len(kept))
	assert.Equal(t, strings.TrimSpace(Tail(kept, 1)[0].Body.(event.AgentText).Text), "299")
}

func TestOnlyTheLastRecordsAreKept(t *testing.T) {
	s := In(t.TempDir())
	begin(t, s)
	for range 2 * keptRecords {
		_, r, _ := begin(t, s)
		_, err := r.End(Ending{Reason: "complete"}, "", "")
		assert.NilError(t, err)
	}
	assert.Check(t, cmp.Len(s.Of("id"), keptRecords+2))
	s.Forget("id")
	assert.Check(t, cmp.Len(s.Of("id"), 1))
	assert.Equal(t, foremost(s).State, Working)
}

func TestWaitLastsWhileAnyAgentWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := In(t.TempDir())
		_, _, first := begin(t, s)
		_, second, _ := begin(t, s)
		first.Emit(event.AgentWaiting{})
		time.AfterFunc(5*time.Second, func() { _, _ = second.End(Ending{Reason: "blocked"}, "", "") })
		began, state := time.Now(), State("")
		assert.NilError(t, s.Wait(t.Context(), []string{"id"}, false, func(_ int, record Record) { state = record.State }))
		assert.Equal(t, time.Since(began).Round(time.Second), 5*time.Second)
		assert.Equal(t, state, Blocked)
	})
}

func TestStopNamesAProcessThatDoesNotRespond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := In(t.TempDir())
		ctx, _, _ := begin(t, s)
		ended, err := Stop(t.Context(), s.Of("id"))
		assert.NilError(t, err)
		assert.Equal(t, ended[0].State, Interrupted)
		assert.ErrorIs(t, context.Cause(ctx), ErrStopped)

		_, suspended, _ := begin(t, s)
		suspended.ended <- struct{}{} // which ends only its ticks
		_, err = Stop(t.Context(), Live(s.Of("id")))
		assert.ErrorContains(t, err, fmt.Sprintf("process %d, which serves claude", os.Getpid()))
	})
}

func TestJudge(t *testing.T) {
	stop, clean := Disruption{}, Disruption{NeedsForce: true}
	for name, c := range map[string]struct {
		d              Disruption
		agents, shells int
		canAsk         bool
		want           verdict
	}{
		"nobody":                     {clean, 0, 0, true, proceed},
		"stop, on a terminal":        {stop, 1, 0, true, ask},
		"stop, in a script":          {stop, 1, 0, false, tell},
		"stop -y":                    {Disruption{Yes: true}, 1, 1, true, tell},
		"clean":                      {clean, 1, 0, true, refuse},
		"clean -y":                   {Disruption{NeedsForce: true, Yes: true}, 1, 0, true, refuse},
		"clean --force":              {Disruption{NeedsForce: true, Force: true}, 1, 1, true, tell},
		"clean under a shell":        {clean, 0, 1, true, ask},
		"the same, in a script":      {clean, 0, 1, false, tell},
		"sync-in, which spares that": {Disruption{NeedsForce: true, SparesShells: true}, 0, 1, true, tell},
	} {
		assert.Check(t, cmp.Equal(judge(c.d, c.agents, c.shells, c.canAsk), c.want), name)
	}
}
