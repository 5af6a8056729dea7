package check

import (
	"testing"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func TestNativeRules(t *testing.T) {
	testPairings(t, config.Check{}, nativeTree, []pairingCase{
		{name: "stale", edits: []string{"bin/greet"}, want: []string{"STALE bin/greet scenarios/cli/greet.yaml"}},
		{name: "aligned", edits: []string{"bin/greet", "scenarios/cli/greet.yaml"}, want: []string{"ALIGNED bin/greet scenarios/cli/greet.yaml"}},
		{
			name: "every covering scenario", edits: []string{"lib/new/é b.sh", "scenarios/cli/count.yaml"}, says: "Arm for cli:count?",
			want: []string{"STALE lib/new/é b.sh scenarios/cli/greet.yaml", "ALIGNED lib/new/é b.sh scenarios/cli/count.yaml"},
		},
		{name: "exempt", edits: []string{"logo.svg"}, want: []string{"EXEMPT logo.svg Only a person can judge it."}},
		{name: "a like name is no pairing", edits: []string{"cli/greet"}, want: []string{"UNMAPPED cli/greet"}, says: "--answer cli/greet=none"},
		{name: "answered with a target", edits: []string{"Makefile"}, answers: map[string]string{"Makefile": "cli:greet"}, want: []string{"STALE Makefile scenarios/cli/greet.yaml"}},
		{name: "answered with a path", edits: []string{"Makefile"}, typed: "./scenarios/cli/greet.yaml\n", want: []string{"STALE Makefile scenarios/cli/greet.yaml"}, says: "Scenario for Makefile?"},
		{name: "declined", edits: []string{"Makefile"}, answers: map[string]string{"Makefile": "none"}, want: []string{"NONE Makefile"}},
		{name: "a failed census exempts nothing", files: tree{nativeExemptFile: "logo.svg: {reason: ''}\n"}, edits: []string{"logo.svg"}, want: []string{"UNMAPPED logo.svg"}, says: "has no reason"},
	})
}

func TestWatchReplacesTheDefault(t *testing.T) {
	testPairings(t, config.Check{Watch: config.List{"docs", "*.svg"}}, nativeTree, []pairingCase{
		{name: "docs only", edits: []string{"bin/greet", "docs/guide.txt"}, want: []string{"UNMAPPED docs/guide.txt"}, says: "Scenario for docs/guide.txt?"},
	})
}
