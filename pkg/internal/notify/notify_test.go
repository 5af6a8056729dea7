package notify

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func TestAnAgentsTextStaysText(t *testing.T) {
	title, body := wording(Event{Agent: "claude", AgentState: "blocked", Branch: "topic", LastMessage: `-u "$(x)" <b>\n` + "\x1b"})
	assert.Equal(t, title, "claude has a question on topic")
	for system, want := range map[string]string{
		"linux":   `-u "$(x)" &lt;b&gt;\\n` + "\ufffd",
		"darwin":  body,
		"windows": "SANDBOX_BODY=" + body,
	} {
		args, env := desktopCommand(system, title, body)
		all := slices.Concat(args, env)
		assert.Check(t, cmp.Equal(all[len(all)-1], want))
		assert.Check(t, !strings.Contains(strings.Join(all[:len(all)-1], " "), "$(x)"), system)
	}
}

func TestACommandThatFailsIsNamed(t *testing.T) {
	t.Setenv("DOCKER_SANDBOX_HOME", t.TempDir())
	err := Send(t.Context(), config.Notify{"sh", "-c", "cat >&2; exit 1"}, Event{Branch: "topic"})
	assert.Check(t, cmp.ErrorContains(err, `"Branch":"topic"`))
	assert.Check(t, cmp.ErrorContains(err, "config.yaml"))
	assert.Check(t, Send(t.Context(), nil, Event{}))
	assert.Check(t, Check(config.Notify{"sh"}))
	assert.Check(t, cmp.ErrorContains(Check(config.Notify{"./missing"}), "cannot notify with"))
}
