package scenario

import (
	"fmt"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// State is the outcome of a run, or of one assertion.
type State string

// The states. Skipped is a run that a gate held back.
const (
	Pass      State = "pass"
	Fail      State = "fail"
	Unchecked State = "unchecked"
	Skipped   State = "skipped"
)

// Gate is why something ships without a run.
type Gate string

// The gates.
const (
	NoMechanism Gate = "no-mechanism"
	Credentials Gate = "credentials"
	Cost        Gate = "cost"
)

// Remedy says how to get an arm past the gate.
func (g Gate) Remedy() string {
	switch g {
	case Credentials:
		return "set the agent's key, or run `docker sandbox login`"
	case Cost:
		return "raise --max-cost"
	}
	return "give the arm a `prompt` or a `command`"
}

// Verdict is the score of one arm. Its fields are a promise to users' scripts.
type Verdict struct {
	Target    string   `json:"target"`
	Arm       string   `json:"arm,omitempty"`
	State     State    `json:"state"`
	Gate      Gate     `json:"gate,omitempty"`
	Asserted  int      `json:"asserted"`
	Failed    int      `json:"failed"`
	Unchecked int      `json:"unchecked"`
	Results   []Result `json:"results"`
	Cost      float64  `json:"cost,omitempty"`
}

// Result is one line of a verdict.
type Result struct {
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	State   State  `json:"state"`
	Detail  string `json:"detail,omitempty"`
}

func skipped(target, arm string, gate Gate) Verdict {
	return Verdict{Target: target, Arm: arm, State: Skipped, Gate: gate, Results: []Result{}}
}

// String writes each result, and then the verdict line.
func (v Verdict) String() string {
	var rows [][]string
	for _, result := range v.Results {
		rows = append(rows, []string{string(result.State), result.Kind, result.Subject, result.Detail})
	}
	table, name := "", strings.TrimSpace(v.Target+" "+v.Arm)
	if len(rows) > 0 {
		table = text.Indent(text.Table(rows)) + "\n"
	}
	if v.State == Skipped {
		return fmt.Sprintf("%sVerification: skipped  %s  →  gate: %s", table, name, v.Gate)
	}
	return fmt.Sprintf("%sVerification: %s  %s  →  %d asserted, %d failed, %d unchecked", table, v.State, name, v.Asserted, v.Failed, v.Unchecked)
}
