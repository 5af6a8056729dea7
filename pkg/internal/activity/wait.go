package activity

import (
	"cmp"
	"context"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
)

// Wait calls settled with a record for each sandbox once no agent works in it, and returns after the
// last or, with first set, after the first. When ctx ends, it returns the cause.
func (s Store) Wait(ctx context.Context, sandboxIDs []string, first bool, settled func(index int, record Record)) error {
	awaited := make([]map[string]bool, len(sandboxIDs)) // those seen at work, by id
	for i := range awaited {
		awaited[i] = map[string]bool{}
	}
	isSettled := make([]bool, len(sandboxIDs))
	for {
		for i, id := range sandboxIDs {
			if isSettled[i] {
				continue
			}
			records := s.Of(id)
			isSettled[i] = true
			for _, record := range records {
				if record.State == Working {
					awaited[i][record.ID], isSettled[i] = true, false
				}
			}
			if isSettled[i] {
				settled(i, outcome(records, awaited[i]))
			}
		}
		if !slices.Contains(isSettled, false) || first && slices.Contains(isSettled, true) {
			return nil
		}
		if err := deadline.Sleep(ctx, 2*followInterval); err != nil {
			return err
		}
	}
}

// outcome returns the record that a wait reports: one that was awaited and did not end well, or else the last to stop.
func outcome(records []Record, awaited map[string]bool) Record {
	if len(records) == 0 {
		return Record{Agent: CustomAgent, State: Interrupted, Ending: &Ending{Reason: "interrupted", Error: ErrGone.Error()}}
	}
	weight := func(r Record) int {
		if awaited[r.ID] && !r.IsLive() && r.State != Done {
			return 1
		}
		return 0
	}
	return slices.MaxFunc(records, func(a, b Record) int { return cmp.Or(weight(a)-weight(b), a.Since.Compare(b.Since)) })
}
