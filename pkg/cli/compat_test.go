package cli

import (
	"testing"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/compat"
)

func TestCompatibleRunSummary(t *testing.T) {
	compat.AssertListKept(t, "json-output-run", compat.Fields[runResult]("json"))
}
