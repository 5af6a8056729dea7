package attach

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
)

// versions are files by name. A file's size stands for its content.
type versions map[string]int64

// memoryService is a service whose image holds version 1 of the files a and b.
type memoryService struct {
	delivery   *delivery
	worktree   versions
	containers []engine.Container
	has        map[string]versions // by container
	acted      []versions          // what the first container had at each command or restart
	warnings   []string
	attempts   int    // at sending
	broken     string // "send", "action", or the name of a file that cannot be copied
}

func watchInMemory(t *testing.T, action types.WatchAction, containers ...string) *memoryService {
	s := &memoryService{worktree: versions{"a": 1, "b": 1}}
	s.delivery = newDelivery(definition.Watch{Service: "app", Action: action}, s)
	s.create(containers...)
	s.poll(t, 1)
	return s
}

func (s *memoryService) create(ids ...string) {
	s.containers, s.has = nil, map[string]versions{}
	for _, id := range ids {
		s.containers = append(s.containers, engine.Container{ID: id, Service: "app", Running: true})
		s.has[id] = versions{"a": 1, "b": 1}
	}
}

func (s *memoryService) poll(t *testing.T, times int) {
	for range times {
		files := map[string]stamp{}
		for name, version := range s.worktree {
			files[name] = stamp{size: version}
		}
		if err := s.delivery.poll(t.Context(), files, s.containers); err != nil {
			s.warnings = append(s.warnings, err.Error())
		}
	}
}

func (s *memoryService) send(ctx context.Context, id string, names []string, files map[string]stamp) ([]string, error) {
	s.attempts++
	if s.broken == "send" || slices.Contains(names, s.broken) {
		return nil, errors.New("the copy failed")
	}
	s.sendToStopped(ctx, id, names, files)
	maps.DeleteFunc(s.has[id], func(name string, _ int64) bool { return slices.Contains(names, name) && files[name].size == 0 })
	return names, nil
}

func (s *memoryService) sendToStopped(_ context.Context, id string, names []string, files map[string]stamp) {
	for _, name := range names {
		if file, exists := files[name]; exists {
			s.has[id][name] = file.size
		}
	}
}

func (s *memoryService) exec(ctx context.Context, _ string) error { return s.restart(ctx) }

func (s *memoryService) restart(context.Context) error {
	if s.broken == "action" {
		return errors.New("the action failed")
	}
	s.acted = append(s.acted, maps.Clone(s.has[s.containers[0].ID]))
	return nil
}

func TestAnEditArrivesAfterAnyOutage(t *testing.T) {
	type step func(*memoryService)
	stop := func(s *memoryService) { s.containers[0].Running = false }
	repair := func(s *memoryService) { s.broken = "" }
	for name, outage := range map[string]struct {
		begin, end step
		warning    string
	}{
		"the container stops":   {stop, func(s *memoryService) { s.containers[0].Running = true }, "not running"},
		"it stops, and is new":  {stop, func(s *memoryService) { s.create("new") }, "not running"},
		"there is no container": {func(s *memoryService) { s.create() }, func(s *memoryService) { s.create("new") }, "not running"},
		"the copy fails":        {func(s *memoryService) { s.broken = "send" }, repair, "the copy failed"},
		"the action fails":      {func(s *memoryService) { s.broken = "action" }, repair, "the action failed"},
	} {
		for _, action := range []types.WatchAction{types.WatchActionSyncExec, types.WatchActionSyncRestart} {
			t.Run(name+"/"+string(action), func(t *testing.T) {
				s := watchInMemory(t, action, "old")
				outage.begin(s)
				s.worktree = versions{"a": 2, "c": 1}
				s.poll(t, 20)
				assert.Equal(t, len(s.acted), 0)
				outage.end(s)
				s.poll(t, 40)

				assert.DeepEqual(t, s.acted, []versions{s.worktree})
				assert.Equal(t, len(s.warnings), 1, s.warnings)
				assert.Assert(t, strings.Contains(s.warnings[0], outage.warning), s.warnings)
				assert.NilError(t, s.delivery.problem)
			})
		}
	}
}

func TestACopyThatMeetsAStopSaysThatItWillArrive(t *testing.T) {
	s := watchInMemory(t, types.WatchActionSyncExec, "old")
	s.broken, s.worktree["a"] = "send", 2 // the list still has the container running
	s.poll(t, 1)
	s.broken, s.containers[0].Running = "", false
	s.poll(t, 20)
	assert.DeepEqual(t, s.warnings, []string{"the copy failed", errServiceDown.Error()})

	s.containers[0].Running = true
	s.poll(t, 1)
	assert.DeepEqual(t, s.acted, []versions{s.worktree})
}

func TestAFailedRebuildWaitsForTheServiceOrAnEdit(t *testing.T) {
	for _, action := range []types.WatchAction{types.WatchActionRebuild, types.WatchActionRestart} {
		s := watchInMemory(t, action, "old")
		s.broken, s.worktree["a"] = "action", 2
		s.poll(t, 1)
		s.broken, s.containers[0].Running = "", false
		s.poll(t, 20)
		assert.Equal(t, len(s.acted), 0, "a retry must not start what the user has stopped")

		s.create("new")
		s.poll(t, 20)
		assert.Equal(t, len(s.acted), 1)

		s.containers[0].Running, s.worktree["a"] = false, 3
		s.poll(t, 20)
		assert.Equal(t, len(s.acted), 2, "the edit may be what cures a crash")
		assert.Equal(t, len(s.warnings), 1)
		assert.Equal(t, s.attempts, 0)
	}
}

func TestEachContainerGetsEveryChange(t *testing.T) {
	s := watchInMemory(t, types.WatchActionSync, "first", "second")
	s.worktree = versions{"a": 2}
	s.poll(t, 1)
	assert.DeepEqual(t, s.has, map[string]versions{"first": s.worktree, "second": s.worktree})

	s.create("later")
	s.poll(t, 1)
	assert.DeepEqual(t, s.has["later"], s.worktree)
	assert.Equal(t, len(s.acted), 0)
}

func TestAStoppedContainerGetsTheCorrectionThatItNeedsToStart(t *testing.T) {
	s := watchInMemory(t, types.WatchActionSync, "crashed")
	s.containers[0].Running = false
	for version := range int64(3) {
		s.worktree["a"] = version + 2
		s.poll(t, 1)
	}
	assert.DeepEqual(t, s.has["crashed"], s.worktree)
	assert.Equal(t, len(s.warnings), 1)
}

func TestAFileThatCannotBeCopiedHoldsUpNoOther(t *testing.T) {
	s := watchInMemory(t, types.WatchActionSyncExec, "only")
	s.broken, s.worktree["a"] = "a", 2
	s.poll(t, 1000)
	assert.Assert(t, s.attempts < 15, "%d attempts in 1,000 polls", s.attempts)

	s.worktree["b"] = 2
	s.poll(t, 1)
	s.broken = ""
	s.poll(t, 2)
	assert.DeepEqual(t, s.acted, []versions{{"a": 1, "b": 2}, {"a": 2, "b": 2}})
}
