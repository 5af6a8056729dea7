package scenario

import (
	"fmt"
	"slices"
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

// SkippedVerdict returns the verdict of an arm that a gate held back.
func SkippedVerdict(target, arm string, gate Gate) Verdict {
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
	return fmt.Sprintf("%sVerification: %s  %s  →  %d asserted, %d failed, %d unchecked",
		table, v.State, name, v.Asserted, v.Failed, v.Unchecked)
}

// Evidence is what a sandbox shows after an arm.
type Evidence struct {
	Files    []string          // at least those that the arm's globs could select
	Contents map[string]string // of the files under `content` that exist
	Changed  []string          // since the set-up, ignored files aside
	Commits  int
	Run      *Run // nil if a sandbox is scored as it stands
}

// Run is how an arm's command or agent ended.
type Run struct {
	Reply    string
	ExitCode int
	Turns    int
	Error    string // the agent's own, or a time-out
}

// Judge scores an arm. An error of the run can fail it, but only assertions can pass it.
func Judge(arm Arm, evidence Evidence) Verdict {
	v := Verdict{Arm: arm.Name, Results: []Result{}}
	if arm.BadExpect != nil {
		v.fail("expect", arm.BadExpect.Error())
	}
	if run := evidence.Run; run != nil && run.Error != "" {
		v.fail("run", run.Error)
	} else if run != nil && run.ExitCode != 0 && (arm.Expect == nil || arm.Expect.ExitCode == nil) {
		v.fail("run", fmt.Sprint("it exited with code ", run.ExitCode))
	}
	if arm.Expect != nil {
		v.judgeFiles(*arm.Expect, evidence)
		v.judgeRun(*arm.Expect, evidence.Run)
		for _, step := range arm.Expect.Manual {
			v.leave("manual", step, "")
		}
	}
	switch {
	case v.Failed > 0:
		v.State = Fail
	case v.Asserted > 0:
		v.State = Pass
	default:
		v.State = Unchecked
	}
	return v
}

func (v *Verdict) judgeFiles(expect Expect, evidence Evidence) {
	selected := func(glob string) []string {
		return slices.DeleteFunc(slices.Clone(evidence.Files), func(name string) bool { return !Matches([]string{glob}, name) })
	}
	for _, glob := range expect.Paths {
		v.assert("paths", glob, len(selected(glob)) > 0, "no such file")
	}
	for _, glob := range expect.Absent {
		found := selected(glob)
		v.assert("absent", glob, len(found) == 0, "found "+text.List(found))
	}
	for _, content := range expect.Content {
		text, exists := evidence.Contents[content.Path]
		detail := "no match"
		if !exists {
			detail = "no such file"
		}
		v.assert("content", content.Path+" has "+content.Pattern, exists && found(content.Pattern, text), detail)
	}
	if scope := expect.WriteScope; scope != nil {
		outside := slices.DeleteFunc(slices.Clone(evidence.Changed), func(name string) bool { return Matches(*scope, name) })
		v.assert("writeScope", strings.Join(*scope, ", "), len(outside) == 0, "also changed "+text.List(outside))
	}
	if want := expect.Commits; want != nil {
		v.assert("commits", fmt.Sprint(*want), evidence.Commits == *want, fmt.Sprint("got ", evidence.Commits))
	}
}

func (v *Verdict) judgeRun(expect Expect, run *Run) {
	assert := v.assert
	if run == nil {
		run, assert = &Run{}, func(kind, subject string, _ bool, _ string) { v.leave(kind, subject, "nothing was run") }
	}
	for _, pattern := range expect.Reply {
		assert("reply", pattern, found(pattern, run.Reply), "no match")
	}
	if want := expect.ExitCode; want != nil {
		assert("exitCode", fmt.Sprint(*want), run.ExitCode == *want, fmt.Sprint("got ", run.ExitCode))
	}
	if most := expect.MaxTurns; most != nil && run.Turns == 0 {
		v.leave("maxTurns", fmt.Sprint(*most), "no agent counted turns")
	} else if most != nil {
		assert("maxTurns", fmt.Sprint(*most), run.Turns <= *most, fmt.Sprint("took ", run.Turns))
	}
}

func found(pattern, text string) bool {
	expression, err := compile(pattern)
	return err == nil && expression.MatchString(text)
}

func (v *Verdict) assert(kind, subject string, holds bool, otherwise string) {
	result := Result{Kind: kind, Subject: subject, State: Pass}
	v.Asserted++
	if !holds {
		result.State, result.Detail = Fail, otherwise
		v.Failed++
	}
	v.Results = append(v.Results, result)
}

func (v *Verdict) fail(kind, detail string) {
	v.Failed++
	v.Results = append(v.Results, Result{Kind: kind, State: Fail, Detail: detail})
}

func (v *Verdict) leave(kind, subject, detail string) {
	v.Unchecked++
	v.Results = append(v.Results, Result{Kind: kind, Subject: subject, State: Unchecked, Detail: detail})
}
