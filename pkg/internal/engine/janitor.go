package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

const labelTask = "com.docker.swarm.task.id"

func janitorName(taskID string) string { return "docker-sandbox-janitor-" + taskID }

// StartJanitor runs a command beside a task of this node, from the same image. The engine starts
// it again whenever it ends or the engine restarts, until RemoveJanitor.
func (e *Engine) StartJanitor(ctx context.Context, taskID string, args []string) error {
	own, err := e.list(ctx, container.ListOptions{Filters: labelFilter(labelTask + "=" + taskID)})
	if err != nil {
		return err
	}
	if len(own) == 0 {
		return fmt.Errorf("%s does not lead to the engine that runs this job; a node's engine must listen there", NodeSocket)
	}
	config := &container.Config{Image: own[0].ImageID, Cmd: args, Labels: map[string]string{names.LabelJob: "janitor"}}
	host := &container.HostConfig{
		NetworkMode: "none", RestartPolicy: container.RestartPolicy{Name: container.RestartPolicyAlways},
		Mounts: []mount.Mount{{Type: mount.TypeBind, Source: NodeSocket, Target: NodeSocket}},
	}
	ctx = context.WithoutCancel(ctx) // one that is made and never started would stay for good
	created, err := e.api.ContainerCreate(ctx, config, host, nil, nil, janitorName(taskID))
	if err != nil {
		return err
	}
	if err := e.api.ContainerStart(ctx, created.ID, container.StartOptions{}); err != nil {
		return errors.Join(err, e.Remove(ctx, created.ID))
	}
	return nil
}

// RemoveJanitor ends a task's, which may be the caller.
func (e *Engine) RemoveJanitor(ctx context.Context, taskID string) error {
	return e.Remove(ctx, janitorName(taskID))
}

// AwaitTask returns once a task of this node is not running.
func (e *Engine) AwaitTask(ctx context.Context, taskID string) error {
	running, err := e.list(ctx, container.ListOptions{Filters: labelFilter(labelTask + "=" + taskID)})
	if err != nil || len(running) == 0 {
		return err
	}
	ended, failed := e.api.ContainerWait(ctx, running[0].ID, container.WaitConditionNotRunning)
	select {
	case <-ended:
	case err = <-failed:
	}
	return unlessGone(err)
}

// Answers reports whether the engine is still there.
func (e *Engine) Answers(ctx context.Context) bool {
	_, err := e.api.Ping(ctx)
	return err == nil
}
