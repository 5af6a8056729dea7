package run

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestSignals(t *testing.T) {
	for reply, want := range map[string]bool{
		"@":                      true,
		"Done. @ \n":             true,
		"Done.\r\n  @\r\nThanks": true,
		"":                       false,
		"I will say @ later.":    false,
		"@ is not yet due":       false,
		"I must write `@`":       false,
	} {
		assert.Check(t, cmp.Equal(signals(strings.ReplaceAll(reply, "@", defaultSignal), defaultSignal), want), reply)
	}
}

func TestReadPrompt(t *testing.T) {
	prompt, err := ReadPrompt(strings.NewReader("\ufeffKeep $(this) as it is\n"))
	assert.NilError(t, err)
	assert.Equal(t, prompt, "Keep $(this) as it is\n")

	_, err = ReadPrompt(strings.NewReader(strings.Repeat("x", maxPrompt)))
	assert.NilError(t, err)
	for content, want := range map[string]string{" \n": "empty", "\xff\xfeh\x00i\x00": "UTF-8", strings.Repeat("x", maxPrompt+1): "4 MB"} {
		_, err := ReadPrompt(strings.NewReader(content))
		assert.Check(t, cmp.ErrorContains(err, want))
	}
}
