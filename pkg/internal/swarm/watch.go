package swarm

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/swarmjob"
)

const pollInterval = 500 * time.Millisecond

// patience is how long the manager may fail to answer, as while the Swarm elects another.
const patience = time.Minute

// heard is what one task has reported so far.
type heard struct {
	byIssue map[int]swarmjob.Report
	failure string
}

// watcher follows the jobs of one batch.
type watcher struct {
	*Client
	batch Batch

	mu        sync.Mutex
	heard     map[string]heard  // by task
	following map[string]func() // ends the following of a task
	isWhole   map[string]bool   // the tasks that have ended, and have been read to their end
	shown     map[int]event.IssueState
	warned    map[string]bool
}

// Watch emits an event.IssueState for each change, until every job has ended. It then removes the batch from the Swarm.
// If ctx ends first, the jobs go on.
func (c *Client) Watch(ctx context.Context, batch Batch) ([]issues.Outcome, error) {
	w := &watcher{
		Client: c, batch: batch, heard: map[string]heard{}, following: map[string]func(){},
		isWhole: map[string]bool{}, shown: map[int]event.IssueState{}, warned: map[string]bool{},
	}
	for _, skipped := range batch.Skipped {
		w.show(event.IssueState{Issue: skipped.Issue, Title: skipped.Title, State: skipped.State, URL: skipped.URL})
	}
	jobs, err := w.untilEnded(ctx)
	c.Events.Emit(event.BatchEnded{})
	if err != nil {
		return nil, err
	}
	outcomes := slices.Clone(batch.Skipped)
	for _, issue := range batch.Issues {
		outcomes = append(outcomes, w.outcomeOf(ctx, issue, jobs))
	}
	slices.SortFunc(outcomes, func(a, b issues.Outcome) int { return a.Issue - b.Issue })
	if err := c.remove(ctx, jobs); err != nil {
		return outcomes, fmt.Errorf("the batch has ended, and is still in the Swarm with its secret; "+
			"`docker sandbox stop --all --swarm` removes it: %w", err)
	}
	return outcomes, nil
}

func (w *watcher) untilEnded(ctx context.Context) ([]job, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for lastAnswer := time.Now(); ; {
		began := time.Now()
		jobs, err := w.poll(ctx)
		switch {
		case err == nil && !slices.ContainsFunc(jobs, func(j job) bool { return !j.hasEnded() }):
			return jobs, nil
		case err == nil:
			lastAnswer = time.Now()
		case time.Since(lastAnswer) > patience:
			return nil, fmt.Errorf("the manager no longer answers; the jobs go on, and the same command shows them again: %w", err)
		}
		// A manager that has many tasks is asked less often.
		if err := deadline.Sleep(ctx, min(max(pollInterval, 10*time.Since(began)), 10*time.Second)); err != nil {
			return nil, err
		}
	}
}

// poll returns the batch's jobs.
func (w *watcher) poll(ctx context.Context) ([]job, error) {
	jobs, err := w.jobs(ctx)
	if err != nil {
		return nil, err
	}
	jobs = slices.DeleteFunc(jobs, func(j job) bool {
		return !slices.ContainsFunc(j.issues, func(issue Issue) bool { return slices.Contains(w.batch.Issues, issue) })
	})
	nodes, err := w.Manager.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	var reading errgroup.Group
	reading.SetLimit(8)
	for _, j := range jobs {
		for _, task := range j.Tasks {
			reading.Go(func() error {
				w.listen(ctx, task, nodeOf(nodes, task))
				return nil
			})
		}
	}
	_ = reading.Wait()
	var states []event.IssueState
	for _, j := range jobs {
		w.warnAbout(j, nodes)
		for _, issue := range j.issues {
			states = append(states, stateOf(issue, j, w.heardFrom(j.latest().ID)))
		}
	}
	slices.SortFunc(states, func(a, b event.IssueState) int { return a.Issue - b.Issue })
	for _, state := range states {
		w.show(state)
	}
	return jobs, ctx.Err()
}

// listen follows a running task's reports in the background, and reads those of one that has ended.
func (w *watcher) listen(ctx context.Context, task engine.Task, node engine.Node) {
	w.mu.Lock()
	stopFollowing, isWhole := w.following[task.ID], w.isWhole[task.ID]
	w.mu.Unlock()
	switch {
	case !task.HasRun || isWhole || task.State == engine.TaskPreparing:
	case task.State != engine.TaskRunning:
		if stopFollowing != nil {
			stopFollowing()
		}
		if !node.IsUp {
			return
		}
		limited, cancel := context.WithTimeout(ctx, logTime)
		defer cancel()
		w.read(limited, task.ID, false)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.isWhole[task.ID] = true
	case stopFollowing == nil:
		following, stop := context.WithCancel(ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.following[task.ID] = stop
		go func() {
			defer stop()
			w.read(following, task.ID, true)
			w.mu.Lock()
			defer w.mu.Unlock()
			delete(w.following, task.ID) // the next poll begins again, if the task still runs
		}()
	}
}

// read ignores a failure: what has not been heard by the end is asked of the forge.
func (w *watcher) read(ctx context.Context, taskID string, follow bool) {
	lines := &bounded.Lines{Handle: func(line []byte) {
		var report swarmjob.Report
		if json.Unmarshal(line, &report) != nil {
			return
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.heard[taskID] = w.heard[taskID].with(report)
	}}
	_ = w.Manager.TaskLog(ctx, taskID, follow, "all", lines, nil)
}

// with keeps an outcome, as a log that is read again begins with older states.
func (h heard) with(report swarmjob.Report) heard {
	h.byIssue = maps.Collect(maps.All(h.byIssue))
	if report.Issue == 0 {
		h.failure = report.Failure
	} else if h.byIssue[report.Issue].Outcome == nil {
		h.byIssue[report.Issue] = report
	}
	return h
}

func (w *watcher) heardFrom(taskID string) heard {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.heard[taskID]
}

func (w *watcher) show(state event.IssueState) {
	if w.shown[state.Issue] != state {
		w.shown[state.Issue] = state
		w.Events.Emit(state)
	}
}

// warnAbout says each cause once, however many jobs it holds up.
func (w *watcher) warnAbout(j job, nodes []engine.Node) {
	warn := func(notice string) {
		if !w.warned[notice] {
			w.warned[notice] = true
			w.Events.Warning(notice)
		}
	}
	if err := checkFit(j.Reserved, nodes); err != nil && j.latest().State == engine.TaskQueued {
		warn(err.Error())
	}
	for _, task := range j.Tasks {
		if task.State == engine.TaskFailed {
			node := nodeOf(nodes, task)
			if cause := whyFailed(task, node, w.heardFrom(task.ID)); cause != "" {
				warn(cause)
			}
		}
	}
}

// outcomeOf asks the forge about an issue whose job has not said how it ended.
func (w *watcher) outcomeOf(ctx context.Context, issue Issue, jobs []job) issues.Outcome {
	var own job
	if at := slices.IndexFunc(jobs, func(j job) bool { return j.has(issue.Number) }); at >= 0 {
		own = jobs[at]
	}
	var attempts []heard
	for _, task := range own.Tasks {
		attempts = append(attempts, w.heardFrom(task.ID))
	}
	outcome, isKnown := reportedOutcome(issue, attempts)
	if !isKnown {
		pulls, _ := w.Upstream.Forge.PullsClosing(ctx, issue.Number)
		pulls = slices.DeleteFunc(pulls, func(pull forge.Pull) bool { return pull.Branch != issues.Branch(issue.Number) })
		nodes, _ := w.Manager.Nodes(ctx)
		outcome = unreportedOutcome(issue, own, pulls, whyFailed(own.latest(), nodeOf(nodes, own.latest()), w.heardFrom(own.latest().ID)))
	}
	if own.ID != "" {
		outcome.Log = w.logOf(own)
	}
	return outcome
}
