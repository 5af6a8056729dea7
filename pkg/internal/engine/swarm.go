package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/cli/cli/command"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/swarm"
	"github.com/docker/docker/pkg/stdcopy"
)

// CheckManager fails unless the engine manages a Swarm.
func (e *Engine) CheckManager(ctx context.Context) error {
	info, err := e.api.Info(ctx)
	switch {
	case err != nil || info.Swarm.ControlAvailable:
		return err
	case info.Swarm.LocalNodeState == swarm.LocalNodeStateLocked:
		return fmt.Errorf("the Swarm at %s is locked; run `docker swarm unlock`", e.Host())
	case info.Swarm.NodeID != "":
		return fmt.Errorf("the engine at %s is a worker of a Swarm, and --swarm needs a manager; "+
			"choose one with `docker --context NAME sandbox`", e.Host())
	}
	return fmt.Errorf("the engine at %s is in no Swarm, and --swarm needs a manager; "+
		"choose one with `docker --context NAME sandbox`, or make this one a Swarm with `docker swarm init`", e.Host())
}

// Share is an amount of a node's processors and memory.
type Share struct {
	Cores  float64
	Memory int64
}

// Node is one machine of a Swarm.
type Node struct {
	ID, Name string
	IsUp     bool
	// TakesJobs means that it is up, runs Linux, and is neither drained nor paused.
	TakesJobs bool
	Size      Share
}

// Nodes lists the Swarm's.
func (e *Engine) Nodes(ctx context.Context) ([]Node, error) {
	listed, err := e.api.NodeList(ctx, swarm.NodeListOptions{})
	nodes := make([]Node, len(listed))
	for i, n := range listed {
		isUp, size := n.Status.State == swarm.NodeStateReady, n.Description.Resources
		nodes[i] = Node{
			ID: n.ID, Name: n.Description.Hostname, IsUp: isUp,
			TakesJobs: isUp && n.Spec.Availability == swarm.NodeAvailabilityActive && n.Description.Platform.OS == "linux",
			Size:      Share{Cores: float64(size.NanoCPUs) / 1e9, Memory: size.MemoryBytes},
		}
	}
	return nodes, err
}

// SwarmImage is an image as nodes are to get it.
type SwarmImage struct {
	// Reference has the digest, if a registry knows the image, so that all jobs of a batch run the same one.
	Reference string
	login     string
}

// FindImage looks in the image's registry, and then on the engine itself.
func (e *Engine) FindImage(ctx context.Context, name string) (SwarmImage, error) {
	login, err := command.RetrieveAuthTokenFromImage(e.cli.ConfigFile(), name)
	if err != nil {
		return SwarmImage{}, err
	}
	found, err := e.api.DistributionInspect(ctx, name, login)
	if err == nil {
		name, _, _ = strings.Cut(name, "@")
		return SwarmImage{Reference: name + "@" + found.Descriptor.Digest.String(), login: login}, nil
	}
	if present, _ := e.HasImage(ctx, name); present {
		return SwarmImage{Reference: name}, nil
	}
	return SwarmImage{}, err
}

// SwarmSecret is one of the Swarm's secrets.
type SwarmSecret struct {
	ID, Name string
	Created  time.Time
}

// CreateSecret stores data in the Swarm.
func (e *Engine) CreateSecret(ctx context.Context, name string, labels map[string]string, data []byte) (SwarmSecret, error) {
	spec := swarm.SecretSpec{Annotations: swarm.Annotations{Name: name, Labels: labels}, Data: data}
	// A cancelled request could leave a secret whose id we never learn.
	created, err := e.api.SecretCreate(context.WithoutCancel(ctx), spec)
	return SwarmSecret{ID: created.ID, Name: name}, err
}

// Secrets lists those with a label, given as NAME=VALUE.
func (e *Engine) Secrets(ctx context.Context, label string) (secrets []SwarmSecret, _ error) {
	listed, err := e.api.SecretList(ctx, swarm.SecretListOptions{Filters: labelFilter(label)})
	for _, s := range listed {
		secrets = append(secrets, SwarmSecret{ID: s.ID, Name: s.Spec.Name, Created: s.CreatedAt})
	}
	return secrets, err
}

// RemoveSecret is refused by the Swarm while a job has the secret.
func (e *Engine) RemoveSecret(ctx context.Context, id string) error {
	return unlessGone(e.api.SecretRemove(ctx, id))
}

func unlessGone(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// What a job's container has.
const (
	// NodeSocket is the socket of its node's engine, at the same path as on the node.
	NodeSocket = "/var/run/docker.sock"
	// JobSecretFile holds its secret.
	JobSecretFile = "/run/secrets/order"
	// JobHome is its home folder, which is only in memory.
	JobHome = "/run/home"
	// TaskVariable holds the id of this one of its attempts.
	TaskVariable = "SANDBOX_SWARM_TASK"
)

// JobSpec is a command to run once, on any node.
type JobSpec struct {
	Name     string
	Labels   map[string]string
	Image    SwarmImage
	Args     []string
	Secret   SwarmSecret
	Reserved Share
}

// JobRestarts is how often a job is started again, after it has failed or its node has gone.
const JobRestarts = 5

// jobStopTime is how long a job may take to push its work when it is stopped.
const jobStopTime = 2 * time.Minute

// CreateJob reports whether it has made the job, which it does not if one has that name.
//
// A job is a service of one replica that restarts on failure. Swarm's own mode for jobs
// leaves the task of a node that has died where it is, for 24 hours.
func (e *Engine) CreateJob(ctx context.Context, job JobSpec) (created bool, _ error) {
	spec := swarm.ServiceSpec{
		Annotations: swarm.Annotations{Name: job.Name, Labels: job.Labels},
		Mode:        swarm.ServiceMode{Replicated: &swarm.ReplicatedService{Replicas: new(uint64(1))}},
		TaskTemplate: swarm.TaskSpec{
			ContainerSpec: &swarm.ContainerSpec{
				Image: job.Image.Reference, Args: job.Args, Init: new(true), StopGracePeriod: new(jobStopTime),
				Env: []string{TaskVariable + "={{.Task.ID}}", "HOME=" + JobHome},
				Mounts: []mount.Mount{
					{Type: mount.TypeBind, Source: NodeSocket, Target: NodeSocket},
					{Type: mount.TypeTmpfs, Target: JobHome},
				},
				Secrets: []*swarm.SecretReference{{
					SecretID: job.Secret.ID, SecretName: job.Secret.Name,
					File: &swarm.SecretReferenceFileTarget{Name: JobSecretFile, UID: "0", GID: "0", Mode: 0o400},
				}},
			},
			Resources: &swarm.ResourceRequirements{
				Reservations: &swarm.Resources{NanoCPUs: int64(job.Reserved.Cores*1000+0.5) * 1e6, MemoryBytes: job.Reserved.Memory},
			},
			RestartPolicy: &swarm.RestartPolicy{
				Condition: swarm.RestartPolicyConditionOnFailure, Delay: new(5 * time.Second), MaxAttempts: new(uint64(JobRestarts)),
			},
			Placement: &swarm.Placement{Constraints: []string{"node.platform.os==linux"}},
			// It must see which ports and subnets its node has in use.
			Networks: []swarm.NetworkAttachmentConfig{{Target: "host"}},
			// The node's own choice may be a driver that cannot be read from.
			LogDriver: &swarm.Driver{Name: "json-file", Options: map[string]string{"max-size": "10m", "max-file": "2"}},
		},
	}
	_, err := e.api.ServiceCreate(ctx, spec, swarm.ServiceCreateOptions{EncodedRegistryAuth: job.Image.login})
	if errdefs.IsConflict(err) {
		return false, nil
	}
	return err == nil, err
}

// Job is one that the Swarm has, whether or not it has ended.
type Job struct {
	ID, Name string
	Labels   map[string]string
	SecretID string
	Reserved Share
	// Tasks are its attempts, oldest first.
	Tasks []Task
}

// TaskState is how far an attempt has come.
type TaskState string

// The states.
const (
	TaskQueued    TaskState = "queued"
	TaskPreparing TaskState = "preparing" // it has a node, which is pulling its image
	TaskRunning   TaskState = "running"
	TaskDone      TaskState = "done"
	TaskFailed    TaskState = "failed" // or its node has gone
)

// Task is one attempt at a job.
type Task struct {
	ID, NodeID string
	State      TaskState
	// HasRun means that it has a log.
	HasRun bool
	Error  string
}

// Jobs lists those with a label, given as NAME=VALUE.
func (e *Engine) Jobs(ctx context.Context, label string) ([]Job, error) {
	services, err := e.api.ServiceList(ctx, swarm.ServiceListOptions{Filters: labelFilter(label)})
	if err != nil || len(services) == 0 {
		return nil, err
	}
	tasks, err := e.api.TaskList(ctx, swarm.TaskListOptions{})
	slices.SortFunc(tasks, func(a, b swarm.Task) int { return a.CreatedAt.Compare(b.CreatedAt) })
	byService := map[string][]Task{}
	for _, task := range tasks {
		byService[task.ServiceID] = append(byService[task.ServiceID], taskOf(task))
	}
	var jobs []Job
	for _, s := range services {
		job := Job{ID: s.ID, Name: s.Spec.Name, Labels: maps.Clone(s.Spec.Labels), Tasks: byService[s.ID]}
		if spec := s.Spec.TaskTemplate.ContainerSpec; spec != nil && len(spec.Secrets) > 0 {
			job.SecretID = spec.Secrets[0].SecretID
		}
		if resources := s.Spec.TaskTemplate.Resources; resources != nil && resources.Reservations != nil {
			job.Reserved = Share{Cores: float64(resources.Reservations.NanoCPUs) / 1e9, Memory: resources.Reservations.MemoryBytes}
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

func taskOf(task swarm.Task) Task {
	status := task.Status
	t := Task{ID: task.ID, NodeID: task.NodeID, Error: status.Err, HasRun: status.ContainerStatus != nil && status.ContainerStatus.ContainerID != ""}
	switch {
	case status.State == swarm.TaskStateComplete:
		t.State = TaskDone
	case task.DesiredState != swarm.TaskStateRunning && task.DesiredState != swarm.TaskStateReady:
		t.State = TaskFailed // only now has the Swarm decided whether to try again
	case status.State == swarm.TaskStateRunning:
		t.State = TaskRunning
	case task.NodeID == "":
		t.State = TaskQueued
	default:
		t.State = TaskPreparing
	}
	return t
}

// RemoveJob stops a job, and forgets it with its logs.
func (e *Engine) RemoveJob(ctx context.Context, id string) error {
	return unlessGone(e.api.ServiceRemove(ctx, id))
}

// TaskLog copies what a task has printed to stdout or stderr, one of which must be nil. Its node must be up.
func (e *Engine) TaskLog(ctx context.Context, taskID string, follow bool, tail string, stdout, stderr io.Writer) error {
	log, err := e.api.TaskLogs(ctx, taskID, container.LogsOptions{ShowStdout: stdout != nil, ShowStderr: stderr != nil, Follow: follow, Tail: tail})
	if err != nil {
		return err
	}
	if stdout == nil {
		stdout = io.Discard
	} else {
		stderr = io.Discard
	}
	_, err = stdcopy.StdCopy(stdout, stderr, log)
	return errors.Join(err, log.Close())
}
