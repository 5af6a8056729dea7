package scenario

import (
	"context"
	"fmt"
)

// Sweep runs every arm of every scenario, and reports each verdict as it comes.
// Once maxCost is spent, arms that need the agent are skipped; 0 is no limit.
func (r *Runner) Sweep(ctx context.Context, maxCost float64, report func(Verdict)) error {
	scenarios, err := LoadAll(r.Checkout.Root)
	if err != nil {
		return err
	}
	if len(scenarios) == 0 {
		return fmt.Errorf("there are no scenarios to run; write one as %s/<category>/<name>.yaml", scenariosDir)
	}
	spent := 0.0
	for _, scenario := range scenarios {
		for _, arm := range scenario.Arms {
			if maxCost > 0 && spent >= maxCost && arm.Prompt != "" && arm.BadExpect == nil {
				report(skipped(scenario.Target, arm.Name, Cost))
				continue
			}
			verdict, err := r.Run(ctx, scenario, arm, max(maxCost-spent, 0))
			if ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				verdict = Verdict{Target: scenario.Target, Arm: arm.Name, State: Fail, Cost: verdict.Cost}
				verdict.fail("run", err.Error())
			}
			spent += verdict.Cost
			report(verdict)
		}
	}
	return nil
}
