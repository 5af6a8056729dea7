package launcher

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

func TestAnAgentWorksUntilItShowsThatItHasNoPrompt(t *testing.T) {
	const started, prompted = `{"hook_event_name":"SessionStart"}`, `{"hook_event_name":"UserPromptSubmit"}`
	for _, c := range []struct {
		args, reports []string
		want          string
	}{
		{nil, nil, "event.AgentWaiting after 0s"},
		{[]string{"--continue"}, nil, "event.AgentWaiting after 0s"},
		{[]string{"Paint it"}, []string{started, prompted}, "event.AgentWorking after 0s"},
		{[]string{"--resume", "id"}, []string{started}, "event.AgentWaiting after 4s"},
		{[]string{"resume"}, nil, "event.AgentWaiting after 20s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var events event.Buffer
			began := time.Now()
			r := newStatusReader(event.Reporter{Sink: &events}, secret.Set{}, c.args)
			for _, report := range c.reports {
				r.read([]byte(report))
			}
			time.Sleep(time.Minute)
			all := events.Take()
			assert.Assert(t, cmp.Len(all, 1))
			assert.Check(t, cmp.Equal(fmt.Sprintf("%T after %s", all[0].Body, all[0].Time.Sub(began)), c.want))
		})
	}
}

func TestAStatusHoldsNoSecret(t *testing.T) {
	var said strings.Builder
	r := newStatusReader(event.Reporter{}.ToLog(&said), secret.NewSet("dummy-secret"), nil)
	r.read([]byte(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"echo dummy-secret"}}`))
	r.read([]byte(`{"hook_event_name":"Stop","last_assistant_message":"It is dummy-secret"}`))
	assert.Check(t, cmp.Contains(said.String(), "  > Bash echo [hidden]\n  It is [hidden]\n"))
}
