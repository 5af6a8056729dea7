package cli

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestAsPluginArgs(t *testing.T) {
	for args, want := range map[string]string{
		"":                           "box",
		"start x -d":                 "box start x -d",
		"--context far -D start x":   "--context far -D box start x",
		"--context=far list":         "--context=far box list",
		"exec x -- sh -c true":       "box exec x -- sh -c true",
		"--help":                     "box --help",
		"help start":                 "box start --help",
		"--version":                  "box version",
		"--unknown list":             "box --unknown list",
		"__complete start fe":        "__complete box start fe",
		"--config /tmp/docker ls -q": "--config /tmp/docker box ls -q",
		"--context far start --help": "--context far box start --help",
	} {
		t.Run(args, func(t *testing.T) {
			assert.DeepEqual(t, asPluginArgs("box", strings.Fields(args)), strings.Fields(want))
		})
	}
}

func TestPluginName(t *testing.T) {
	for executable, want := range map[string]string{"bin/docker-box": "box", "docker-box.exe": "box", "docker-sandbox-linux": "sandbox", "other": "sandbox"} {
		assert.Equal(t, pluginName(executable), want)
	}
}
