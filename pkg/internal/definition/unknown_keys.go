package definition

import (
	"fmt"
	"regexp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// composeVersion is that of the Compose in go.mod.
const composeVersion = "2.40.3"

// Compose's error for a key that its schema lacks has no type that we can ask for.
var unknownKeys = regexp.MustCompile(`additional properties (.+) not allowed`)

// unknownKeyAdvice says what to do if err is about a key that the linked Compose does not know, or returns "".
func unknownKeyAdvice(err error) string {
	match := unknownKeys.FindStringSubmatch(err.Error())
	if match == nil {
		return ""
	}
	return fmt.Sprintf("sandboxes use their built-in Compose %s, which does not know %s; "+
		"correct the spelling, or put `x-` before the key to turn it off", composeVersion, match[1])
}

// unknownStackKeyAdvice is unknownKeyAdvice for the user's stack, which their own Compose may need as it is.
func unknownStackKeyAdvice(err error) string {
	advice := unknownKeyAdvice(err)
	if advice == "" {
		return ""
	}
	return advice + ". To keep it for a newer Compose, move it to a file such as compose.override.yaml, " +
		"and list only the other files under `compose` in " + config.FileName
}

// explainTemplateError is for a template that Compose cannot load.
func (m *Model) explainTemplateError(err error) error {
	if advice := unknownKeyAdvice(err); advice != "" {
		return fmt.Errorf("template %q: %w; %s", m.Template, err, advice)
	}
	return fmt.Errorf("template %q: %w", m.Template, err)
}
