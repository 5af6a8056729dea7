package cli

import (
	"testing"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/compat"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
)

func TestCompatibleRunSummary(t *testing.T) {
	compat.AssertListKept(t, "json-output-run", compat.Fields[supervisor.Result]("json"))
}
