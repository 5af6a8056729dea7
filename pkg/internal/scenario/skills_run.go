package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

const (
	manageScript = "./scripts/manage-sandbox.sh"
	runScript    = skillsScenarios + "run.sh"
)

var declaresAnchor = regexp.MustCompile(`(?m)^\s*(function\s+use_anchor\b|use_anchor\s*\(\s*\))`)

func (s *skills) needsArm(path string, item Item) bool {
	return item.Skill && strings.Contains(s.read(path), "select_or_route_scenario")
}

func (s *skills) provisionCommand(path string) string {
	return fmt.Sprintf("%s=1 %s %s", s.variable, manageScript, text.Quote(targetOf(path)))
}

func (s *skills) runArgs(report Report) []string {
	args := []string{targetOf(report.Scenarios[0]), "/" + s.prefix + ":" + report.first.Name}
	if report.Arm != "" {
		args = append(args, report.Arm)
	}
	return args
}

func (s *skills) describe(ctx context.Context, report *Report) error {
	root := s.Checkout.Root
	report.Interactive = fmt.Sprintf("cd %s && claude --plugin-dir %s --model sonnet", text.Quote(filepath.Join(root, ".sandbox")), text.Quote(filepath.Join(root, "claude")))
	report.Note = fmt.Sprintf("Note: in the interactive session, invoke skills as /<skill-name>, not /%s:<skill-name>. The project-scoped copy takes priority.", s.prefix)
	if report.Arm != "" && len(report.Scenarios) > 0 && !s.needsArm(report.Scenarios[0], report.first) {
		s.Manager.Events.Warn("there is no arm to choose for %s, so --arm is ignored", targetOf(report.Scenarios[0]))
		report.Arm = ""
	}
	switch {
	case len(report.Scenarios) == 0, report.Gate != "":
	case !report.first.Skill:
		report.Gate = NoMechanism
	case declaresAnchor.MatchString(s.read(report.Scenarios[0])) && exec.CommandContext(ctx, "gh", "auth", "status").Run() != nil:
		report.Gate = Credentials
	default:
		args := s.runArgs(*report)
		for i, arg := range args {
			if args[i] = text.Quote(arg); i == 1 && args[i] == arg {
				args[i] = `"` + arg + `"`
			}
		}
		report.Headless = runScript + " " + strings.Join(args, " ")
	}
	return nil
}

// script prepares one of the repository's own scripts. A sandbox may have written
// it, and it runs on the host, so the user is asked first.
func (s *skills) script(ctx context.Context, options CheckOptions, shown, script string, args ...string) (*exec.Cmd, error) {
	console := s.Manager.Events
	console.Say("This runs the repository's own script on the host, outside any sandbox:\n  %s", shown)
	if !options.RunScripts {
		if err := event.Confirm(ctx, s.Manager.Asker, event.Question{ID: "run-scripts", Text: "Run it?", Flag: "--run-scripts or --no-run"}); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, filepath.Join(s.Checkout.Root, script), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Checkout.Root, console, console
	return cmd, nil
}

func (s *skills) provision(ctx context.Context, report Report, options CheckOptions) error {
	cmd, err := s.script(ctx, options, report.Provisioning, manageScript, targetOf(report.Scenarios[0]))
	if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), s.variable+"=1")
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", manageScript, err)
	}
	return nil
}

func (s *skills) verify(ctx context.Context, report Report, options CheckOptions) (Verdict, error) {
	cmd, err := s.script(ctx, options, report.Headless, runScript, s.runArgs(report)...)
	if err != nil {
		return Verdict{}, err
	}
	output := bounded.Head{Limit: maxEvidence}
	cmd.Stdout = &output
	runErr := cmd.Run() // a failing verdict may come with any exit code
	verdict, ok := lastVerdict([]byte(output.String()))
	if !ok {
		_, _ = io.WriteString(s.Manager.Events, text.Printable(output.String()))
		return Verdict{}, errors.Join(fmt.Errorf("%s printed no JSON with a verdict", runScript), runErr)
	}
	verdict.Target = targetOf(report.Scenarios[0])
	return verdict, nil
}

// lastVerdict finds the envelope among whatever else the script printed.
func lastVerdict(output []byte) (verdict Verdict, found bool) {
	offset := 0
	for line := range bytes.Lines(output) {
		var envelope struct {
			Verdict struct {
				State                       State
				Asserted, Failed, Unchecked int
			}
		}
		if line[0] == '{' && json.NewDecoder(bytes.NewReader(output[offset:])).Decode(&envelope) == nil && envelope.Verdict.State != "" {
			v := envelope.Verdict
			verdict, found = Verdict{State: v.State, Asserted: v.Asserted, Failed: v.Failed, Unchecked: v.Unchecked, Results: []Result{}}, true
		}
		offset += len(line)
	}
	return verdict, found
}
