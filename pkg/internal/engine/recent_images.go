package engine

import (
	"context"
	"sync"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/cli/cli/command"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"
)

// recentFor covers the steps of one start that follow each other at once.
const recentFor = 2 * time.Second

// recentImages is a client that asks about an image only once in a short time. With the containerd image store,
// an answer takes the engine 20 ms, and a start needs three for each service. That an image is missing is not remembered.
type recentImages struct {
	client.APIClient
	answers sync.Map // a *recentImage by name
}

type recentImage struct {
	mu        sync.Mutex
	inspected image.InspectResponse
	time      time.Time
}

func (r *recentImages) ImageInspect(ctx context.Context, name string, options ...client.ImageInspectOption) (image.InspectResponse, error) {
	if len(options) > 0 {
		return r.APIClient.ImageInspect(ctx, name, options...)
	}
	stored, _ := r.answers.LoadOrStore(name, &recentImage{})
	answer := stored.(*recentImage)
	answer.mu.Lock()
	defer answer.mu.Unlock()
	if time.Since(answer.time) > recentFor {
		inspected, err := r.APIClient.ImageInspect(ctx, name)
		if err != nil {
			return inspected, err
		}
		answer.inspected, answer.time = inspected, time.Now()
	}
	return answer.inspected, nil
}

// LookAhead asks about a project's images, so that the answers are there when they are needed.
func (e *Engine) LookAhead(ctx context.Context, p *types.Project) {
	_, _, _ = e.missingImages(ctx, p, nil)
}

// imagesChanged must follow whatever we do that gives a name to another image, or removes one.
func (e *Engine) imagesChanged() {
	if recent, isRemembering := e.api.(*recentImages); isRemembering {
		recent.answers.Clear()
	}
}

// withClient gives Compose our client.
type withClient struct {
	command.Cli
	api client.APIClient
}

func (w withClient) Client() client.APIClient { return w.api }
