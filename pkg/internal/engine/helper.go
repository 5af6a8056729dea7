package engine

import (
	"context"
	"fmt"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// Mount is a volume or, if Bind is set, a path of the host.
type Mount struct {
	Source   string `json:"source"`
	Target   string `json:"target"`
	Bind     bool   `json:"bind,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
}

func (m Mount) api() mount.Mount {
	if m.Bind {
		return mount.Mount{Type: mount.TypeBind, Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly}
	}
	return mount.Mount{
		Type: mount.TypeVolume, Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true},
	}
}

// Helper is an idle container with no network, for work on a sandbox's files
// while its services are down.
type Helper struct {
	Image          string  `json:"image"`
	User           string  `json:"user"`
	Mounts         []Mount `json:"mounts"`
	DisableSELinux bool    `json:"noLabels"` // see Access
	// Job, if set, lets a later command find the helper of one that was killed.
	Job string `json:"job,omitempty"`
}

// StartHelper returns the helper's container, which the caller must Remove. It
// belongs to the project, so that Down finds one that a killed command left.
func (e *Engine) StartHelper(ctx context.Context, projectName string, helper Helper) (string, error) {
	host := &container.HostConfig{NetworkMode: "none", Init: new(true), AutoRemove: true}
	if helper.DisableSELinux {
		host.SecurityOpt = []string{"label=disable"}
	}
	for _, m := range helper.Mounts {
		host.Mounts = append(host.Mounts, m.api())
	}
	labels := helperLabels(projectName)
	if helper.Job != "" {
		labels[names.LabelJob] = helper.Job
	}
	created, err := e.api.ContainerCreate(ctx, &container.Config{
		Image: helper.Image, User: helper.User, Entrypoint: names.Idle, WorkingDir: "/",
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		Labels:      labels,
	}, host, nil, nil, "")
	if err != nil {
		return "", fmt.Errorf("create a container from %s: %w", helper.Image, err)
	}
	if err := e.api.ContainerStart(ctx, created.ID, container.StartOptions{}); err != nil {
		_ = e.Remove(ctx, created.ID)
		return "", err
	}
	return created.ID, nil
}

// helperHash tells a helper from the containers that Compose has made, and from agents'.
const helperHash = "helper"

func helperLabels(projectName string) map[string]string {
	return map[string]string{
		api.ProjectLabel: projectName, api.ServiceLabel: names.Workspace,
		api.OneoffLabel: "True", api.ConfigHashLabel: helperHash,
	}
}

// createUnstarted is StartHelper for a container through which the engine only reads or writes files.
func (e *Engine) createUnstarted(ctx context.Context, projectName, image string, mounts []mount.Mount) (string, error) {
	config := &container.Config{
		Image: image, User: "0:0", Entrypoint: names.Idle, StopSignal: "SIGKILL", Labels: helperLabels(projectName),
	}
	host := &container.HostConfig{NetworkMode: "none", Mounts: mounts}
	// A cancelled request could leave a container whose id we never learn.
	created, err := e.api.ContainerCreate(context.WithoutCancel(ctx), config, host, nil, nil, "")
	return created.ID, err
}

// RunInHelper runs one process in a new helper.
func (e *Engine) RunInHelper(ctx context.Context, projectName string, helper Helper, process Process) error {
	id, err := e.StartHelper(ctx, projectName, helper)
	if err != nil {
		return err
	}
	defer func() { _ = e.Remove(ctx, id) }()
	return e.Exec(ctx, id, process)
}
