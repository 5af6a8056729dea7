// Package swarm has a Docker Swarm work on a batch of issues. It submits the jobs, shows how they stand, and removes them.
// It keeps nothing itself: the Swarm has the jobs, and the forge has their work.
package swarm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/publish"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// Manager is what the client needs of the Swarm.
type Manager interface {
	Nodes(ctx context.Context) ([]engine.Node, error)
	FindImage(ctx context.Context, name string) (engine.SwarmImage, error)
	CreateSecret(ctx context.Context, name string, labels map[string]string, data []byte) (engine.SwarmSecret, error)
	Secrets(ctx context.Context, label string) ([]engine.SwarmSecret, error)
	RemoveSecret(ctx context.Context, id string) error
	CreateJob(ctx context.Context, job engine.JobSpec) (created bool, _ error)
	Jobs(ctx context.Context, label string) ([]engine.Job, error)
	RemoveJob(ctx context.Context, id string) error
	TaskLog(ctx context.Context, taskID string, follow bool, tail string, stdout, stderr io.Writer) error
}

// Client works with the jobs of one repository.
type Client struct {
	Manager  Manager
	Upstream *publish.Upstream
	Access   forge.Access
	Host     *worktree.Host
	States   *state.Store
	Events   event.Reporter
	Asker    event.Asker
}

// Issue is one that a job has.
type Issue struct {
	Number int
	Title  string
}

// job is an engine.Job of ours.
type job struct {
	engine.Job
	issues []Issue
}

func (j job) has(issue int) bool {
	return slices.ContainsFunc(j.issues, func(own Issue) bool { return own.Number == issue })
}

// latest returns the present attempt, which is queued if the Swarm has yet to make one.
func (j job) latest() engine.Task {
	if len(j.Tasks) == 0 {
		return engine.Task{State: engine.TaskQueued}
	}
	return j.Tasks[len(j.Tasks)-1]
}

// hasEnded relies on the Swarm making a job's next attempt in the very step in which it gives the last one up.
func (j job) hasEnded() bool {
	return j.latest().State == engine.TaskDone || j.latest().State == engine.TaskFailed
}

// repository names the repository alike on every machine.
func (c *Client) repository() string { return strings.ToLower(c.Access.Address()) }

func (c *Client) label() string { return names.LabelRepository + "=" + c.repository() }

func (c *Client) jobs(ctx context.Context) ([]job, error) {
	listed, err := c.Manager.Jobs(ctx, c.label())
	jobs := make([]job, len(listed))
	for n, found := range listed {
		jobs[n].Job = found
		_ = json.Unmarshal([]byte(found.Labels[names.LabelIssues]), &jobs[n].issues) // without them, it can still be cancelled
	}
	slices.SortFunc(jobs, func(a, b job) int { return strings.Compare(a.Name, b.Name) })
	return jobs, err
}

// jobOf returns the job that has the issue of a branch such as issue-12.
func (c *Client) jobOf(jobs []job, branch string) (job, error) {
	for _, j := range jobs {
		if slices.ContainsFunc(j.issues, func(issue Issue) bool { return issues.Branch(issue.Number) == branch }) {
			return j, nil
		}
	}
	return job{}, fmt.Errorf("the Swarm has no job of %s for %q; name an issue's branch, such as issue-12, "+
		"which `docker service ls` shows", c.Access.Repo, branch)
}

// Cancel removes the jobs of some issues' branches, or with none all of the repository's. It returns the issues that they had.
// A job that is running pushes its work and cleans up by itself.
func (c *Client) Cancel(ctx context.Context, branches []string) (cancelled []Issue, _ error) {
	all, err := c.jobs(ctx)
	if err != nil {
		return nil, err
	}
	chosen := all
	if len(branches) > 0 {
		if chosen, err = c.jobsOfOnly(all, branches); err != nil {
			return nil, err
		}
	}
	for _, j := range chosen {
		cancelled = append(cancelled, j.issues...)
	}
	slices.SortFunc(cancelled, func(a, b Issue) int { return a.Number - b.Number })
	return cancelled, c.remove(ctx, chosen)
}

// jobsOfOnly refuses to take other issues along.
func (c *Client) jobsOfOnly(all []job, branches []string) (chosen []job, _ error) {
	for _, branch := range branches {
		j, err := c.jobOf(all, branch)
		if err != nil {
			return nil, err
		}
		var shared []string
		for _, issue := range j.issues {
			shared = append(shared, issues.Branch(issue.Number))
		}
		if slices.ContainsFunc(shared, func(other string) bool { return !slices.Contains(branches, other) }) {
			return nil, fmt.Errorf("because of --parallel, one job has %s; name them all, or pass --all", strings.Join(shared, " "))
		}
		if !slices.ContainsFunc(chosen, func(other job) bool { return other.ID == j.ID }) {
			chosen = append(chosen, j)
		}
	}
	return chosen, nil
}

// submissionTime is how long a secret may be without a job, while a client is submitting.
const submissionTime = 10 * time.Minute

// remove saves the logs of jobs, and removes them with the secrets that no other job has.
func (c *Client) remove(ctx context.Context, jobs []job) (failures error) {
	c.saveLogs(ctx, jobs)
	ctx = context.WithoutCancel(ctx) // no secret may be left behind
	for _, j := range jobs {
		failures = errors.Join(failures, c.Manager.RemoveJob(ctx, j.ID))
	}
	left, err := c.jobs(ctx)
	if err != nil {
		return errors.Join(failures, err)
	}
	secrets, err := c.Manager.Secrets(ctx, c.label())
	for _, secret := range secrets {
		hasIt := func(j job) bool { return j.SecretID == secret.ID }
		if !slices.ContainsFunc(left, hasIt) && (slices.ContainsFunc(jobs, hasIt) || time.Since(secret.Created) > submissionTime) {
			err = errors.Join(err, c.Manager.RemoveSecret(ctx, secret.ID))
		}
	}
	return errors.Join(failures, err)
}
