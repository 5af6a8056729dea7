package start

import (
	"context"
	"errors"
	"fmt"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/services"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

// WereRunning returns the sandboxes that nobody has stopped, but that are not up, as after the engine's restart.
// `stop` removes the containers, so these are the ones that still have some.
func (s *Starter) WereRunning(ctx context.Context) (down []state.Record, failures error) {
	records, failures := s.States.All(ctx)
	for _, record := range records {
		if record.Temporary {
			continue
		}
		if record.Problem != nil {
			failures = errors.Join(failures, fmt.Errorf("sandbox %q: %s", record.Branch, record.ProblemText()))
			continue
		}
		containers, err := s.Stacks.Of(record).Containers(ctx)
		if err != nil && record.Engine.Host == s.Finder.Endpoints.EndpointAt("").Host && !isOtherEngine(err) {
			return nil, err
		}
		failures = errors.Join(failures, err)
		if len(containers) > 0 && !services.AllReady(containers, record.Services, record.Jobs) {
			down = append(down, record)
		}
	}
	return down, failures
}

func isOtherEngine(err error) bool {
	_, is := errors.AsType[*services.OtherEngineError](err)
	return is
}
