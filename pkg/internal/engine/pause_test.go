package engine

import (
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"gotest.tools/v3/assert"
)

func TestAContainerIsPausedOnlyBetweenItsHealthChecks(t *testing.T) {
	checked := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	after := func(seconds float64) time.Time { return checked.Add(time.Duration(seconds * float64(time.Second))) }
	for name, c := range map[string]struct {
		status       container.HealthStatus
		resumed, now time.Time
		want         bool
	}{
		"just after a check":          {status: container.Healthy, now: after(1), want: true},
		"just before the next":        {status: container.Healthy, now: after(9.5)},
		"one is overdue":              {status: container.Healthy, resumed: after(8), now: after(11)},
		"a pause has put off the one": {status: container.Unhealthy, resumed: after(8), now: after(11), want: true},
		"and now that is near":        {status: container.Unhealthy, resumed: after(8), now: after(17.5)},
	} {
		t.Run(name, func(t *testing.T) {
			health := &container.Health{Status: c.status, Log: []*container.HealthcheckResult{{End: checked}}}
			inspected := container.InspectResponse{
				ContainerJSONBase: &container.ContainerJSONBase{State: &container.State{Health: health}},
				Config:            &container.Config{Healthcheck: &container.HealthConfig{Interval: 10 * time.Second}},
			}
			assert.Equal(t, betweenChecks(inspected, c.resumed, c.now), c.want)
		})
	}
}
