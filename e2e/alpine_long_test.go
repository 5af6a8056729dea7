//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
)

func TestGeminiOnAlpineRunsCommandsWithoutAPty(t *testing.T) {
	t.Parallel()
	r := newRepo(t).withModelKeys().withAlpine()
	r.commitFiles(map[string]string{
		"compose.yaml": `services:
  app: {image: "${ALPINE}", command: [tail, -f, /dev/null], stop_signal: SIGKILL, volumes: [".:/app"]}`,
		"sandbox.yaml": "workspace: {service: app}\n",
	})
	r.start("topic")
	r.model("topic", shellStep(`git commit -q --allow-empty -m "Terminal: $GEMINI_PTY_INFO."`), completeStep())

	r.runAgent("topic", 0, "complete", "--agent", "gemini", "--model", "gemini-2.5-pro", "--timeout", "3m")
	assert.Equal(t, r.lastSubject("topic"), "Terminal: child_process.")
}
