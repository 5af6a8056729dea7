package scenario

import (
	"testing"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/compat"
)

func TestCompatibleKeys(t *testing.T) {
	compat.AssertListKept(t, "scenario-keys", compat.Fields[scenarioFile]("yaml"))
	compat.AssertListKept(t, "scenario-expect-keys", compat.Fields[Expect]("yaml"))
}
