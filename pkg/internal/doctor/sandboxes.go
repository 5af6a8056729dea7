package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

const needsBoth = "needs an engine and a repository"

func (d *Doctor) checkDefinition(ctx context.Context) []Finding {
	if d.NoRepo != nil {
		return found(Skipped, d.NoRepo.Error())
	}
	// Any name will do, as the definition comes from the main checkout.
	generated, leftOut, err := d.Starter.Preview(ctx, "docker-sandbox-doctor", d.Engines.Current())
	if err != nil && d.Deep { // the error may quote a line of an env file
		return found(Problem, "the repository's definition does not load", "see why with `docker sandbox doctor`")
	} else if err != nil {
		return found(Problem, err.Error(), "correct that, then see the result with `docker sandbox config BRANCH`")
	}
	findings := found(OK, "a new sandbox would run "+text.List(generated.ServiceNames()))
	for _, notice := range leftOut {
		findings = append(findings, found(Warning, notice)...)
	}
	for _, hazard := range d.Starter.Hazards(generated) {
		findings = append(findings, found(Warning, hazard.Text, worktree.MoveAdvice(d.States.Repo.Root))...)
	}
	return findings
}

func (d *Doctor) checkRecords(ctx context.Context) []Finding {
	if d.NoRepo != nil {
		return found(Skipped, "needs a repository")
	}
	records, err := d.States.All(ctx)
	if err != nil {
		return found(Problem, err.Error())
	}
	var findings []Finding
	for _, record := range records {
		if record.Problem != nil {
			findings = append(findings, found(Warning, fmt.Sprintf("sandbox %q: %s", record.Branch, record.ProblemText()))...)
		}
	}
	if findings == nil {
		return found(OK, "each sandbox's record can be read")
	}
	return findings
}

func (d *Doctor) checkPorts(ctx context.Context) []Finding {
	if !d.engineAnswers || d.NoRepo != nil {
		return found(Skipped, needsBoth)
	}
	taken, err := d.Lister.TakenPorts(ctx)
	if err != nil {
		return found(Problem, err.Error())
	}
	if len(taken) == 0 {
		return found(OK, "no sandbox's port is taken")
	}
	var findings []Finding
	for _, branch := range slices.Sorted(maps.Keys(taken)) {
		for _, port := range taken[branch] {
			findings = append(findings, found(Warning,
				fmt.Sprintf("another program has port %d, of service %q in sandbox %q", port.Published, port.Service, branch),
				"stop that program, or let `docker sandbox start -d "+text.Quote(branch)+"` move the port")...)
		}
	}
	return findings
}

func (d *Doctor) checkLeftovers(ctx context.Context) []Finding {
	if !d.engineAnswers {
		return found(Skipped, "needs an engine")
	}
	leftovers, err := d.Lister.Leftovers(ctx)
	if err != nil {
		return found(Problem, err.Error())
	}
	if len(leftovers) == 0 {
		return found(OK, "none on the engine")
	}
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(leftovers)) {
		findings = append(findings, found(Warning, "project "+name+" belongs to no sandbox that is known here",
			"its volumes may hold the only copy of some work; in its repository, `docker sandbox start BRANCH` takes it up again, and `clean` saves the work",
			"leave it if it is another user's; only if its repository is gone, delete it, with that work:\n"+text.Indent(removalCommands(leftovers[name])))...)
	}
	return findings
}

// removalCommands has one line for each kind of resource.
func removalCommands(resources []engine.Resource) string {
	var commands strings.Builder
	for i, resource := range resources {
		if i == 0 || resource.Kind != resources[i-1].Kind {
			commands.WriteString("\ndocker " + resource.Kind + " rm")
			if resource.Kind == "container" {
				commands.WriteString(" --force")
			}
		}
		commands.WriteString(" " + text.Quote(resource.Name))
	}
	return strings.TrimSpace(commands.String())
}

func (d *Doctor) checkPrunable(ctx context.Context) []Finding {
	if !d.engineAnswers || d.NoRepo != nil {
		return found(Skipped, needsBoth)
	}
	items, err := d.Remover.Candidates(ctx)
	if err == nil && len(items) == 0 {
		return found(OK, "nothing to prune")
	}
	var findings []Finding
	if err != nil {
		findings = found(Warning, err.Error())
	}
	if len(items) == 0 {
		return findings
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.What + " (" + item.Reason + ")"
	}
	return append(findings, found(Warning, "no longer needed: "+text.List(names), "run `docker sandbox prune`")...)
}
