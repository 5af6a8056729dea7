package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Report is all that check says. Its fields are a promise to users' scripts.
type Report struct {
	// Stopped is the line of a guard that ended the check early.
	Stopped string `json:"stopped,omitempty"`
	Plan
	Provisioning string            `json:"provisioning,omitempty"`
	Queued       []string          `json:"queued,omitempty"`
	Headless     string            `json:"headless,omitempty"`
	Arm          string            `json:"arm,omitempty"`
	Gate         scenario.Gate     `json:"gate,omitempty"`
	Interactive  string            `json:"interactive,omitempty"`
	Verdict      *scenario.Verdict `json:"verdict,omitempty"`

	Note   string `json:"-"`
	Copied bool   `json:"-"` // the interactive command is on the clipboard
}

// String writes the report without its verdict, which comes later.
func (r Report) String() string {
	if r.Stopped != "" {
		return r.Stopped
	}
	var blocks []string
	section := func(heading string, lines ...string) {
		if len(lines) > 0 && lines[0] != "" {
			blocks = append(blocks, heading+"\n"+text.Indent(strings.Join(lines, "\n")))
		}
	}
	if !r.Has(Stale) && !r.Has(Unmapped) {
		blocks = append(blocks, "✅ All changed items have paired scenario edits.")
	}
	blocks = append(blocks, "Sandbox check")
	section("Provisioning:", r.Provisioning)
	section("Queued (run manually after testing the current scenario):", r.Queued...)
	if r.Gate != "" {
		r.Headless = "gate: " + string(r.Gate)
	}
	section("Headless verification:", r.Headless)
	if r.Interactive != "" {
		heading := "Interactive re-test:"
		if r.Copied {
			heading = "Interactive re-test (copied to clipboard):"
		}
		blocks = append(blocks, strings.TrimSpace(heading+"\n"+r.Interactive+"\n\n"+r.Note))
	}
	section("Findings:", r.findingLines()...)
	unpaired := make([]string, len(r.Unpaired))
	for i, path := range r.Unpaired {
		unpaired[i] = path + "  # unchanged items in the same scenario may still apply"
	}
	section("Scenarios changed but not paired:", unpaired...)
	return text.Printable(strings.Join(blocks, "\n\n"))
}

func (r Report) findingLines() []string {
	lines := make([]string, len(r.Findings))
	for i, finding := range r.Findings {
		lines[i] = fmt.Sprintf("%s  %s  →  %s", finding.Status, finding.Item, cmp.Or(finding.Scenario, "none"))
		if finding.Hint != "" {
			lines[i] += "  # " + strings.TrimSpace(finding.Hint)
		}
	}
	return lines
}

// Has reports whether any finding has status.
func (r Report) Has(status Status) bool {
	return slices.ContainsFunc(r.Findings, func(finding Finding) bool { return finding.Status == status })
}
