package swarmjob

import (
	"context"
	"errors"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
)

// JanitorEngine is what a janitor needs of its node's.
type JanitorEngine interface {
	AwaitTask(ctx context.Context, taskID string) error
	Resources(ctx context.Context) ([]engine.Resource, error)
	Destroy(ctx context.Context, project string) error
	OurImages(ctx context.Context) ([]engine.Image, error)
	RemoveImage(ctx context.Context, name string) error
	RemoveJanitor(ctx context.Context, taskID string) error
}

// CleanUpAfter waits for a task's end, and removes its sandboxes, their images, and then its own container.
// It is no part of the Swarm, so it also runs when a node comes back long after its batch has gone.
// After an error, the engine starts it again.
func CleanUpAfter(ctx context.Context, e JanitorEngine, taskID string) error {
	if err := e.AwaitTask(ctx, taskID); err != nil {
		return err
	}
	resources, err := e.Resources(ctx)
	destroyed := map[string]bool{}
	for _, resource := range resources {
		if strings.HasPrefix(resource.Project, projectPrefix(taskID)) && !destroyed[resource.Project] {
			destroyed[resource.Project], err = true, errors.Join(err, e.Destroy(ctx, resource.Project))
		}
	}
	if err != nil {
		return err
	}
	images, err := e.OurImages(ctx)
	if err != nil {
		return err
	}
	// A job that has died has also left our layers on its branch's images, which say nothing of their project.
	hasDied := len(destroyed) > 0
	for _, image := range images {
		if strings.HasPrefix(image.Project, projectPrefix(taskID)) || hasDied && image.OnBranch && !image.InUse {
			for _, name := range append(image.Tags, image.ID) {
				_ = e.RemoveImage(ctx, name) // one that another image needs is no reason to stay
			}
		}
	}
	return e.RemoveJanitor(ctx, taskID)
}
