package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Where the container of an interactive agent has what reports its status. See report.js.
const (
	// ReportDir takes one file for each of the agent's hooks and events.
	ReportDir = "/sandbox/reports"
	hookFile  = "/opt/agent/hook.sh"
)

// reporting is how an interactive agent is made to tell its status.
type reporting struct {
	// files are settings for the whole machine. Unlike those in HOME, they are of one
	// container only, and leave the user's own settings and hooks as they are.
	files map[string]string
	env   []string
	// watch tells report.js where to find that for which the agent has no hook.
	watch ReportSetup
	// headlessArgs make the agent work on one prompt and exit.
	headlessArgs []string
}

// ReportSetup is report.js's input.
type ReportSetup struct {
	// These are regular expressions for lines of the agent's transcript: the end
	// of a turn, an error, and a request to the API, of which several in a row are retries.
	Ending  string `json:"ending,omitempty"`
	Problem string `json:"problem,omitempty"`
	Request string `json:"request,omitempty"`
	// Sessions is the folder, below HOME, in which each process of the agent keeps its status.
	Sessions string `json:"sessions,omitempty"`
}

// hooksJSON returns the settings, in the format of Claude and Gemini, that run our hook for each of events.
func hooksJSON(events ...string) string {
	hooks := make([]string, len(events))
	for i, name := range events {
		hooks[i] = fmt.Sprintf(`%q: [{"hooks": [{"type": "command", "command": "sh %s"}]}]`, name, hookFile)
	}
	return `{"hooks": {` + strings.Join(hooks, ", ") + "}}"
}

// hooksTOML is hooksJSON for Codex.
func hooksTOML(events ...string) string {
	var settings strings.Builder
	for _, name := range events {
		fmt.Fprintf(&settings, "[[hooks.%s]]\nhooks = [{type = \"command\", command = \"sh %s\"}]\n", name, hookFile)
	}
	return settings.String()
}

// ReportsStatus reports whether the agent, given the user's args, will tell when it waits for input.
func (a *Adapter) ReportsStatus(args []string) bool {
	isHeadless := func(arg string) bool { return slices.Contains(a.reporting.headlessArgs, arg) }
	return !a.IsCustom() && !slices.ContainsFunc(args, isHeadless)
}

// ReportingFiles returns the files, by path, and the variables that make the agent report its status.
func (a *Adapter) ReportingFiles() (files map[string]string, env []string) {
	return a.reporting.files, a.reporting.env
}

// Phase is what a report says that the agent is doing.
type Phase int

// The phases.
const (
	Unchanged Phase = iota
	Started         // it is ready, and may be about to work on a prompt from its arguments
	Working
	Waiting
)

// Status is one report of an interactive agent. Its texts are untrusted.
type Status struct {
	Phase  Phase
	Text   string  // something that it said
	Failed bool    // Text is an error of its API
	Tool   string  // a tool call, in one line
	Cost   float64 // USD, since the last report
}

// report has the fields of all agents' hooks, transcripts and session files that tell of a status.
type report struct {
	Hook         string          `json:"hook_event_name"`
	Subagent     string          `json:"agent_id"`
	Tool         string          `json:"tool_name"`
	Input        json.RawMessage `json:"tool_input"`
	LastMessage  string          `json:"last_assistant_message"`
	Response     string          `json:"prompt_response"`
	Notification string          `json:"notification_type"`
	Cost         float64
	Error        string // of a turn that failed
}

// questionTools are those whose call waits for the user's answer.
var questionTools = []string{"AskUserQuestion", "ExitPlanMode", "request_user_input", "ask_user"}

// ParseStatus reads a report. It accepts any bytes.
func ParseStatus(raw []byte) Status {
	r := decode[report](raw)
	said := cmp.Or(r.LastMessage, strings.TrimPrefix(r.Response, "[no response text]"))
	switch r.Hook {
	case "SessionStart":
		return Status{Phase: Started}
	case "UserPromptSubmit", "BeforeAgent", "Busy":
		return Status{Phase: Working}
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		if r.Subagent == "" { // one in the background may go on while its parent waits
			return Status{Phase: Working}
		}
	case "PreToolUse", "BeforeTool":
		switch {
		case slices.Contains(questionTools, r.Tool):
			return Status{Phase: Waiting, Text: questionsIn(r.Input)}
		case r.Subagent != "":
			return Status{Tool: describeTool(r.Tool, r.Input)}
		}
		return Status{Phase: Working, Tool: describeTool(r.Tool, r.Input)}
	case "Stop", "StopFailure", "AfterAgent", "Interrupt", "Idle":
		if r.Subagent == "" {
			return Status{Phase: Waiting, Text: cmp.Or(said, r.Error), Failed: r.Error != ""}
		}
	case "PermissionRequest":
		return Status{Phase: Waiting}
	case "Notification":
		if slices.Contains([]string{"permission_prompt", "elicitation_dialog", "ToolPermission"}, r.Notification) {
			return Status{Phase: Waiting}
		}
	case "Problem":
		return Status{Text: r.Error, Failed: true}
	case "Progress":
		return Status{Text: said, Cost: max(r.Cost, 0)}
	}
	return Status{}
}

func questionsIn(input json.RawMessage) string {
	var questions []string
	for _, asked := range decode[struct{ Questions []struct{ Question string } }](input).Questions {
		questions = append(questions, asked.Question)
	}
	return strings.Join(questions, "\n")
}
