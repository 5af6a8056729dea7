package bring

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Our briefing stands between these lines, after the user's instructions.
const (
	briefingStart = "<!-- docker sandbox: the text up to the next such line is rewritten at each start -->"
	briefingEnd   = "<!-- docker sandbox: end -->"
)

var (
	markedBriefing = regexp.MustCompile(`(?s)\n?` + briefingStart + `.*?` + briefingEnd + `\n?`)
	// bareBriefing is one that was the whole file. Its last line is of the `sandbox` command, the variables or the REPL.
	bareBriefing = regexp.MustCompile(`(?s)\A# Your surroundings\n\nYou are in a container of a Docker sandbox\..*\n` +
		`( +sandbox |These variables hold addresses|The session lasts between calls)[^\n]*\n`)
)

// mergeInstructions returns the text of the instructions file: the host's text with the edits that were made
// inside since base was brought, and then the briefing.
func mergeInstructions(base, host, inside, briefing string) string {
	inside = markedBriefing.ReplaceAllString(bareBriefing.ReplaceAllString(inside, ""), "")
	merged := mergeLines(withNewline(base), withNewline(host), withNewline(inside))
	briefing = strings.ReplaceAll(briefing, briefingEnd, "") // it has the branch's name
	return merged + "\n" + briefingStart + "\n" + withNewline(briefing) + briefingEnd + "\n"
}

func withNewline(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

// mergeLines applies the changes of both sides. Where they cannot both be made, the lines written inside come last.
func mergeLines(base, host, inside string) string {
	if edits, ok := udiff.Merge(udiff.Lines(base, host), udiff.Lines(base, inside)); ok && base != "" {
		if merged, err := udiff.Apply(base, edits); err == nil {
			return merged
		}
	}
	if host == "" && base == "" {
		return inside
	}
	known := slices.Collect(strings.Lines(base + host))
	follows := false // a line that was added, so that a blank line after it stays
	for line := range strings.Lines(inside) {
		if isNew := !slices.Contains(known, line); isNew || line == "\n" && follows {
			host, follows = host+line, isNew
		}
	}
	return host
}
