package supervisor

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// maxQuestion is how much of the end of an agent's question is repeated to it, in bytes.
const maxQuestion = 8000

// Memory is what is kept of a task between runs. The agent itself remembers nothing.
type Memory struct {
	// Notes are the agent's questions and the user's words so far, as the agent is told them.
	Notes []string `json:"notes,omitempty"`
	Cost  float64  `json:"cost,omitempty"`
	// LastPrompt is what the agent last worked on: the task's prompt, an issue, or a pull request's problems.
	LastPrompt string `json:"lastPrompt,omitempty"`
}

// savedTask is a sandbox's task.json.
type savedTask struct {
	Job Job `json:"job"`
	Memory
	Feedback   string `json:"feedback,omitempty"`
	Question   string `json:"question,omitempty"` // with which the last run ended
	Publishing bool   `json:"publishing,omitempty"`
	Complete   bool   `json:"complete,omitempty"`
}

func (s *Supervisor) taskFile(sandboxID string) string {
	return filepath.Join(state.Dir(s.States.Repo.CommonDir, sandboxID), "task.json")
}

func newSavedTask(job Job) savedTask {
	saved := savedTask{Job: job}
	if job.Resumed != nil {
		saved.Memory = *job.Resumed
	}
	saved.Job.Start, saved.Job.Resumed, saved.Job.Task.Earlier = start.Request{}, nil, ""
	return saved
}

func (t *savedTask) noteRound(task run.Task, progress run.Progress) {
	t.LastPrompt, t.Feedback = task.Prompt, progress.Feedback
	if task.Earlier == "" { // the notes were about an earlier prompt
		t.Notes = nil
	}
}

func (t *savedTask) noteEnd(summary run.Summary) {
	t.Complete = summary.Completed
	if summary.Reason == run.ReasonBlocked {
		t.Question = bounded.LastBytes(run.WithoutSignal(summary.Reply), maxQuestion)
	}
}

// ErrComplete means that there is nothing to resume.
var ErrComplete = errors.New("the last task is complete")

// Resume returns the job that goes on with a sandbox's last task, without its Start. words, if not empty, are added to the task.
func (s *Supervisor) Resume(sandbox state.Record, words string) (Job, error) {
	if err := run.RefuseIfAtWork(sandbox); err != nil {
		return Job{}, err
	}
	saved, found, err := store.Read[savedTask](s.taskFile(sandbox.ID))
	if err != nil {
		return Job{}, err
	}
	if !found {
		return Job{}, fmt.Errorf("sandbox %q has had no run, so there is no task to resume; leave out --resume. "+
			"An interactive agent has a flag of its own, as in `docker sandbox claude %s -- --continue`",
			sandbox.Branch, text.Quote(sandbox.Branch))
	}
	return saved.resume(words)
}

func (t savedTask) resume(words string) (Job, error) {
	job, memory := t.Job, t.Memory
	switch workIsDone := t.Publishing || t.Complete; {
	case t.Complete && words == "":
		return job, ErrComplete
	case workIsDone && words == "":
		job.OnlyPublish = true
	case workIsDone:
		// The words must reach the agent, though no issue is left and no check may fail.
		job.OnlyPublish, job.Task.Prompt, job.Assignment.Selection = false, t.LastPrompt, issues.Selection{}
	}
	if t.Question != "" {
		memory.Notes = append(memory.Notes, "You stopped with this question:\n\n"+text.Indent(t.Question))
	}
	if words != "" {
		memory.Notes = append(memory.Notes, "The user then said:\n\n"+words)
	} else if t.Question != "" {
		memory.Notes = append(memory.Notes, "The user had you go on without an answer, so decide for yourself.")
	}
	const heading = "An earlier run began this task. You have no memory of it; `git log` and `git status` show what it did."
	job.Task.Earlier = strings.TrimSpace(strings.Join(slices.Concat([]string{heading}, memory.Notes, []string{t.Feedback}), "\n\n"))
	job.Resumed = &memory
	return job, nil
}
