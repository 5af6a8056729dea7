package swarm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/run"
)

// These judge how an issue stands, from what the Swarm and its job have said.

// stateOf is given what the job's latest attempt has reported.
func stateOf(issue Issue, j job, latest heard) event.IssueState {
	report := latest.byIssue[issue.Number]
	state := event.IssueState{Issue: issue.Number, Title: issue.Title, State: report.State, URL: report.URL}
	switch task := j.latest(); {
	case report.Outcome != nil:
	case task.State == engine.TaskDone:
		state.State = "ended"
	case task.State == engine.TaskFailed:
		state.State = "failed"
	case task.State == engine.TaskRunning:
		state.State = cmp.Or(report.State, "cloning")
	case len(j.Tasks) > 1:
		state.State = "restarting"
	case task.State == engine.TaskPreparing:
		state.State = "pulling"
	default:
		state.State = "queued"
	}
	return state
}

// whyFailed words the end of an attempt without naming its job, so that one cause is said once.
func whyFailed(task engine.Task, node engine.Node, said heard) string {
	switch {
	case said.failure != "":
		return fmt.Sprintf("a job failed on node %s: %s", node.Name, said.failure)
	case task.NodeID != "" && !node.IsUp:
		return fmt.Sprintf("node %s is down; its jobs go on elsewhere, from their last round", node.Name)
	case strings.Contains(task.Error, "No such image"), strings.Contains(task.Error, "failed to resolve reference"):
		return fmt.Sprintf("node %s cannot get the worker image; push swarm.image to a registry that every node can reach", node.Name)
	case task.Error != "":
		return fmt.Sprintf("a job failed on node %s: %s", node.Name, task.Error)
	}
	return ""
}

// reportedOutcome takes the first success, which says more than a restart that found the work done, or else the last failure.
func reportedOutcome(issue Issue, attempts []heard) (outcome issues.Outcome, isKnown bool) {
	for _, attempt := range attempts {
		if reported := attempt.byIssue[issue.Number].Outcome; reported != nil && !outcome.Completed {
			outcome, isKnown = *reported, true
		}
	}
	switch outcome.Reason {
	case "complete", "":
	case "failed", "conflict", "interrupted":
		outcome.Err = errors.New(outcome.Error)
	default:
		outcome.Err = incomplete.From(outcome.Reason, outcome.Error)
	}
	return outcome, isKnown
}

// unreportedOutcome is for a job that has been removed, has given up, or is on a node that is down.
// pulls are those from the issue's branch. Whether one is green is not known.
func unreportedOutcome(issue Issue, j job, pulls []forge.Pull, cause string) issues.Outcome {
	outcome := issues.Outcome{Issue: issue.Number, Title: issue.Title, State: "failed"}
	switch {
	case len(pulls) > 0:
		outcome.State, outcome.URL = "published", pulls[0].URL
		outcome.Notices = []string{"Its job's result cannot be read, so only the pull request is known."}
	case j.ID == "":
		outcome.State, outcome.Err = "interrupted", errors.New("another command has removed its job from the Swarm")
	case j.latest().State == engine.TaskDone:
		outcome.Err = errors.New("its job has ended with no pull request, and its result cannot be read")
	default:
		outcome.Err = fmt.Errorf("its job was tried %d times; %s", engine.JobRestarts+1, cmp.Or(cause, "see its log"))
	}
	outcome.Summary = run.Ended(context.Background(), run.Summary{Branch: issues.Branch(issue.Number)}, outcome.Err)
	return outcome
}
