package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// WaitLimits bound the drive to green.
type WaitLimits struct {
	Fixes   int           // rounds of handing problems to the agent
	Timeout time.Duration // for the checks of one commit
	Grace   time.Duration // for the first check to appear
}

// errMerged ends the wait for a pull request that someone has merged meanwhile.
var errMerged = errors.New("merged")

// awaitChecks returns the checks of pull's commit once none is pending. Those of the
// commit before it are expected again, and hold the wait up if they are late.
func (d *drive) awaitChecks(ctx context.Context, pull forge.Pull, earlier []forge.Check) ([]forge.Check, error) {
	start, settled := time.Now(), -1
	defer d.sandbox.Events.Step("Waiting for checks, for at most %s", d.Limits.Timeout)()
	for {
		// A conflict can arise at any time, and on GitHub it keeps the checks from starting.
		if result, _, err := d.checkMerge(ctx, pull); err != nil {
			return nil, err
		} else if result == merged {
			return nil, errMerged
		}
		checks, err := d.forge.Checks(ctx, pull.Head)
		if err != nil {
			return nil, err
		}
		waited := time.Since(start)
		waiting := awaited(checks, earlier, waited < d.Limits.Grace)
		// One check often starts as another ends, so the result must hold for two polls.
		if len(waiting) == 0 && settled == len(checks) {
			return checks, nil
		}
		if settled = -1; len(waiting) == 0 {
			settled = len(checks)
		} else if waited > d.Limits.Timeout {
			return nil, agent.Incomplete("wait-timeout", fmt.Sprintf("still waiting for %s after %s; run this again, or raise --wait-timeout", text.List(waiting), d.Limits.Timeout))
		}
		if err := pause(ctx, waited); err != nil {
			return nil, err
		}
	}
}

// pause waits between two polls, the longer the more time has been waited.
func pause(ctx context.Context, waited time.Duration) error {
	select {
	case <-time.After(min(time.Second+waited/10, 20*time.Second)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaited names the checks that have not finished. One that failed before must
// report again, however long that takes, or its silence would pass for green.
func awaited(checks, earlier []forge.Check, inGrace bool) (names []string) {
	for _, check := range checks {
		if check.State == forge.Pending {
			names = append(names, check.Name)
		}
	}
	for _, before := range earlier {
		started := slices.ContainsFunc(checks, func(check forge.Check) bool { return check.Name == before.Name })
		if !started && (inGrace || before.State == forge.Failed) {
			names = append(names, before.Name)
		}
	}
	if len(checks)+len(names) == 0 && inGrace {
		return []string{"the first check"}
	}
	return names
}
