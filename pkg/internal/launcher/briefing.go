package launcher

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/control"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

var addressVariable = regexp.MustCompile(`_URL$|_HOST$|^PGHOST$`)

// briefing tells an agent where it is. It names variables and leaves out their
// values, which may hold passwords.
func briefing(record state.Record, environment []string) string {
	var text strings.Builder
	fmt.Fprintf(&text, `# Your surroundings

You are in a container of a Docker sandbox. The code is in %s, on the git branch %q, whose base is %q.

- Commit your work on this branch, and stay on it. The user gets your commits without a push, and you cannot push.
- The base branch is kept up to date, so you can rebase on it or compare with it.
- There is no Docker in here. The services below are running, and are this sandbox's own.
`, cmp.Or(record.WorkDir, names.CodeDir), record.Branch, record.Base)

	if record.Contained() {
		text.WriteString("- Only hosts that the user has allowed can be reached, through $HTTPS_PROXY. " +
			"If you need one that it denies, say so in your reply.\n")
	}

	text.WriteString("\n## Services\n\n")
	for _, service := range append(record.AppServices(), names.Workspace) {
		var addresses []string
		for _, port := range record.Ports {
			if port.Service == service {
				addresses = append(addresses, fmt.Sprintf("%s:%d", service, port.Target))
			}
		}
		fmt.Fprintln(&text, strings.TrimSuffix("- "+service+" at "+strings.Join(addresses, ", "), " at "))
	}
	text.WriteString("\nA port that the project's Compose file publishes is on localhost here too. " +
		"To see and control the services:\n\n")
	text.WriteString(control.Usage)
	var variables []string
	for _, entry := range environment {
		if name, _, _ := strings.Cut(entry, "="); addressVariable.MatchString(name) {
			variables = append(variables, name)
		}
	}
	slices.Sort(variables)
	if len(variables) > 0 {
		fmt.Fprintf(&text, "\nThese variables hold addresses: %s.\n", strings.Join(variables, ", "))
	}
	if repl, ok := nreplOf(record); ok {
		fmt.Fprintf(&text, `
## The REPL

The project's nREPL runs at %s:%d, on the same files. This container has no JDK, so evaluate code and run tests there:

    clj-nrepl-eval '(+ 1 2)'

The session lasts between calls. Code can come on stdin too; --timeout takes milliseconds, and --reset-session starts afresh.
`, repl.Service, repl.Target)
	}
	return text.String()
}

func nreplOf(record state.Record) (names.Port, bool) {
	at := slices.IndexFunc(record.Ports, func(port names.Port) bool { return port.Published == record.NREPLPort })
	if at < 0 {
		return names.Port{}, false
	}
	return record.Ports[at], true
}
