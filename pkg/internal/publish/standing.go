package publish

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/forge"
)

// sighting is one look at a pull request.
type sighting struct {
	pushed string // our commit
	status forge.MergeStatus
	trial  trialMerge
	checks []forge.Check
	// earlier are the checks of the commit before the last fix, which are expected again.
	earlier []forge.Check
	inGrace bool     // checks may still appear
	bots    []string // forge.bots
}

// standing is what a sighting means.
type standing struct {
	merge     verdict
	status    forge.MergeStatus
	conflicts []string // the files, if they are known
	checks    []forge.Check

	failed  []forge.Check // for the agent
	held    []forge.Check // for a person
	ignored []forge.Check // neither passed nor needed
	// awaited names what time may still bring.
	awaited []string
}

// The names in awaited for the checks that only the grace is waiting for.
const (
	firstCheck = "the first check"
	moreChecks = "any further check"
)

func judge(seen sighting) standing {
	now := standing{merge: judgeMerge(seen.pushed, seen.status, seen.trial), status: seen.status, checks: seen.checks}
	if seen.trial.isFor(seen.status) {
		now.conflicts = seen.trial.conflicts
	}
	for _, check := range seen.checks {
		isRequired := slices.ContainsFunc(seen.status.Required, func(pattern string) bool {
			return pattern != forge.AnyCheck && matchesCheck(pattern, check.Name)
		})
		switch {
		case check.State == forge.Pending:
			now.awaited = append(now.awaited, check.Name)
		case check.State == forge.Passed:
		case check.Optional && !isRequired:
			now.ignored = append(now.ignored, check)
		case check.State == forge.Held:
			now.held = append(now.held, check)
		default:
			now.failed = append(now.failed, check)
		}
	}
	now.awaited = append(now.awaited, unreported(seen, len(now.failed)+len(now.held) > 0)...)
	for _, reviewer := range seen.status.Reviewers {
		if len(now.failed) == 0 && (reviewer.IsBot || isListed(seen.bots, reviewer.Login)) {
			now.awaited = append(now.awaited, "the review of "+reviewer.Login)
		}
	}
	return now
}

// unreported names the checks that are expected and have not appeared. One that failed before must report again,
// however long that takes, or its silence would pass for green. If isStuck, that may need a fix or a person first.
func unreported(seen sighting, isStuck bool) (names []string) {
	has := func(pattern string) bool {
		return slices.ContainsFunc(seen.checks, func(check forge.Check) bool { return matchesCheck(pattern, check.Name) })
	}
	for _, before := range seen.earlier {
		if !has(before.Name) && (seen.inGrace || before.State == forge.Failed && !before.Optional && !isStuck) {
			names = append(names, before.Name)
		}
	}
	if isStuck {
		return names
	}
	for _, pattern := range seen.status.Required {
		if pattern == forge.AnyCheck && len(seen.checks) == 0 {
			names = append(names, "a required check")
		} else if pattern != forge.AnyCheck && !has(pattern) && !slices.Contains(names, pattern) {
			names = append(names, fmt.Sprintf("the required check %q", pattern))
		}
	}
	switch {
	case len(names) > 0 || !seen.inGrace || len(seen.earlier) > 0:
		return names
	case len(seen.checks) == 0:
		return []string{firstCheck}
	}
	return []string{moreChecks} // a quick one may end before a slow one has registered
}

// matchesCheck takes a name, or a pattern of Gitea's, to which a slash is a character like any other.
func matchesCheck(pattern, name string) bool {
	flat := strings.NewReplacer("/", "\x00")
	return pattern == name || doublestar.MatchUnvalidated(flat.Replace(pattern), flat.Replace(name))
}

// personNeeds lists what only a person can give, each as the end of "it needs ...".
func (s standing) personNeeds() []string {
	needs := slices.Clone(s.status.Needs)
	for _, check := range s.held {
		needs = append(needs, fmt.Sprintf("someone to start check %q, which %s", check.Name, check.Description))
	}
	return needs
}

// isUnclear reports whether the forge may only be slow to take in the last push or check.
func (s standing) isUnclear() bool {
	if len(s.failed) > 0 {
		return false
	}
	return s.merge == undecided || s.status.Blocked && !s.status.Draft && len(s.personNeeds()) == 0
}
