package engine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/docker/docker/api/types/container"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// conditionReady is met by a service that is healthy, or running without a
// health check, or finished with code 0.
const conditionReady = "ready"

// maxRestarts is how often a service may crash, as some do until their database
// is up, before its start counts as failed.
const maxRestarts = 6

// ServiceError is a service that did not become ready.
type ServiceError struct {
	Service string
	Cause   string
	Logs    string
}

func (e *ServiceError) Error() string {
	if strings.TrimSpace(e.Logs) == "" {
		return fmt.Sprintf("service %q %s, and logged nothing", e.Service, e.Cause)
	}
	return fmt.Sprintf("service %q %s. Its last log lines:\n%s", e.Service, e.Cause, text.Indent(e.Logs))
}

func (s *Startup) await(ctx context.Context, service, condition string) error {
	if condition == types.ServiceConditionStarted {
		return nil
	}
	for _, c := range s.containers[service] {
		for {
			changed := s.changes.next(c.ID)
			inspected, err := s.engine.api.ContainerInspect(ctx, c.ID)
			if err != nil {
				return err
			}
			met, cause := judge(inspected.State, inspected.RestartCount, condition)
			if cause != "" {
				return &ServiceError{Service: service, Cause: cause, Logs: s.engine.lastLines(ctx, inspected)}
			} else if met {
				break
			}
			select {
			case <-changed:
			case <-time.After(2 * time.Second): // in case the event stream has stalled without an error
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

// isReady is for a running container. It asks the engine again only about an unhealthy one.
func (e *Engine) isReady(ctx context.Context, summary container.Summary) bool {
	if !strings.Contains(summary.Status, "(unhealthy)") {
		return !strings.Contains(summary.Status, "(health: starting)")
	}
	inspected, err := e.api.ContainerInspect(ctx, summary.ID)
	if err != nil {
		return false
	}
	met, _ := judge(inspected.State, inspected.RestartCount, conditionReady)
	return met
}

// judge reports whether a container meets condition, or else why it never will.
func judge(state *container.State, restarts int, condition string) (met bool, cause string) {
	switch {
	case state.Restarting && restarts < maxRestarts:
		return false, ""
	case state.OOMKilled && !state.Running:
		return false, "ran out of memory"
	case state.Restarting, !state.Running && state.ExitCode != 0:
		return false, fmt.Sprintf("exited with code %d", state.ExitCode)
	case !state.Running && condition != types.ServiceConditionCompletedSuccessfully && state.Health != nil:
		return false, "exited before it was healthy"
	case !state.Running:
		return true, ""
	case condition == types.ServiceConditionCompletedSuccessfully:
		return false, ""
	case state.Health == nil:
		return true, ""
	case state.Health.Status == container.Unhealthy && state.Health.FailingStreak == 0:
		// No check has failed: a pause leaves this status until the next one.
		return len(state.Health.Log) > 0 && state.Health.Log[len(state.Health.Log)-1].ExitCode == 0, ""
	case state.Health.Status == container.Unhealthy:
		return false, "failed its health check"
	}
	return state.Health.Status == container.Healthy, ""
}
