package agent

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

// The reports are those of the real agents, without the fields that report.js leaves out.
func TestParseStatus(t *testing.T) {
	for report, want := range map[string]Status{
		`{"hook_event_name":"SessionStart"}`:     {Phase: Started},
		`{"hook_event_name":"UserPromptSubmit"}`: {Phase: Working},
		`{"hook_event_name":"Interrupt"}`:        {Phase: Waiting},

		`{"hook_event_name":"Stop","last_assistant_message":"Red?"}`:              {Phase: Waiting, Text: "Red?"},
		`{"hook_event_name":"AfterAgent","prompt_response":"Red?"}`:               {Phase: Waiting, Text: "Red?"},
		`{"hook_event_name":"AfterAgent","prompt_response":"[no response text]"}`: {Phase: Waiting},
		`{"hook_event_name":"Idle","error":"HTTP 400"}`:                           {Phase: Waiting, Text: "HTTP 400", Failed: true},
		`{"hook_event_name":"Notification","notification_type":"ToolPermission"}`: {Phase: Waiting},
		`{"hook_event_name":"Notification","notification_type":"auth_success"}`:   {},
		`{"hook_event_name":"Progress","cost":0.5}`:                               {Cost: 0.5},

		`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls"}}`:                             {Phase: Working, Tool: "Bash ls"},
		`{"hook_event_name":"PreToolUse","tool_name":"AskUserQuestion","tool_input":{"questions":[{"question":"A?"}]}}`: {Phase: Waiting, Text: "A?"},

		// A subagent's stop is not its parent's, nor is its work.
		`{"hook_event_name":"Stop","agent_id":"a1","last_assistant_message":"Found it"}`: {},
		`{"hook_event_name":"PreToolUse","agent_id":"a1","tool_name":"Read"}`:            {Tool: "Read"},
		`{"hook_event_name":"PostToolUse","agent_id":"a1"}`:                              {},
		`{"hook_event_name":`: {},
	} {
		assert.Check(t, cmp.Equal(ParseStatus([]byte(report)), want), report)
	}
}
