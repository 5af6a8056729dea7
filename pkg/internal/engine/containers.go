package engine

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Container is a container of a sandbox.
type Container struct {
	ID        string
	Project   string
	Service   string
	OneOff    bool
	Helper    bool // see StartHelper
	Running   bool
	Paused    bool   // and so not Running
	Ready     bool   // running, and not waiting on its health check
	Done      bool   // exited with code 0
	Status    string // as `docker ps` shows it
	Ports     []int  // published
	Addresses []string
	ImageID   string
	StateDir  string // the sandbox's, on the host that made it
	Activity  string // see names.LabelActivity
	Job       string // see Helper.Job
	// MountTargets are as the container was made. A mount may have gone since.
	MountTargets []string
}

func labelFilter(labels ...string) filters.Args {
	args := filters.NewArgs()
	for _, label := range labels {
		args.Add("label", label)
	}
	return args
}

func projectFilter(name string) filters.Args { return labelFilter(api.ProjectLabel + "=" + name) }

// Containers lists a project's containers, stopped ones too.
func (e *Engine) Containers(ctx context.Context, project string) ([]Container, error) {
	containers, err := e.list(ctx, container.ListOptions{All: true, Filters: projectFilter(project)})
	for i, c := range containers {
		if !strings.HasPrefix(c.Status, fmt.Sprintf("Exited (%d)", killedCode)) {
			continue
		}
		if inspected, err := e.api.ContainerInspect(ctx, c.ID); err == nil && inspected.State.OOMKilled {
			containers[i].Status += ", out of memory"
		}
	}
	return containers, err
}

// LiveContainers lists those of a project's containers that run, are paused or are restarting.
func (e *Engine) LiveContainers(ctx context.Context, project string) ([]Container, error) {
	return e.list(ctx, container.ListOptions{Filters: projectFilter(project)})
}

// FirstContainers returns how the first container of each service stands, as far as those have Compose's usual names.
// It is a short cut: with the containerd image store, a list costs the engine eight times as much for each container.
func (e *Engine) FirstContainers(ctx context.Context, project string, services []string) (found []Container) {
	for _, service := range services {
		c, err := e.api.ContainerInspect(ctx, project+api.Separator+service+api.Separator+"1")
		if err != nil || c.Config.Labels[api.ProjectLabel] != project || c.Config.Labels[api.ServiceLabel] != service {
			break
		}
		running := c.State.Status == container.StateRunning
		ready, _ := judge(c.State, c.RestartCount, conditionReady)
		found = append(found, Container{
			ID: c.ID, Project: project, Service: service, Running: running, Ready: running && ready,
			Done: c.State.Status == container.StateExited && c.State.ExitCode == 0,
		})
	}
	return found
}

// AllContainers lists the containers of every sandbox.
func (e *Engine) AllContainers(ctx context.Context) ([]Container, error) {
	return e.list(ctx, container.ListOptions{All: true, Filters: labelFilter(names.LabelID)})
}

// RunningContainers lists all that runs on the engine, ours or not.
func (e *Engine) RunningContainers(ctx context.Context) ([]Container, error) {
	return e.list(ctx, container.ListOptions{})
}

func (e *Engine) list(ctx context.Context, options container.ListOptions) ([]Container, error) {
	summaries, err := e.api.ContainerList(ctx, options)
	containers := make([]Container, len(summaries))
	for i, summary := range summaries {
		running := summary.State == container.StateRunning
		containers[i] = Container{
			ID: summary.ID, Project: summary.Labels[api.ProjectLabel], Service: summary.Labels[api.ServiceLabel],
			OneOff: summary.Labels[api.OneoffLabel] == "True", Running: running, Status: summary.Status,
			ImageID: summary.ImageID, StateDir: summary.Labels[api.WorkingDirLabel],
			Activity: summary.Labels[names.LabelActivity], Job: summary.Labels[names.LabelJob],
			Helper: summary.Labels[api.ConfigHashLabel] == helperHash, Paused: summary.State == container.StatePaused,
			Ready: running && e.isReady(ctx, summary), Done: strings.HasPrefix(summary.Status, "Exited (0)"),
		}
		if summary.NetworkSettings != nil {
			for _, network := range summary.NetworkSettings.Networks {
				containers[i].Addresses = append(containers[i].Addresses, network.IPAddress)
			}
		}
		for _, point := range summary.Mounts {
			containers[i].MountTargets = append(containers[i].MountTargets, point.Destination)
		}
		for _, port := range summary.Ports {
			containers[i].Ports = append(containers[i].Ports, int(port.PublicPort))
		}
	}
	return containers, err
}

// Runs reports whether a program is running in any of a project's containers.
func (e *Engine) Runs(ctx context.Context, project, program string) (bool, error) {
	containers, err := e.LiveContainers(ctx, project)
	if err != nil {
		return false, err
	}
	for _, c := range containers {
		if runs, err := e.runsIn(ctx, c.ID, program); runs || err != nil {
			return runs, err
		}
	}
	return false, nil
}

//go:embed runs.sh
var runsScript string

func (e *Engine) runsIn(ctx context.Context, containerID, program string) (bool, error) {
	top, err := e.api.ContainerTop(ctx, containerID, nil)
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) { // it has just ended
		return false, nil
	}
	// A rootless engine without cgroups cannot list processes, and Podman gives each as one column.
	if err != nil || len(top.Processes) > 0 && len(top.Processes[0]) == 1 {
		answer := bounded.Head{Limit: 1}
		look := Process{Args: []string{"sh", "-c", runsScript, "runs", program}, Stdout: &answer}
		err := e.ExecUntilInputEnds(ctx, containerID, look)
		return answer.String() != "", err
	}
	return slices.ContainsFunc(top.Processes, func(row []string) bool {
		words := strings.Fields(row[len(row)-1]) // under emulation, the emulator comes first
		return slices.ContainsFunc(words[:min(2, len(words))], func(word string) bool { return path.Base(word) == program })
	}), nil
}

// Remove kills and removes a container, even after ctx is cancelled.
func (e *Engine) Remove(ctx context.Context, id string) error {
	err := e.api.ContainerRemove(context.WithoutCancel(ctx), id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) { // it is going already
		return nil
	}
	return err
}

// Stop stops a container, with the signal and the time that its service asks for.
func (e *Engine) Stop(ctx context.Context, id string) error {
	return e.stop(ctx, id, container.StopOptions{})
}

// Kill stops a container at once.
func (e *Engine) Kill(ctx context.Context, id string) error {
	err := e.stop(ctx, id, container.StopOptions{Timeout: new(0)})
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) { // a one-off removes itself
		return nil
	}
	return err
}

func (e *Engine) stop(ctx context.Context, id string, options container.StopOptions) error {
	if err := e.api.ContainerStop(ctx, id, options); err != nil {
		return err
	}
	// Engine 26 answers before its list shows the stop. An inspection waits until it does.
	_, err := e.api.ContainerInspect(ctx, id)
	return err
}
